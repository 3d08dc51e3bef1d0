"""Which form this process crawls next, and how each has ended."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from harvest_core.crawl.login import Login
from harvest_core.rows.outcome import Outcome
from harvest_core.secrets import without_secrets

from .ledger import Ledger

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable

    from scrapy import Request

    from .job import Job

UNREAD = "The crawl stopped before it read the form."


class Ending(Enum):
    DONE = auto()
    """It came to its end, and asking again would add nothing."""
    FAULTY = auto()
    """It came to its end, but some pages failed."""
    DETAILS_REFUSED = auto()
    BLOCKED = auto()
    """The site, or a mistake in the hints or the spider, kept it from its end."""
    LEFT = auto()
    """This process stopped for a reason of its own."""


@dataclass(frozen=True)
class Assignment:
    name: str
    """The form's address without its secrets."""
    login: Login
    ledger: Ledger
    has_others: bool
    """Whether the run has other forms."""


class Roster:
    """The roster of a process that works alone: every form, in the order given."""

    is_shared = False
    #: Where detail pages are kept for a later run.
    db: sqlite3.Connection | None = None
    #: How to go on after a stop.
    advice = "With --state FILE (HARVEST_STATE), a stopped crawl can be resumed."

    def __init__(self, urls: Iterable[str]) -> None:
        self._logins = _by_name(urls)
        self._ended: dict[str, Outcome] = {}
        self._waiting = {name: Ledger() for name in self._logins}

    def take(self) -> Assignment | None:
        """A form that is free now, and that this process has not had yet."""
        name = next(iter(self._waiting), None)
        return self._assign(name, self._waiting[name]) if name else None

    def renews(self, name: str, job: Job) -> bool:
        """Call it when a form's stored answers have been told. If True, they are gone."""
        return False

    def hand_in(self, outcome: Outcome, ending: Ending) -> None:
        self._ended[outcome.source] = outcome

    def outcomes(self) -> list[Outcome]:
        unread = f"{UNREAD} {self.advice}"
        return [self._ended.get(name) or Outcome.unknown(name, unread) for name in self._logins]

    def close(self) -> None:
        """Call it when the spider has closed. It may raise `StateError`."""

    def keep(self, request: Request) -> Request:
        """Keep a request in this process, whose visit it belongs to."""
        return request

    def _assign(self, name: str, ledger: Ledger) -> Assignment:
        del self._waiting[name]
        return Assignment(name, self._logins[name], ledger, len(self._logins) > 1)


def _by_name(urls: Iterable[str]) -> dict[str, Login]:
    """Each form's address, by a name that is fit to show and the same in every visit."""
    named, seen = {}, Counter[str]()
    for url in urls:
        name = without_secrets(url)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = Login.read(url)
    return named
