"""Signs that a page's layout is no longer the one that a template was learnt on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from math import inf

from harvest_core.page.kinds import DATE, NUMBER, PRICE, PROSE, WORDS, broad_kind, kind_of
from harvest_core.page.tree import Node
from scrapy_depta.records.alignment import Alignment
from scrapy_depta.records.columns import CLEARLY_NEARER, Column
from scrapy_depta.records.fields import Values
from scrapy_depta.records.grammar import mandatory
from scrapy_depta.records.headers import header_key, header_names, header_rows

_TYPED = (PRICE, DATE, NUMBER)
_SAMPLE = 3
_COMPARED = 20
# One or two records may be odd ones; a breach has to show in nearly all of several.
_LEAST_RECORDS = 3
_NEARLY_ALL = 0.9


def changed_header(known: Mapping[int, str], records: Sequence[Node]) -> str | None:
    for column, text in header_names(header_rows(records)).items() if known else ():
        before = known.get(column, text)
        if text != before and header_key(text) != header_key(before):
            return f"the header {before!r} now reads {text!r}"
    return None


def shifted_values(columns: Sequence[Column], values: Sequence[Values], known: int) -> str | None:
    """Whether a column now holds the kind of value that one of the `known` first has lost."""
    changes = {}
    for column, cells in zip(columns, values, strict=True):
        if column.holds in _TYPED and (now := _other_kind(column, cells)):
            changes[column.holds] = column.name, now
    for position, (column, cells) in enumerate(
        zip(columns, values, strict=True) if changes else ()
    ):
        is_new = position >= known
        now = column.holds if is_new else column.holds and _other_kind(column, cells)
        if now in changes:
            return f"{column.name!r} now holds the {now}s that {changes[now][0]!r} had"
    return None


def inserted_column(columns: Sequence[Column], values: Sequence[Values], known: int) -> str | None:
    """Whether a table without headers has gained a column, and values have moved to the right."""
    texts = [pair for pair in zip(columns, values, strict=True) if pair[0].kind == "text"]
    if not any(column.kind == "text" for column in columns[known:]):
        return None
    for (column, own), (_, beside) in pairwise(texts):
        if column in columns[:known] and (
            column.distance(beside) + CLEARLY_NEARER < column.distance(own) < inf
        ):
            return f"the values of {column.name!r} have moved to the next column"
    return None


def swapped_columns(columns: Sequence[Column], values: Sequence[Values]) -> str | None:
    """Whether two text columns of a table without headers are each more like the other now."""
    texts = [
        (column, cells[:_COMPARED])
        for column, cells in zip(columns, values, strict=True)
        if column.holds in (WORDS, PROSE) and len(cells) >= _LEAST_RECORDS
    ][:_COMPARED]
    changed = [
        (column, cells) for column, cells in texts if column.distance(cells) > CLEARLY_NEARER
    ]
    for (one, own), (other, its) in combinations(changed, 2):
        if (
            one.distance(its) + CLEARLY_NEARER < one.distance(own) < inf
            and other.distance(own) + CLEARLY_NEARER < other.distance(its) < inf
        ):
            return f"the values of {one.name!r} and {other.name!r} have changed places"
    return None


def _other_kind(column: Column, cells: Values) -> str:
    """The kind of the column's values, if all that are sampled have left the usual one."""
    usual = broad_kind(column.holds)
    kinds = set()
    for cell in cells[:_SAMPLE]:
        if isinstance(cell, str):
            kind = kind_of(cell)
            if broad_kind(kind) == usual:
                return ""
            kinds.add(kind)
    return kinds.pop() if len(kinds) == 1 else ""


def broken_grammar(alignment: Alignment, columns: Sequence[Column]) -> Iterator[str]:
    """The columns that the grammar demands, where the records have something unknown instead."""
    size = len(alignment.instances[0].rows)
    if size < _LEAST_RECORDS or len(alignment.strays) < _NEARLY_ALL * size:
        return
    demanded = [alignment.root]
    for slot in demanded:
        numbers = mandatory(slot.grammar) if slot.children else ()
        demanded += [child for child in slot.children if child.number in numbers]
    missing = {slot.number for slot in demanded if slot.number not in alignment.instances}
    for column in columns:
        if column.sources[0].slot in missing:
            yield f"no record has {column.name!r} where it used to be"
