"""The `scrapy` commands of this package."""

#: A page that hangs, or never ends, holds one of its site's two slots.
DOWNLOAD_LIMITS = {"DOWNLOAD_TIMEOUT": 30, "DOWNLOAD_MAXSIZE": 64_000_000}
