"""The `scrapy records` command and its spider."""
