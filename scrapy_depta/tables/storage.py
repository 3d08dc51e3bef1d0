"""Templates as plain data, fit for JSON."""

from __future__ import annotations

from typing import Any

from lxml.etree import XPathError

from scrapy_depta.records.cuts import Cut, Extent, Opener
from scrapy_depta.records.families import Symbol
from scrapy_depta.records.flow import Flow
from scrapy_depta.records.matching import Outline
from scrapy_depta.records.region import Region, compiled
from scrapy_depta.records.sections import Heading
from scrapy_depta.records.slots import Slot
from scrapy_depta.records.symbols import Alphabet
from scrapy_depta.tables.columns import Column, Omission
from scrapy_depta.tables.fields import Field
from scrapy_depta.tables.template import Template

VERSION = 1

Data = dict[str, Any]


class TemplateError(ValueError):
    """Stored data is not a template that this release can read."""


def dump(template: Template) -> Data:
    region, cut = template.region, template.region.cut
    return {
        "version": VERSION,
        "columns": [_dump_column(column) for column in template.columns],
        "records": _lean(
            containers=region.containers,
            opener=_lean(**cut.opener._asdict()),
            extent=cut.extent.value,
            followers=dict(cut.followers),
            nested=region.nested,
            header=region.header,
            heading=template.heading and _lean(**template.heading._asdict()),
        ),
        "headers": {str(column): text for column, text in template.headers.items()},
        "omitted": {
            _dump_field(field): _lean(text=o.text, copy_of=o.copy_of and _dump_field(o.copy_of))
            for field, o in template.omitted.items()
        },
        "required": sorted(template.required),
        "tree": _dump_slot(template.root),
    }


def load(data: Data) -> Template:
    if not isinstance(data, dict) or "version" not in data:
        raise TemplateError("this is not a template: it has no version")
    if data["version"] != VERSION:
        raise TemplateError(
            f"the template has format version {data['version']!r}; this release reads {VERSION}"
        )
    try:
        return _load(data)
    except KeyError as error:
        raise TemplateError(f"the template lacks {error}") from error
    except (TypeError, ValueError, AttributeError, XPathError) as error:
        raise TemplateError(f"the template is malformed: {error}") from error


def _load(data: Data) -> Template:
    records = data["records"]
    compiled(records["containers"])
    cut = Cut(
        Opener(**{"tag": "", **records.get("opener", {})}),
        Extent(records["extent"]),
        tuple(records.get("followers", {}).items()),
    )
    return Template(
        Region(records["containers"], cut, records.get("nested", False), records.get("header", "")),
        _load_slot(data["tree"]),
        frozenset(data["required"]),
        tuple(map(_load_column, data["columns"])),
        {
            _load_field(field): Omission(
                o.get("text", ""), _load_field(o["copy_of"]) if "copy_of" in o else None
            )
            for field, o in data["omitted"].items()
        },
        {int(column): text for column, text in data["headers"].items()},
        Heading(**records["heading"]) if "heading" in records else None,
    )


def _lean(**entries: Any) -> Data:
    return {key: value for key, value in entries.items() if value}


def _dump_field(field: Field) -> str:
    return f"{field.aspect} of {field.slot}"


def _load_field(text: str) -> Field:
    aspect, _, slot = text.partition(" of ")
    return Field(int(slot), aspect)


def _dump_column(column: Column) -> Data:
    return _lean(
        name=column.name,
        kind=column.kind,
        holds=column.holds,
        is_list=column.is_list,
        label=column.label,
        sources=[_dump_field(source) for source in column.sources],
    )


def _load_column(data: Data) -> Column:
    return Column(**{**data, "sources": tuple(map(_load_field, data["sources"]))})


def _dump_symbol(symbol: Symbol) -> Data:
    return {key: value for key, value in symbol._asdict().items() if value not in ("", None)}


def _dump_slot(slot: Slot) -> Data:
    flow, alphabet = slot.flow or Flow(), slot.alphabet
    return {"slot": slot.number, **_dump_symbol(slot.symbol)} | _lean(
        example=slot.example and _dump_outline(slot.example),
        flow=_lean(**vars(flow) | {"inline": sorted(flow.inline), "fields": sorted(flow.fields)}),
        by_column=alphabet.by_column,
        classes={
            tag: {" ".join(classes): name for classes, name in variants.items()}
            for tag, variants in alphabet.classes.items()
        },
        labels=[[*key, sorted(labels)] for key, labels in alphabet.labels.items()],
        repeated=[_dump_symbol(symbol) for symbol in sorted(slot.repeated, key=repr)],
        children=[_dump_slot(child) for child in slot.children],
    )


def _load_slot(data: Data) -> Slot:
    flow = data.get("flow", {})
    return Slot(
        data["slot"],
        Symbol(**{key: data[key] for key in Symbol._fields if key in data}),
        _load_outline(data["example"]) if "example" in data else None,
        Flow(**flow | {key: frozenset(flow.get(key, ())) for key in ("inline", "fields")}),
        Alphabet(
            data.get("by_column", False),
            {
                tag: {tuple(classes.split()): name for classes, name in variants.items()}
                for tag, variants in data.get("classes", {}).items()
            },
            {(tag, name): set(labels) for tag, name, labels in data.get("labels", ())},
        ),
        frozenset(Symbol(**symbol) for symbol in data.get("repeated", ())),
        [_load_slot(child) for child in data.get("children", ())],
    )


def _dump_outline(outline: Outline) -> list[Any]:
    return [outline.tag, list(outline.marks), *map(_dump_outline, outline.children)]


def _load_outline(data: list[Any]) -> Outline:
    tag, marks, *children = data
    return Outline(tag, tuple(marks), tuple(map(_load_outline, children)))
