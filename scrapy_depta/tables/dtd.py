"""A template's grammar as a DTD."""

from __future__ import annotations

import re
from collections.abc import Iterable

from harvest_core.page.markup import TEXT
from scrapy_depta.records.columns import Column
from scrapy_depta.records.grammar import render
from scrapy_depta.records.slots import Slot

_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_.-]+")


def write_dtd(root: Slot, columns: Iterable[Column]) -> str:
    """One declaration for each slot, with the columns that it fills in a comment."""
    names = _names(root)
    filled: dict[int, list[str]] = {}
    for column in columns:
        for source in column.sources:
            filled.setdefault(source.slot, []).append(column.name)
    lines = []
    for slot in root.walk():
        model = "EMPTY" if slot.symbol.tag == "img" else "(#PCDATA)"
        if slot.children:
            model = render(slot.grammar, names.__getitem__)
            model = model if model.startswith("(") else f"({model})"
        note = re.sub("-+", "-", ", ".join(filled.get(slot.number, ())))
        lines.append(f"<!ELEMENT {names[slot.number]} {model}>" + (note and f" <!-- {note} -->"))
    return "\n".join(lines)


def _names(root: Slot) -> dict[int, str]:
    names, taken = {root.number: "record"}, {"record"}
    for slot in list(root.walk())[1:]:
        tag, class_name, label, _ = slot.symbol
        parts = ["text" if tag == TEXT else tag, label or class_name.partition(" ")[0]]
        name = ".".join(filter(None, [_NOT_IN_NAMES.sub("", part) for part in parts]))
        names[slot.number] = name = f"{name}-{slot.number}" if name in taken else name
        taken.add(name)
    return names
