"""Telling the user a job's verdict: in the stats, the coverage file and the log's last line."""

from __future__ import annotations

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import CloseSpider

from harvest_core.crawl.errors import error_reported, report_error
from harvest_core.crawl.files import replace_file
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.stats import requests_in
from harvest_core.rows.coverage import Coverage, Verdict

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

#: Signal sent with `coverage` and `line` once the engine has stopped.
verdict_reached = object()
#: Signal that a command sends if its engine never stopped, as after a second Ctrl-C.
ended_by_force = object()

#: The finish reasons of a crawl that ran out of requests, and of one that met a user's limit.
RAN_TO_ITS_END = ("finished", Verdict.INCOMPLETE.value, Verdict.UNKNOWN.value)
USER_LIMITS = ("closespider_itemcount", "closespider_pagecount", "closespider_timeout")


class Announcer:
    """`job` starts the names of the stats, and `setting` names the coverage file."""

    def __init__(self, crawler: Crawler, job: str, setting: str) -> None:
        self._crawler, self._job = crawler, job
        self._published: tuple[Coverage, int, Mapping[str, Any]] | None = None
        name = crawler.settings[setting]
        self._path = Path(str(name)).expanduser() if name else None
        self._has_error = False
        try:  # now, and not after the crawl
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.open("a").close()
        except OSError as error:
            raise SettingError(f"{setting}: cannot write {name}: {error.strerror}") from None
        for signal in (error_reported, signals.item_error):
            crawler.signals.connect(self._note_error, signal)
        crawler.signals.connect(self._conclude, signals.engine_stopped)
        crawler.signals.connect(self._abandon, ended_by_force)

    def publish(self, coverage: Coverage, requests: int, parts: Mapping[str, Any] = {}) -> None:
        """Call it as the spider closes. `parts` has the evidence on each of several sources."""
        if self._has_error and not coverage.is_failure:
            reason = "An error may have cost rows. Mend what the log names, and run it again."
            coverage = replace(
                coverage, verdict=Verdict.UNKNOWN, reasons=(reason,), is_limited=False
            )
        self._published = coverage, requests, parts
        self.set_stats(verdict=coverage.verdict.value, total=coverage.total)

    def set_stats(self, **figures: Any) -> None:
        assert self._crawler.stats
        for name, value in figures.items():
            if value is None:
                self._crawler.stats.get_stats().pop(f"{self._job}/{name}", None)
            else:
                self._crawler.stats.set_value(f"{self._job}/{name}", value)

    def _note_error(self) -> None:
        self._has_error = True
        if self._published:  # a feed fails as it closes
            self.publish(*self._published)

    def _abandon(self) -> None:
        assert self._crawler.stats
        rows = self._crawler.stats.get_value("item_scraped_count", 0)
        reason = "The crawl was ended by force. Run it again."
        self.publish(Coverage(Verdict.UNKNOWN, (reason,), rows), requests_sent(self._crawler))
        self._conclude()

    def _conclude(self) -> None:
        if not self._published:
            return
        coverage, requests, parts = self._published
        if self._path:
            text = json.dumps(coverage.as_file(requests, parts), indent=1, ensure_ascii=False)
            try:
                _write(self._path, f"{text}\n".encode(errors="backslashreplace"))
            except OSError as error:
                report_error(self._crawler, f"Cannot write {self._path}: {error.strerror}")
        line = coverage.describe(requests)
        logger.log(logging.INFO if coverage.verdict.is_success else logging.WARNING, "%s", line)
        self._crawler.signals.send_catch_log(verdict_reached, coverage=coverage, line=line)


def requests_sent(crawler: Crawler) -> int:
    assert crawler.stats
    return requests_in(crawler.stats.get_stats())


def close_if_short(coverage: Coverage) -> None:
    """For a spider of ours, when it is idle: make the verdict its finish reason."""
    if coverage.is_failure:
        raise CloseSpider(coverage.verdict.value)


def _write(path: Path, content: bytes) -> None:
    if path.is_file():
        replace_file(path.resolve(), content)  # a full disk leaves the earlier file whole
    else:
        path.write_bytes(content)  # such as /dev/stdout
