"""Rows too large for Scrapy Cloud, which would drop them.

The whole row goes to a collection. The item has its longest values cut, and says which they are
and where the whole row is.
"""

from __future__ import annotations

import json
import logging
import os
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from harvest_core.cloud.documents import Document

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping

    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

#: Cloud takes 1 MiB. The rest is for `_type`, and for what the user's pipelines add.
MAX_ROW_BYTES = 1_000_000
COLLECTION = "harvest_rows"
#: No value is cut below this. If that is not enough, the last columns go.
MIN_VALUE_BYTES = 256
MAX_NAMED_COLUMNS = 100


def is_cloud_job() -> bool:
    return bool(os.environ.get("SHUB_JOBKEY"))


def fit_row(
    crawler: Crawler,
    row: Mapping[str, Any],
    fields: Collection[str] | None,
    on_error: Callable[[Crawler, str], None],
) -> Mapping[str, Any]:
    """Return a row of which the item fits. `fields` are those that the item class declares."""
    used = {
        name: value
        for name, value in row.items()
        if fields is None or name in fields or name.removeprefix("_") in fields
    }
    if _size(used) <= MAX_ROW_BYTES:
        return row
    content = json.dumps(dict(row), default=str).encode()
    document = Document(COLLECTION, sha256(content).hexdigest()[:32])
    short = _shortened(used)
    cut = [name for name, value in used.items() if name not in short or short[name] is not value]
    short["_cut"] = [name[:50] for name in cut[:MAX_NAMED_COLUMNS]]
    news = (
        f"A row of {row.get('_url', 'this crawl')} has {len(content):,} bytes, too many for "
        f"Scrapy Cloud, so its item is cut in {', '.join(short['_cut'])}"
    )
    if crawler.stats:
        crawler.stats.inc_value("harvest/rows_cut")
    try:
        document.write(content)
    except OSError as error:
        on_error(crawler, f"{news}. Cannot save the whole row to {document}: {error}")
    else:
        short["_whole"] = document.key
        logger.warning("%s. The whole row is %s in %s", news, document.key, document)
    return short


def _shortened(row: dict[str, Any]) -> dict[str, Any]:
    sizes = {name: _size(value) for name, value in row.items()}
    room = MAX_ROW_BYTES - _size(dict.fromkeys(row))
    share = room
    for done, size in enumerate(sorted(sizes.values())):
        share = room // (len(sizes) - done)
        if size > share:
            break
        room -= size
    share = max(share, MIN_VALUE_BYTES)
    short, room = {}, MAX_ROW_BYTES
    for name in sorted(row, key=lambda name: not name.startswith("_")):  # ours are kept first
        value = row[name] if sizes[name] <= share else _start_of(row[name], share)
        room -= _size(name) + _size(value) + len(": , ")
        if room >= 0:
            short[name] = value
    return {name: short[name] for name in row if name in short}


def _start_of(value: Any, room: int) -> Any:
    """The start of a text or a list, in so many bytes. Other values have none."""
    if not isinstance(value, str | list):
        return None
    while (size := _size(value)) > room:
        value = value[: len(value) * room // size]
    return value


def _size(value: object) -> int:
    """The bytes that Cloud's client would send, which escapes all but ASCII."""
    return len(json.dumps(value, default=str))
