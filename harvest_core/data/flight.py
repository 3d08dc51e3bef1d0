"""React's "flight" rows, in which the app router of Next.js sends a page.

They describe markup, which the page has anyway, and the properties of its components. Those are
the data: the uses of one component together make a list.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from harvest_core.data.json_text import Malformed, json_at
from harvest_core.data.sharing import bounded
from harvest_core.data.values import Json, parts_of

MAX_HOPS = 20

_ROW = re.compile(rb"\s*([\da-f]*):(?:([TAOoUSsLlGgMmVb])([\da-f]{1,8}),|([A-Zrx]?)(.*))")
_REFERENCE = re.compile(r"\$[L@QW]?([\da-f]+)((?::[^:]*){0,50})")
_OF_MARKUP = {"className", "children", "style", "src", "parallelRouterKey"}


def from_flight(text: str) -> dict[str, Json]:
    """The properties of each use of a component, under their names; other rows under "rows"."""
    rows = _Rows(dict(_rows(text.encode(errors="replace"))))
    elements, references = [], []
    pending = [rows.by_id]
    while pending:
        whole = pending.pop()
        if _is_element(whole) and whole[1].startswith("$"):
            elements.append(whole)
        inner = []
        for key, part in parts_of(whole):
            if isinstance(part, dict | list):
                inner.append(part)
            elif isinstance(part, str) and part[:1] == "$" and whole is not rows.by_id:
                references.append((whole, key, part))
        pending += reversed(inner)
    resolved = [(w, key, rows.resolved(part)) for w, key, part in references if not _is_element(w)]
    uses = {id(use): use for use in (rows.resolved(element[3]) for element in elements)}
    for whole, key, part in resolved:
        whole[key] = part
    found: dict[str, Json] = {}
    for use in uses.values():
        if isinstance(use, dict) and (own := _own_properties(use)):
            found.setdefault(" ".join(sorted(own)[:4]), []).append(own)
    for key, row in rows.by_id.items():
        if key not in rows.used and isinstance(row, dict | list) and not _is_markup(row):
            found.setdefault("rows", []).append(row)
    return dict(bounded(found))


def _rows(stream: bytes) -> Iterator[tuple[str, Json]]:
    position = 0
    while row := _ROW.match(stream, position):
        position = row.end() + int(row[3] or b"0", 16)
        if position > len(stream):
            raise Malformed("its React data is cut off")
        if row[2] == b"T":
            yield row[1].decode(), _Text(stream[row.end() : position].decode(errors="replace"))
        elif row[5] and not row[4]:
            yield row[1].decode(), json_at(row[5].decode(errors="replace"))[0]
    if stream[position:].strip():
        raise Malformed("its React data is malformed")


class _Text(str):
    """A row of text, in which "$" has no meaning."""


class _Rows:
    def __init__(self, by_id: dict[str, Json]) -> None:
        self.by_id: Json = by_id
        self.used: set[str] = set()
        self._hops = 0

    def resolved(self, value: Json) -> Json:
        self._hops = 0
        return self._followed(value)

    def _followed(self, value: Json) -> Json:
        if isinstance(value, _Text):
            return str(value)
        if not isinstance(value, str) or not value.startswith("$"):
            return value
        if not (reference := _REFERENCE.fullmatch(value)):
            return value[1:] if value[1:2] == "$" else value[2:] if value[1:2] in "Dn" else None
        self._hops += 1
        if self._hops > MAX_HOPS:
            return None
        self.used.add(reference[1])
        value = self._followed(self.by_id.get(reference[1]))
        for step in reference[2].split(":")[1:]:
            if isinstance(value, list):
                index = 3 if step == "props" else int(step[:9]) if step.isdecimal() else len(value)
                value = self._followed(value[index]) if index < len(value) else None
            else:
                value = self._followed(value.get(step)) if isinstance(value, dict) else None
        return value


def _is_element(value: Json) -> bool:
    return (
        isinstance(value, list) and len(value) > 3 and value[0] == "$" and isinstance(value[1], str)
    )


def _is_markup(value: Json) -> bool:
    """Whether it is an element, or arrays that lead to one."""
    pending = [value]
    for part in pending:
        if _is_element(part):
            return True
        if isinstance(part, list) and len(pending) < 200:
            pending += part[:20]
    return False


def _own_properties(use: dict[str, Json]) -> dict[str, Json]:
    own = {key: part for key, part in use.items() if key not in _OF_MARKUP and not _is_markup(part)}
    holds_data = any(part and isinstance(part, dict | list) for part in own.values())
    return own if holds_data or _OF_MARKUP.isdisjoint(use) else {}
