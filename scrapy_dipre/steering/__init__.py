"""Spending requests where the items are. Only `queue` knows Scrapy."""
