"""A response as a light tree: repair, visible text, links and images."""

from scrapy_depta.page.document import Document, PageError, Source, read_document

__all__ = ["Document", "PageError", "Source", "read_document"]
