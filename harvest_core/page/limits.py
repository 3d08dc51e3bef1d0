"""How much a page may hold. docs/reference/limits.md says the same to users."""

from __future__ import annotations

from typing import NamedTuple

from harvest_core.errors import HarvestError


class PageError(HarvestError):
    """The page is past a stated limit, or is not HTML."""


class Limit(NamedTuple):
    most: int
    cause: str

    def error(self) -> PageError:
        return PageError(self.cause.format(f"{self.most:,}"))

    def check(self, count: int) -> None:
        if count > self.most:
            raise self.error()


LENGTH = Limit(64_000_000, "the page is longer than {} characters")
DEPTH = Limit(300, "elements are nested more than {} deep")
RECORDS = Limit(200_000, "a list has more than {} records")
PARTS = Limit(2_000, "an element of a record has more than {} different parts")
FIELDS = Limit(2_000, "a list has more than {} fields")
CELLS = Limit(20_000_000, "a list has more than {} cells")
SPANNED_CELLS = Limit(1_000_000, "rowspan repeats more than {} cells of a table")
FORMS = Limit(5_000, "the page has more than {} forms")
CONTROLS = Limit(50_000, "the page has more than {} form controls")
OPTIONS = Limit(200_000, "the page has more than {} options")
DATA_DEPTH = Limit(200, "its data is nested more than {} deep")
DATA_PARTS = Limit(5_000_000, "its data has more than {} objects and arrays")
CUT_OFF = "the page is past the limits of the HTML parser"
