"""A recipe: what a site's records are, the ways to them, and where their fields stand.

docs/reference/formats.md describes each part as it stands in the file.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any


class By(str, Enum):
    LISTS = "lists"
    FEED = "feed"
    API = "api"
    SITEMAP = "sitemap"
    SEARCH = "search"
    LINKS = "links"
    NUMBERS = "numbers"


@dataclass(frozen=True)
class Step:
    """Links that lead on towards lists."""

    place: str
    parameters: tuple[str, ...] = ()


@dataclass(frozen=True)
class WayIn:
    by: By
    start: str
    follow: tuple[Step, ...] = ()
    #: Links that begin so lead to lists too, wherever they stand.
    like: tuple[str, ...] = ()
    #: Where the lists have their links to records.
    places: tuple[str, ...] = ()
    #: Queries that may make a list show other records.
    views: tuple[str, ...] = ()
    #: The page of the form whose results it lists, for getting past a cap.
    search: str = ""
    render: bool = False
    #: Whether a template reads its lists, which are otherwise bare links.
    has_template: bool = False
    #: The pages after `start` that led to one of the lists.
    trail: tuple[str, ...] = ()
    #: Estimates, for the plan.
    records: int = 0
    requests: int = 0

    @property
    def sample(self) -> str:
        return self.trail[-1] if self.trail else self.start


@dataclass(frozen=True)
class RecordPages:
    """How the page of a record is known, and read."""

    addresses: tuple[str, ...]
    #: Of pages that look like them, but are of another kind.
    other_addresses: tuple[str, ...] = ()
    #: The fields that nearly all have, and the parts of their template that other pages lack.
    usual: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    render: bool = False
    #: An entry of a templates file.
    template: Any = None


@dataclass(frozen=True)
class ListLayout:
    #: Entries of a templates file: for the list, and for what its rows take from their pages.
    template: Any
    from_pages: Any = None
    #: Whether its rows add nothing to their pages, and so count as mere links.
    is_bare: bool = False
    #: The fields that nearly all its rows have.
    usual: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recipe:
    url: str
    fields: tuple[str, ...]
    ways: tuple[WayIn, ...] = ()
    #: None where a record is a row, and has no page to itself.
    pages: RecordPages | None = None
    lists: tuple[ListLayout, ...] = ()
    #: The part of the site that the job is limited to.
    part: str = ""
    #: Addresses that are not followed, or their beginnings if they end in `*`.
    skip: tuple[str, ...] = ()
    #: Parameters whose values differ from visit to visit.
    volatile: tuple[str, ...] = ()
    #: Pages in the menus that the site keeps from visitors. A refusal of one is no failure.
    refused: tuple[str, ...] = ()
    #: The example that it was learnt from, as JSON.
    example: str = ""
