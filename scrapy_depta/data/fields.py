"""The raw values of records in data, each under the keys that lead to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from harvest_core.data.values import Json
from scrapy_depta.records.fields import Field

Fields = dict[Field, list[Any]]


def read_fields(records: Sequence[Json]) -> Fields:
    fields: Fields = {}
    for number, record in enumerate(records):
        for keys, value in _leaves(record, ""):
            fields.setdefault(Field(0, keys), [None] * len(records))[number] = value
    return fields


def _leaves(value: Json, keys: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _leaves(part, f"{keys}/{key}")
    elif isinstance(value, list):
        if value and isinstance(value[0], dict | list):
            yield from _leaves(value[0], keys)
        elif value:
            yield keys, list(map(str, value))
    elif value not in (None, ""):
        yield keys, value
