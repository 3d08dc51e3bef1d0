"""The way out of a job's rows: once among the workers, into the user's class, to the pipelines.

With HARVEST_CHANGES no row goes out as it comes. The changes do, as the crawl closes.
"""

from __future__ import annotations

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from harvest_core.changes.comparing import NEW
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.feeds import expected_columns
from harvest_core.crawl.items import ItemError, ItemFactory
from harvest_core.crawl.runs.facts import RunFacts
from harvest_core.crawl.runs.series import Series
from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.team import TAKEN_OVER, ClusterError, Team
from harvest_core.crawl.verdict import RAN_TO_ITS_END
from harvest_core.rows.records import ERROR_FIELD

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.rows.coverage import Coverage

logger = logging.getLogger(__name__)

#: A record's values by column, with `_id`, `_url` and any other additions of ours.
Row = dict[str, Any]


class Output:
    """Make it before the spider opens. `job` starts the names of its stats, as "depta" does.

    `setting` names the item class. Among workers, a row is kept as the JSON of `dump(row)`, for
    another to `load` and emit if this one dies.
    """

    #: Whether a column holds only texts or only lists for a whole crawl.
    has_typed_columns = True

    def __init__(
        self,
        crawler: Crawler,
        team: Team,
        job: str,
        setting: str,
        *,
        dump: Callable[[Row], Row] = dict,
        load: Callable[[Row], Row] = dict,
    ) -> None:
        self._crawler, self._job, self._dump, self._load = crawler, job, dump, load
        self._factory = ItemFactory(crawler, setting)
        self._emitter = Emitter.of(crawler)
        #: The item class's fields, or None for a class that takes any.
        self.fields = self._factory.fields
        self.outbox = team.outbox(job, self._resend)
        #: This worker's rows that became items, and those that the item class refused.
        self.emitted = self.refused = 0
        #: Told of each row as it becomes an item.
        self.on_row: Callable[[Row], None] = lambda row: None
        self.series = Series(crawler, team, job, self.fields)
        #: Whether other workers finish the requests of one that stops.
        self.shares_work = shares_queue(crawler.settings)
        #: Gives the reviewed verdict for a finish reason, or None if the job had no work.
        self.judge: Callable[[str], Coverage | None] = lambda reason: None
        if self.series.tells_changes:
            if self.fields is not None and {"_change", "change"}.isdisjoint(self.fields):
                raise SettingError(
                    f"With HARVEST_CHANGES, the item class ({setting}) needs a field named "
                    "change or _change"
                )
            self._emitter.after_flushes(lambda reason: self._send_changes(team, reason))

    def item(
        self, row: Row, key: str | None = None, taken: Callable[[], None] | None = None
    ) -> Any:
        """The row's item, or None if it waits, is not this worker's, or its class refuses it.

        `key` names the row among workers, where its `_id` does not. `taken` is called if it
        becomes an item or waits.
        """
        with suppress(ClusterError):  # the cluster reports it, and stops the crawl
            if self.outbox.admit(key or row["_id"], self._dump(row)):
                return self._take(row, taken)
        return None

    def items(self, rows: Iterable[Row], key: Callable[[Row], str] | None = None) -> Iterator[Any]:
        """For a callback to yield: each is known as ours from here to the feeds."""
        for row in rows:
            if (item := self.item(row, key and key(row))) is not None:
                yield self._emitter.claim(item)

    async def send(self, item: Any, response: Response | None = None) -> None:
        """Take an item through the pipelines from outside a callback."""
        await self._emitter.send(item, response)

    def explain_empty_share(self) -> None:
        if self.series.tells_changes:  # only the last worker ever emits
            return
        with suppress(ClusterError):
            if not self.emitted and (rows := self.outbox.count()) > self.refused:
                logger.warning(
                    "This worker emitted nothing: the crawl's %d rows went to other workers or "
                    "earlier runs. SCHEDULER_FLUSH_ON_START=True starts a new crawl",
                    rows,
                )

    def _take(self, row: Row, taken: Callable[[], None] | None = None) -> Any:
        series = self.series
        row = series.arranged(series.types.conform(row) if self.has_typed_columns else row)
        # Also of a row that waits, so that a refusal is known in time for the verdict.
        if (item := self._build({**row, "_change": NEW} if series.tells_changes else row)) is None:
            return None
        self.emitted += 1
        series.add(row, self._dump)
        self.on_row(row)
        if taken:
            taken()
        return None if series.tells_changes else item

    def _build(self, row: Row) -> Any:
        try:
            return self._factory.build(row)
        except ItemError as error:
            self.refused += 1
            assert self._crawler.stats
            self._crawler.stats.inc_value(f"{self._job}/rows/refused")
            if self.refused == 1:
                report_error(self._crawler, f"{error} (from {row['_url']})")
            return None

    async def _resend(self, stored: Row) -> None:
        if (item := self._take(self._load(stored))) is not None:
            await self.send(item)

    async def _send_changes(self, team: Team, reason: str) -> None:
        if self._has_lost_pages(team, reason):
            self.series.fall_short()
        if not (team.is_last and self.judge(reason)):
            return
        # Whichever rows have changed, if any, a command's file has the same columns.
        census = (
            self.series.census if self.series.census.rows else self.series.history.standard.census
        )
        columns = [name for name in census.filled if name != ERROR_FIELD]
        blank = dict.fromkeys(columns if RunFacts.of(self._crawler).is_command else ())
        expected_columns[self._crawler] = self.fields or ["_change", *columns, "_old"]
        for kind, row, old in self.series.changes():
            change = {"_change": kind, **blank, **self._load(dict(row))}
            change["_old"] = old and self._load(dict(old))
            if (item := self._build(change)) is not None:
                await self.send(item)

    def _has_lost_pages(self, team: Team, reason: str) -> bool:
        """Such as the last worker's verdict would not know of."""
        assert self._crawler.stats
        if not self.shares_work and self._crawler.stats.get_value(TAKEN_OVER):
            return True
        if team.is_last:
            return False
        coverage, is_stopped = self.judge(reason), reason not in RAN_TO_ITS_END
        is_short = not self.shares_work if is_stopped else bool(coverage and coverage.is_failure)
        return is_short or RunFacts.of(self._crawler).has_error
