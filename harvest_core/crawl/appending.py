"""A resumed crawl emits all its rows again, so it must not append to what it wrote before."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from w3lib.url import file_uri_to_path

from harvest_core.crawl.state import StateError

if TYPE_CHECKING:
    from scrapy import Spider

_PARAMETER = re.compile(r"%\((\w+)\)\d*[sd]")


def refuse_appending(spider: Spider) -> None:
    """Raise `StateError` if a feed appends to a file that has content. Call it when resuming."""
    for uri, options in spider.settings.getdict("FEEDS").items():
        name = _PARAMETER.sub(lambda found: str(getattr(spider, found[1], found[0])), str(uri))
        path = Path(file_uri_to_path(name) if name.startswith("file://") else name)
        if not options.get("overwrite") and path.is_file() and path.stat().st_size:
            raise StateError(
                f"Cannot resume into {name}, which is not empty: a resumed crawl writes all its "
                "rows again, so appending would repeat them. Use -O (overwrite), or another file"
            )
