"""The templates of a crawl: one for each layout of each site.

- A page is read with the newest of its site's templates that fits. If none does, it is mined
  afresh: as a changed layout where a template was learnt at a similar address or nearly fits, and
  as a further layout otherwise.
- Where a template is pinned nothing is mined; a misfit is an error.
- A template serves the hint that chose its list. Once stored, it also serves a run with no hint.
- A template for data also reads the site's other records with its keys, in its pages or its API.
- A saved page belongs to the site that it names as its own. One that names none may use any
  site's template that agrees with mining, but is no evidence that a layout has changed.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from harvest_core.errors import HarvestError, HintError
from harvest_core.page.document import Source
from scrapy_depta.data.fields import as_plain
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.schema import Schema, schema_of
from scrapy_depta.records.columns import as_example
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.examples import ExampleError, Sighting
from scrapy_depta.tables.extracting import chosen_list, extract, extract_all
from scrapy_depta.tables.hints import Hint
from scrapy_depta.tables.layout import Layout, PageLayout, split_fields
from scrapy_depta.tables.main_list import (
    has_other_list,
    is_beside_markup,
    is_chance,
    is_same_list,
    only_consoles,
    overlap,
    surroundings_of,
)
from scrapy_depta.tables.markup_template import MarkupTemplate
from scrapy_depta.tables.mining import main_in_markup
from scrapy_depta.tables.named import with_fields
from scrapy_depta.tables.sites import place_of
from scrapy_depta.tables.sources import fuller_in_data
from scrapy_depta.tables.succession import handed_on, with_mapping_of, with_names_of
from scrapy_depta.tables.template import Table, Template

MAX_LAYOUTS_A_SITE = 20


class LayoutMismatchError(HarvestError):
    """A page has a list that its site's pinned templates do not fit."""


@dataclass(frozen=True)
class Reading:
    table: Table | None
    # "unmatched": the hint is not on this page, and no other page has taught a template yet.
    outcome: Literal["learnt", "reused", "relearnt", "no_list", "unmatched"]
    reason: str = ""  # what changed, or what was not found
    site: str = ""
    sighting: Sighting | None = None  # where it is unmatched, the rows that may be the example


@dataclass
class Layouts:
    hint: Hint = field(default_factory=Hint)
    schema: Schema | None = None
    revision: int = field(default=0, init=False)  # grows whenever a template changes
    _by_site: dict[str, list[Layout]] = field(default_factory=dict, init=False)
    _pages: dict[str, PageLayout] = field(default_factory=dict, init=False)
    _changed_sites: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if self.schema:
            self.hint.check_fields(self.schema.names)

    @property
    def layouts(self) -> list[Layout]:
        return [layout for layouts in self._by_site.values() for layout in layouts]

    @property
    def entries(self) -> list[Layout | PageLayout]:
        """All that is stored."""
        return [*self.layouts, *self._pages.values()]

    def entries_of(self, site: str) -> list[Layout | PageLayout]:
        return [*self.of(site), *filter(None, [self._pages.get(site)])]

    def pages_of(self, site: str) -> FieldMap | None:
        """Where the fields stand on the pages of the site's records."""
        return self._pages[site].mapping if site in self._pages else None

    def keep_pages(self, site: str, mapping: FieldMap) -> None:
        layout = self._pages.setdefault(site, PageLayout(site, None))
        if layout.mapping != mapping:
            layout.mapping = mapping
            layout.has_defaults |= not self._named_on_pages(site)
            self._note_change(layout)

    def restore(self, layout: Layout | PageLayout) -> None:
        """Add what an earlier run has stored."""
        self._set_spare_fields_aside(layout)
        if isinstance(layout, Layout):
            self.add(layout)
        else:
            self._pages[layout.site] = layout
            self._note_change(layout)

    def _set_spare_fields_aside(self, layout: Layout | PageLayout) -> None:
        if isinstance(layout, Layout):
            names = self.schema.names if self.schema else layout.example_fields
        elif not (names := self._named_on_pages(layout.site)) and layout.has_defaults:
            return
        asked, layout.spare_fields = split_fields(layout.fields, names)
        if isinstance(layout, PageLayout):
            layout.mapping = asked
        elif asked != layout.template.mapping:
            layout.template = replace(layout.template, mapping=asked)

    def _named_on_pages(self, site: str) -> list[str]:
        names = self.schema.names if self.schema else list(self.hint.example)
        return names or [name for layout in self.of(site) for name in layout.example_fields]

    def add(self, layout: Layout) -> None:
        layouts = self._by_site.setdefault(layout.site, [])
        if layout.pinned:
            layout.template = replace(layout.template, is_closed=True)
        if not layout.is_stored:
            layouts[:] = [old for old in layouts if old.pinned or not _is_twin(old, layout)]
            if len(layouts) >= MAX_LAYOUTS_A_SITE and not layouts[-1].pinned:
                del layouts[-1]  # on a site where no two pages agree, the first ones stay
        layouts.append(layout)
        self._note_change(layout)

    def of(self, site: str) -> list[Layout]:
        return list(self._by_site.get(site, ()))

    def adopt(self, site: str, entries: list[Layout | PageLayout]) -> None:
        """Put layouts that were learnt elsewhere in the place of a site's own."""
        if entries == (own := self.entries_of(site)):
            return
        for entry in entries:
            if entry not in own:
                self._set_spare_fields_aside(entry)
        self._by_site[site] = [entry for entry in entries if isinstance(entry, Layout)]
        self._pages.pop(site, None)
        self._pages.update({one.site: one for one in entries if isinstance(one, PageLayout)})
        self.revision += 1

    def take_changed_sites(self) -> set[str]:
        """The sites whose layouts were changed here since the last call."""
        sites, self._changed_sites = self._changed_sites, set()
        return sites

    def read(self, source: Source | Content, hint: Hint | None = None) -> Reading:
        """Read a page, a JSON response or a feed. `hint` overrules the crawl's."""
        content = read_content(source)
        site, section = place_of(content)
        reading = self._read(content, site, section, hint or self.hint)
        table = reading.table
        if table and self.schema:
            table = self._with_fields(table, self.schema, site)
        elif table and table.template.mapping:
            table = table.with_mapping(table.template.mapping)
        return replace(reading, table=table, site=site)

    def _with_fields(self, table: Table, schema: Schema, site: str) -> Table:
        layout = self._reader_of(table.template, site)
        table = with_fields(table, schema)
        if layout and layout.template is not table.template:
            layout.template = table.template
            self._note_change(layout)
        return table

    def _reader_of(self, template: Template, site: str) -> Layout | None:
        """A pinned layout keeps its template, of which a reading may have a variant."""
        layouts = self._of_site(site)
        pinned = (o for o in layouts if o.pinned and o.template.columns is template.columns)
        return next((one for one in layouts if one.template is template), next(pinned, None))

    def _read(self, content: Content, site: str, section: str, hint: Hint) -> Reading:
        layouts = self._candidates(site, str(hint))
        faults: list[tuple[Layout, str, Table | None]] = []
        for layout in layouts:
            fit = layout.template.fit(content)
            # An API has lists of many kinds under one key, and a site's pages share empty ones.
            is_at_home = layout.section == section or not layout.template.reads_data
            if fit.is_empty and (is_at_home or content.whole) and not main_in_markup(content):
                return Reading(None, "no_list")
            if fit.table and not fit.faults:
                if layout.pinned or layout.hint or hint:
                    return self._reuse(layout, fit.table)
                if not (site and layout.site) and is_chance(fit.table, content):
                    continue
                if only_consoles(fit.table, content):
                    return Reading(None, "no_list")
                if not is_at_home and is_beside_markup(fit.table, content):
                    continue
                if not has_other_list(layout, fit.table, content):
                    fuller = self._fuller(layout, fit.table, content)
                    return fuller or self._reuse(layout, fit.table)
            elif fit.faults and (is_at_home or fit.table or layout.pinned):
                faults.append((layout, "; ".join(fit.faults), fit.table))
        moved = "its records are not where they were"
        if layouts and layouts[0].pinned:
            if not faults and extract(content) is None:
                return Reading(None, "no_list")
            owner = layouts[0].site or "saved pages"
            cause = faults[0][1] if faults else moved
            raise LayoutMismatchError(f"the pinned template of {owner} does not fit: {cause}")
        if not content.whole:  # one address of an API may answer any query
            faults += [(layout, moved, None) for layout in layouts if layout.section == section]
        for layout, reason, remains in faults:
            if site and layout.site == site:
                return self._relearn(content, hint, layout, reason, remains)
        return self._learn(content, hint, is_first=not layouts)

    def _of_site(self, site: str) -> list[Layout]:
        if not site:
            return self.layouts[::-1]
        return [*self._by_site.get("", ()), *self._by_site.get(site, ())][::-1]

    def _candidates(self, site: str, hint: str) -> list[Layout]:
        known = self._of_site(site)
        layouts = [layout for layout in known if layout.serves(hint)]
        if not hint and not any(layout.pinned for layout in layouts):
            stored = [layout for layout in known if layout.is_stored and layout.hint]
            layouts = [layout for layout in stored if layout.pinned] or layouts or stored
        return [layout for layout in layouts if layout.pinned] or layouts

    def _reuse(self, layout: Layout, table: Table) -> Reading:
        if not layout.pinned and layout.template is not table.template:
            layout.template = table.template
            self._note_change(layout)
        return Reading(table, "reused")

    def _fuller(self, layout: Layout, table: Table, content: Content) -> Reading | None:
        """A site's short lists may be drawn whole, and its long ones only in part."""
        if table.listed or layout.is_stored or not (fuller := fuller_in_data(table, content)):
            return None
        here = [
            replace(c, examples=tuple(as_example(as_plain(row[c.name])) for row in table.rows))
            for c in table.template.columns
        ]
        fuller = with_mapping_of(table.template, with_names_of(here, fuller))
        self.add(Layout(layout.site, fuller.template, place_of(content)[1]))
        return Reading(fuller, "relearnt", "the page draws only some of the records in its data")

    def _note_change(self, layout: Layout | PageLayout) -> None:
        self.revision += 1
        self._changed_sites.add(layout.site)

    def _learn(self, content: Content, hint: Hint, *, is_first: bool) -> Reading:
        try:
            table = self._choose(content, hint, is_first=is_first)
        except HintError as error:
            if is_first or extract(content):
                sighting = error.sighting if isinstance(error, ExampleError) else None
                return Reading(None, "unmatched", str(error), sighting=sighting)
            table = None
        if table is None:
            return Reading(None, "no_list")
        site, section = place_of(content)
        for layout in self._of_site(site) if hint else ():
            fit = layout.template.fit(content)
            if not fit.table or fit.faults or not is_same_list(fit.table, table):
                continue
            if not hint.example or (fit.table.rows == table.rows and not table.mapping):
                layout.later_hints.add(str(hint))
                self._note_change(layout)
                return self._reuse(layout, fit.table)
        layout = Layout(site, table.template, section, surroundings_of(table, content))
        if hint:
            main = extract(content)
            layout.hint, layout.is_aside = str(hint), not (main and overlap(main, table))
        self.add(layout)
        return Reading(table, "learnt")

    def _relearn(
        self, content: Content, hint: Hint, old: Layout, reason: str, remains: Table | None
    ) -> Reading:
        wish = hint or old.hint or "its columns"
        lost_list = Reading(None, "unmatched", f"{reason}, and no list has {wish}")
        try:
            table = self._choose(content, hint, is_first=False)
            is_guess = bool(old.hint and not hint)
        except HintError:
            table, is_guess = extract(content), True
        if table is None:
            return Reading(remains, "relearnt" if remains else "no_list", reason)
        if is_guess and old.is_aside:
            return lost_list
        if is_guess or not hint.example or (self.schema and not table.mapping):
            before = old.template
            table = with_names_of([*before.columns, *old.deleted], table)
            deleted = {column.name for column in old.deleted}
            if deleted.issuperset(table.columns):
                return lost_list
            table = table.with_columns({n: n for n in table.columns if n not in deleted})
            kept = {name: name for name in table.columns if name in before.kinds}
            if (is_guess or before.is_closed) and 2 * len(kept) < len(before.columns):
                return lost_list
            if before.is_closed:
                table = table.with_columns(kept, closed=True)
            if lost := [name for name in before.kinds if name not in kept]:
                reason += f"; no column took over {', '.join(map(repr, lost))}"
            table = with_mapping_of(before, table)
            if before.mapping and not self.schema:  # an example's fields
                table = with_fields(table, schema_of(list(before.mapping.picks)))
        section, surroundings = place_of(content)[1], surroundings_of(table, content)
        new = replace(old, template=table.template, section=section, surroundings=surroundings)
        new.is_stored, new.later_hints = False, {*old.later_hints, str(hint)}
        new.spare_fields = handed_on(old.spare_fields, table)
        self.add(new)
        is_further = table.listed and old.template.reads_data and section != old.section
        return Reading(table, "learnt") if is_further else Reading(table, "relearnt", reason)

    def _choose(self, content: Content, hint: Hint, *, is_first: bool) -> Table | None:
        if hint.number:
            # Lists rank differently from page to page, so a number holds only for a site's first.
            tables = extract_all(content) if is_first else []
            if hint.number > len(tables):
                raise HintError(f"no list on the page has {hint}")
            return tables[hint.number - 1]
        try:
            return chosen_list(content, hint, self.schema)
        except ExampleError:
            if not (self.schema and any(layout.serves(str(hint)) for layout in self.layouts)):
                raise
        # The example is of another site or layout. Here, the fields go by their names.
        return chosen_list(content, Hint(hint.containing), None)


def _is_twin(one: Layout, other: Layout) -> bool:
    first, second = (
        (
            layout.hint,
            layout.template.place,
            layout.template.headers,
            [(column.name, column.sources, column.holds) for column in layout.template.columns],
            isinstance(its := layout.template, MarkupTemplate)
            and [slot.symbol for slot in its.root.walk()],
        )
        for layout in (one, other)
    )
    return first == second
