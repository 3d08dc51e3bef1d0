"""Handing column names from a template to the one that replaces it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import inf

from harvest_core.page.folding import strict_fold
from harvest_core.page.kinds import DATE, PRICE, PROSE, WORDS, broad_kind
from harvest_core.page.words import unique_name
from scrapy_depta.data.fields import as_plain
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.records.columns import CLEARLY_NEARER, Column, as_example
from scrapy_depta.tables.names import is_generic
from scrapy_depta.tables.template import Table, Template

_LETTERS, _DIGITS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*"), re.compile(r"\d[\d.,]*")
_ENOUGH = 2


def with_names_of(earlier: Sequence[Column], table: Table) -> Table:
    """`table`, with the earlier name on each column whose content shows it to be the same."""
    columns = table.template.columns
    values = {
        c.name: {strict_fold(as_example(as_plain(row[c.name]))) for row in table.rows}
        for c in columns
    }
    # There, `title` is a guess among columns of words, and may have fallen on the new one.
    is_wider = table.template.is_bare_table and len(_worded(columns)) > len(_worded(earlier))
    evidence = [
        (_evidence(old, new, values[new.name], earlier, columns, is_wider), old, new)
        for old in earlier
        for new in columns
        if old.kind == new.kind
    ]
    if not table.listed and [_place(column) for column in earlier] == [
        _place(column) for column in columns
    ]:
        # Only class names changed, as they do with each build of some sites.
        evidence += [(_ENOUGH, old, new) for old, new in zip(earlier, columns, strict=True)]
    if table.listed:
        evidence += _by_keys(earlier, columns)
    if is_wider:
        evidence += [
            (_ENOUGH, old, new) for old in _worded(earlier) if (new := _nearest(old, table))
        ]
    heirs: dict[str, str] = {}
    for weight, old, new in sorted(evidence, key=lambda entry: -entry[0]):
        if weight >= _ENOUGH and new.name not in heirs and old.name not in heirs.values():
            heirs[new.name] = old.name
    # A name whose column is gone must not pass to different data.
    taken = {old.name for old in earlier}
    for column in columns:
        if column.name not in heirs:
            heirs[column.name] = unique_name(column.name, taken)
            taken.add(heirs[column.name])
    order = {old.name: position for position, old in enumerate(earlier)}
    ordered = sorted(columns, key=lambda column: order.get(heirs[column.name], len(order)))
    return table.with_columns({column.name: heirs[column.name] for column in ordered})


def with_mapping_of(earlier: Template, table: Table) -> Table:
    return table.with_mapping(kept) if (kept := handed_on(earlier.mapping, table)) else table


def handed_on(old: FieldMap | None, table: Table) -> FieldMap | None:
    """To a table that has the earlier names: only what the user has settled."""
    if old is None:
        return None
    picks = {
        name: its
        for name, its in old.picks.items()
        if name in old.fixed
        and all(pick.source in table.kinds for pick in its)
        and (not its or any(old.read(row)[name] is not None for row in table.rows))
    }
    return FieldMap(picks, frozenset(picks)) if picks else None


def _by_keys(olds: Sequence[Column], news: Sequence[Column]) -> list[tuple[float, Column, Column]]:
    """In data, a column is the same if its keys are, or if it stands where one has gone."""
    kept = {old.sources for old in olds} & {new.sources for new in news}
    evidence = [(inf, old, new) for old in olds for new in news if old.sources == new.sources]
    gone, come = ([one for one in its if one.sources not in kept] for its in (olds, news))
    holds = [[(one.kind, broad_kind(one.holds)) for one in its] for its in (gone, come)]
    if holds[0] == holds[1] and all(old.sources[0].aspect.startswith("/") for old in gone):
        evidence += [(_ENOUGH, old, new) for old, new in zip(gone, come, strict=True)]
    return evidence


def _worded(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if broad_kind(column.holds) == WORDS]


def _nearest(old: Column, table: Table) -> Column | None:
    """The column of words that is clearly more like the earlier one than the others are."""
    columns = _worded(table.template.columns)
    distances = [old.distance([row[new.name] for row in table.rows]) for new in columns]
    least, second = sorted(distances)[:2]
    return columns[distances.index(least)] if least + CLEARLY_NEARER < second else None


def _evidence(
    old: Column,
    new: Column,
    values: set[str],
    olds: Sequence[Column],
    news: Sequence[Column],
    doubts_title: bool,
) -> float:
    examples = set(map(strict_fold, old.examples))
    weight = 6 * len(examples & values) / len(examples) if examples else 0.0
    if broad_kind(old.holds) == broad_kind(new.holds):
        is_guess = is_generic(old.learnt_as) or (doubts_title and old.learnt_as == "title")
        if old.learnt_as == new.learnt_as and not is_guess:
            weight += _ENOUGH
        mark = _mark(old)
        if mark and [_mark(c) for c in olds].count(mark) == 1:
            weight += _ENOUGH * ([c for c in news if _mark(c) == mark] == [new])
    return weight


def _place(column: Column) -> object:
    return column.sources, broad_kind(column.holds), column.learnt_as


def _mark(column: Column) -> str:
    """What sets a column's values apart: their type, or a pattern that they all follow."""
    if column.kind != "text" or column.holds in (PRICE, DATE, PROSE):
        return column.holds or column.kind
    patterns = {_DIGITS.sub("0", _LETTERS.sub("a", example)) for example in column.examples}
    return patterns.pop() if len(patterns) == 1 and patterns != {"a"} else ""
