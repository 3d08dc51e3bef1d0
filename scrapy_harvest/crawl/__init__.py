"""The Scrapy layer of the whole-site job."""
