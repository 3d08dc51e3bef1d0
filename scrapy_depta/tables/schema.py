"""The types in a stored template, checked before any of it is used.

A schema is a type, a set of allowed texts, `[member]` for a list, a tuple for a list of fixed
length, `{str: member}` for an object with any keys, or an object's own keys, those that may be
left out ending in "?".
"""

from __future__ import annotations

from typing import Any

from harvest_core.page.document import well_formed
from harvest_core.page.limits import DEPTH
from scrapy_depta.records.cuts import Extent

_NAMES = {str: "a text", int: "a whole number", bool: "true or false", list: "a list"}
_LARGEST_NUMBER = 10**9

_SYMBOL: dict[str, Any] = {"tag": str, "class_name?": str, "label?": str, "column?": int}
_SLOT = _SYMBOL | {
    "slot": int,
    "example?": list,
    "flow?": {
        **dict.fromkeys(("whole?", "plain?", "split?", "prose?"), bool),
        **{key: [str] for key in ("inline?", "fields?", "wrappers?")},
        "cells?": int,
    },
    "by_column?": bool,
    "has_opener?": bool,
    "classes?": {str: {str: str}},
    "labels?": [(str, str, [str])],
    "repeated?": [_SYMBOL],
    "sequences?": [[int]],
}
_SLOT["children?"] = [_SLOT]
COLUMN = {
    "name": str,
    "kind": {"text", "link", "image"},
    "sources": [str],
    "examples?": [str],
    "is_list?": bool,
    **dict.fromkeys(("holds?", "label?", "learnt_as?"), str),
}
TEMPLATE = {
    "columns": [COLUMN],
    "records": {
        "containers": str,
        "extent": {extent.value for extent in Extent},
        "opener?": {"tag?": str, "class_name?": str, "lead?": str, "after?": int},
        "followers?": {str: int},
        "width?": int,
        "nested?": bool,
        "header?": str,
        "heading?": {"tag": str, "class_name?": str},
    },
    "headers": {str: str},
    "omitted": {str: {"is_unwanted?": bool, "text?": str, "copy_of?": str}},
    "closed": bool,
    "fields": [str],
    "required": [int],
    "tree": _SLOT,
}


def check(data: Any, schema: Any, where: str = "", depth: int = 0) -> None:
    """Raises KeyError for a missing key, and ValueError that names the place of a wrong value."""
    if depth > 2 * DEPTH.most:
        raise ValueError("it is nested too deep")
    for key, inner in _members(data, schema, where):
        check(data[key], inner, f"{where}.{key!r}".replace("'", "").lstrip("."), depth + 1)


def _members(data: Any, schema: Any, where: str) -> list[tuple[Any, Any]]:
    if isinstance(schema, dict):
        _expect(isinstance(data, dict), where, "an object")
        if str in schema:
            return [(key, schema[str]) for key in data]
        keys = ((key.rstrip("?"), key, inner) for key, inner in schema.items())
        return [(name, inner) for name, key, inner in keys if name == key or name in data]
    if isinstance(schema, list):
        _expect(isinstance(data, list), where, "a list")
        return list(enumerate(schema * len(data)))
    if isinstance(schema, tuple):
        fits = isinstance(data, list) and len(data) == len(schema)
        _expect(fits, where, f"a list of {len(schema)}")
        return list(enumerate(schema))
    if isinstance(schema, set):
        _expect(isinstance(data, str) and data in schema, where, " or ".join(sorted(schema)))
    else:
        _expect(type(data) is schema, where, _NAMES[schema])
        if schema is str:
            _expect(data == well_formed(data), where, "valid Unicode")
        if schema is int:
            _expect(0 <= data <= _LARGEST_NUMBER, where, f"from 0 to {_LARGEST_NUMBER:,}")
    return []


def _expect(holds: bool, where: str, expected: str) -> None:
    if not holds:
        raise ValueError(f"{where} must be {expected}")
