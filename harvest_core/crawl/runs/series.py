"""This run of a job among the earlier ones. It has no effect unless something is kept.

With HARVEST_CHANGES the rows wait until the crawl closes. The last worker then writes the next
baseline beside the present one, and emits the changes. One note makes it the baseline, after the
feeds are stored. So a run that dies at any point leaves all its changes to the next.
"""

from __future__ import annotations

import logging
import sqlite3
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from math import inf
from time import time, time_ns
from typing import TYPE_CHECKING, Any

from harvest_core.changes.census import Census, Ranks, site_in
from harvest_core.changes.comparing import CHANGED, NEW, REMOVED, Change, Comparison, Terms
from harvest_core.changes.held import HeldRows
from harvest_core.changes.history import FAILED, History, Run, Standard, standing_of
from harvest_core.changes.values import is_ours
from harvest_core.crawl.compat import is_trial
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.files import overwrites
from harvest_core.crawl.runs.facts import RunFacts
from harvest_core.crawl.runs.resuming import HAS_BASELINE
from harvest_core.crawl.settings import SettingError, read_bool, wants_changes
from harvest_core.crawl.state import RETRY_SECONDS, StateError, stores_closing
from harvest_core.crawl.state_failure import FINISH_REASON
from harvest_core.crawl.team import DOUBTS, ClusterError
from harvest_core.crawl.verdict import requests_sent
from harvest_core.crawl.wiring import report_section
from harvest_core.rows.column_types import ColumnTypes
from harvest_core.rows.coverage import Verdict

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

    from scrapy.crawler import Crawler

    from harvest_core.crawl.team import Team
    from harvest_core.rows.coverage import Coverage

logger = logging.getLogger(__name__)
Row = dict[str, Any]

MAX_DOUBTS = 3
_ADVICE = "If that is right, run it once with --accept (HARVEST_ACCEPT)."


class Series:
    """`fields` are those that the item class declares, if it does."""

    def __init__(
        self, crawler: Crawler, team: Team, job: str, fields: Collection[str] | None
    ) -> None:
        self._crawler, self._team, self._job, self._fields = crawler, team, job, fields
        self._facts = RunFacts.of(crawler)
        self._accepts = read_bool(crawler.settings, "HARVEST_ACCEPT", False)
        self.tells_changes = wants_changes(crawler.settings) and not is_trial(crawler)
        if self.tells_changes and not team.has_keep:
            raise SettingError(
                "--changes (HARVEST_CHANGES) needs --state FILE (HARVEST_STATE) or Redis, to keep "
                "the rows that the next run is compared with"
            )
        #: Whether the user has chosen the columns.
        self.has_fields = False
        self.counts: Counter[str] | None = None
        self._census, self._ranks = Census(), Ranks()
        self._coverage: Coverage | None = None
        self._started, self._is_doubted = time(), False
        self._is_broken = self._is_counted = self._is_settled = False
        if team.has_keep:
            report_section(crawler, f"{__package__}.report_section.Runs", self)
            crawler.signals.connect(self._settle, stores_closing)

    @cached_property
    def history(self) -> History:
        """It is read at first need: an add-on may be on for a spider that has no work for it."""
        if self._team.has_keep:
            with self._guarded():
                return History.from_text(self._team.keep.text("history", self._job))
        return History()

    @cached_property
    def types(self) -> ColumnTypes:
        return ColumnTypes(*([] if self._accepts else self.history.standard.types))

    @property
    def census(self) -> Census:
        if self.tells_changes and not self._is_counted:
            self._census, self._ranks = Census(), Ranks()
            with self._guarded():
                for _, row in self._held.items():
                    self._census.add(row)
                    self._ranks.add(row)
            self._is_counted = True
        return self._census

    @property
    def run(self) -> Run | None:
        """This one, once it has been judged."""
        if not (coverage := self._coverage):
            return None
        assert self._crawler.stats
        is_marred = self._facts.has_error and not coverage.is_failure
        return Run(
            self._started,
            (Verdict.UNKNOWN if is_marred else coverage.verdict).value,
            is_marred or coverage.is_failure,
            self.census.rows,
            coverage.total,
            requests_sent(self._crawler),
            self._crawler.stats.get_value("downloader/response_bytes", 0),
            None if self.counts is None else dict(self.counts),
        )

    def arranged(self, row: Row) -> Row:
        """With the columns of earlier runs, in their order."""
        before = self.history.standard.census
        if self.has_fields or self._fields is not None or self._accepts:
            return row
        if self.history.standard.has_fields or site_in(row) not in before.sites:
            return row
        pads = self._facts.is_command
        known = (name for name in before.filled if name in row or (pads and not is_ours(name)))
        return dict.fromkeys(known) | row

    def add(self, row: Row, dump: Callable[[Row], Row]) -> None:
        """`dump` makes it fit for JSON."""
        if not self._team.has_keep:
            return
        if self._fields is not None:
            row = {n: value for n, value in row.items() if n in self._fields or is_ours(n)}
        if not self.tells_changes:
            self._census.add(row)
            return
        with self._guarded():
            self._is_counted = False
            self._held.add(dump(row), time_ns())

    def review(self, coverage: Coverage) -> Coverage:
        """The verdict, in the light of earlier runs. Only the last worker has all the rows."""
        doubts = []
        with suppress(ClusterError):
            doubts = self._team.notes(DOUBTS)
        if self._team.has_keep and self._team.is_last:
            unlike = self._unlike_earlier_runs(coverage)
            self._is_doubted = self._is_doubted or bool(unlike)
            doubts += [*self._of_other_workers, *unlike]
        if doubts and not coverage.is_failure:
            coverage = replace(
                coverage, verdict=Verdict.UNKNOWN, reasons=tuple(doubts), is_limited=False
            )
        if self._team.has_keep and self._team.is_last:
            self._coverage = coverage
        return coverage

    def fall_short(self) -> None:
        """Tell the last worker what only this one knows: a lost page is no removed record."""
        with self._guarded():
            self._team.scratch.put("short", {"": "Another worker fell short. See its log."})

    def changes(self) -> Iterator[Change]:
        """For the last worker, once it has reviewed the verdict."""
        terms, side = self._terms(), self.history.side
        if self._is_broken or not terms:
            return
        counts = Counter(dict.fromkeys([NEW, CHANGED, REMOVED], 0))
        with self._guarded():
            topics = self._topic(side), self._topic(1 - side)
            for change in Comparison(self._team.keep, *topics, self._held.items, terms).changes():
                counts[change.kind] += 1
                yield change
            self.counts = counts
        assert self._crawler.stats
        for kind, number in counts.items():
            self._crawler.stats.set_value(f"harvest/changes/{kind}", number)

    @property
    def _is_compared(self) -> bool:
        return self.counts is not None

    @cached_property
    def _of_other_workers(self) -> list[str]:
        """Their doubts do not hold for a run that resumes the crawl."""
        texts = []
        with self._guarded():
            texts = [text for _, text in self._team.scratch.items("short")]
            self._team.scratch.drop("short")
        return texts

    @cached_property
    def _held(self) -> HeldRows:
        return HeldRows(self._team.scratch, self._job)

    def _unlike_earlier_runs(self, coverage: Coverage) -> list[str]:
        standard, now = self.history.standard, self.census
        is_other_job = now.sites and now.sites.keys().isdisjoint(standard.census.sites)
        if self._accepts or coverage.is_failure or (is_other_job and not self.tells_changes):
            return []
        doubts: list[str] = []
        if self.tells_changes and self._facts.is_command:
            lacking = (url for url in standard.urls if url not in self._facts.urls)
            doubts += (f"Earlier runs on this state also crawled {url}." for url in lacking)
        if standard.standing == standing_of(coverage):
            doubts += standard.doubts(now, coverage, of_fields=self.has_fields)
        return [*doubts[:MAX_DOUBTS], _ADVICE] if doubts else []

    def _terms(self) -> Terms | None:
        if not (run := self.run):
            return None
        is_resumed = self._facts.is_resumed or self._team.is_resumed
        # A job that is always short does not repeat itself for ever.
        since = run.time - RETRY_SECONDS if run.is_failure and not is_resumed else 0
        is_overwritten = any(map(overwrites, self._crawler.settings.getdict("FEEDS").values()))
        return Terms(
            run.time,
            run.is_failure,
            is_whole=Verdict(run.verdict).is_success,
            is_slow=is_resumed,
            repeats_since=since if is_overwritten else inf,
            trusts_blanks=self._accepts or not run.is_failure,
            is_doubted=self._is_doubted,
            has_fields=self.has_fields,
            ranks=[name for name in self._ranks.columns if name in self.history.ranks],
        )

    def _topic(self, side: int) -> str:
        return f"{self._job} rows {side}"

    def _settle(self) -> None:
        if self._is_settled or not (run := self.run):
            return
        self._is_settled = True
        history, keep = replace(self.history), self._team.keep
        is_due = self._facts.is_delivered and self._is_compared == self.tells_changes
        with self._guarded():
            if is_due and not (self._facts.is_preview or self._is_broken):
                self._add_to(history, run)
                if self._is_compared and Verdict(run.verdict).is_success:
                    keep.put(HAS_BASELINE, {"": ""})
                keep.put("history", {self._job: history.to_text()})
            keep.drop(self._topic(1 - history.side))
            keep.commit()

    def _add_to(self, history: History, run: Run) -> None:
        assert self._coverage
        standing = FAILED if run.is_failure else standing_of(self._coverage)
        standard = Standard(
            self.census, standing, self.types.decisions, self._facts.urls, self.has_fields
        )
        history.add(run, standard, is_accepted=self._accepts)
        if self._is_compared:
            history.side = 1 - history.side
            history.ranks = self._ranks.columns or (history.ranks if run.is_failure else [])

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except ClusterError:  # the cluster reports it, and stops the crawl
            self._is_broken = True
        except (sqlite3.Error, StateError) as error:
            logger.debug("The state failed", exc_info=True)
            if not self._is_broken:
                text = f"Cannot compare this run with earlier ones: {error}"
                if self._facts.has_error:  # a full disk is one error
                    logger.warning("%s", text)
                else:
                    report_error(self._crawler, text)
                Emitter.of(self._crawler).stop(FINISH_REASON)
            self._is_broken = True
