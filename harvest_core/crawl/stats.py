"""What Scrapy's own stats say of a crawl."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from harvest_core.pager.statuses import GONE

_IGNORED_STATUS = "httperror/response_ignored_status_count/"


def requests_in(stats: Mapping[str, Any]) -> int:
    """Without those for robots.txt."""
    return int(stats.get("downloader/request_count", 0) - stats.get("robotstxt/request_count", 0))


def unread_statuses(stats: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    """How many pages of each error status the spider did not take, but for pages that are gone."""
    for name, count in stats.items():
        status = str(name).removeprefix(_IGNORED_STATUS)
        if status != name and status not in map(str, GONE):
            yield status, count


def has_lost_a_feed(stats: Mapping[str, Any]) -> bool:
    return any(str(name).startswith("feedexport/failed_count") for name in stats)
