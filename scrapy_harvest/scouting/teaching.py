"""Learning where the fields stand, in the lists and on the records' pages.

The example is one record, and the lists at hand may not have it. Then its page shows where the
fields are on all pages, and the page of one of a list's own rows serves that list as its example.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from harvest_core.details.links import record_links
from harvest_core.page.urls import site_of
from scrapy_depta.fields.examples import sightings
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.names.meanings import names_meaning
from scrapy_depta.fields.schema import Schema, schema_of
from scrapy_depta.items.joining import Listed, SiteJoin, listed_in
from scrapy_depta.items.site.aliases import Page
from scrapy_depta.items.site.fallbacks import found_on
from scrapy_depta.items.site.reading import SAMPLE_PAGES, Item, SiteItems, telling_fields
from scrapy_depta.tables import Table
from scrapy_depta.tables.catalogue import entry_of
from scrapy_depta.tables.layout import Layout, PageLayout
from scrapy_depta.tables.named import candidates_of, with_fields
from scrapy_harvest.recipes.recipe import ListLayout, RecordPages
from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.seen import Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.scouting.wanted import Wanted
from scrapy_harvest.site.likeness import marks_of
from scrapy_harvest.site.spreading import spread

MAX_LAYOUTS = 3
#: For each list after the first.
FEW_PAGES = 3
_USUAL = 0.8


class Taught(NamedTuple):
    schema: Schema
    lists: tuple[ListLayout, ...]
    pages: RecordPages | None
    #: Whether most rows need their pages.
    needs_pages: bool
    missing: list[str]
    rows: list[dict[str, Any]]
    sampled: list[Seen]


class Teacher:
    def __init__(self, survey: Survey, wanted: Wanted, example: Example) -> None:
        self._survey, self._wanted, self._example = survey, wanted, example
        self._site = site_of(survey.start.url).partition(":")[0]
        self._page = example.own_page
        #: What the lists say of the pages that they lead to.
        self._known: dict[Seen, dict[str, object]] = {}
        self._rows: list[dict[str, Any]] = []
        self._filled: set[str] = set()
        #: Where the example shows its fields to be, on its page.
        self._on_pages: dict[str, tuple[Pick, ...]] = {}
        self._needs_pages = True
        #: Whether they are read anyway, and have all that the first list has.
        self._pages_have_all = False

    async def teach(self, tables: Sequence[Table], schema: Schema | None) -> Taught:
        wanted, lists = self._wanted, list[ListLayout]()
        distinct = list({table.template.place: table for table in reversed(tables)}.values())[::-1]
        distinct.sort(key=lambda table: table is not tables[0])
        if wanted.has_pages and not distinct:
            urls = [url for url in wanted.kind.urls.values() if wanted.is_record(url)]
            await self._survey.open(spread(urls, SAMPLE_PAGES))
            wanted.revise()
        if has_no_fields := schema is None:
            schema = self._own_fields(distinct[0] if distinct else None)
        assert schema
        for number, table in enumerate(distinct[: MAX_LAYOUTS if wanted.has_pages else 1]):
            if has_no_fields and not number:
                picks = {name: (Pick(name),) * (name in table.kinds) for name in schema.names}
                table = table.with_mapping(FieldMap(picks, frozenset(table.kinds) & picks.keys()))
            if number and self._pages_have_all:
                lists.append(ListLayout(entry_of(Layout(self._site, table.template)), is_bare=True))
            else:
                lists.append(await self._list(table, schema, FEW_PAGES if number else SAMPLE_PAGES))
        pages = self._pages(schema) if wanted.has_pages else None
        missing = [name for name in schema.names if name not in self._filled]
        return Taught(
            schema,
            tuple(lists),
            pages,
            self._needs_pages,
            missing,
            self._rows,
            [*self._known, *wanted.pages],
        )

    def _own_fields(self, table: Table | None) -> Schema:
        """A list's columns, and the fields of the pages if it is little more than links."""
        names = list(table.columns) if table else []
        if not table or list(table.kinds.values()).count("text") < 2:
            items = SiteItems(None)
            items.study([page.sheet for page in self._wanted.pages[:SAMPLE_PAGES]])
            names += items.mapping.picks if items.mapping else ()
        return schema_of(list(dict.fromkeys(names)) or ["title", "link"])

    async def _list(self, table: Table, schema: Schema, size: int) -> ListLayout:
        rows = table.rows_with_links()
        links = self._wanted.addresses.links_in(rows) or record_links(rows, None)
        pages = await self._sample(table, links, size)
        number, values = self._example_for(table, pages, schema)
        found = (
            sightings(values, candidates_of(table, is_whole=True), len(rows))[number]
            if values
            else {}
        )
        table = with_fields(table, schema, found)
        assert table.mapping
        listed, join = listed_in(table.rows_with_links(), table.mapping), SiteJoin(schema)
        if not self._wanted.has_pages:  # a page that rows share cannot tell what one row lacks
            given = {name: () for name, picks in table.mapping.picks.items() if picks}
            join.adopt(FieldMap(given, frozenset(given)))
        rest = {name: value for name, value in values.items() if name not in found}
        if self._page and pages.get(number) is not self._page and self._on_pages:
            own = {name: picks for name, picks in self._on_pages.items() if name not in found}
            own = {n: its for n, its in own.items() if n in values or not table.mapping.picks[n]}
            join.adopt(FieldMap(own, frozenset(own)))
            rest = {}
        order = sorted(pages, key=lambda n: n != number)
        pairs = [(listed[n], pages[n].sheet) for n in order]
        read = join.read(pairs, rest if number in pages else None) if pages else []
        items = dict(zip(order, read, strict=True))
        joined = [join.join(listed[n], items.get(n)).values for n in order or range(len(rows))]
        self._filled.update(name for row in joined for name in row if row[name] is not None)
        self._filled.update(name for name, picks in table.mapping.picks.items() if picks)
        for n in order:
            self._known.setdefault(pages[n], join.known(listed[n]))
        if not self._rows:
            self._rows = joined
            self._needs_pages = bool(pages) and 2 * sum(
                bool(join.sought(row)) for row in listed
            ) > len(rows)
            listed_only = [
                n for n in schema.names if table.mapping.picks[n] and not join.matched.picks.get(n)
            ]
            self._pages_have_all = self._needs_pages and not listed_only
        from_pages = entry_of(PageLayout(self._site, join.mapping)) if join.mapping.picks else None
        usual = tuple(n for n in schema.names if all(row.values[n] is not None for row in listed))
        is_bare = self._adds_nothing(schema, [(listed[n], items[n]) for n in order], join)
        return ListLayout(entry_of(Layout(self._site, table.template)), from_pages, is_bare, usual)

    def _adds_nothing(
        self, schema: Schema, pairs: list[tuple[Listed, Item]], join: SiteJoin
    ) -> bool:
        """Whether the rows need their pages, and have only names that most of those have too."""
        if not (pairs and self._wanted.has_pages and all(join.sought(row) for row, _ in pairs)):
            return False
        given = {name for name in schema.names if pairs[0][0].mapping.picks[name]}
        titles = given & names_meaning(schema, "title")
        agreeing = sum(all(row.values[n] == item.values[n] for n in titles) for row, item in pairs)
        return given <= names_meaning(schema, "title", "link") and 2 * agreeing > len(pairs)

    async def _sample(self, table: Table, links: list[str], size: int) -> dict[int, Seen]:
        """Pages by their rows: those that are open already, and some of each sort of row."""
        survey, own = self._survey, self._example.row_in(table)
        numbers = [n for n, link in enumerate(links) if link]
        sorts = {tuple(cell is None for cell in table.rows[n].values()): n for n in numbers}
        chosen = [own.row] if own and own.table is table and own.row in numbers else []
        chosen += (n for n in numbers if survey.is_tried(links[n]))
        chosen = list(dict.fromkeys([*chosen[:size], *sorts.values(), *spread(numbers, size)]))[
            :size
        ]
        await survey.open(links[n].partition("#")[0] for n in chosen)
        self._wanted.revise()
        return {n: page for n in chosen if (page := survey.page_at(links[n]))}

    def _example_for(
        self, table: Table, pages: Mapping[int, Seen], schema: Schema
    ) -> tuple[int, Mapping[str, object]]:
        """One of the table's rows, and values that its record is known to have."""
        example = self._example
        if not example.is_found:
            return 0, {}
        values = {name: example.values[name] for name in example.values if name in example.found}
        own = next((n for n, page in pages.items() if page is self._page), None)
        if own is None and not self._page:
            found = sightings(values, candidates_of(table, is_whole=True), len(table.rows))
            own = next((n for n, its in enumerate(found) if len(its) == len(values)), None)
        if own is not None:
            return own, values
        if not (self._page and pages):
            return 0, {}
        items, sheets = SiteItems(schema), [page.sheet for page in pages.values()]
        lacking = items.study([self._page.sheet, *sheets], [values])
        assert items.mapping
        picks = {name: items.mapping.picks[name][:1] for name in values if name not in lacking}
        self._on_pages = {name: items.mapping.picks[name] for name in picks}
        shown = {
            n: {
                name: got[1]
                for name, its in picks.items()
                if (got := found_on(Page(page.sheet), its))
            }
            for n, page in pages.items()
        }
        return max(shown.items(), key=lambda pair: len(pair[1]))

    def _pages(self, schema: Schema) -> RecordPages:
        wanted = self._wanted
        pages = list(dict.fromkeys([*filter(None, [self._page]), *self._known, *wanted.pages]))
        pages = [page for page in pages if page is self._page or page in wanted.pages][
            : SAMPLE_PAGES + 2
        ]
        examples = [dict(self._known.get(page, {})) for page in pages]
        if self._page:
            examples[0] |= self._example.values
        items = SiteItems(schema)
        items.study([page.sheet for page in pages], examples)
        rows = [items.read(page.sheet).values for page in pages]
        self._rows = self._rows or rows
        counts = {name: sum(row[name] is not None for row in rows) for name in schema.names}
        self._filled.update(name for name, count in counts.items() if count)
        telling = telling_fields(schema)
        others = {
            page.type: page.traits
            for page in self._survey.pages
            if page not in wanted.pages and not wanted.is_record(page.url)
        }
        mapping = items.mapping and replace(
            items.mapping, fixed=items.mapping.fixed & self._example.on_page
        )
        return RecordPages(
            tuple(wanted.patterns),
            tuple(wanted.other_patterns),
            tuple(name for name in telling if counts[name] >= _USUAL * len(rows)),
            marks_of([page.traits for page in pages], others.values()),
            any(page.fetched.is_rendered for page in pages),
            entry_of(PageLayout(self._site, mapping)),
        )
