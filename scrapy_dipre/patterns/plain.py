"""Dataclasses and named tuples to and from JSON-able data, checked against their annotations."""

from __future__ import annotations

from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from harvest_core.errors import HarvestError
from harvest_core.page.document import well_formed
from scrapy_depta.tables import Template

MAX_DEPTH = 16
_NAMES = {str: "a text", int: "a whole number", float: "a number", bool: "true or false"}

T = TypeVar("T")


class PatternError(HarvestError):
    """Saved patterns that cannot be used. The message names the place and the cause."""


def to_plain(value: Any) -> Any:
    """Attributes that have their default are left out."""
    if isinstance(value, Template):
        return value.to_dict()
    if is_dataclass(value):
        stated = (f.name for f in fields(value) if getattr(value, f.name) != f.default)
        return {name: to_plain(getattr(value, name)) for name in stated}
    if hasattr(value, "_asdict"):
        return {name: to_plain(member) for name, member in value._asdict().items()}
    return [to_plain(member) for member in value] if isinstance(value, tuple) else value


def from_plain(kind: type[T], data: object, where: str) -> T:
    value: T = _read(kind, data, where, 0)
    return value


def _read(kind: Any, data: object, where: str, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise PatternError(f"{where} is nested more than {MAX_DEPTH} deep")
    if get_origin(kind) is UnionType:
        (other,) = set(get_args(kind)) - {NoneType}
        return None if data is None else _read(other, data, where, depth)
    if get_origin(kind) is tuple:
        return _read_tuple(get_args(kind), data, where, depth)
    if kind in _NAMES:
        if type(data) is not kind and (kind, type(data)) != (float, int):
            raise PatternError(f"{where} must be {_NAMES[kind]}")
        if isinstance(data, str) and data != well_formed(data):
            raise PatternError(f"{where} must be valid Unicode")
        return data
    if not isinstance(data, dict):
        raise PatternError(f"{where} must be an object")
    values = data if kind is Template else _read_attributes(kind, data, where, depth)
    try:
        return Template.from_dict(values) if kind is Template else kind(**values)
    except ValueError as error:
        raise PatternError(f"{where}: {error}") from error


def _read_tuple(kinds: tuple[Any, ...], data: object, where: str, depth: int) -> tuple[Any, ...]:
    if not isinstance(data, list):
        raise PatternError(f"{where} must be a list")
    if kinds[-1] is not ... and len(data) != len(kinds):
        raise PatternError(f"{where} must have {len(kinds)} members")
    return tuple(_read(kinds[0], one, f"{where}[{n}]", depth + 1) for n, one in enumerate(data))


def _read_attributes(kind: Any, data: dict[str, Any], where: str, depth: int) -> dict[str, Any]:
    hints = get_type_hints(kind)
    if is_dataclass(kind):
        known = {f.name: f.default for f in fields(kind)}
    else:
        known = {name: kind._field_defaults.get(name, MISSING) for name in kind._fields}
    for name in [*data, *known]:
        if name not in known:
            raise PatternError(f"{where} has the unknown key {name!r}")
        if name not in data and known[name] is MISSING:
            raise PatternError(f"{where} lacks {name!r}")
    return {name: _read(hints[name], data[name], f"{where}.{name}", depth + 1) for name in data}
