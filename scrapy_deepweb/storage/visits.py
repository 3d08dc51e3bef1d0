"""Whether a run goes on with the visit that the state file holds, or visits the site anew.

- A run that is stopped leaves every form to be resumed, also those that it had finished.
- A run that comes to its end ends the visit to each form, unless the site blocked that one.
- If such a run fell short, but added something, its pages stay good for `RETRY_SECONDS`, so that
  only what failed is fetched again. The pages that a plan has read are good for as long.
"""

from __future__ import annotations

from time import time
from typing import TYPE_CHECKING

from harvest_core.cluster import team_of
from harvest_core.crawl.appending import refuse_appending
from harvest_core.crawl.detail_requests import keep_pages_of, stored_links
from harvest_core.crawl.runs.resuming import visits_anew
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.state import RETRY_SECONDS, State, StateError

from ..sources import HINT_NAMES
from .handover import naming_notes
from .ledger import SqliteLedger, transaction
from .roster import Ending, Roster

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy.crawler import Crawler

    from harvest_core.rows.outcome import Outcome

    from ..sources import Hints
    from .job import Job

#: The note of when the stored pages stop being good. The first release wrote none.
_GOOD_UNTIL = "good_until"
_RESUMED = float("inf")


class ResumableRoster(Roster):
    """With the ledgers in the state file."""

    advice = "Run it again with the same state to go on."

    def __init__(self, crawler: Crawler, urls: Iterable[str], hints: Hints) -> None:
        super().__init__(urls)
        self._state, self._hints = State.of(crawler), hints.to_dict()
        self.db = self._state.db
        self._is_plan = read_bool(crawler.settings, "DEEPWEB_PLAN", False)
        self._endings: dict[str, Ending] = {}
        names = dict.fromkeys([*SqliteLedger.forms(self._state), *self._logins])
        self._ledgers = {name: SqliteLedger(self._state, name) for name in names}
        # With no note, a form that ended well is resumed only if another proves to be unfinished.
        unnoted = [n for n, one in self._ledgers.items() if one.position and not _is_noted(one)]
        self._ended_well = [name for name in unnoted if self._ledgers[name].ended_well]
        resumed = [name for name, ledger in self._ledgers.items() if _is_good(ledger)]
        resumed += unnoted if unnoted != self._ended_well else ()
        if visits_anew(crawler.settings, team_of(crawler)):
            resumed = []
        for name in resumed:
            self._check_same_job(name)
        if resumed:
            assert crawler.spider
            refuse_appending(crawler.spider)
        self._restart([name for name in names if name not in resumed])
        in_turn = sorted(self._logins, key=self._ended_well.__contains__)
        self._waiting = {name: self._ledgers[name] for name in in_turn}
        self._size_at_start = self._size()

    def renews(self, name: str, job: Job) -> bool:
        ledger = self._ledgers[name]
        if self._is_plan:
            return False
        # With no note, only a replay shows that a visit came to its end with stuck queries.
        is_replayed_whole = not _is_noted(ledger) and job.is_finished
        if is_over := is_replayed_whole and not job.planner.coverage().verdict.is_success:
            self._restart([name, *(n for n in self._ended_well if n in self._waiting)])
        ledger.note(_GOOD_UNTIL, _RESUMED)
        return is_over

    def hand_in(self, outcome: Outcome, ending: Ending) -> None:
        super().hand_in(outcome, ending)
        self._endings[outcome.source] = ending

    def close(self) -> None:
        endings = {self._endings.get(name, Ending.LEFT) for name in self._logins}
        if self._is_plan or Ending.LEFT in endings:
            return
        has_added = self._size() > self._size_at_start
        good_until = time() + RETRY_SECONDS if has_added and endings != {Ending.DONE} else 0
        for name, ending in self._endings.items():
            if not (ending is Ending.BLOCKED or (ending is Ending.DETAILS_REFUSED and has_added)):
                self._ledgers[name].note(_GOOD_UNTIL, good_until)

    def _check_same_job(self, name: str) -> None:
        if name not in self._logins:
            raise StateError(
                f"Cannot resume: the state is of another form, at {name}. "
                "Give that form too, or use another state file"
            )
        stored = self._ledgers[name].recall("hints") or {}
        if changed := [hint for hint in HINT_NAMES if stored.get(hint) != self._hints.get(hint)]:
            before = ", ".join(f"{n}={stored[n]}" if n in stored else f"no {n}" for n in changed)
            raise StateError(
                f"Cannot resume: the state is of another slice or other hints (it has {before}). "
                "Use another state file"
            )

    def _restart(self, names: list[str]) -> None:
        """Keep of these forms only what gives records the same ids, columns and links again."""
        if not names:
            return
        others = (ledger for name, ledger in self._ledgers.items() if name not in names)
        with transaction(self._state) as db:  # first, or a kill would leave them to the new visit
            keep_pages_of(db, (row.cells for ledger in others for row, _ in ledger.rows()))
        for ledger in (self._ledgers[name] for name in names):
            notes = naming_notes(ledger, is_same_job=(ledger.recall("hints") or {}) == self._hints)
            good_until = time() + RETRY_SECONDS if self._is_plan else _RESUMED
            ledger.restart({**notes, "hints": self._hints, _GOOD_UNTIL: good_until})

    def _size(self) -> int:
        with transaction(self._state) as db:
            return len(stored_links(db)) + sum(one.row_count for one in self._ledgers.values())


def _is_noted(ledger: SqliteLedger) -> bool:
    return ledger.recall(_GOOD_UNTIL) is not None


def _is_good(ledger: SqliteLedger) -> bool:
    return ledger.position > 0 and time() < (ledger.recall(_GOOD_UNTIL) or 0)
