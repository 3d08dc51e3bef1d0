"""Telling a page that is shown in place of the record's, such as a captcha, from the record's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from harvest_core.details.reading import DetailPage
from harvest_core.page.folding import fold
from harvest_core.page.obstacles import reads_like_a_challenge

MIN_CELL_LENGTH = 4


def speaks_of(page: DetailPage, row: Mapping[str, Any]) -> bool:
    """Whether the page has the text of one of the row's cells."""
    text = fold(" ".join(_texts(page)))
    cells = (
        fold(cell)
        for column, cell in row.items()
        if isinstance(cell, str) and not column.startswith("_") and "://" not in cell
    )
    return any(len(cell) >= MIN_CELL_LENGTH and cell in text for cell in cells)


def is_challenge(page: DetailPage) -> bool:
    """Whether it reads like a test for robots. So may a record's page, if that is its subject."""
    return reads_like_a_challenge(" ".join(_texts(page)))


def stand_ins(pages: Mapping[str, DetailPage], rows: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The links that led to one and the same page with no fields, and nothing of their rows."""
    bare = {link: tuple(_texts(page)) for link, page in pages.items() if not page.fields}
    counts = Counter(bare.values())
    return [k for k in bare if counts[bare[k]] > 1 and not speaks_of(pages[k], rows[k])]


def _texts(page: DetailPage) -> list[str]:
    return [*page.headings, *(f.value for f in page.fields), *(p.text for p in page.paragraphs)]
