"""Listings in a Scrapy crawl."""
