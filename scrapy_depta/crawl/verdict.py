"""The verdict on a crawl's listings, from the facts that all its workers have noted."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy import signals

from harvest_core.cluster import team_of
from harvest_core.crawl.stats import unread_statuses
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.verdict import RAN_TO_ITS_END, USER_LIMITS, Announcer, requests_sent
from harvest_core.phrases import counted
from harvest_core.rows.coverage import Coverage, Doubt, Verdict, judged
from harvest_core.rows.lists import ListPage, judge_lists
from harvest_core.rows.outcome import Outcome, overall, parts_of
from scrapy_depta.crawl.rows import DOUBT
from scrapy_depta.series.item_verdict import ItemFacts, with_items

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler

    from scrapy_depta.crawl.rows import ListingRows
    from scrapy_depta.series import Visit

_TOPIC, _ITEMS, _EXCUSED = "depta", "depta:items", "depta:excused"
_EACH_IS_ONE_THING = "Each is about one thing; --as list reads a page for its list."
_ALL_WERE_REACHED = "The spider reached every page that it should."


class ListingVerdict:
    def __init__(self, crawler: Crawler, rows: ListingRows) -> None:
        self._crawler, self._rows = crawler, rows
        self._team = team_of(crawler)
        self._announcer = Announcer(crawler, "depta", "DEPTA_COVERAGE_FILE")
        #: The pages without which the crawl is short.
        self.due: list[Visit] = []
        self._has_read = False
        folder = crawler.settings["JOBDIR"]
        self._skips_pages = bool(folder) and any(
            path.stat().st_size for path in Path(folder).glob("requests.seen")
        )
        rows.output.judge = lambda reason: self.judge(reason)[0] if self._has_work else None
        crawler.signals.connect(self._publish, signals.spider_closed)

    def note(self, visit: Visit, page: ListPage) -> None:
        self._has_read = True
        self._team.note(_TOPIC, visit.key, json.dumps(asdict(page)))

    def note_item(self, key: str, facts: ItemFacts) -> None:
        self._has_read = True
        self._team.note(_ITEMS, key, json.dumps(facts))

    def excuse_earlier_pages(self) -> None:
        """In a crawl that was begun with version 1 of the state, they left no facts."""
        with suppress(ClusterError):
            self._team.note(_EXCUSED, "", "yes")

    def judge(self, reason: str = "finished") -> tuple[Coverage, list[Outcome]]:
        """`reason` is the crawl's finish reason."""
        coverage, outcomes = self._on_this_run(reason)
        series = self._rows.output.series
        if series.tells_changes and not (self.due or coverage.is_failure):
            coverage = judged(list(self._unreached()), coverage)
        return series.review(coverage), outcomes

    @property
    def _has_work(self) -> bool:
        """The worker that tells the changes may itself have read no page."""
        series = self._rows.output.series
        is_telling = series.tells_changes and self._team.is_last
        return bool(self._has_read or self.due or (is_telling and series.census.rows))

    def _unreached(self) -> Iterator[Doubt]:
        """Pages that a project's spider did not bring must not pass for removed records."""
        assert self._crawler.stats
        if self._skips_pages:
            yield Doubt("JOBDIR skips the pages of earlier runs. Give each run a new one.")
        for status, count in unread_statuses(self._crawler.stats.get_stats()):
            yield Doubt(f"{counted(count, 'page')} gave HTTP status {status}. Run it again.")
        if count := self._crawler.stats.get_value("retry/max_reached"):
            yield Doubt(f"{counted(count, 'request')} failed at every try. Run it again.")

    def _on_this_run(self, reason: str) -> tuple[Coverage, list[Outcome]]:
        is_limit, stop = reason in USER_LIMITS, ""
        if reason not in RAN_TO_ITS_END:
            advice = "Raise that limit for the rest" if is_limit else "Run it again"
            stop = f"The crawl was stopped before its end ({reason}). {advice}."
        pages: list[ListPage] = []
        items: list[ItemFacts] = []
        due, lacks = self.due, []
        with suppress(ClusterError):
            lacks = self._team.notes(DOUBT)
            due = [] if self._team.notes(_EXCUSED) else due
            pages = [ListPage.from_dict(json.loads(text)) for text in self._team.notes(_TOPIC)]
            items = [ItemFacts(*json.loads(text)) for text in self._team.notes(_ITEMS)]
        read = {one.awaited for one in items}
        pages = [page for page in pages if page.shown or page.names[0] not in read]
        outcomes = judge_lists(pages, stop, is_limit)
        read |= {page.names[0] for page in pages}
        unread = Coverage(
            Verdict.UNKNOWN,
            (stop or "Scrapy dropped the request for it. Run with -L DEBUG to see why.",),
            is_limited=is_limit,
        )
        outcomes += (Outcome(v.name, unread) for v in due if v.awaited not in read)
        if items:
            doubt = Doubt(stop, is_limit=is_limit) if stop and not due else None
            assumption = _EACH_IS_ONE_THING if due else _ALL_WERE_REACHED
            outcomes = with_items(outcomes, items, doubt, assumption)
        coverage = overall(outcomes, "list") if outcomes else unread
        refused, details = self._rows.output.refused, self._rows.details
        rows = self._rows.count(pages) + sum(not (one.fault or one.is_repeat) for one in items)
        coverage = replace(coverage, rows=rows - refused)
        if refused:
            text = f"DEPTA_ITEM_CLASS refused {refused:,} of the rows. The log says why."
            return Coverage(Verdict.INCOMPLETE, (text,), coverage.rows), outcomes
        if details and not coverage.is_failure and (details.obstacle or details.was_stopped):
            text = f"{details.obstacle} Try later, or more slowly." if details.obstacle else stop
            is_limit = is_limit and not details.obstacle
            return Coverage(Verdict.UNKNOWN, (text,), coverage.rows, is_limited=is_limit), outcomes
        if lacks and not coverage.is_failure:
            return Coverage(Verdict.UNKNOWN, tuple(lacks), coverage.rows), outcomes
        return coverage, outcomes

    def _publish(self, reason: str) -> None:
        if self._has_work:
            coverage, outcomes = self.judge(reason)
            self._announcer.publish(
                coverage, requests_sent(self._crawler), parts_of(outcomes, "list")
            )
