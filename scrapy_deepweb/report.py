"""Telling the user the verdict: in the log, the stats and the coverage file."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy_depta.support.errors import report_error
from scrapy_depta.support.settings import SettingError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from .planning import Coverage

logger = logging.getLogger(__name__)

SETTING = "DEEPWEB_COVERAGE_FILE"


class Report:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        name = crawler.settings[SETTING]
        self._path = Path(str(name)).expanduser() if name else None
        if self._path is None:
            return
        try:  # now, and not after the crawl
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.open("a").close()
        except OSError as error:
            raise SettingError(f"{SETTING}: cannot write {name}: {error.strerror}") from None

    def publish(self, coverage: Coverage, requests: int) -> None:
        figures = {
            "verdict": coverage.verdict.value,
            "rows": coverage.rows,
            "total": coverage.total,
            "cap": coverage.cap,
            "queries": coverage.queries,
            "requests": requests,
            "stuck_queries": len(coverage.stuck),
            "failed_queries": len(coverage.failed),
        }
        for name, value in figures.items():
            if self._crawler.stats and value is not None:
                self._crawler.stats.set_value(f"deepweb/{name}", value)

        words = list(coverage.reasons)
        if coverage.verdict.is_success and coverage.assumptions:
            words += ["Assumed:", *coverage.assumptions]
        logger.log(
            logging.INFO if coverage.verdict.is_success else logging.WARNING,
            "Verdict: %s (rows: %d, requests: %d). %s",
            coverage.verdict.value,
            coverage.rows,
            requests,
            " ".join(words),
        )
        if self._path:
            head = {"verdict": coverage.verdict.value, "rows": coverage.rows, "requests": requests}
            text = json.dumps(head | coverage.to_dict(), indent=1, ensure_ascii=False)
            try:
                self._path.write_text(f"{text}\n", encoding="utf-8")
            except OSError as error:
                report_error(self._crawler, f"Cannot write {self._path}: {error.strerror}")
