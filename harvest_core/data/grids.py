"""Tables in data whose records are no objects: arrays of rows, and an array for each column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from harvest_core.data.spots import Spot
from harvest_core.data.values import Json, parts_of
from harvest_core.page.words import mentions, word_set

#: Last steps, from a table to its records.
ROWS, ROWS_UNDER_FIRST, COLUMNS = "[]", "[1:]", "||"

_HEADER_WORDS = word_set("columns column cols headers header fields field names keys")
_NAME_KEYS = ("fieldName", "name", "field", "key", "id", "title", "label", "text")


def grid_step(spot: Spot) -> str | None:
    """How to read it, if it is such a table."""
    value = spot.value
    if isinstance(value, dict):
        columns = _columns(value)
        return COLUMNS if len(columns) >= max(2, 0.6 * len(value)) else None
    first = value[0]
    if not _is_row(first) or len(first) < 2 or first[0] == "$":
        return None
    if not all(isinstance(row, list) for row in value[:5]):
        return None
    if _header(spot, len(first)):
        return ROWS
    if len(value) < 2 or (spot.holder and not any(isinstance(cell, str) for cell in first)):
        return None  # the points of a shape or a chart
    is_named = all(isinstance(cell, str) and cell[:1].isalpha() for cell in first)
    below = value[1:5]
    has_figures = any(
        all(str(row[n])[:1].isdigit() for row in below if n < len(row))
        for n in range(min(len(first), len(below[0])))
    )
    return ROWS_UNDER_FIRST if is_named and has_figures else ROWS


def grid_records(spot: Spot, step: str) -> list[Json]:
    if step == COLUMNS:
        columns = _columns(spot.value) if isinstance(spot.value, dict) else {}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    rows = [row for _, row in parts_of(spot.value) if isinstance(row, list)]
    if not rows:
        return []
    width = max(map(len, rows))
    header = list(map(str, rows.pop(0))) if step == ROWS_UNDER_FIRST else _header(spot, width)
    names: dict[str, None] = {}
    for n in range(width):
        name = header[n] if n < len(header) else ""
        names[name if name and name not in names else f"{name or 'column'}_{n + 1}"] = None
    return [dict(zip(names, row, strict=False)) for row in rows]


def _is_row(value: Json) -> bool:
    if not isinstance(value, list):
        return False
    return sum(isinstance(cell, (dict, list)) for cell in value[:20]) * 2 < len(value[:20])


def _columns(value: dict[str, Json]) -> dict[str, list[Json]]:
    arrays = {key: part for key, part in value.items() if type(part) is list and _is_row(part)}
    if len(arrays) < 2:
        return {}
    length = Counter(map(len, arrays.values())).most_common(1)[0][0]
    return {key: part for key, part in arrays.items() if len(part) == length}


def _header(rows: Spot, width: int) -> list[str]:
    for around in islice(rows.outwards(), 1, 4):
        for header in _headers_in(around.value, 3):
            names = list(map(_column_name, header)) if len(header) == width else []
            if any(names):
                return names
    return []


def _headers_in(value: Json, depth: int) -> Iterator[list[Json]]:
    for key, part in islice(value.items(), 60) if isinstance(value, dict) and depth else ():
        if isinstance(part, list) and mentions([key], _HEADER_WORDS):
            yield part
        yield from _headers_in(part, depth - 1)


def _column_name(column: Json) -> str:
    names = map(column.get, _NAME_KEYS) if isinstance(column, dict) else [column]
    return next((name for name in names if isinstance(name, str)), "")
