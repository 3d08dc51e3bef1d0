"""The fields that a user asks for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from itemadapter import ItemAdapter

from harvest_core.errors import HarvestError


class FieldsError(HarvestError):
    """The fields that were asked for are neither names nor an item class."""


@dataclass(frozen=True)
class Wanted:
    name: str  # the key in each row, as the user spelt it
    description: str = ""
    type: Any = None  # as the item class declares it


@dataclass(frozen=True)
class Schema:
    fields: tuple[Wanted, ...]
    item_class: type | None = None

    @property
    def names(self) -> list[str]:
        return [wanted.name for wanted in self.fields]


#: Names, as a list or with commas between them, or an item class.
Fields = str | Iterable[str] | type | Schema


def schema_of(fields: Fields) -> Schema:
    """Raises `FieldsError`."""
    if isinstance(fields, Schema):
        return fields
    if isinstance(fields, type):
        names = ItemAdapter.get_field_names_from_class(fields) or []
        return Schema(tuple(map(Wanted, names)), fields)
    names = fields.split(",") if isinstance(fields, str) else list(fields)
    return Schema(tuple(Wanted(name.strip()) for name in names))
