"""Templates as plain data, fit for JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

from lxml.etree import Element, XPathError

from harvest_core.errors import HarvestError
from harvest_core.page.limits import DEPTH
from harvest_core.plain import Form, Serialiser
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.cuts import Cut, Extent, Opener
from scrapy_depta.records.families import Symbol
from scrapy_depta.records.fields import Field
from scrapy_depta.records.flow import STRUCTURED, Flow
from scrapy_depta.records.matching import Outline
from scrapy_depta.records.region import Region, compiled
from scrapy_depta.records.row_pairs import Pairing
from scrapy_depta.records.sections import Heading
from scrapy_depta.records.slots import Slot
from scrapy_depta.records.symbols import Alphabet
from scrapy_depta.tables.mapping_text import dump_mapping, load_mapping
from scrapy_depta.tables.template import Template

VERSION = 4
#: Version 1 lacks only keys that may be left out, 2 only templates for data, and 3 only mappings.
READABLE = (1, 2, 3, 4)

Data = dict[str, Any]


class TemplateError(HarvestError):
    """Stored data is not a template that this release can read."""


@dataclass(frozen=True, eq=False)
class Learnt(Template):
    """What a template knows of markup."""

    region: Region
    root: Slot = field(repr=False)
    required: tuple[int, ...] = field(repr=False)  # the slots that nearly every record fills
    heading: Heading | None = field(default=None, repr=False)
    # The marks that told no records apart so far, with what they read.
    quiet: Mapping[Field, str] = field(default_factory=dict, repr=False)


L = TypeVar("L", bound=Learnt)


# The stored layout. Keys are written in the order of the attributes.
@dataclass(kw_only=True)
class _Records:
    containers: str
    opener: Opener = field(default_factory=Opener)
    extent: Extent
    followers: Mapping[str, int] = field(default_factory=dict)
    width: int = 0
    pairing: Pairing | None = None
    nested: bool = False
    header: str = ""
    heading: Heading | None = None
    quiet: Mapping[Field, str] = field(default_factory=dict)


@dataclass
class _Template:
    version: int
    columns: tuple[Column, ...]
    records: _Records
    headers: Mapping[int, str]
    omitted: Mapping[Field, Omission]
    closed: bool
    fields: tuple[Field, ...]
    required: tuple[int, ...]
    tree: Any


@dataclass
class _Slot:
    slot: int
    tag: str
    class_name: str = ""
    label: str = ""
    column: int | None = None
    example: Outline | None = None
    flow: Flow = STRUCTURED
    by_column: bool = False
    has_opener: bool = False
    classes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    labels: tuple[tuple[str, str, frozenset[str]], ...] = ()
    repeated: tuple[Symbol, ...] = ()
    sequences: frozenset[tuple[int, ...]] = frozenset()
    children: tuple[Any, ...] = ()  # taken one by one, since a tree may be as deep as a page


def _load_field(text: str) -> Field:
    aspect, _, slot = text.rpartition(" of ")
    return Field(int(slot), aspect)


def _dump_outline(outline: Outline) -> list[Any]:
    return [outline.tag, list(outline.marks), *map(_dump_outline, outline.children)]


def _load_outline(data: tuple[Any, ...]) -> Outline:
    tag, marks = STORED.load(tuple[str, tuple[str, ...]], list(data[:2]), "an example")
    return Outline(tag, marks, STORED.load(tuple[Outline, ...], list(data[2:]), "its parts"))


STORED = Serialiser(
    TemplateError,
    {
        Field: Form(str, lambda field: f"{field.aspect} of {field.slot}", _load_field),
        Outline: Form(tuple[Any, ...], _dump_outline, _load_outline),
    },
    allows_notes=True,
    whole_numbers=range(10**9 + 1),
)


def dump(template: Learnt) -> Data:
    region, cut = template.region, template.region.cut
    records = _Records(
        containers=region.containers,
        opener=cut.opener,
        extent=cut.extent,
        followers=dict(cut.followers),
        width=cut.width,
        pairing=cut.pairing,
        nested=region.nested,
        header=region.header,
        heading=template.heading,
        quiet=template.quiet,
    )
    stored = _Template(
        VERSION,
        template.columns,
        records,
        template.headers,
        template.omitted,
        template.is_closed,
        tuple(source for column in template.columns for source in column.sources),
        template.required,
        tree=None,
    )
    return {**STORED.dump(stored), "tree": _dump_slot(template.root), **mapping_of(template)}


def mapping_of(template: Template) -> Data:
    return {"mapping": dump_mapping(template.mapping)} if template.mapping else {}


def mapping_in(data: Mapping[str, Any]) -> FieldMap | None:
    try:
        return load_mapping(data["mapping"]) if "mapping" in data else None
    except ValueError as error:
        raise TemplateError(str(error)) from None


def load(kind: type[L], data: Mapping[str, Any]) -> L:
    check_version(data)
    if lacking := [key for key in _Template.__annotations__ if key not in data]:
        raise TemplateError(f"it lacks {lacking[0]!r}")
    try:
        stored = STORED.load(_Template, {key: data[key] for key in _Template.__annotations__})
        return _load(kind, stored, mapping_in(data))
    except (TypeError, ValueError, XPathError, RecursionError) as error:
        raise TemplateError(f"it is malformed: {error}") from error


def _load(kind: type[L], stored: _Template, mapping: FieldMap | None) -> L:
    records, root = stored.records, _load_slot(stored.tree, "tree")
    compiled(records.containers)(Element("html"))
    if records.nested:
        Element("html").iter(records.opener.tag)
    _check_tree(root)
    check_columns(stored.columns, {slot.number for slot in root.walk()})
    followers = tuple(records.followers.items())
    cut = Cut(records.opener, records.extent, followers, records.width, records.pairing)
    removed = set(stored.fields).difference(*(column.sources for column in stored.columns))
    return kind(
        Region(records.containers, cut, records.nested, records.header),
        root,
        stored.required,
        records.heading,
        records.quiet,
        columns=stored.columns,
        omitted={**stored.omitted, **dict.fromkeys(sorted(removed), Omission(is_unwanted=True))},
        headers=stored.headers,
        is_closed=stored.closed,
        mapping=mapping,
    )


def _dump_slot(slot: Slot) -> Data:
    alphabet = slot.alphabet
    stored = _Slot(
        slot.number,
        *slot.symbol,
        slot.example,
        slot.flow or STRUCTURED,
        alphabet.by_column,
        alphabet.has_opener,
        {tag: {" ".join(c): n for c, n in of.items()} for tag, of in alphabet.classes.items()},
        tuple((*key, frozenset(labels)) for key, labels in alphabet.labels.items()),
        tuple(sorted(slot.repeated, key=repr)),
        slot.sequences,
    )
    data: Data = STORED.dump(stored)
    return data | {"children": list(map(_dump_slot, slot.children))} if slot.children else data


def _load_slot(data: object, where: str) -> Slot:
    if where.count(".") > DEPTH.most:
        raise ValueError("it is nested too deep")
    its = STORED.load(_Slot, data, where)
    classes = {tag: {tuple(c.split()): n for c, n in of.items()} for tag, of in its.classes.items()}
    labels = {(tag, name): set(seen) for tag, name, seen in its.labels}
    return Slot(
        its.slot,
        Symbol(its.tag, its.class_name, its.label, its.column),
        its.example,
        its.flow,
        Alphabet(its.by_column, its.has_opener, classes, labels),
        frozenset(its.repeated),
        [_load_slot(child, f"{where}.children[{n}]") for n, child in enumerate(its.children)],
        its.sequences,
    )


def check_version(data: object) -> None:
    if not isinstance(data, Mapping) or "version" not in data:
        raise TemplateError('it has no "version", so it is not a template')
    if data["version"] not in READABLE:
        raise TemplateError(
            f"it has format version {data['version']!r}; this release reads up to {VERSION}"
        )


def _check_tree(root: Slot) -> None:
    slots = list(root.walk())
    if root.number or len({slot.number for slot in slots}) < len(slots):
        raise ValueError("the slots must have different numbers, the first being 0")
    for slot in slots:
        if not {child.number for child in slot.children}.issuperset(chain(*slot.sequences)):
            raise ValueError(f"the sequences of slot {slot.number} are not of its children")
        tags = [symbol.tag for symbol in (slot.symbol, *slot.repeated)]
        if not all([*tags, *slot.alphabet.classes.values()]):
            raise ValueError(f"slot {slot.number} has an empty tag or list of classes")


def check_columns(columns: tuple[Column, ...], slots: set[int]) -> None:
    """Columns are the part that users edit."""
    names: set[str] = set()
    used: set[Field] = set()
    if not columns:
        raise ValueError("it has no columns")
    for column in columns:
        if not column.name or column.name.startswith("_"):
            raise ValueError(f"{column.name!r} is no column name: give text without a leading _")
        if column.kind not in ("text", "link", "image"):
            raise ValueError(f"the kind of {column.name!r} must be image or link or text")
        if column.name in names:
            raise ValueError(f"two columns are named {column.name!r}")
        if not column.sources or any(s.slot not in slots or s in used for s in column.sources):
            raise ValueError(f"the sources of {column.name!r} are not in the tree, or used twice")
        names.add(column.name)
        used.update(column.sources)
