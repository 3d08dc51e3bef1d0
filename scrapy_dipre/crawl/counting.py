from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


def count(crawler: Crawler, name: str, number: int = 1) -> None:
    """Add to the stat `dipre/NAME`."""
    if crawler.stats and number:
        crawler.stats.inc_value(f"dipre/{name}", number)
