"""The text of a templates file: an entry for each layout, with what users edit on top."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from harvest_core.page.urls import site_name
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.records.columns import Column
from scrapy_depta.tables.layout import Layout, PageLayout
from scrapy_depta.tables.mapping_text import dump_mapping, edited
from scrapy_depta.tables.storage import (
    STORED,
    VERSION,
    Data,
    TemplateError,
    check_version,
    mapping_in,
)
from scrapy_depta.tables.template import Template

FORMAT = "scrapy-harvest templates"

_KEYS = ("site", "pinned", "fields", "columns", "learnt")
_PAGE_KEYS = ("site", "page_fields", "learnt")
_KINDS = {"section": str, "surroundings": int, "hint": str, "is_aside": bool}
_show = partial(json.dumps, ensure_ascii=False)
# Deleting the last column's line leaves a comma behind.
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|,(?=\s*[\]}])')


def entry_of(layout: Layout | PageLayout) -> Data:
    entry = _list_entry(layout) if isinstance(layout, Layout) else _page_entry(layout)
    as_read: Data = json.loads(json.dumps(entry))
    return as_read


def _page_entry(layout: PageLayout) -> Data:
    mapping = dump_mapping(layout.fields or FieldMap({}))
    learnt = {"mapping": mapping, "has_defaults": layout.has_defaults}
    return {"site": layout.site, "page_fields": mapping["fields"], "learnt": learnt}


def _list_entry(layout: Layout) -> Data:
    mapping = layout.fields
    learnt = replace(layout.template, mapping=mapping).to_dict()
    del learnt["version"]
    learnt["columns"] += map(STORED.dump, layout.deleted)
    columns = [
        {"name": column.name, "id": number, "example": "".join(column.examples[:1])}
        for number, column in enumerate(layout.template.columns, 1)
    ]
    learnt |= {key: getattr(layout, key) for key in _KINDS}
    entry = {"site": layout.site, "pinned": layout.pinned, "columns": columns, "learnt": learnt}
    return entry | {"fields": learnt["mapping"]["fields"]} if mapping else entry


def layout_of(entry: Data) -> Layout | PageLayout:
    if not isinstance(entry, dict) or not isinstance(learnt := entry.get("learnt"), dict):
        raise TemplateError('it lacks "learnt"')
    keys = _PAGE_KEYS if "page_fields" in entry else _KEYS
    if unknown := entry.keys() - keys:
        others = ", ".join(f'"{key}"' for key in keys[:-1])
        raise TemplateError(f'"{min(unknown)}" is none of {others} and "learnt"')
    site, pinned = entry.get("site"), entry.get("pinned", False)
    if not isinstance(site, str) or "/" in site:
        raise TemplateError('"site" must be a host name, such as "shop.example"')
    if keys is _PAGE_KEYS:
        mapping = _edited_fields(learnt, entry["page_fields"], None)
        return PageLayout(site_name(site), mapping, has_defaults=bool(learnt.get("has_defaults")))
    if not isinstance(pinned, bool):
        raise TemplateError('"pinned" must be true or false, without quotes')
    for key, kind in _KINDS.items():
        if not isinstance(learnt.get(key), kind):
            raise TemplateError(f'its "{key}" is missing or malformed')
    columns, deleted = _edited_columns(entry.get("columns"), learnt.get("columns"))
    template = Template.from_dict({**learnt, "version": VERSION, "columns": columns})
    names = {learnt["columns"][c["id"] - 1].get("name"): c["name"] for c in entry["columns"]}
    template = replace(template, mapping=_edited_fields(learnt, entry.get("fields", {}), names))
    details = {key: learnt[key] for key in _KINDS}
    return Layout(
        site_name(site), template, pinned=pinned, is_stored=True, deleted=deleted, **details
    )


def _edited_fields(learnt: Data, fields: object, names: dict[str, str] | None) -> FieldMap | None:
    try:
        mapping = edited(mapping_in(learnt), fields, names)
    except ValueError as error:
        raise TemplateError(str(error)) from None
    return mapping if mapping.picks else None


def _edited_columns(lines: Any, learnt: Any) -> tuple[list[Data], tuple[Column, ...]]:
    """The columns that the user has kept, under the user's names, and the others."""
    try:
        unused = dict(enumerate(learnt, 1))
        kept = []
        for line in lines:
            if line.keys() - {"example"} != {"name", "id"} or line["id"] not in unused:
                shown = _show(line)
                raise TemplateError(f'the column {shown} needs a "name" and its own "id", no more')
            kept.append({**unused.pop(line["id"]), "name": line["name"]})
        # No user's column has such a name.
        deleted = [{**column, "name": f"_{n}"} for n, column in unused.items()]
        return kept, STORED.load(tuple[Column, ...], deleted, "deleted columns")
    except TemplateError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise TemplateError('its "columns" are missing or malformed') from None


def read_edited(content: bytes) -> Any:
    """JSON that a user may have edited. An empty file gives `...`. Raises `TemplateError`."""
    try:
        text = content.decode(json.detect_encoding(content))
        if not text.strip():
            return ...
        text = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or " ", text)
        return json.loads(text, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise TemplateError("it is not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise TemplateError(f"it is not valid JSON at {place}: {error.msg}") from None
    except RecursionError:
        raise TemplateError("it is nested too deeply") from None
    except TemplateError:
        raise
    except ValueError:
        raise TemplateError("it has a number with thousands of digits") from None


def read_entries(content: bytes) -> list[Data]:
    """The entries of a file, unchecked. An empty file has none."""
    if (data := read_edited(content)) is ...:
        return []
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise TemplateError(f'it is not a templates file, which has "format": "{FORMAT}"')
    check_version(data)
    if unknown := data.keys() - {"format", "version", "templates"}:
        raise TemplateError(f'"{min(unknown)}" has no meaning outside a template')
    entries = data.get("templates")
    if not isinstance(entries, list):
        raise TemplateError('it has no list of "templates"')
    return entries


def _without_repeats(pairs: list[tuple[str, object]]) -> Data:
    data: Data = {}
    for key, value in pairs:
        if data.setdefault(key, value) != value:
            raise TemplateError(f'"{key}" is given twice, with different values')
    return data


def write_entries(entries: Iterable[Data]) -> bytes:
    """JSON with a line for each field and each column, and one for all the machinery."""
    body = ",\n".join(map(_write_entry, entries))
    text = (
        f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "templates": [\n{body}\n  ]\n}}\n'
    )
    return text.encode(errors="backslashreplace")


def _write_entry(entry: Data) -> str:
    values = {"site": _show(entry["site"])}
    if "columns" in entry:
        values["pinned"] = json.dumps(entry.get("pinned", False))
    for key in {"fields", "page_fields"}.intersection(entry):
        lines = (f"        {_show(name)}: {_show(how)}" for name, how in entry[key].items())
        values[key] = "{\n" + ",\n".join(lines) + "\n      }"
    if "columns" in entry:
        values["columns"] = f"[\n{_write_columns(entry['columns'])}\n      ]"
    values["learnt"] = json.dumps(entry["learnt"], separators=(",", ":"))
    body = ",\n".join(f'      "{key}": {value}' for key, value in values.items())
    return f"    {{\n{body}\n    }}"


def _write_columns(columns: list[Data]) -> str:
    width = max(len(_show(column["name"])) for column in columns) + 1
    return ",\n".join(
        f'        {{"name": {_show(c["name"]) + ",":{width}} "id": {c["id"]}, '
        f'"example": {_show(c.get("example", ""))}}}'
        for c in columns
    )
