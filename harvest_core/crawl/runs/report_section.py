"""The report's section that shows this run beside earlier ones."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import TYPE_CHECKING

from harvest_core.changes.values import is_ours
from harvest_core.crawl.reporting import Section
from harvest_core.report import Finding, Grade
from harvest_core.report.tally import MAX_COLUMNS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler

    from harvest_core.changes.history import Run
    from harvest_core.crawl.runs.series import Series


class Runs(Section):
    title = "Run by run"
    template = f"{__package__}/runs.html"

    def __init__(self, crawler: Crawler, series: Series) -> None:
        super().__init__(crawler)
        self._series = series

    @property
    def is_used(self) -> bool:
        return self._series.run is not None

    @property
    def runs(self) -> list[tuple[str, Run]]:
        """The latest first, each with its time."""
        runs = filter(None, [self._series.run, *reversed(self._series.history.runs)])
        return [
            (f"{datetime.fromtimestamp(run.time, timezone.utc):%Y-%m-%d %H:%M}", run)
            for run in runs
        ]

    @property
    def fields(self) -> list[tuple[str, float, float]]:
        """The share of the rows that has each field: now, and in the last run that did not fail."""
        now, standard = self._series.census, self._series.history.standard
        names = [name for name in {**standard.census.filled, **now.filled} if not is_ours(name)]
        shown = names[:MAX_COLUMNS] if standard.standing else []
        return [(name, now.share(name), standard.census.share(name)) for name in shown]

    def findings(self) -> Iterator[Finding]:
        if counts := self._series.counts:
            text = ", ".join(f"{number:,} {kind}" for kind, number in counts.items())
            yield Finding(Grade.GOOD, f"Changes: {text}.", "run-by-run")
