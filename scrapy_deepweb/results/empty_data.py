"""Telling data that says "nothing was found" from data that reports an error."""

from __future__ import annotations

import re
from collections.abc import Collection

from harvest_core.data.lists import ListPlace, list_at
from harvest_core.data.values import Data, Json, containers

_ERROR = re.compile(r"(?i)errors?(_?(message|msg))?|exception|fault|timed_?out")
_OUTCOME = re.compile(r"(?i)success|ok|status")
_COUNT = re.compile(r"(?i).*(total|count|found|hits).*")


def is_error(data: Data) -> bool:
    return isinstance(data.value, dict) and any(map(_says_error, data.value.items()))


def is_empty(data: Data, places: Collection[ListPlace]) -> bool:
    """`places` are where the site's lists stand, if one has been seen."""
    if is_error(data):
        return False
    if lists := [listed for place in places if (listed := list_at([data], place))]:
        return not any(listed.length for listed in lists)
    parts = [part for _, part in containers(data.value)]
    if not places and [] in parts:
        return True
    # Some leave an empty list out.
    members = (member for part in parts if isinstance(part, dict) for member in part.items())
    counts = [value for key, value in members if _COUNT.fullmatch(key) and type(value) is int]
    return bool(counts) and not any(counts)


def _says_error(member: tuple[str, Json]) -> bool:
    key, value = member
    if _OUTCOME.fullmatch(key):
        is_http = type(value) is int and value >= 400
        return value is False or is_http or str(value).lower().startswith(("err", "fail"))
    return bool(value and _ERROR.fullmatch(key))
