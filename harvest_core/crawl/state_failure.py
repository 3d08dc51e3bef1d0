"""A state file that fails in mid-crawl, as on a full disk, stops the crawl with one error.

Going on would fetch pages that nothing can keep. What was committed stays, for a resumed crawl.
"""

from __future__ import annotations

import logging
import sqlite3
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.state import State
from harvest_core.crawl.wiring import one_per_crawler

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

FINISH_REASON = "state_unusable"


class StateGuard:
    def __init__(self, crawler: Crawler) -> None:
        #: From then on nothing may be written, or a page could count as done that was not kept.
        self.has_failed = False
        self._crawler = crawler
        self._state = State.of(crawler)
        self._emitter = Emitter.of(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> StateGuard:
        return one_per_crawler(crawler, cls)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Leave the block, and stop the crawl, if the state fails in it."""
        try:
            yield
        except sqlite3.Error as error:
            logger.debug("The state failed", exc_info=True)
            with suppress(sqlite3.Error):
                self._state.db.rollback()
            self._stop(error)

    def describe(self, error: sqlite3.Error) -> str:
        path = self._state.path
        name = f"the state file {path}" if path else "the temporary state file"
        return f"Cannot use {name}: {error}"

    def _stop(self, error: sqlite3.Error) -> None:
        if self.has_failed:
            return
        self.has_failed = True
        if not isinstance(error, sqlite3.OperationalError):
            advice = "Start anew with another file"
        elif self._state.path:
            advice = "Make room on its disk and run again to go on"
        else:
            advice = "Make room in the temporary directory, or set HARVEST_STATE"
        report_error(self._crawler, f"{self.describe(error)}. The crawl stops. {advice}.")
        self._emitter.stop(FINISH_REASON)
