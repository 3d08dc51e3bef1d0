"""Whether a run that tells changes goes on with an unfinished visit.

Records move from page to page while a crawl is paused, and one that it misses so would pass for
removed. Once there are rows to compare with, the site is therefore visited anew. Only a job that
has a limit on each run must go on, or it would never end.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.crawl.settings import wants_changes

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

    from harvest_core.crawl.team import Team

#: A kept topic, with one note once a run that told changes was whole.
HAS_BASELINE = "baseline"
_LIMITS = (
    "HARVEST_MAX_REQUESTS",
    "DEEPWEB_MAX_REQUESTS",
    "CLOSESPIDER_PAGECOUNT",
    "CLOSESPIDER_TIMEOUT",
)


def visits_anew(settings: BaseSettings, team: Team) -> bool:
    has_limit = any(str(settings[name] or "").strip("0.") for name in _LIMITS)
    may = wants_changes(settings) and team.has_keep and not has_limit
    return may and team.keep.text(HAS_BASELINE, "") is not None
