"""Which form this process crawls next, and how each has ended."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrapy_depta.page.secrets import without_secrets
from scrapy_depta.support.appending import refuse_appending
from scrapy_depta.support.state import State, StateError, state_path

from .forms import HINT_NAMES, Hints
from .ledger import Ledger, SqliteLedger
from .outcome import Outcome

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .spider import DeepWebSpider


@dataclass(frozen=True)
class Assignment:
    name: str
    """The form's address without its secrets."""
    url: str
    ledger: Ledger


class Roster:
    """The roster of a process that works alone: every form, in the order given."""

    #: How to go on after a stop.
    advice = "With --state FILE (HARVEST_STATE), a stopped crawl can be resumed."

    def __init__(self, spider: DeepWebSpider, hints: Hints) -> None:
        self._urls = by_name(spider.form_urls)
        self._ended: dict[str, Outcome] = {}
        self._waiting = {name: Ledger() for name in self._urls}
        if state_path(spider.settings):
            self.advice = "Run it again with the same state to go on."
            self._open_ledgers(spider, hints)

    def take(self) -> Assignment | None:
        """A form that is free now."""
        name = next(iter(self._waiting), None)
        return Assignment(name, self._urls[name], self._waiting.pop(name)) if name else None

    def hand_in(self, outcome: Outcome) -> None:
        self._ended[outcome.form] = outcome

    def outcomes(self) -> list[Outcome]:
        return [self._ended.get(name) or Outcome.unknown(name) for name in self._urls]

    def _open_ledgers(self, spider: DeepWebSpider, hints: Hints) -> None:
        state = State.of(spider.crawler)
        for name in SqliteLedger.forms(state):
            if name not in self._urls and SqliteLedger(state, name).position:
                raise StateError(
                    f"Cannot resume: the state is of another form, at {name}. "
                    "Give that form too, or use another state file"
                )
        self._waiting = {name: SqliteLedger(state, name) for name in self._urls}
        for ledger in self._waiting.values():
            _check_same_hints(ledger, hints)
        if any(ledger.position for ledger in self._waiting.values()):
            refuse_appending(spider)


def by_name(urls: Iterable[str]) -> dict[str, str]:
    """Each form's address, by a name that is fit to show and the same in every visit."""
    named, seen = {}, Counter[str]()
    for url in urls:
        name = without_secrets(url)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = url
    return named


def _check_same_hints(ledger: Ledger, hints: Hints) -> None:
    stored, given = ledger.recall("hints") or {}, hints.to_dict()
    if changed := [name for name in HINT_NAMES if stored.get(name) != given.get(name)]:
        if ledger.position:
            before = ", ".join(f"{name}={stored.get(name)}" for name in changed)
            raise StateError(
                f"Cannot resume: the state is of another slice or other hints ({before}). "
                "Use another state file"
            )
        # No run has got an answer, so nothing is lost.
        ledger.note("fields", None)
        ledger.note("reader", None)
        ledger.note("hints", given)
