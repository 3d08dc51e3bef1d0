"""Decoded data, and places in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

#: What `json.loads` gives. Parts may be shared, but none holds itself.
Json: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True, eq=False)
class Data:
    carrier: str
    """Where it stood, in words that hold for the site's other pages too. Templates keep them."""
    value: Json


def parts_of(value: Json) -> Iterable[tuple[Any, Json]]:
    """Each with its key or position. A plain value has none."""
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def objects_in(value: Json) -> list[dict[str, Json]]:
    """Many formats write a single object without its array."""
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def containers(value: Json, kinds: tuple[type, ...] = (dict, list)) -> Iterator[tuple[Path, Json]]:
    """Every object and array with its place, outer ones first. A shared one comes once.

    Below the value, only `kinds` are entered.
    """
    level: list[tuple[Path, Json]] = [((), value)] if isinstance(value, dict | list) else []
    seen = set()
    while level:
        yield from level
        outer, level = level, []
        for path, whole in outer:
            for key, part in parts_of(whole):
                if isinstance(part, kinds) and id(part) not in seen:
                    seen.add(id(part))
                    level.append(((*path, key), part))
