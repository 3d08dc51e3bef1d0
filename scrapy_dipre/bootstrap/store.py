"""What the learner needs kept. The learner does no I/O itself, so any storage can stand here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from .page import Page
from .rules import Rule, Sighting
from .seeds import Seed
from .text import Key


class PageSummary(NamedTuple):
    id: int
    site: str
    headline: str


class Lead(NamedTuple):
    """A page that seems to hold a seed which no rule has read there."""

    page: int
    key: Key
    subject: bool


@dataclass(frozen=True)
class Found:
    """An item for the user, as the first page to give it wrote it."""

    id: str
    cells: tuple[tuple[str, ...], ...]
    url: str
    confidence: float


class Store(Protocol):
    """A page is *open* while later rules and seeds may still find something on it."""

    def add_page(self, page: Page, html: str) -> int | None:
        """Keep a page and return its id, or None if the same page is kept already."""

    def evict_pages(self, keep: int) -> int:
        """Forget pages beyond that number, closed and old ones first, and return how many."""

    def load_page(self, page_id: int) -> tuple[str, str]:
        """The URL and the HTML."""

    def open_page(self, page_id: int, terms: Iterable[str]) -> None: ...

    def close_page(self, page_id: int) -> None: ...

    def search(self, terms: Iterable[str], unless_sighted: Key) -> list[PageSummary]:
        """Open pages that have all the terms."""

    def sample(self, site: str, size: int) -> list[int]:
        """Pages spread evenly over a site, whatever the order in which they came."""

    def add_rule(self, rule: Rule) -> None:
        """Keep a rule, and queue the open pages of its site to be read again."""

    def rules(self, site: str) -> Sequence[Rule]: ...

    def next_unread(self) -> int | None:
        """Take a page off that queue."""

    def add_seed(self, seed: Seed) -> bool:
        """Keep a seed, or raise its trust. Return whether it is new."""

    def seed(self, key: Key) -> Seed: ...

    def seed_keys(self) -> Iterator[Key]: ...

    def add_lead(self, site: str, lead: Lead) -> None: ...

    def drop_lead(self, page_id: int, key: Key) -> None: ...

    def leads(self, site: str, *, limit: int, per_seed: int, per_page: int) -> list[Lead]:
        """The best leads: pages about the seed first, then the most trusted seeds."""

    def sites_with_leads(self) -> list[str]: ...

    def add_sighting(self, item_id: str, page_id: int, page: Page, seen: Sighting) -> list[float]:
        """Count a sighting, and return the item's best confidence on each site that has it."""

    def release(self, found: Found) -> bool:
        """Append an item to those for the user, unless it is there. Return whether it is new."""

    def released(self, position: int) -> Found | None:
        """The item at a position, counted from 0."""
