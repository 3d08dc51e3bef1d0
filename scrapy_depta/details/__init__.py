"""The fields of a record's own page, named by their labels and aligned across pages."""

from scrapy_depta.details.aligning import Aligner, link_column
from scrapy_depta.details.reading import DetailPage, read_page
from scrapy_depta.details.refusals import is_challenge, speaks_of, stand_ins

__all__ = [
    "Aligner",
    "DetailPage",
    "is_challenge",
    "link_column",
    "read_page",
    "speaks_of",
    "stand_ins",
]
