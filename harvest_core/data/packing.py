"""The ways in which frameworks pack plain values: in tables of parts, and in tagged pairs."""

from __future__ import annotations

import re

from harvest_core.data.json_text import json_at
from harvest_core.data.sharing import bounded
from harvest_core.data.values import Json

_DEFERRED = re.compile(r"^P(\d{1,9}):(?=\[)", re.MULTILINE)
_KEY_INDEX = re.compile(r"_\d{1,9}")
_LITERAL_TAGS = ("Date", "BigInt", "RegExp", "Object", "URL", "D", "B", "R", "U", "Y")
_MAX_WRAPPERS = 9


def is_table(value: Json) -> bool:
    """Whether it is an array whose objects hold only positions in it.

    Nuxt 3 and SvelteKit write these with devalue, and React Router with turbo-stream.
    """
    if not (isinstance(value, list) and value and value[0] and isinstance(value[0], dict | list)):
        return False
    is_root = isinstance(value[0], dict) or 1 in value[0][:2]
    return (
        is_root
        and all(_holds_positions(part, len(value)) for part in value)
        and any(isinstance(part, str) for part in value)
    )


def _holds_positions(part: Json, length: int) -> bool:
    is_array = isinstance(part, list) and not (part and isinstance(part[0], str))
    members = part.values() if isinstance(part, dict) else part if is_array else ()
    return all(type(index) is int and index < length for index in members)


def from_table(table: list[Json], later: str = "") -> Json:
    """`later` has the lines in which turbo-stream settles its promises."""
    for line in later.split("\n"):
        if (promise := _DEFERRED.match(line)) and int(promise[1]) < len(table):
            table[int(promise[1])] = ["Promise", len(table)]
            table += json_at(line, promise.end())[0]
    made = [_empty(part) for part in table]

    def at(index: Json) -> Json:
        for _ in range(_MAX_WRAPPERS):
            if type(index) is not int or not 0 <= index < len(table):
                break
            if made[index] is not _WRAPPER:
                return made[index]
            index = table[index][1]
        return None

    for part, whole in zip(table, made, strict=True):
        if isinstance(part, dict):
            for key, index in part.items():
                whole[_key(at(int(key[1:]))) if _KEY_INDEX.fullmatch(key) else key] = at(index)
        elif isinstance(whole, dict):
            for key, index in zip(part[1::2], part[2::2], strict=False):
                whole[key if isinstance(key, str) else _key(at(key))] = at(index)
        elif isinstance(whole, list):
            whole += (at(index) for index in part if not isinstance(index, str))
    return bounded(at(0))


#: Stands for a part such as ["Reactive", 5], which is the part that it wraps.
_WRAPPER = object()


def _empty(part: Json) -> Json:
    if not isinstance(part, list):
        return {} if isinstance(part, dict) else part
    if not part or not isinstance(part[0], str) or part[0] in ("Set", "S"):
        return []
    if part[0] in ("Map", "M", "null"):
        return {}
    if len(part) < 2 or part[0].startswith("Empty") or isinstance(part[1], dict | list):
        return None
    return part[1] if part[0] in _LITERAL_TAGS else _WRAPPER


def _key(value: Json) -> str:
    return "" if isinstance(value, dict | list) else str(value)


def from_astro(value: Json) -> Json:
    """Astro writes each property as a pair of its type and its value."""
    if isinstance(value, dict):
        return {key: from_astro(part) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    if not value or type(value[0]) is not int:
        return [from_astro(part) for part in value]
    return from_astro(value[1]) if len(value) > 1 else None
