"""The values of records in data, each field under the keys that lead to it."""

from __future__ import annotations

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from typing import Any

from parsel import Selector

from harvest_core.data.values import Json
from harvest_core.page.document import well_formed
from harvest_core.page.limits import CELLS, FIELDS
from harvest_core.page.text import text_of
from harvest_core.page.words import word_set, words_of
from harvest_core.secrets import looks_random
from scrapy_depta.records.fields import Field

#: Stands among the keys for each member of a list of objects.
EACH = "*"
#: Keys that hold a record's fields and say nothing of them.
WRAPPERS = word_set(
    "attributes attribute properties fields data metadata meta node nodes edges item items _source "
    "snippet content details info _embedded runs additionalproperty"
)
MAX_KEYS = 10
_MIN_TO_COMPARE = 6
_MANY = 80

_MARKUP = re.compile(
    r"</(?:[abipu]|div|span|strong|em|li|h\d|td|mark|su[bp]|font|small|time|code|script|style|\w+:\w+)>"
    r"|<(?:br|p|hr) ?/?>|<img [^<>]*src=",
    re.IGNORECASE,
)
_CODE = re.compile(r"`[^`]+`")  # Markdown quotes its tags
_ENTITY = re.compile(r"&#?\w{2,8};")
_SCHEMA_TERM = re.compile(r"^https?://schema\.org/(?=\w+$)")
_LONG_NUMBER = re.compile(r"\d{5}")
_PAIR_NAMES = ("name", "key", "field", "label", "title", "code", "type")

_Found = list[tuple[int, Json]]  # each with the number of its record


@dataclass(frozen=True, eq=False)
class Leaf:
    """One field. A record's cell is a list where it has a list on the way to the field."""

    keys: tuple[str, ...]
    cells: list[Any]

    @cached_property
    def field(self) -> Field:
        return Field(0, "".join("/" + k.replace("~", "~0").replace("/", "~1") for k in self.keys))

    @cached_property
    def values(self) -> list[Any]:
        cells = (cell if isinstance(cell, list) else [cell] for cell in self.cells)
        return [value for cell in cells for value in cell if value is not None]

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count(None)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """The cells as they are compared: 5, 5.0, "5" and [5] are one."""
        return tuple(map(as_plain, self.cells))

    @cached_property
    def variety(self) -> int:
        return len(set(self.texts) - {""})


def as_plain(cell: Any) -> str:
    if isinstance(cell, list):
        return " ".join(map(as_plain, cell))
    return "" if cell is None else str(cell).removesuffix(".0")


def read_leaves(records: Sequence[Json]) -> dict[Field, Leaf]:
    """Each field that has a value, in the order of the records' keys."""
    leaves: dict[Field, Leaf] = {}
    pending: list[tuple[tuple[str, ...], _Found]] = [((), list(enumerate(records)))]
    work = 0  # parts may be shared, so small data can hold very many
    while pending:
        keys, found = pending.pop()
        CELLS.check(work := work + len(found) + len(records))
        plain, parts = _parted(found, is_record=not keys)
        if plain:
            leaf = Leaf(keys, _by_record(plain, len(records), EACH in keys))
            leaves[leaf.field] = leaf
            FIELDS.check(len(leaves))
        if len(keys) < MAX_KEYS and keys.count(EACH) <= 2:
            pending += [((*keys, key), part) for key, part in reversed(parts.items())]
    return leaves


def _parted(found: _Found, *, is_record: bool) -> tuple[_Found, dict[str, _Found]]:
    """The plain values and lists of them, and by key what lies deeper."""
    plain: _Found = []
    parts: defaultdict[str, _Found] = defaultdict(list)
    pairs = [_as_object(value) if isinstance(value, list) else {} for _, value in found]
    names = [name for its in pairs for name in its]
    # Where names hardly ever come twice, they are values, as those of reviewers are.
    has_pairs = len(found) < _MIN_TO_COMPARE or 2 * len(set(names)) <= len(names) + _MIN_TO_COMPARE
    for (number, value), as_object in zip(found, pairs, strict=True):
        if isinstance(value, dict) and not is_record and _is_keyed_by_id(value):
            value = list(value.values())
        elif as_object and has_pairs:
            value = as_object
        if isinstance(value, dict):
            for key, part in value.items():
                if part is not None and not _is_annotation(key, part, value):
                    parts[key * 2 if key == EACH else key].append((number, part))
        elif isinstance(value, list):
            parts[EACH] += [(number, one) for one in value if isinstance(one, dict | list)]
            if cell := [one for one in map(_cleaned, value) if one is not None]:
                plain.append((number, cell))
        elif (value := _cleaned(value)) is not None:
            plain.append((number, value))
    if not is_record and _is_an_index(parts, len(found)):
        return plain, {}
    return plain, {well_formed(key): part for key, part in parts.items() if part}


def _is_an_index(parts: dict[str, _Found], size: int) -> bool:
    """Whether the keys are values, as in a count of words: many, and others in each record."""
    values = [value for part in parts.values() for _, value in part] if len(parts) > _MANY else []
    is_sparse = 0 < 2 * len(values) < len(parts) * size
    return is_sparse and (len(parts) > 5 * _MANY or str not in map(type, values))


def _by_record(plain: _Found, size: int, is_of_members: bool) -> list[Any]:
    cells: list[Any] = [None] * size
    for number, value in plain:
        if is_of_members:
            cells[number] = cells[number] or []
            cells[number] += value if isinstance(value, list) else [value]
        else:
            cells[number] = value
    return cells


def _is_keyed_by_id(value: dict[str, Json]) -> bool:
    return all(
        " " not in key and (_LONG_NUMBER.search(key) or (key[:1].isdigit() and looks_random(key)))
        for key in value
    )


def _is_annotation(key: str, part: Json, whole: dict[str, Json]) -> bool:
    """A framework's own key, or a search engine's marked-up mirror of the record."""
    if not key.startswith(("_", "highlight")):
        return False
    is_mirror = isinstance(part, dict) and 2 * len(part.keys() & whole.keys()) > len(part)
    return is_mirror or (key.startswith("__") and key != "__id")


def _as_object(members: list[Json]) -> dict[str, Json]:
    """{"Colour": "red"} for [{"name": "Colour", "value": "red"}]; empty for any other list."""
    first = members[0] if members else None
    if not isinstance(first, dict) or not all(isinstance(one, dict) for one in members):
        return {}
    values = [key for key in first if words_of(key)[-1:] in (("value",), ("values",))]
    labels = [key for key in first if key not in values and isinstance(first[key], str)]
    names = [key for word in _PAIR_NAMES for key in labels if words_of(key)[-1:] == (word,)]
    if not values or not names:
        return {}
    name, value = min(names, key=lambda key: not key.isalpha()), min(values, key=len)
    pairs: defaultdict[str, list[Json]] = defaultdict(list)
    for member in members:
        if not (isinstance(label := member.get(name), str) and label):
            return {}
        its = member.get(value)
        pairs[label] += its if isinstance(its, list) else [its]
    if 3 * sum(label[0].isdigit() for label in pairs) > len(pairs):  # the value, spelt out
        return {}
    return {label: its[0] if len(its) == 1 else its for label, its in pairs.items()}


def _cleaned(value: Json) -> Any:
    """A plain value as a cell has it, and None for a blank or any other."""
    if not isinstance(value, str):
        is_number = isinstance(value, int) or (isinstance(value, float) and isfinite(value))
        return value if is_number else None
    text = well_formed(value)
    if "<" in text and _MARKUP.search(_CODE.sub("", text)):
        text = text_of(Selector(text=f"<body>{text}", type="html").root, between="\n")
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return (_SCHEMA_TERM.sub("", text) if "schema.org" in text else text).strip() or None
