"""Templates as plain data, fit for JSON."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from typing import Any

from lxml.etree import Element, XPathError

from harvest_core.errors import HarvestError
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.cuts import Cut, Extent, Opener
from scrapy_depta.records.families import Symbol
from scrapy_depta.records.fields import Field
from scrapy_depta.records.flow import Flow
from scrapy_depta.records.matching import Outline
from scrapy_depta.records.region import Region, compiled
from scrapy_depta.records.sections import Heading
from scrapy_depta.records.slots import Slot
from scrapy_depta.records.symbols import Alphabet
from scrapy_depta.tables import schema
from scrapy_depta.tables.template import Template

VERSION = 1

_FLOW_SETS = ("inline", "fields", "wrappers")

Data = dict[str, Any]


class TemplateError(HarvestError):
    """Stored data is not a template that this release can read."""


def dump(template: Template) -> Data:
    region, cut = template.region, template.region.cut
    return {
        "version": VERSION,
        "columns": [dump_column(column) for column in template.columns],
        "records": _lean(
            containers=region.containers,
            opener=_lean(**cut.opener._asdict()),
            extent=cut.extent.value,
            followers=dict(cut.followers),
            width=cut.width,
            nested=region.nested,
            header=region.header,
            heading=template.heading and _lean(**template.heading._asdict()),
        ),
        "headers": {str(column): text for column, text in template.headers.items()},
        "omitted": {
            _dump_field(field): _lean(
                is_unwanted=o.is_unwanted, text=o.text, copy_of=o.copy_of and _dump_field(o.copy_of)
            )
            for field, o in template.omitted.items()
        },
        "closed": template.is_closed,
        "fields": [_dump_field(field) for c in template.columns for field in c.sources],
        "required": list(template.required),
        "tree": _dump_slot(template.root),
    }


def check_version(data: object) -> None:
    if not isinstance(data, Mapping) or "version" not in data:
        raise TemplateError('it has no "version", so it is not a template')
    if data["version"] != VERSION:
        raise TemplateError(
            f"it has format version {data['version']!r}; this release reads {VERSION}"
        )


def load(data: Mapping[str, Any]) -> Template:
    check_version(data)
    try:
        schema.check(dict(data), schema.TEMPLATE)
        return _load(data)
    except KeyError as error:
        raise TemplateError(f"it lacks {error}") from error
    except (TypeError, ValueError, XPathError, RecursionError) as error:
        raise TemplateError(f"it is malformed: {error}") from error


def _load(data: Mapping[str, Any]) -> Template:
    records = data["records"]
    compiled(records["containers"])(Element("html"))
    if records.get("nested"):
        Element("html").iter(records["opener"]["tag"])
    cut = Cut(
        Opener(**{"tag": "", **records.get("opener", {})}),
        Extent(records["extent"]),
        tuple(records.get("followers", {}).items()),
        records.get("width", 0),
    )
    root, columns = _load_slot(data["tree"]), tuple(map(load_column, data["columns"]))
    _check_tree(root)
    _check_columns(columns, root)
    sources = {source for column in columns for source in column.sources}
    omitted = {_load_field(field): _load_omission(why) for field, why in data["omitted"].items()}
    removed = set(map(_load_field, data["fields"])) - sources
    return Template(
        Region(records["containers"], cut, records.get("nested", False), records.get("header", "")),
        root,
        tuple(data["required"]),
        columns,
        omitted | dict.fromkeys(sorted(removed), Omission(is_unwanted=True)),
        {int(column): text for column, text in data["headers"].items()},
        Heading(**records["heading"]) if "heading" in records else None,
        data["closed"],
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


def _check_columns(columns: tuple[Column, ...], root: Slot) -> None:
    """Columns are the part that users edit."""
    slots = {slot.number for slot in root.walk()}
    names: set[str] = set()
    used: set[Field] = set()
    if not columns:
        raise ValueError("it has no columns")
    for column in columns:
        if not column.name or column.name.startswith("_"):
            raise ValueError(f"{column.name!r} is no column name: give text without a leading _")
        if column.name in names:
            raise ValueError(f"two columns are named {column.name!r}")
        if not column.sources or any(s.slot not in slots or s in used for s in column.sources):
            raise ValueError(f"the sources of {column.name!r} are not in the tree, or used twice")
        names.add(column.name)
        used.update(column.sources)


def _load_omission(data: Data) -> Omission:
    copy_of = _load_field(data["copy_of"]) if "copy_of" in data else None
    return Omission(data.get("text", ""), copy_of, data.get("is_unwanted", False))


def _lean(**entries: Any) -> Data:
    return {key: value for key, value in entries.items() if value}


def _dump_field(field: Field) -> str:
    return f"{field.aspect} of {field.slot}"


def _load_field(text: str) -> Field:
    aspect, _, slot = text.partition(" of ")
    return Field(int(slot), aspect)


def dump_column(column: Column) -> Data:
    return _lean(
        name=column.name,
        examples=list(column.examples),
        kind=column.kind,
        holds=column.holds,
        is_list=column.is_list,
        label=column.label,
        learnt_as=column.learnt_as,
        sources=[_dump_field(source) for source in column.sources],
    )


def load_column(data: Data) -> Column:
    schema.check(data, schema.COLUMN, "a column")
    return Column(
        **{
            **data,
            "sources": tuple(map(_load_field, data["sources"])),
            "examples": tuple(data.get("examples", ())),
        }
    )


def _dump_symbol(symbol: Symbol) -> Data:
    return {key: value for key, value in symbol._asdict().items() if value not in ("", None)}


def _dump_slot(slot: Slot) -> Data:
    flow, alphabet = slot.flow or Flow(), slot.alphabet
    return {"slot": slot.number, **_dump_symbol(slot.symbol)} | _lean(
        example=slot.example and _dump_outline(slot.example),
        flow=_lean(**vars(flow) | {key: sorted(getattr(flow, key)) for key in _FLOW_SETS}),
        by_column=alphabet.by_column,
        has_opener=alphabet.has_opener,
        classes={
            tag: {" ".join(classes): name for classes, name in variants.items()}
            for tag, variants in alphabet.classes.items()
        },
        labels=[[*key, sorted(labels)] for key, labels in alphabet.labels.items()],
        repeated=[_dump_symbol(symbol) for symbol in sorted(slot.repeated, key=repr)],
        sequences=sorted(map(list, slot.sequences)),
        children=[_dump_slot(child) for child in slot.children],
    )


def _load_slot(data: Data) -> Slot:
    flow = data.get("flow", {})
    return Slot(
        data["slot"],
        Symbol(**{key: data[key] for key in Symbol._fields if key in data}),
        _load_outline(data["example"]) if "example" in data else None,
        Flow(**flow | {key: frozenset(flow.get(key, ())) for key in _FLOW_SETS}),
        Alphabet(
            data.get("by_column", False),
            data.get("has_opener", False),
            {
                tag: {tuple(classes.split()): name for classes, name in variants.items()}
                for tag, variants in data.get("classes", {}).items()
            },
            {(tag, name): set(labels) for tag, name, labels in data.get("labels", ())},
        ),
        frozenset(Symbol(**symbol) for symbol in data.get("repeated", ())),
        [_load_slot(child) for child in data.get("children", ())],
        frozenset(map(tuple, data.get("sequences", ()))),
    )


def _dump_outline(outline: Outline) -> list[Any]:
    return [outline.tag, list(outline.marks), *map(_dump_outline, outline.children)]


def _load_outline(data: list[Any]) -> Outline:
    schema.check(data[:2], (str, [str]), "an example")
    tag, marks, *children = data
    return Outline(tag, tuple(marks), tuple(map(_load_outline, children)))
