"""The `scrapy` command of this package."""
