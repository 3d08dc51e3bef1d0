"""Telling a page that is shown in place of the record's, such as a captcha, from the record's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from harvest_core.page.folding import fold
from harvest_core.page.obstacles import reads_like_a_challenge

MIN_CELL_LENGTH = 4
#: No more of a cell is looked for, since a list may cut it short or add to it.
MAX_CELL_LENGTH = 30


class Page(Protocol):
    """A record's page, however it was read."""

    @property
    def texts(self) -> Sequence[str]: ...


def speaks_of(page: Page, row: Mapping[str, Any]) -> bool:
    """Whether the page has the text of one of the row's cells."""
    text = fold(" ".join(page.texts))
    cells = (
        fold(cell)[:MAX_CELL_LENGTH]
        for column, cell in row.items()
        if isinstance(cell, str) and not column.startswith("_") and "://" not in cell
    )
    return any(len(cell) >= MIN_CELL_LENGTH and cell in text for cell in cells)


def is_challenge(page: Page) -> bool:
    """Whether it reads like a test for robots. So may a record's page, if that is its subject."""
    return reads_like_a_challenge(" ".join(page.texts))


def stand_ins(pages: Mapping[str, Page], rows: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The links that led to one and the same page, which has nothing of their rows."""
    texts = {link: tuple(page.texts) for link, page in pages.items()}
    counts = Counter(texts.values())
    return [k for k in texts if counts[texts[k]] > 1 and not speaks_of(pages[k], rows[k])]
