"""Whether a cell has changed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from harvest_core.changes.ages import has_aged, may_have_aged, without_ages
from harvest_core.secrets import without_secrets

#: A row as JSON has it.
Row = Mapping[str, Any]
#: A difference that is a change, however many rows have it.
VALUE = "value"


def is_blank(value: object) -> bool:
    return value in (None, "", [])


def is_ours(column: str) -> bool:
    """Such a column tells how the row was found, and is no part of the record."""
    return column.startswith("_")


def essence(value: object) -> str:
    """What is left of a value without its spacing, order, ages and tokens."""
    if is_blank(value):
        return ""
    if isinstance(value, list):
        return "\n".join(sorted(filter(None, map(essence, value))))
    if isinstance(value, dict):
        return json.dumps({name: essence(part) for name, part in value.items()}, sort_keys=True)
    if not isinstance(value, str):
        return json.dumps(value)
    text = " ".join(value.split())
    return without_secrets(text) if is_an_address(text) else without_ages(text)


def differences(old: object, new: object) -> set[str]:
    """Name the parts that differ: `VALUE`, or those that some sites change for every visit."""
    if old == new or (was := essence(old)) == (now := essence(new)) or has_aged(was, now):
        return set()
    if may_have_aged(was, now):
        return {"age"}
    olds, news = ([address.partition("?") for address in text.split()] for text in (was, now))
    if len(olds) != len(news) or not is_an_address(was.partition("\n")[0]):
        return {VALUE}
    pairs = list(zip(olds, news, strict=True))
    parts = {VALUE for a, b in pairs if a[0] != b[0]}
    return parts | {f"?{name}" for a, b in pairs for name, _ in _query(a[2]) ^ _query(b[2])}


def is_less_of(whole: object, part: object) -> bool:
    """Whether `part` is blank, or is `whole` as a list cuts it short."""
    if isinstance(whole, list):
        return all(
            one in whole for one in (part if isinstance(part, list) else [part] * bool(part))
        )
    return essence(whole).startswith(essence(part).partition("…")[0].rstrip(" .[("))


def is_an_address(text: str) -> bool:
    return text.startswith(("http://", "https://")) and " " not in text


def _query(text: str) -> set[tuple[str, str]]:
    """A part with no name, as in "cover.jpg?1712", goes by none."""
    pairs = parse_qsl(text, keep_blank_values=True, errors="surrogateescape")
    return {(name, value) if value else ("", name) for name, value in pairs}
