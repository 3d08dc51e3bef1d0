"""A listing in the browser: bringing in more of it, and learning to do so without the browser."""

from scrapy_depta.browsing.exploring import explore_listing, rendered

__all__ = ["explore_listing", "rendered"]
