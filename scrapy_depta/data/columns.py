"""Which fields of records in data become columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harvest_core.page.words import slug, to_words, unique_name
from scrapy_depta.data.fields import Fields
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import Field


def cover(
    columns: Sequence[Column], omitted: Mapping[Field, Omission], fields: Fields
) -> tuple[tuple[Column, ...], Mapping[Field, Omission]]:
    grown = list(columns)
    known = {*omitted, *(source for column in columns for source in column.sources)}
    for field, values in fields.items():
        if field not in known:
            name = unique_name(slug(to_words(field.aspect)) or "value", {c.name for c in grown})
            is_link = all(str(v).startswith("http") for v in values if v is not None)
            grown.append(Column(name=name, kind="link" if is_link else "text", sources=(field,)))
    return tuple(grown), omitted
