"""How far a crawl has come, and how much is left. The estimates are rough and decide nothing."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil
from typing import Any

SPARE_PAGES = 3  # for each capful: overflowing queries, empty ones and half-filled last pages


@dataclass(frozen=True)
class Progress:
    rows: int
    asks: int
    """The pages answered so far."""
    pages_left: int | None


@dataclass(frozen=True)
class Plan:
    """What the probes found. None stands for unknown."""

    fields: tuple[dict[str, Any], ...]
    cap: int | None
    records: int | None
    """As the site states, or as a few narrow queries suggest."""
    requests: int | None
    """For the whole crawl, with the probes."""


@dataclass(frozen=True)
class Forecast:
    """The outlook when the walk began, after `asks` pages had given `rows` rows."""

    records: int
    cap: int
    page_size: int
    swept: bool
    rows: int
    asks: int

    @property
    def pages(self) -> int:
        if self.records <= self.rows:
            return 0
        spare = 0.5 if self.swept else SPARE_PAGES
        return ceil(self.records / self.page_size + spare * self.records / self.cap)

    def pages_left(self, rows: int, asks: int) -> int | None:
        """The forecast price of a row gives way to the price paid, as rows come in."""
        if rows > self.records:
            return None
        if rows == self.records:
            return 0
        done = (rows - self.rows) / (self.records - self.rows)
        return ceil((1 - done) * ((1 - done) * self.pages + asks - self.asks))
