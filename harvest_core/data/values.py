"""Decoded data, and places in it."""

from __future__ import annotations

from collections.abc import Iterator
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


def containers(value: Json) -> Iterator[tuple[Path, Json]]:
    """Every object and array with its place, outer ones first. A shared one comes once."""
    level: list[tuple[Path, Json]] = [((), value)] if isinstance(value, dict | list) else []
    seen = set()
    while level:
        yield from level
        outer, level = level, []
        for path, whole in outer:
            for key, part in whole.items() if isinstance(whole, dict) else enumerate(whole):
                if isinstance(part, dict | list) and id(part) not in seen:
                    seen.add(id(part))
                    level.append(((*path, key), part))
