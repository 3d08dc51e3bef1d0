"""A table, and the template that reads other pages of its list with the same column names."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

from lxml.html import HtmlElement

from harvest_core.data.lists import RecordList
from harvest_core.errors import HarvestError
from harvest_core.page.document import Source
from harvest_core.page.tree import Node
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import Field
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.xpaths import XPaths

#: Markup gives texts and lists of texts. Data also gives numbers and booleans.
Row = dict[str, Any]
T = TypeVar("T", bound="Template")
_KINDS: dict[bool, type[Template]] = {}  # by whether they read data


@dataclass(frozen=True)
class Origin:
    """Where the rows of a table stood, in markup or in data, and the template that read them."""

    template: Template
    content: Content = field(compare=False)
    elements: list[tuple[HtmlElement, ...]] = field(default_factory=list)
    records: Sequence[Node] = field(default=(), compare=False)
    listed: RecordList | None = field(default=None, compare=False)

    def only(self, numbers: Sequence[int]) -> Origin:
        if self.listed:
            records = [self.listed.records[number] for number in numbers]
            return replace(self, listed=replace(self.listed, records=records))
        return replace(
            self,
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

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    @property
    def identifying_kinds(self) -> Mapping[str, str]:
        return {**self.kinds, **(self.template.identifying_kinds if self.origin else {})}

    @property
    def elements(self) -> list[tuple[HtmlElement, ...]]:
        """Each row's top elements. Rows from data have none."""
        return self.origin.elements if self.origin else []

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
        origin = self.origin
        return replace(
            self,
            rows=[{new: row[old] for old, new in names.items()} for row in self.rows],
            kinds={new: self.kinds[old] for old, new in names.items()},
            origin=origin and replace(origin, template=self.template.with_columns(names, closed)),
        )

    def with_mapping(self, mapping: FieldMap) -> Table:
        """The template follows."""
        origin = self.origin
        if origin and origin.template.mapping != mapping:
            origin = replace(origin, template=replace(origin.template, mapping=mapping))
        return replace(self, origin=origin, mapping=mapping)

    def in_fields(self) -> Table:
        """With the user's fields in place of its own columns, if it has a mapping."""
        if (mapping := self.mapping) is None:
            return self
        kinds = {
            name: self.kinds.get(picks[0].source, "text") if picks else "text"
            for name, picks in mapping.picks.items()
        }
        return replace(self, rows=list(map(mapping.read, self.rows)), kinds=kinds, mapping=None)

    def only(self, numbers: Sequence[int]) -> Table:
        """Only the rows at these places."""
        origin = self.origin and self.origin.only(numbers)
        return replace(self, rows=[self.rows[number] for number in numbers], origin=origin)

    def xpaths(self) -> XPaths:
        """Plain XPaths for these rows, checked on their page. Print them for a callback."""
        return self.template.xpaths_of(self.rows, self._origin())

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
            columns=tuple(replace(by_name[old], name=new) for old, new in names.items()),
            omitted={**self.omitted, **dict.fromkeys(removed, Omission(is_unwanted=True))},
            is_closed=self.is_closed or closed,
        )

    @abstractmethod
    def total_of(self, origin: Origin) -> int | None: ...

    @abstractmethod
    def xpaths_of(self, rows: list[Row], origin: Origin) -> XPaths: ...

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
