"""The templates of a crawl: one for each layout of each site.

A page is read with the first of its site's templates that fits. If none does, it is mined afresh:
as a changed layout where a template was learnt at a similar address or nearly fits, and as a
further layout otherwise. A site with a pinned template is never mined; a misfit is an error.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import urlsplit

from lxml.etree import XPath

from scrapy_depta.page.document import Document, Source, read_document
from scrapy_depta.tables.mining import extract
from scrapy_depta.tables.steering import Hint, HintError
from scrapy_depta.tables.storage import VERSION, TemplateError, check_version
from scrapy_depta.tables.succession import with_names_of
from scrapy_depta.tables.template import Table, Template

MAX_LAYOUTS_A_SITE = 20

_COUNT_ELEMENTS = XPath("count(descendant-or-self::*)", regexp=False)
_PAGE_NUMBER = re.compile(r"/(?:page|p|seite)[/_-]?\d+|/index\.\w+$")


class LayoutMismatchError(ValueError):
    """A page has a list that its site's pinned templates do not fit."""


@dataclass(frozen=True)
class Reading:
    table: Table | None
    # "unmatched": the hint is not on this page, and no other page has taught a template yet.
    outcome: Literal["learnt", "reused", "relearnt", "no_list", "unmatched"]
    reason: str = ""  # what changed, or what was not found


@dataclass
class Layout:
    site: str
    template: Template
    section: str = ""  # the kind of address at which it was learnt
    surroundings: int = 0  # the most elements seen outside its list
    pinned: bool = False


@dataclass
class Layouts:
    hint: Hint = field(default_factory=Hint)
    _by_site: dict[str, list[Layout]] = field(default_factory=dict, init=False)

    @property
    def layouts(self) -> list[Layout]:
        return [layout for layouts in self._by_site.values() for layout in layouts]

    def add(self, layout: Layout) -> None:
        if layout.pinned:
            layout.template = replace(layout.template, is_closed=True)
        layouts = self._by_site.setdefault(layout.site, [])
        layouts.append(layout)
        if len(layouts) > MAX_LAYOUTS_A_SITE and not layouts[-2].pinned:
            del layouts[-2]  # on a site where no two pages agree, the first ones stay

    def read(self, source: Source) -> Reading:
        document = read_document(source)
        site, section = _place_of(document.url)
        layouts = self._by_site.get(site, [])
        pinned = [layout for layout in layouts if layout.pinned]
        faults: list[tuple[Layout, str, Table | None]] = []
        for layout in pinned or layouts[::-1]:
            fit = layout.template.fit(document)
            if fit.table and not fit.faults:
                if layout.pinned:
                    return Reading(fit.table, "reused")
                if self.hint or not _has_other_list(layout, fit.table, document):
                    layout.template = fit.table.template
                    return Reading(fit.table, "reused")
            elif fit.faults:
                faults.append((layout, "; ".join(fit.faults), fit.table))
        if not faults:
            faults = [
                (layout, "its records are not where they were", None)
                for layout in pinned or layouts[::-1]
                if layout.pinned or layout.section == section
            ]
            if pinned and extract(document) is None:
                return Reading(None, "no_list")
        if pinned:
            raise LayoutMismatchError(f"the pinned template of {site} does not fit: {faults[0][1]}")
        return self._learn(document, *(faults[0] if faults else (None, "", None)))

    def _learn(
        self, document: Document, changed: Layout | None, reason: str, remains: Table | None
    ) -> Reading:
        try:
            table = extract(document, containing=self.hint.containing, example=self.hint.example)
            is_named = bool(self.hint.example)
        except HintError as error:
            if changed is None:
                return Reading(None, "unmatched", str(error))
            table, is_named = extract(document), False
        if table is None:
            return Reading(remains, "relearnt" if remains else "no_list", reason)
        if changed is not None and not is_named:
            before = changed.template
            table = with_names_of(before.columns, table)
            kept = {name: name for name in table.columns if name in before.kinds}
            if self.hint and 2 * len(kept) < len(before.columns):
                return Reading(None, "unmatched", f"{reason}, and no list has {self.hint}")
            if before.is_closed:
                table = table.with_columns(kept)
                table = replace(table, template=replace(table.template, is_closed=True))
            if lost := [name for name in before.kinds if name not in kept]:
                reason += f"; no column took over {', '.join(map(repr, lost))}"
        site, section = _place_of(document.url)
        self.add(Layout(site, table.template, section, _surroundings(table, document)))
        return Reading(table, "learnt" if changed is None else "relearnt", reason)

    def to_dict(self) -> dict[str, Any]:
        """All templates as data for JSON."""
        return {
            "version": VERSION,
            "templates": [
                {
                    "site": layout.site,
                    "pinned": layout.pinned,
                    "section": layout.section,
                    "surroundings": layout.surroundings,
                    **layout.template.to_dict(),
                }
                for layout in self.layouts
            ],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], hint: Hint | None = None) -> Layouts:
        check_version(data)
        entries = data.get("templates")
        if not isinstance(entries, list):
            raise TemplateError('it has no list of "templates"')
        layouts = cls(hint or Hint())
        for number, entry in enumerate(entries, 1):
            try:
                template = Template.from_dict(entry)
            except TemplateError as error:
                raise TemplateError(f"template {number}: {error}") from error
            site, pinned = entry.get("site"), entry.get("pinned", False)
            if not isinstance(site, str) or not isinstance(pinned, bool):
                raise TemplateError(
                    f'template {number}: "site" must be text, "pinned" true or false'
                )
            section, surroundings = entry.get("section", ""), entry.get("surroundings", 0)
            layouts.add(Layout(site, template, section, surroundings, pinned))
        return layouts


def _place_of(url: str) -> tuple[str, str]:
    """The site, and what the addresses of one kind of listing on it have in common."""
    parts = urlsplit(url)
    steps = _PAGE_NUMBER.sub("", parts.path).strip("/").split("/")
    first = re.sub(r"\d+", "0", steps[0])
    section = "" if parts.scheme == "file" else f"/{first}" + "/*" * (len(steps) - 1)
    return (parts.hostname or "").removeprefix("www."), section


def _surroundings(table: Table, document: Document) -> int:
    sample = table.elements[:: len(table.elements) // 3 + 1]
    sizes = [_COUNT_ELEMENTS(element) for elements in sample for element in elements]
    return int(_COUNT_ELEMENTS(document.root) - sum(sizes) * len(table.elements) / len(sample))


def _has_other_list(layout: Layout, table: Table, document: Document) -> bool:
    """Whether the template's list is only a side dish here, as subcategories above products are."""
    surroundings = _surroundings(table, document)
    if surroundings < 1.3 * layout.surroundings + 20:
        return False
    main = extract(document)
    if main is not None and not _overlap(main, table):
        return True
    layout.surroundings = surroundings
    return False


def _overlap(one: Table, other: Table) -> bool:
    first, second = (
        {element for row in table.elements for element in row} for table in (one, other)
    )
    return any(
        not others.isdisjoint([element, *element.iterancestors()])
        for elements, others in ((first, second), (second, first))
        for element in elements
    )
