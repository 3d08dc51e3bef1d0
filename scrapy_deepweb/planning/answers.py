"""What passes between the planner and whoever fetches pages for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TypeAlias

from harvest_core.forms.widgets import Option
from harvest_core.rows.records import Row, Total

from .fields import Query


@dataclass(frozen=True)
class Cursor:
    """Where a query's next page is, and the keys of its earlier pages. Opaque to the planner."""

    url: str
    earlier: tuple[tuple[str, ...], ...] = ()
    body: str | None = None
    """What to POST, as Latin-1 text, when the pager is a form."""
    content_type: str | None = None
    headers: tuple[tuple[str, str], ...] = ()
    """Those that the pager's markup calls for. Never an API's, which may be secret."""


def pages_before(cursor: Cursor | None) -> int:
    return len(cursor.earlier) if cursor else 0


@dataclass(frozen=True)
class Ask:
    """One page to fetch. `serial` tells apart two asks for the same page."""

    serial: int
    query: Query
    cursor: Cursor | None = field(default=None, compare=False)
    recheck: bool = False
    """Whether the page was fetched before, and must not come from a cache."""
    patience: int = 0
    """How often in a row it was just asked in vain. The wait before it should grow with this."""

    @property
    def key(self) -> str:
        """The same in every run that has the same fields and was told the same answers in order."""
        return (
            f"{self.serial}-{blake2b(ascii(self.query.terms).encode(), digest_size=6).hexdigest()}"
        )


@dataclass(frozen=True)
class Page:
    """A page of results.

    `keyed` is false when the ids come from the rows' content. Look-alikes then share an id, and the
    planner numbers them.
    """

    rows: tuple[Row, ...]
    total: Total | None = None
    next: Cursor | None = None
    keyed: bool = True
    options: Mapping[str, tuple[Option, ...]] = field(default_factory=dict)
    """By field name, what the form offers once this query's options are chosen."""
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """By field name and value, the number of matches that stands beside an option."""


@dataclass(frozen=True)
class Blank:
    """A page with no rows: the site's "no results", or an error or captcha sent as a success."""

    wording: str
    too_broad: bool = False
    """Whether it asks for a narrower search, as in "too many results"."""
    is_unclear: bool = False
    """Whether it says neither that, nor that nothing was found, in words that we know."""


@dataclass(frozen=True)
class Failure:
    reason: str


Answer: TypeAlias = Page | Blank | Failure
