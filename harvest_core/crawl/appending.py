"""A resumed crawl emits all its rows again, so it must not append to what it wrote before."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from harvest_core.crawl.files import feed_path, overwrites
from harvest_core.crawl.runs.facts import RunFacts
from harvest_core.crawl.settings import wants_changes
from harvest_core.crawl.state import StateError

if TYPE_CHECKING:
    from scrapy import Spider

_PARAMETER = re.compile(r"%\((\w+)\)\d*[sd]")


def refuse_appending(spider: Spider, *, is_resumed: bool = True) -> None:
    """Raise `StateError` if a feed appends to a file that has content. Call it when resuming."""
    RunFacts.of(spider.crawler).is_resumed = is_resumed
    if wants_changes(spider.settings):  # which are told once
        return
    for uri, options in spider.settings.getdict("FEEDS").items():
        name = _PARAMETER.sub(lambda found: str(getattr(spider, found[1], found[0])), str(uri))
        path = feed_path(name)
        if path and not overwrites(options) and path.is_file() and path.stat().st_size:
            raise StateError(
                f"Cannot resume into {name}, which is not empty: a resumed crawl writes all its "
                "rows again, so appending would repeat them. Use -O (overwrite), or another file"
            )
