"""Telling data that says "nothing was found" from data that reports an error."""

from __future__ import annotations

import re
from collections.abc import Collection

from harvest_core.data.envelopes import tells_of_failure
from harvest_core.data.lists import ListPlace, list_at
from harvest_core.data.values import Data, containers
from scrapy_depta.series.data_faults import error_in

_COUNT = re.compile(r"(?i).*(total|count|found|hits).*")


def is_empty(data: Data, places: Collection[ListPlace]) -> bool:
    """`places` are where the site's lists stand, if one has been seen."""
    if tells_of_failure(data.value) or error_in("", data)[0]:
        return False
    if lists := [listed for place in places if (listed := list_at([data], place))]:
        return not any(listed.length for listed in lists)
    parts = [part for _, part in containers(data.value)]
    # Some leave an empty list out.
    members = (member for part in parts if isinstance(part, dict) for member in part.items())
    counts = [value for key, value in members if _COUNT.fullmatch(key) and type(value) is int]
    return not any(counts) and (bool(counts) or (not places and [] in parts))
