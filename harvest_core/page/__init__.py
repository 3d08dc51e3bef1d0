"""A response as a light tree: repair, visible text, links and images."""

from harvest_core.page.document import Document, Source, read_document
from harvest_core.page.limits import PageError

__all__ = ["Document", "PageError", "Source", "read_document"]
