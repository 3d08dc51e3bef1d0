"""Forms in a Scrapy crawl."""
