"""Which form this process crawls next, and how each has ended."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harvest_core.crawl.appending import refuse_appending
from harvest_core.crawl.login import Login
from harvest_core.crawl.state import State, StateError
from harvest_core.rows.outcome import Outcome
from harvest_core.secrets import without_secrets

from ..sources import HINT_NAMES, Hints
from .ledger import Ledger, SqliteLedger

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable

    from scrapy import Request
    from scrapy.crawler import Crawler

UNREAD = "The crawl stopped before it read the form."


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

    def hand_in(self, outcome: Outcome, *, was_left: bool) -> None:
        """`was_left` says that this process stopped for a reason of its own, not the site's."""
        self._ended[outcome.source] = outcome

    def outcomes(self) -> list[Outcome]:
        unread = f"{UNREAD} {self.advice}"
        return [self._ended.get(name) or Outcome.unknown(name, unread) for name in self._logins]

    def close(self) -> None:
        """Call it when the spider has closed."""

    def keep(self, request: Request) -> Request:
        """Keep a request in this process, whose visit it belongs to."""
        return request

    def _assign(self, name: str, ledger: Ledger) -> Assignment:
        del self._waiting[name]
        return Assignment(name, self._logins[name], ledger, len(self._logins) > 1)


class ResumableRoster(Roster):
    """With the ledgers in the state file."""

    advice = "Run it again with the same state to go on."

    def __init__(self, crawler: Crawler, urls: Iterable[str], hints: Hints) -> None:
        super().__init__(urls)
        state = State.of(crawler)
        self.db = state.db
        for name in SqliteLedger.forms(state):
            if name not in self._logins and SqliteLedger(state, name).position:
                raise StateError(
                    f"Cannot resume: the state is of another form, at {name}. "
                    "Give that form too, or use another state file"
                )
        self._waiting = {name: SqliteLedger(state, name) for name in self._logins}
        for ledger in self._waiting.values():
            _check_same_hints(ledger, hints)
        if any(ledger.position for ledger in self._waiting.values()):
            assert crawler.spider
            refuse_appending(crawler.spider)


def _by_name(urls: Iterable[str]) -> dict[str, Login]:
    """Each form's address, by a name that is fit to show and the same in every visit."""
    named, seen = {}, Counter[str]()
    for url in urls:
        name = without_secrets(url)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = Login.read(url)
    return named


def _check_same_hints(ledger: Ledger, hints: Hints) -> None:
    stored, given = ledger.recall("hints") or {}, hints.to_dict()
    if changed := [name for name in HINT_NAMES if stored.get(name) != given.get(name)]:
        if ledger.position:
            before = ", ".join(f"{n}={stored[n]}" if n in stored else f"no {n}" for n in changed)
            raise StateError(
                f"Cannot resume: the state is of another slice or other hints (it has {before}). "
                "Use another state file"
            )
        # No run has got an answer, so nothing is lost.
        ledger.note("fields", None)
        ledger.note("reader", None)
        ledger.note("hints", given)
