"""Relations in a Scrapy crawl."""
