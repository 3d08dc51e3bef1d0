"""What the three jobs need from Scrapy. Import from the modules: this one stays empty,
because every `scrapy` invocation loads the commands."""
