"""The `scrapy` commands of this package."""
