"""Dataclasses and named tuples to and from data for JSON, checked against their annotations."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from harvest_core.errors import HarvestError
from harvest_core.page.document import well_formed

MAX_DEPTH = 16
_NAMES = {str: "a text", int: "a whole number", float: "a number", bool: "true or false"}

T = TypeVar("T")


class Form(NamedTuple):
    """How a type is stored, if not attribute by attribute. `read` may raise `ValueError`."""

    stored_as: Any
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


@dataclass(frozen=True)
class Serialiser:
    """For one stored format. Attributes that have their default are left out."""

    error: type[HarvestError]
    forms: Mapping[type, Form] = field(default_factory=dict)
    whole_numbers: range | None = None
    allows_notes: bool = False
    """Keys that mean nothing to us are passed over."""
    is_tagged: bool = False
    """Each object stands whole under its class's name. No one edits such data, so its texts and
    numbers are taken as they are."""
    rare: tuple[str, ...] = ()
    """Attributes that even tagged data leaves out at their default."""

    def dump(self, value: Any) -> Any:
        kind: Any = next((one for one in self.forms if isinstance(value, one)), type(value))
        if kind in self.forms:
            data = self.forms[kind].write(value)
        elif attributes := _attributes(kind):
            data = {
                name: self.dump(getattr(value, name))
                for name, (_, default) in attributes.items()
                if (self.is_tagged and name not in self.rare) or getattr(value, name) != default
            }
        elif isinstance(value, Mapping):
            kind, data = Mapping, {str(self.dump(key)): self.dump(value[key]) for key in value}
        elif isinstance(value, tuple | frozenset):
            return list(map(self.dump, value if isinstance(value, tuple) else sorted(value)))
        else:
            return value.value if isinstance(value, Enum) else value
        return {kind.__name__: data} if self.is_tagged else data

    def load(self, kind: type[T] | UnionType, data: object, where: str = "") -> T:
        """The error names the place, starting from `where`, and the cause."""
        value: T = self._read(kind, data, where, 0)
        return value

    def _read(self, kind: Any, data: Any, where: str, depth: int) -> Any:
        if kind is Any or kind in _NAMES:
            return data if kind is Any or self.is_tagged else self._checked(kind, data, where)
        self._expect(depth <= MAX_DEPTH, where, f"is nested more than {MAX_DEPTH} deep")
        origin, parts = get_origin(kind), get_args(kind)
        if origin is UnionType:
            if data is None and NoneType in parts:
                return None
            named = (
                one for one in parts if self.is_tagged and _attributes(one) and one.__name__ in data
            )
            return self._read(next(named, parts[0]), data, where, depth)
        if origin in (tuple, frozenset):
            self._expect(isinstance(data, list), where, "must be a list")
            kinds = parts[:1] * len(data) if origin is frozenset or parts[-1] is ... else parts
            self._expect(len(data) == len(kinds), where, f"must have {len(kinds)} members")
            return origin(
                self._read(kinds[n], one, f"{where}[{n}]", depth + 1) for n, one in enumerate(data)
            )
        if self.is_tagged:
            data = data[(origin or kind).__name__]
        if kind in self.forms:
            stored_as, _, read = self.forms[kind]
            return self._made(read, where, self._read(stored_as, data, where, depth))
        if issubclass(origin or kind, Enum):
            values = sorted(member.value for member in kind)
            self._expect(data in values, where, f"must be {' or '.join(values)}")
            return kind(data)
        self._expect(isinstance(data, dict), where, "must be an object")
        if origin is Mapping:
            return {
                self._key(parts[0], key, where): self._read(
                    parts[1], one, f"{where}[{key!r}]", depth + 1
                )
                for key, one in data.items()
            }
        return self._made(kind, where, **self._read_attributes(kind, data, where, depth))

    def _read_attributes(self, kind: Any, data: Any, where: str, depth: int) -> dict[str, Any]:
        known = _attributes(kind)
        data = {name: data[name] for name in data if name in known or not self.allows_notes}
        for name in [*data, *known]:
            if name not in known:
                raise self.error(f"{where} has the unknown key {name!r}")
            if name not in data and known[name][1] is MISSING:
                raise self.error(f"{where} lacks {name!r}")
        return {
            name: self._read(known[name][0], one, f"{where}.{name}".lstrip("."), depth + 1)
            for name, one in data.items()
        }

    def _key(self, kind: Any, key: object, where: str) -> Any:
        return self._made(int, where, key) if kind is int else self._read(kind, key, where, 0)

    def _checked(self, kind: type, data: Any, where: str) -> Any:
        if type(data) is not kind and (kind, type(data)) != (float, int):
            raise self.error(f"{where} must be {_NAMES[kind]}")
        if kind is str and data != well_formed(data):
            raise self.error(f"{where} must be valid Unicode")
        if kind is int and (allowed := self.whole_numbers) and data not in allowed:
            raise self.error(f"{where} must be from {allowed[0]} to {allowed[-1]:,}")
        return data

    def _made(self, make: Callable[..., T], where: str, /, *values: Any, **named: Any) -> T:
        try:
            return make(*values, **named)
        except ValueError as error:
            raise self.error(f"{where}: {error}") from error

    def _expect(self, holds: bool, where: str, otherwise: str) -> None:
        if not holds:
            raise self.error(f"{where} {otherwise}")


@cache
def _attributes(kind: Any) -> dict[str, tuple[Any, Any]]:
    """The type and the default of each; none unless it is a dataclass or a named tuple."""
    if is_dataclass(kind):
        defaults = {
            f.name: f.default if f.default_factory is MISSING else f.default_factory()
            for f in fields(kind)
        }
    elif hasattr(kind, "_fields"):
        defaults = {name: kind._field_defaults.get(name, MISSING) for name in kind._fields}
    else:
        return {}
    hints = get_type_hints(kind)
    return {name: (hints[name], default) for name, default in defaults.items()}
