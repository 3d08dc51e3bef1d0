"""A table, and the template that reads other pages of its list with the same column names."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

from lxml.html import HtmlElement

from harvest_core.data.lists import RecordList
from harvest_core.errors import HarvestError
from harvest_core.page.document import Source
from harvest_core.page.text import language_of
from harvest_core.page.tree import Node
from scrapy_depta.data.fields import Leaf
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.records.alignment import Alignment
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import Field, Values
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.xpaths import XPaths

#: Markup gives texts and lists of texts. Data also gives numbers and booleans.
Row = dict[str, Any]
T = TypeVar("T", bound="Template")
_KINDS: dict[bool, type[Template]] = {}  # by whether they read data


class Aligned(NamedTuple):
    """All that was read from the markup of a page's records, whether it has a column or not."""

    alignment: Alignment
    fields: Mapping[Field, Values]
    captions: Mapping[int, str]
    numbers: Sequence[int | None]  # of each row's record. A lead story has none

    def by_row(self, values: Values) -> Values:
        return [None if number is None else values[number] for number in self.numbers]


class Spare(NamedTuple):
    """Values that the template leaves out: a constant, a copy, or plumbing."""

    field: Field
    kind: str
    values: Sequence[Any]


def is_spare(source: str) -> bool:
    """Whether it is named as a `Spare` is: "text of 12" in markup, or "/brand/name" in data."""
    return source.startswith("/") or (" of " in source and source.rpartition(" ")[2].isdecimal())


@dataclass(frozen=True)
class Origin:
    """Where the rows of a table stood, in markup or in data, and the template that read them."""

    template: Template
    content: Content = field(compare=False)
    elements: list[tuple[HtmlElement, ...]] = field(default_factory=list)
    records: Sequence[Node] = field(default=(), compare=False)
    listed: RecordList | None = field(default=None, compare=False)
    aligned: Aligned | None = field(default=None, compare=False)
    leaves: Mapping[Field, Leaf] | None = field(default=None, compare=False)  # of `listed`, if read

    def only(self, numbers: Sequence[int]) -> Origin:
        if self.listed:
            records = [self.listed.records[number] for number in numbers]
            return replace(self, listed=replace(self.listed, records=records), leaves=None)
        aligned = self.aligned
        return replace(
            self,
            aligned=aligned and aligned._replace(numbers=[aligned.numbers[n] for n in numbers]),
            elements=[self.elements[number] for number in numbers],
            records=[self.records[number] for number in numbers],
        )


@dataclass(frozen=True)
class Table:
    """The records of one list. Every row has the same keys; a blank is None."""

    rows: list[Row]
    kinds: Mapping[str, str] = field(repr=False)  # for each column, "text", "link" or "image"
    origin: Origin | None = field(default=None, repr=False)  # None unless a template read it
    mapping: FieldMap | None = field(default=None, repr=False)  # from its columns to the fields
    #: Where the rows are in the user's fields, the same table in its own columns.
    own: Table | None = field(default=None, repr=False, compare=False)

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    @property
    def identifying_kinds(self) -> Mapping[str, str]:
        """What is here only for a field is a "mark", so that it changes no record's id."""
        if self.origin is None or self.own:
            return self.kinds
        spare = dict.fromkeys(self.mapping.sources if self.mapping else (), "mark")
        return {**self.kinds, **spare, **self.template.identifying_kinds}

    @property
    def elements(self) -> list[tuple[HtmlElement, ...]]:
        """Each row's top elements. Rows from data have none."""
        return self.origin.elements if self.origin else []

    @property
    def language(self) -> str:
        """As the markup around the first row declares it. Empty for rows from data."""
        return next((language_of(top) for tops in self.elements for top in tops), "")

    @property
    def listed(self) -> RecordList | None:
        """The records as they stood in data. None for rows from markup."""
        return self.origin.listed if self.origin else None

    @property
    def template(self) -> Template:
        return self._origin().template

    @cached_property
    def total(self) -> int | None:
        """How many records the response says that the whole list has."""
        if self.origin is None or not self.rows:
            return None
        stated = self.origin.content.total
        return self.template.total_of(self.origin) if stated is None else stated

    def with_columns(self, names: Mapping[str, str], *, closed: bool = False) -> Table:
        """Only these columns, in this order, each under its new name. The template follows."""
        rows = [{new: row[old] for old, new in names.items()} for row in self.rows]
        if self.own and self.own.mapping:
            own = self.own.with_mapping(self.own.mapping.with_fields(names))
            return replace(own.in_fields(), rows=rows)
        origin = self.origin
        columns = self.template.kinds if origin else self.kinds
        table = Table(
            rows,
            {new: self.kinds[old] for old, new in names.items()},
            origin and replace(origin, template=self.template.with_columns(names, closed)),
        )
        mapping = self.mapping and self.mapping.with_sources(names, columns)
        return table.with_mapping(mapping) if mapping else table

    def with_mapping(self, mapping: FieldMap) -> Table:
        """The template follows. The rows gain what it leaves out, where a field needs that."""
        origin, rows, kinds = self.origin, self.rows, self.kinds
        if lacking := [source for source in mapping.sources if source not in kinds]:
            spares = self.template.spares(origin, lacking) if origin else {}
            kinds = {**kinds, **{n: spares[n].kind if n in spares else "text" for n in lacking}}
            rows = [
                row | {name: spares[name].values[n] if name in spares else None for name in lacking}
                for n, row in enumerate(rows)
            ]
        if origin and origin.template.mapping != mapping:
            origin = replace(origin, template=replace(origin.template, mapping=mapping))
        return replace(self, rows=rows, kinds=kinds, origin=origin, mapping=mapping)

    def rows_with_links(self) -> list[Row]:
        """A record's own link may be no column: an API's address, or one that the user left out."""
        if not self.origin or not (
            self.template.is_closed or (self.listed and "link" not in self.kinds.values())
        ):
            return self.rows
        links = {
            name: values
            for name, (_, kind, values) in self.template.spares(self.origin).items()
            if kind == "link" and (len(values) == 1 or len(set(map(str, values))) > 1)
        }
        return [row | {name: links[name][n] for name in links} for n, row in enumerate(self.rows)]

    def in_fields(self) -> Table:
        """With the user's fields in place of its own columns, if it has a mapping."""
        if (mapping := self.mapping) is None:
            return self
        kinds = {
            name: self.kinds.get(picks[0].source, "text") if picks and not picks[0].trim else "text"
            for name, picks in mapping.picks.items()
        }
        return Table(list(map(mapping.read, self.rows)), kinds, self.origin, own=self)

    def only(self, numbers: Sequence[int]) -> Table:
        """Only the rows at these places."""
        origin = self.origin and self.origin.only(numbers)
        rows = [self.rows[number] for number in numbers]
        return replace(self, rows=rows, origin=origin, own=self.own and self.own.only(numbers))

    def xpaths(self) -> XPaths:
        """Plain XPaths for these rows, checked on their page. Print them for a callback."""
        if not (self.own and (mapping := self.own.mapping)):
            return self.template.xpaths_of(self.template.columns, self.rows, self._origin())
        # An XPath leads to the whole of a value, of which a field may be a part.
        rows, by_name = self.own.rows, {column.name: column for column in self.template.columns}
        wholes = list(map(mapping.untrimmed().read, rows))
        columns = [
            replace(known, name=name)
            if picks and (known := by_name.get(picks[-1].source))
            else Column(name=name, kind=self.kinds[name], sources=())
            for name, picks in mapping.picks.items()
        ]
        found = self.template.xpaths_of(columns, wholes, self._origin())
        pairs = list(zip(wholes, map(mapping.read, rows), strict=True))
        inexact = [
            n for n in self.kinds if n in found.inexact or any(a[n] != b[n] for a, b in pairs)
        ]
        return replace(found, inexact=tuple(inexact))

    def _origin(self) -> Origin:
        if self.origin is None:
            raise HarvestError("these rows were not read from markup, so they have no template")
        return self.origin


class Fit(NamedTuple):
    """A template's reading of a page, and the signs that the layout has changed."""

    table: Table | None  # None where values would land in the wrong columns
    faults: Sequence[str] = ()
    is_empty: bool = False  # the list is there, and has no records


@dataclass(frozen=True, eq=False, kw_only=True)
class Template(ABC):
    """A list's layout, learnt once: that of its markup, or that of its data."""

    reads_data: ClassVar[bool]

    columns: tuple[Column, ...] = ()
    omitted: Mapping[Field, Omission] = field(default_factory=dict, repr=False)
    headers: Mapping[int, str] = field(default_factory=dict, repr=False)  # of a <table>
    is_closed: bool = False  # the user chose the columns, so none is added
    mapping: FieldMap | None = field(default=None, repr=False)  # from its columns to the fields
    #: For the fields and their picks, the sources that need no second look. Its copies share this.
    judged: dict[object, set[object]] = field(default_factory=dict, repr=False)

    def __init_subclass__(cls) -> None:
        if "reads_data" in vars(cls):
            _KINDS[cls.reads_data] = cls

    @property
    def kinds(self) -> dict[str, str]:
        """For each column, "text", "link" or "image"."""
        return {column.name: column.kind for column in self.columns}

    @property
    def identifying_kinds(self) -> dict[str, str]:
        """As `kinds`, but the record's own id is an "id", and what only the markup has a "mark"."""
        return {c.name: "mark" if c.sources[0].is_mark else c.kind for c in self.columns}

    @property
    def is_bare_table(self) -> bool:
        """Whether the columns have neither headers nor markup, only their places."""
        return False

    @property
    @abstractmethod
    def place(self) -> str:
        """Where it found its records when it was learnt."""

    def apply(self, source: Source, *, url: str | None = None) -> Table | None:
        """The records of another page, or None if it has none in this layout.

        A value that has no column gets a new one, in the returned table's template.
        """
        table = self.fit(read_content(source, url)).table
        return table.with_mapping(self.mapping).in_fields() if table and self.mapping else table

    @abstractmethod
    def fit(self, source: Source | Content) -> Fit: ...

    def with_columns(self: T, names: Mapping[str, str], closed: bool) -> T:
        by_name = {column.name: column for column in self.columns}
        removed = [s for column in self.columns if column.name not in names for s in column.sources]
        return replace(
            self,
            columns=tuple(
                replace(by_name[o], name=new) for o, new in names.items() if o in by_name
            ),
            mapping=self.mapping and self.mapping.with_sources(names, by_name),
            omitted={**self.omitted, **dict.fromkeys(removed, Omission(is_unwanted=True))},
            is_closed=self.is_closed or closed,
        )

    @abstractmethod
    def total_of(self, origin: Origin) -> int | None: ...

    @abstractmethod
    def spares(self, origin: Origin, names: Collection[str] | None = None) -> dict[str, Spare]:
        """What has a value on this page and no column: all of it, or that of these names."""

    @abstractmethod
    def xpaths_of(self, columns: Sequence[Column], rows: list[Row], origin: Origin) -> XPaths: ...

    @abstractmethod
    def dtd(self) -> str:
        """The grammar of a record, as a DTD."""

    def to_dict(self) -> dict[str, Any]:
        """The template as data for JSON."""
        return self._dump()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Template:
        """From `to_dict` of a template of either kind."""
        return _KINDS[isinstance(data, Mapping) and "places" in data]._load(data)

    @abstractmethod
    def _dump(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def _load(cls, data: Mapping[str, Any]) -> Template: ...
