"""Where the report goes."""

from __future__ import annotations

from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING

from harvest_core.crawl.files import check_writable, is_a_feed
from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

#: Stands near the start of report/page.html.
_MARK = b'<meta name="generator" content="scrapy-harvest">'
_HEAD_BYTES = 300


def expanded(settings: BaseSettings, spider: str) -> str:
    """HARVEST_REPORT, with the two parameters that feeds have too."""
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H-%M-%S")
    return str(settings["HARVEST_REPORT"]).replace("%(name)s", spider).replace("%(time)s", now)


def report_path(settings: BaseSettings, spider: str) -> Path:
    """Raises `HarvestError` for a path that cannot be written, or that holds something else."""
    name = expanded(settings, spider)
    if "://" in name:
        raise HarvestError("HARVEST_REPORT must be the path of a local file, not a URL")
    try:
        path = Path(name).expanduser()
        check_writable(str(path))
        path = path.resolve()
        if is_a_feed(path, settings):
            raise HarvestError(f"Cannot write the report to {name}: the items go there")
        # As in `scrapy records --report *.html`, which would cost a saved page.
        if path.exists() and not _is_replaceable(path):
            raise HarvestError(f"Cannot write the report to {name}: it exists, and is no report")
    except OSError as error:
        raise HarvestError(f"Cannot write {name}: {error.strerror}") from None
    return path


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or _MARK in head
