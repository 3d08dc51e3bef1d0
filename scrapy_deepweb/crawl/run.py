"""One run of a `DeepWebSpider`: its forms one after another, and the verdict on them all.

A form ends when the engine is idle, so its rows have passed the pipelines by then. One at a time
keeps `spider.form_url` and `spider.form_page` true for the spider's own methods.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.exceptions import DontCloseSpider

from harvest_core.cluster import Cluster, ClusterError
from harvest_core.crawl.detail_rows import DetailFollower, wants_details
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.items import ItemFactory
from harvest_core.crawl.pacing import Pacer
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import SettingError, read_int
from harvest_core.crawl.state import State, StateError, state_path
from harvest_core.crawl.verdict import close_if_short
from harvest_core.crawl.wiring import report_section
from harvest_core.rows.outcome import overall

from ..sources import HINT_NAMES, HintError, Hints
from ..storage.ledger import STORE_ERRORS
from ..storage.roster import ResumableRoster, Roster
from ..storage.sharing import SharedRoster
from .announcing import FormAnnouncer
from .fetching.source import declared_fields
from .form_crawl import Crawl

if TYPE_CHECKING:
    from scrapy import Request

    from harvest_core.rows.outcome import Outcome

    from .spider import DeepWebSpider


class Run:
    def __init__(self, spider: DeepWebSpider) -> None:
        self._spider, self._crawler = spider, spider.crawler
        self._pacer = Pacer.of(self._crawler)
        self._pacer.budget = read_int(spider.settings, "DEEPWEB_MAX_REQUESTS", 0)
        # Forms begin later. What would refuse them, or must see the spider open, comes now.
        ItemFactory(self._crawler, "DEEPWEB_ITEM_CLASS")
        Redaction.of(self._crawler).cover_crawl()
        report_section(self._crawler, "scrapy_deepweb.crawl.report_section.Forms")
        if wants_details(self._crawler):
            Emitter.of(self._crawler)
        try:
            self._hints = Hints.read(**{name: getattr(spider, name, None) for name in HINT_NAMES})
            declared_fields(spider, self._hints)
        except HintError as error:
            raise SettingError(str(error)) from None
        self._announcer = FormAnnouncer(self._crawler)
        self._roster = self._choose_roster()
        self._crawl: Crawl | None = None
        self._followers: list[DetailFollower] = []  # kept, since each sums up at the close
        self._has_failed = False
        self._crawler.signals.connect(self._go_on, signals.spider_idle)
        self._crawler.signals.connect(self._publish, signals.spider_closed)

    def next_request(self) -> Request | None:
        """Begin the next form, if there is one."""
        try:
            assignment = self._roster.take() if self._may_take_more() else None
        except STORE_ERRORS as error:
            self._fail(error)
            return None
        if assignment is None:
            return None
        self._spider.form_url = assignment.login.url
        details = None
        if wants_details(self._crawler):
            db = State.of(self._crawler).db if state_path(self._crawler.settings) else None
            self._followers.append(details := DetailFollower(self._crawler, db))
        self._crawl = Crawl(
            self._spider, self._roster, assignment, self._hints, self._announcer, details
        )
        return self._crawl.first_request()

    def _choose_roster(self) -> Roster:
        if cluster := Cluster.of(self._crawler):
            return SharedRoster(self._spider, self._hints, cluster)
        if state_path(self._crawler.settings):
            return ResumableRoster(self._spider, self._hints)
        return Roster(self._spider.form_urls)

    def _may_take_more(self) -> bool:
        # With its budget spent, a lone process still goes on to emit each form's stored rows.
        is_spent = self._pacer.spent and self._roster.is_shared
        return not (self._crawl or self._has_failed or is_spent)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, StateError) and not self._has_failed:  # the cluster reports its own
            report_error(self._crawler, str(error))
        self._has_failed = True

    def _end_form(self, *, is_closing: bool) -> None:
        crawl, self._crawl = self._crawl, None
        if crawl is None:
            return
        outcome = crawl.finish()
        if crawl.broken:
            self._fail(crawl.broken)
        was_left = is_closing or self._has_failed or bool(self._pacer.spent)
        with suppress(ClusterError):
            self._roster.hand_in(outcome, was_left=was_left)
        if len(self._spider.form_urls) > 1:
            self._announcer.form_ended(outcome)

    def _judged(self) -> list[Outcome]:
        return [outcome for outcome in self._roster.outcomes() if not outcome.is_plan]

    def _go_on(self) -> None:
        self._end_form(is_closing=False)
        if request := self.next_request():
            assert self._crawler.engine
            self._crawler.engine.crawl(request)
            raise DontCloseSpider
        if judged := self._judged():
            close_if_short(overall(judged, "form"))

    def _publish(self) -> None:
        self._end_form(is_closing=True)
        self._roster.close()
        if judged := self._judged():
            self._spider.coverage = overall(judged, "form")
            self._announcer.set_stats(pauses=self._pacer.pauses or None)
            self._announcer.publish_forms(judged, self._pacer.requests)
