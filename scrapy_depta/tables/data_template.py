"""A template for records that stand in data."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from urllib.parse import quote

from harvest_core.data.lists import ListPlace, RecordList, list_at, lists_in, main_list
from harvest_core.data.totals import total_of
from harvest_core.errors import HarvestError
from harvest_core.page.document import Source, well_formed
from harvest_core.page.words import unique_name
from scrapy_depta.data.columns import cells_of, column_of
from scrapy_depta.data.fields import Leaf, read_leaves
from scrapy_depta.data.kinds import kind_of_leaf, own_id
from scrapy_depta.data.names import name_leaves, without_padding
from scrapy_depta.data.plumbing import left_out, still_holds
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import Field
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.storage import (
    STORED,
    VERSION,
    TemplateError,
    check_columns,
    check_version,
    mapping_in,
    mapping_of,
)
from scrapy_depta.tables.template import Fit, Origin, Row, Spare, Table, Template
from scrapy_depta.xpaths import XPaths

MAX_PLACES = 8
PLACEHOLDER = "{value}"
_MADE = 1  # the slot of a link that is made of a field
#: Records at another place are the template's if they share this much of their keys with it.
_ALIKE = 0.7


@dataclass
class _Stored:
    version: int
    columns: tuple[Column, ...]
    places: tuple[ListPlace, ...]
    keys: frozenset[str]
    omitted: Mapping[Field, Omission]
    closed: bool
    fields: tuple[Field, ...]
    own_id: Field | None = None


@dataclass(frozen=True, eq=False)
class DataTemplate(Template):
    reads_data = True

    places: tuple[ListPlace, ...]  # a site's pages and its API may hold the same kind of record
    keys: frozenset[str]  # those that every record had
    own_id: Field | None = None

    @property
    def place(self) -> str:
        return _spelt(self.places[0])

    @property
    def identifying_kinds(self) -> dict[str, str]:
        return {c.name: "id" if self.own_id in c.sources else c.kind for c in self.columns}

    def fit(self, source: Source | Content) -> Fit:
        content = read_content(source)
        found = [listed for place in self.places if (listed := list_at(content.data, place))]
        for listed in found:
            if listed.records and (table := self._read_if_known(listed, content)):
                return Fit(table, self._renamed(listed))
        if found and not any(listed.records for listed in found):
            return Fit(None, is_empty=True)
        main = main_list(content.data, content.document)
        others = lists_in(content.whole) if content.whole and not main else ()  # a list of one
        for listed in filter(None, chain([main], others)):
            if self._likeness(listed) >= _ALIKE:
                return self._fit_elsewhere(listed, content)
        is_here = main and _spelt(main.place) in map(_spelt, self.places)
        return Fit(None, ["its records have other keys"] if found or is_here else ())

    def _read_if_known(self, listed: RecordList, content: Content) -> Table | None:
        """Many lists of an API stand under one key, such as "results"."""
        has_keys = 2 * len(self.keys & _keys_of_any(listed)) > len(self.keys)
        return self.tabulate(listed, content) if has_keys or not self.keys else None

    def _likeness(self, listed: RecordList) -> float:
        shared = len(self.keys & _keys_of_any(listed))
        return shared / max(len(self.keys), len(_keys_of_all(listed)), 1)

    def _fit_elsewhere(self, listed: RecordList, content: Content) -> Fit:
        faults = self._renamed(listed)
        beside = [_spelt(place) for place in self.places if place.carrier == listed.place.carrier]
        if beside and _spelt(listed.place) not in beside:
            faults.append(f"its records have moved to {_spelt(listed.place)}")
        places = (*self.places[: MAX_PLACES - 1], listed.place)
        return Fit(replace(self, places=places).tabulate(listed, content), faults)

    def _renamed(self, listed: RecordList) -> list[str]:
        """A key that is gone is no fault by itself: many servers leave out what is blank."""
        known = {_first_key(f) for f in chain(self.omitted, *(c.sources for c in self.columns))}
        gone = self.keys - _keys_of_any(listed)
        if not gone or not _keys_of_all(listed) - self.keys - known:
            return []
        lost = [column.name for column in self.columns if _first_key(column.sources[0]) in gone]
        return [f"no record has {name!r} where it used to be" for name in lost]

    def tabulate(self, listed: RecordList, content: Content, *, is_whole: bool = False) -> Table:
        """With `is_whole`, no field is left out."""
        leaves = read_leaves(listed.records)
        template = self if self.columns else self._with_own_id(leaves)
        template = template if self.is_closed else template._covering(leaves, content, is_whole)
        cells = [
            _cells(column, leaves, content, len(listed.records)) for column in template.columns
        ]
        kinds = template.kinds
        rows = [dict(zip(kinds, row, strict=True)) for row in zip(*cells, strict=True)]
        return Table(rows, kinds, Origin(template, content, listed=listed, leaves=leaves))

    def with_link(self, form: str, column: Column) -> DataTemplate:
        """With a column of links, each made of `form` and the record's value in `column`."""
        name, source = unique_name("link", self.kinds), column.sources[0]._replace(slot=_MADE)
        link = Column(name=name, kind="link", label=form, learnt_as=name, sources=(source,))
        return replace(self, columns=(*self.columns, link))

    def _with_own_id(self, leaves: Mapping[Field, Leaf]) -> DataTemplate:
        own = own_id(list(leaves.values()), self.place)
        return replace(self, own_id=own.field if own else None)

    def _covering(
        self, leaves: Mapping[Field, Leaf], content: Content, is_whole: bool
    ) -> DataTemplate:
        """With a column, or a reason for none, for each field."""
        kinds = {column.sources[0]: column.kind for column in self.columns}
        kept = [leaves[field] for field in kinds if field in leaves]
        new = [
            leaf
            for field, leaf in leaves.items()
            if field not in kinds
            and not (field in self.omitted and still_holds(self.omitted[field], leaf, leaves))
        ]
        if not new:
            return self
        kinds |= {leaf.field: kind_of_leaf(leaf, is_in_page=not content.whole) for leaf in new}
        out = {} if is_whole else left_out(new, kept, kinds, self.own_id, self.omitted)
        new = [leaf for leaf in new if leaf.field not in out]
        names = name_leaves(new, leaves.values(), self.kinds)
        if self.own_id and not self.columns:  # else the names are part of each row's id
            names = without_padding(names)
        columns = [column_of(x, name, kinds[x.field]) for x, name in zip(new, names, strict=True)]
        omitted = {**self.omitted, **out}
        for leaf in new:
            omitted.pop(leaf.field, None)
        return replace(self, columns=(*self.columns, *columns), omitted=omitted)

    def total_of(self, origin: Origin) -> int | None:
        return total_of(origin.listed) if origin.listed else None

    def spares(self, origin: Origin, names: Collection[str] | None = None) -> dict[str, Spare]:
        assert origin.listed
        content, spares = origin.content, {}
        sources = {source for column in self.columns for source in column.sources}
        for field, leaf in (origin.leaves or read_leaves(origin.listed.records)).items():
            if field not in sources if names is None else field.aspect in names:
                kind = kind_of_leaf(leaf, is_in_page=not content.whole)
                cells = cells_of(column_of(leaf, "", kind), leaf, content.resolver(kind))
                spares[field.aspect] = Spare(field, kind, cells)
        return spares

    def xpaths_of(self, columns: Sequence[Column], rows: list[Row], origin: Origin) -> XPaths:
        raise self._lacks("XPaths")

    def dtd(self) -> str:
        raise self._lacks("DTD")

    def _lacks(self, what: str) -> HarvestError:
        return HarvestError(f"these records stand in data ({self.place}), which has no {what}")

    def _dump(self) -> dict[str, Any]:
        fields = tuple(column.sources[0] for column in self.columns)
        its = (self.columns, self.places, self.keys, self.omitted, self.is_closed, fields)
        return {**STORED.dump(_Stored(VERSION, *its, self.own_id)), **mapping_of(self)}

    @classmethod
    def _load(cls, data: Mapping[str, Any]) -> DataTemplate:
        check_version(data)
        its = STORED.load(_Stored, dict(data), "it")
        try:
            check_columns(its.columns, {0, _MADE})
            if not its.places or not all(place.steps for place in its.places):
                raise ValueError("it does not say where its records are")
        except ValueError as error:
            raise TemplateError(f"it is malformed: {error}") from error
        removed = sorted(set(its.fields).difference(*(column.sources for column in its.columns)))
        omitted = {**its.omitted, **dict.fromkeys(removed, Omission(is_unwanted=True))}
        return cls(
            its.places,
            its.keys,
            its.own_id,
            columns=its.columns,
            omitted=omitted,
            is_closed=its.closed,
            mapping=mapping_in(data),
        )


def table_of(listed: RecordList, content: Content, *, is_whole: bool = False) -> Table | None:
    template = DataTemplate((listed.place,), _keys_of_all(listed))
    table = template.tabulate(listed, content, is_whole=is_whole)
    return table if table.rows else None


def _cells(
    column: Column, leaves: Mapping[Field, Leaf], content: Content, size: int
) -> Sequence[Any]:
    (source, *_) = column.sources
    if (leaf := leaves.get(source._replace(slot=0))) is None:
        return [None] * size
    if source.slot == _MADE:
        return [column.label.replace(PLACEHOLDER, quote(t)) if t else None for t in leaf.texts]
    return cells_of(column, leaf, content.resolver(column.kind))


def _spelt(place: ListPlace) -> str:
    return "/".join([place.carrier, *place.steps])


def _keys_of_all(listed: RecordList) -> frozenset[str]:
    return frozenset(map(well_formed, set(listed.records[0]).intersection(*listed.records)))


def _keys_of_any(listed: RecordList) -> frozenset[str]:
    return frozenset(map(well_formed, set().union(*listed.records)))


def _first_key(field: Field) -> str:
    return field.aspect.partition("/")[2].partition("/")[0]
