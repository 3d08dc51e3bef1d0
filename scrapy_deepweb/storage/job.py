"""The planner and its ledger together: only what no earlier run has answered is handed out.

Stored answers are told lowest number first, which rebuilds the plan of the run that stored them.
One that is not due yet, because a page before it failed, waits until the planner asks for it.
"""

from __future__ import annotations

import sys
from heapq import heappop, heappush
from typing import TYPE_CHECKING, TypeAlias

from ..planning import Answer, Ask, Failure, Planner, Row
from .ledger import RECHECK, Ledger, key_of

if TYPE_CHECKING:
    from collections.abc import Sequence

#: New rows, each with the URL of its page.
Found: TypeAlias = list[tuple[Row, str]]

_PAST_THE_CAP = Failure("HTTP status 403")


class Job:
    def __init__(self, planner: Planner, ledger: Ledger) -> None:
        self.planner = planner
        #: Pages that came from the ledger.
        self.replayed = 0
        self._ledger = ledger
        self._stored = ledger.numbers()
        self._due: list[Ask] = []
        self._asked_at: dict[Ask, int] = {}
        self._rechecking: set[Ask] = set()

    @property
    def is_finished(self) -> bool:
        return not (self.planner.stopped or self._asked_at or self._gather())

    def resume(self) -> Found:
        found = self._replay()
        # A recheck tests how the site answers now, so an old one is no use from here on.
        for key in [key for key in self._stored if key.startswith(RECHECK)]:
            self._ledger.forget(self._stored.pop(key))
        return found

    def stop_waiting_for(self, ask: Ask) -> None:
        """Let the others go on without this page, if it is a recheck."""
        self._rechecking.discard(ask)

    def take(self) -> Ask | None:
        """The next page to fetch. While the planner checks that the site answers, others wait."""
        if self.planner.stopped:
            return None
        ask = next((ask for ask in self._gather() if ask.recheck), None)
        if ask:
            self._due.remove(ask)
            self._rechecking.add(ask)
        elif self._due and not self._rechecking:
            ask = self._due.pop()
        else:
            return None
        self._asked_at[ask] = self._ledger.position
        return ask

    def tell(self, ask: Ask, answer: Answer, url: str) -> Found:
        asked_at = self._asked_at.pop(ask)
        self._rechecking.discard(ask)
        rows = self.planner.tell(ask, answer)
        if not isinstance(answer, Failure) or (ask.cursor and answer == _PAST_THE_CAP):
            self._ledger.record(ask, answer, url, asked_at)
        return self._keep(rows, url) + self._replay()

    def _gather(self) -> list[Ask]:
        self._due += reversed(self.planner.take(sys.maxsize))
        return self._due

    def _keep(self, rows: Sequence[Row], url: str) -> Found:
        return [(row, url) for row in self._ledger.add_rows(rows, url)]

    def _replay(self) -> Found:
        found: Found = []
        answered: list[tuple[int, Ask]] = []
        while self._stored or answered:
            for ask in reversed(self.planner.take(sys.maxsize)):
                if numbers := self._stored.get(key := key_of(ask)):
                    heappush(answered, (numbers.pop(), ask))
                    if not numbers:
                        del self._stored[key]
                else:
                    self._due.append(ask)
            if not answered:
                break
            number, ask = heappop(answered)
            answer, url = self._ledger.answer(number, ask)
            found += self._keep(self.planner.tell(ask, answer), url)
            self.replayed += 1
        return found
