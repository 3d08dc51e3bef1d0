"""A response as a light tree: repair, visible text, links and images."""

from scrapy_depta.page.document import Document, Source, read_document
from scrapy_depta.page.limits import PageError

__all__ = ["Document", "PageError", "Source", "read_document"]
