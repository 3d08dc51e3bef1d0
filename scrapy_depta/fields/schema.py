"""The fields that a user asks for."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from harvest_core.errors import HarvestError

MAX_FIELDS = 200


class FieldsError(HarvestError):
    """The fields that were asked for are neither names nor an item class."""


@dataclass(frozen=True)
class Wanted:
    name: str  # the key in each row, as the user spelt it
    description: str = ""
    type: Any = field(default=None, hash=False)  # as the item class declares it

    @property
    def is_list(self) -> bool:
        declared = _bare(self.type)
        return (get_origin(declared) or declared) in (list, tuple, set, Sequence, AbstractSet)

    @property
    def value_type(self) -> Any:
        """Of one value: `int` for `list[int] | None`."""
        declared = _bare(self.type)
        return _bare(next(iter(get_args(declared)), None)) if self.is_list else declared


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
    """Names such as `_url` are our additions, and are passed over. Raises `FieldsError`."""
    if isinstance(fields, Schema):
        return fields
    if isinstance(fields, type):
        return _of_class(fields)
    if isinstance(fields, str):
        fields = [name for name in fields.replace("\n", ",").split(",") if name.strip()]
    if not isinstance(fields, Iterable) or isinstance(fields, bytes):
        raise FieldsError(f"fields must be names or an item class, not {fields!r:.60}")
    return Schema(tuple(map(Wanted, _checked(list(fields)))))


def _checked(given: Sequence[object]) -> list[str]:
    for name in given:
        if not isinstance(name, str) or not any(map(str.isalnum, name)):
            raise FieldsError(f"a field's name must be a text with a word in it, not {name!r:.60}")
    names = [name for one in given if not (name := str(one).strip()).startswith("_")]
    if not names:
        ours = ", apart from those that begin with an underscore" if given else ""
        raise FieldsError(f"no field is named{ours}")
    if len(names) > MAX_FIELDS:
        raise FieldsError(f"{len(names)} fields are named, and the most is {MAX_FIELDS}")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise FieldsError(f"the field {repeated[0]!r} is named twice")
    return names


@lru_cache(maxsize=64)
def _of_class(item_class: type) -> Schema:
    from itemadapter import ItemAdapter  # it imports Scrapy and pydantic, which is slow

    if not ItemAdapter.is_item_class(item_class):
        raise FieldsError(f"{item_class.__name__} is no Item, dataclass, attrs or pydantic class")
    if not (names := ItemAdapter.get_field_names_from_class(item_class)):
        raise FieldsError(f"{item_class.__name__} declares no fields")
    documented: Mapping[str, Any] = {}
    # The JSON schema has the attributes' docstrings, if annotations and source can be read.
    with suppress(AttributeError, NameError, TypeError, SyntaxError):
        documented = ItemAdapter.get_json_schema(item_class)["properties"]
    fields = []
    for name in _checked(names):
        meta = ItemAdapter.get_field_meta_from_class(item_class, name)
        declared = meta.get("annotation") or _annotation(item_class, name) or meta.get("type")
        description = meta.get("description") or documented.get(name, {}).get("description")
        fields.append(Wanted(name, str(description or _note_on(declared)), declared))
    return Schema(tuple(fields), item_class)


def _annotation(item_class: type, name: str) -> Any:
    """Each is resolved alone, since another may name what is imported only for type checkers."""
    for owner in item_class.__mro__:
        if written := getattr(owner, "__annotations__", {}).get(name):
            holder = SimpleNamespace(__annotations__={name: written})
            names = getattr(sys.modules.get(owner.__module__), "__dict__", {})
            with suppress(NameError):
                return get_type_hints(holder, names, include_extras=True)[name]
            break
    return None


def _note_on(declared: Any) -> str:
    notes = getattr(declared, "__metadata__", ())
    return next((note for note in notes if isinstance(note, str)), "")


def _bare(declared: Any) -> Any:
    """Without `Annotated` and `Optional`."""
    if get_origin(declared) in (Annotated, Union, UnionType):
        return _bare(next(one for one in get_args(declared) if one is not type(None)))
    return declared
