"""The `scrapy deepweb` command."""
