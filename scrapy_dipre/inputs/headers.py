"""Telling a table's header from a first row of values.

A row is taken for values only on evidence: a cell that no one would name a field, or, with nothing
that sets the row apart from those below it, a cell like a value. `France,Paris` cannot be told
until the crawl finds it on a page.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from harvest_core.page.folding import fold, words

_NAMING_WORD = re.compile(
    "address|artist|author|brand|category|city|code|company|country|date|description|director|"
    "field|id|item|label|model|name|no|number|price|product|title|type|url|value|year"
)
_NEVER_A_NAME = re.compile(r"[\W\d]*\d[\W\d]*|https?://.*|\S+@\S+\.\S+")


def value_among(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str | None:
    """A cell which shows that the supposed header is a row of values."""
    if cell := next(filter(_NEVER_A_NAME.fullmatch, header), None):
        return cell
    if is_header(header, rows):
        return None
    return next((name for name, x in _columns(header, rows).items() if _is_like(name, x)), None)


def is_header(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether anything sets it apart from the rows."""
    return any(_is_set_apart(name, values) for name, values in _columns(header, rows).items())


def _columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    body = [row for row in rows if row != header]
    return {
        name: [row[n] for row in body if n < len(row) and row[n]]
        for n, name in enumerate(header)
        if name
    }


def _is_set_apart(name: str, values: list[str]) -> bool:
    if name.startswith("_") or any(map(_NAMING_WORD.fullmatch, words(name)[-1:])):
        return True
    return bool(values) and _style(name) not in map(_style, values)


def _is_like(name: str, values: list[str]) -> bool:
    has_digits = any(map(str.isdigit, name))
    capitals = sum(word[0].isupper() for word in name.split())
    return bool(values) and (has_digits or capitals > 1 or fold(name) in map(fold, values))


def _style(text: str) -> tuple[bool, bool, bool]:
    return any(map(str.isdigit, text)), text.islower(), text.isupper()
