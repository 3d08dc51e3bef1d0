"""One run of a `DeepWebSpider`: its forms one after another, and the verdict on them all.

A form ends when the engine is idle, so its rows have passed the pipelines by then. One at a time
keeps `spider.form_url` and `spider.form_page` true for the spider's own methods.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.exceptions import DontCloseSpider

from harvest_core.cluster import Cluster, team_of
from harvest_core.crawl import compat
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.output import Output
from harvest_core.crawl.pacing import Pacer
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import read_int
from harvest_core.crawl.state import StateError, state_path
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.verdict import close_if_short
from harvest_core.crawl.wiring import report_section
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.sharing import dump_row, load_row

from ..storage.ledger import STORE_ERRORS
from ..storage.roster import Roster
from ..storage.sharing import SharedRoster
from ..storage.visits import ResumableRoster
from .announcing import FormAnnouncer
from .concluding import on_all
from .form_crawl import Crawl

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from scrapy import Request
    from scrapy.crawler import Crawler

    from harvest_core.rows.coverage import Coverage
    from harvest_core.rows.outcome import Outcome

    from ..sources import Hints
    from .fetching.hooks import Hooks


class Run:
    """`turn_to` is called with each form's address as it begins, and `conclude` at the close."""

    def __init__(
        self,
        crawler: Crawler,
        urls: Sequence[str],
        hints: Hints,
        turn_to: Callable[[str], Hooks],
        conclude: Callable[[Coverage], None],
    ) -> None:
        self._crawler, self._hints = crawler, hints
        self._turn_to, self._conclude = turn_to, conclude
        self._pacer = Pacer.of(crawler)
        self._pacer.budget = read_int(crawler.settings, "DEEPWEB_MAX_REQUESTS", 0)
        # Forms begin later. What would refuse them, or must see the spider open, comes now.
        Redaction.of(crawler).cover_crawl()
        report_section(crawler, "scrapy_deepweb.crawl.report_section.Forms")
        self._announcer = FormAnnouncer(crawler, has_several=len(urls) > 1)
        # Without fields, a row is as the spider gave it, and nothing in it is ours to convert.
        typed = {"dump": dump_row, "load": load_row} if CrawlFields.of(crawler).schema else {}
        self._output = Output(crawler, team_of(crawler), "deepweb", "DEEPWEB_ITEM_CLASS", **typed)
        self._output.series.has_fields, self._output.judge = bool(typed), self._judge_at_close
        self._output.shares_work = True
        self._roster = _choose_roster(crawler, urls, hints)
        self._crawl: Crawl | None = None
        self._has_failed = False
        crawler.signals.connect(self._go_on, signals.spider_idle)
        crawler.signals.connect(self._publish, signals.spider_closed)

    def next_request(self) -> Request | None:
        """Begin the next form, if there is one."""
        # With its budget spent, a lone process still goes on to emit each form's stored rows.
        if self._crawl or self._has_failed or (self._pacer.spent and self._roster.is_shared):
            return None
        try:
            form = self._roster.take()
        except STORE_ERRORS as error:
            self._fail(error)
            return None
        if form is None:
            return None
        hooks = self._turn_to(form.login.url)
        self._crawl = Crawl(
            self._crawler, hooks, self._hints, form, self._roster, self._output, self._announcer
        )
        return self._crawl.first_request()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, StateError):  # the cluster reports its own
            report_error(self._crawler, str(error))
        self._has_failed = True

    def _end_form(self, *, is_closing: bool) -> None:
        crawl, self._crawl = self._crawl, None
        if crawl is None:
            return
        outcome, ending = crawl.finish(is_closing=is_closing)
        self._has_failed |= crawl.is_broken
        with suppress(ClusterError):
            self._roster.hand_in(outcome, ending)
        self._announcer.form_ended(outcome)

    def _judged(self) -> list[Outcome]:
        return [outcome for outcome in self._roster.outcomes() if not outcome.is_plan]

    def _go_on(self) -> None:
        self._end_form(is_closing=False)
        if request := self.next_request():
            assert self._crawler.engine
            self._crawler.engine.crawl(request)
            raise DontCloseSpider
        if coverage := self._coverage():
            close_if_short(coverage)

    def _coverage(self) -> Coverage | None:
        return self._output.series.review(on_all(judged)) if (judged := self._judged()) else None

    def _judge_at_close(self, reason: str) -> Coverage | None:
        self._end_form(is_closing=True)
        return self._coverage()

    def _publish(self) -> None:
        self._end_form(is_closing=True)
        try:
            self._roster.close()
        except StateError as error:
            self._fail(error)
        self._output.explain_empty_share()
        if coverage := self._coverage():
            self._conclude(coverage)
            if self._roster.db and coverage.is_failure:  # an earlier visit's -O file stays
                compat.skip_empty_feeds(self._crawler)
            self._announcer.publish_forms(coverage, self._judged(), self._pacer)


def _choose_roster(crawler: Crawler, urls: Sequence[str], hints: Hints) -> Roster:
    if cluster := Cluster.of(crawler):
        return SharedRoster(cluster, urls, hints)
    return ResumableRoster(crawler, urls, hints) if state_path(crawler.settings) else Roster(urls)
