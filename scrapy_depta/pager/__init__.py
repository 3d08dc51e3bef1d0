"""The link to a listing's next page."""

from scrapy_depta.pager.choice import next_page

__all__ = ["next_page"]
