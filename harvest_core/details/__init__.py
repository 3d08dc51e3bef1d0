"""The fields of a record's own page, named by their labels and aligned across pages."""

from harvest_core.details.aligning import Aligner, link_column
from harvest_core.details.reading import DetailPage, read_page
from harvest_core.details.refusals import is_challenge, speaks_of, stand_ins

__all__ = [
    "Aligner",
    "DetailPage",
    "is_challenge",
    "link_column",
    "read_page",
    "speaks_of",
    "stand_ins",
]
