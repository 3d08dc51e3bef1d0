"""What the learner needs kept. The learner does no I/O itself, so any storage can stand here."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

from harvest_core.page import Document

from .rules import Rule, Sighting
from .scoring import Rejection
from .seeds import Seed
from .text import Key
from .wording import Wording


class Origin(IntEnum):
    """Where a seed came from, in rising order of authority."""

    LEARNT = 0
    SPIDER = 1
    USER = 2


class Progress(NamedTuple):
    """How much of a site has been seen, and how much had been when it was last studied."""

    site: str
    pages: int = 0
    leads: int = 0
    studied_pages: int = 0
    studied_leads: int = 0
    unsettled: bool = False


class Trace(NamedTuple):
    """A page that had a seed, but for the fields with these numbers."""

    url: str
    missing: tuple[int, ...]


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

    def visit(self, url: str) -> bool:
        """Return whether a URL is new. It is remembered after its page is evicted."""

    def add_page(self, url: str, html: str) -> int | None:
        """Keep a page and return its id, or None if the same page is kept already."""

    def would_sample(self, url: str, size: int) -> bool:
        """Whether the page, if it were kept, would be in its site's sample."""

    def evict_pages(self, max_pages: int, max_bytes: int) -> int:
        """Forget pages beyond these bounds, closed and old ones first, and return how many."""

    def parse_page(self, page_id: int) -> Document: ...

    def open_page(self, page_id: int, wording: Wording) -> None: ...

    def close_page(self, page_id: int) -> None: ...

    def search(self, terms: Iterable[str], unless_sighted: Key) -> list[PageSummary]:
        """Open pages that have all the terms."""

    def terms_beside(self, url: str, limit: int) -> set[str] | None:
        """Those of the open pages at other URLs, unless there are more than about `limit`."""

    def sample(self, site: str, size: int) -> dict[int, str]:
        """Pages and their URLs, spread evenly over a site, in whatever order they came."""

    def latest_like(self, site: str, kinds: Collection[str], size: int) -> dict[int, str]:
        """Of a site's latest pages, those whose URLs have one of these shapes."""

    def progress(self, site: str) -> Progress: ...

    def save_progress(self, progress: Progress) -> None: ...

    def next_unsettled(self) -> str | None:
        """Of the sites that may have more to teach, the one with most leads."""

    def set_rejections(self, site: str, rejections: Iterable[Rejection]) -> None: ...

    def rejections(self, max_sites: int) -> list[Rejection]:
        """Those of the sites that have no rule."""

    def add_rule(self, rule: Rule) -> bool:
        """Keep a rule if it is new, and queue the open pages of its site to be read again."""

    def all_rules(self) -> list[Rule]: ...

    def rules(self, site: str) -> Sequence[Rule]: ...

    def next_unread(self) -> int | None:
        """Take a page off that queue."""

    def add_seed(self, seed: Seed, origin: Origin, sites: int = 0) -> bool:
        """Keep a seed that so many sites confirm, or raise its rank. Return whether it is new."""

    def seed(self, key: Key) -> Seed: ...

    def first_seeds(self, origin: Origin, limit: int) -> list[Seed]: ...

    def best_seed_keys(self, limit: int) -> Iterator[Key]:
        """The user's seeds, then the others by their number of sites and their trust."""

    def take_unsearched(self, site: str, limit: int) -> list[Seed]:
        """The best seeds that were neither read on a site nor taken for it before."""

    def mark_taught(self, item_id: str) -> None: ...

    def is_taught(self, item_id: str) -> bool:
        """Whether the spider yielded this item itself."""

    def set_trace(self, key: Key, trace: Trace) -> None: ...

    def traces(self) -> dict[Key, Trace]: ...

    def add_lead(self, site: str, lead: Lead) -> bool:
        """Return whether the lead is new."""

    def drop_leads(self, page_id: int, keys: Iterable[Key]) -> None: ...

    def leads(self, site: str, *, limit: int, per_seed: int, per_page: int) -> list[Lead]:
        """The best leads: pages about the seed first, then the most trusted seeds."""

    def expect(self, *, long_list: bool) -> None:
        """Prepare for the sightings of a page."""

    def add_sighting(self, item_id: str, url: str, seen: Sighting) -> list[float]:
        """Count a sighting, once a URL. Return the item's best confidence on each of its sites."""

    def hold(self, found: Found) -> None:
        """Set aside an item that lacks a field."""

    def next_held(self) -> Found | None:
        """Take the fullest of those."""

    def keys_named(self, name: str) -> list[Key]:
        """Of the released items with this folded value in the naming field."""

    def item(self, item_id: str) -> Found | None:
        """The released item with this id."""

    def set_gaps(self, url: str, entries: Sequence[str]) -> None:
        """Note the entries that a page's lists have and its last reading did not give."""

    def release(self, found: Found, key: Key, name: str) -> bool:
        """Append an item to those for the user, unless it is there. Return whether it is new."""

    def released(self, position: int) -> Found | None:
        """The item at a position, counted from 0."""
