"""Reading a site's lists and records' pages by its recipe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from harvest_core.details.links import record_links
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.schema import Schema
from scrapy_depta.items.joining import SiteJoin
from scrapy_depta.items.sheet import Sheet
from scrapy_depta.items.site.aliases import Page
from scrapy_depta.items.site.fallbacks import found_on
from scrapy_depta.items.site.reading import SiteItems
from scrapy_depta.tables import Table, TemplateError
from scrapy_depta.tables.catalogue import layout_of
from scrapy_depta.tables.content import Content
from scrapy_depta.tables.layout import Layout, PageLayout
from scrapy_depta.tables.named import with_fields
from scrapy_depta.tables.template import Row, Template
from scrapy_harvest.recipes.known import RecordAddresses
from scrapy_harvest.recipes.recipe import Recipe
from scrapy_harvest.recipes.text import RecipeError
from scrapy_harvest.site.likeness import traits_of

#: What a page needs of a record's marks and usual fields, as the mean of the two shares: where a
#: list has its row or its link, where its address is like a record's, and where it is not.
IN_A_ROW, LISTED, LIKELY, UNLIKELY = 0.25, 0.5, 0.65, 0.85

_BARE_COLUMNS = 3


class ListRead(NamedTuple):
    table: Table  # in its own columns, with a mapping
    layout: int


class Reader:
    """Raises `RecipeError` if a template in the recipe is malformed."""

    def __init__(self, recipe: Recipe, schema: Schema) -> None:
        self.recipe, self.schema, pages = recipe, schema, recipe.pages
        self.addresses = RecordAddresses(
            *((pages.addresses, pages.other_addresses) if pages else ((), ())), recipe.volatile
        )
        self._templates = [_template(layout.template) for layout in recipe.lists]
        #: For each layout, what its rows need from their pages.
        self.joins = [SiteJoin(schema) for _ in recipe.lists or [None]]
        for join, layout in zip(self.joins, recipe.lists, strict=False):
            if mapping := _mapping(layout.from_pages):
                join.adopt(mapping)
        self._on_pages = _mapping(pages.template) if pages else None
        #: For a page that no row has led to.
        self.items = SiteItems(schema, self._on_pages)

    def list_on(self, content: Content) -> ListRead | None:
        """The rows that one of the recipe's templates reads."""
        found = []
        for number, template in enumerate(self._templates):
            fit = template.fit(content)
            if (
                fit.table
                and fit.table.rows
                and self._has_records(fit.table, is_sure=not fit.faults and _says_much(template))
            ):
                found.append((not fit.faults, len(fit.table.rows), -number, fit.table))
        if not found:
            return None
        _, _, number, table = max(found, key=lambda one: one[:3])
        table = with_fields(table, self.schema)
        self._templates[-number] = table.template
        return ListRead(table, -number)

    def has_the_fields(self, table: Table) -> bool:
        """Whether a list in any layout has all that the recipe's first list has."""
        own, mapping = self._templates[0].mapping, with_fields(table, self.schema).mapping
        return bool(own and mapping and set(mapping.missing) <= set(own.missing))

    def _has_records(self, table: Table, *, is_sure: bool) -> bool:
        """Where the template is not sure, the addresses must be the records'."""
        if not self.recipe.pages:
            return True
        links = self.links_in(table.rows_with_links())
        fits = [self.addresses.fit(link) for link in links if link]
        return bool(fits) and 2 * sum(fit >= (not is_sure) for fit in fits) > len(fits)

    def links_in(self, rows: Sequence[Row]) -> list[str]:
        """Each row's link to a page about its record. One that has none gets an empty text."""
        return self.addresses.links_in(rows) or record_links(rows, None)

    def taught_for(self, rows: Sequence[Row], mapping: FieldMap) -> FieldMap:
        """For rows that the planner has read: the recipe's picks, where they have those columns."""
        if not (self._templates and (taught := self._templates[0].mapping)):
            return mapping
        columns = {name for row in rows for name in row}
        own = {
            name: picks
            for name, picks in taught.picks.items()
            if name in mapping.picks and (picks or name in taught.fixed)
            if all(pick.source in columns for pick in picks)
        }
        return FieldMap({**mapping.picks, **own}, taught.fixed.intersection(own))

    def filled_on(self, sheet: Sheet) -> set[str]:
        """The fields that a page has where the recipe says."""
        page, picks = Page(sheet), self._on_pages.picks if self._on_pages else {}
        return {name for name, its in picks.items() if found_on(page, its)}

    def is_a_record(self, content: Content, sheet: Sheet, least: float) -> bool:
        pages, shares = self.recipe.pages, []
        assert pages
        if pages.usual:
            shares.append(len(self.filled_on(sheet).intersection(pages.usual)) / len(pages.usual))
        if pages.marks:
            shares.append(len(traits_of(content).intersection(pages.marks)) / len(pages.marks))
        return not shares or (sum(shares) / len(shares) >= least and min(shares) >= least / 2)


def _says_much(template: Template) -> bool:
    """One for bare links fits any list of links."""
    return len(template.columns) > _BARE_COLUMNS


def _template(entry: object) -> Template:
    if not isinstance(layout := _layout(entry), Layout):
        raise RecipeError('the "template" of a list lacks "columns"')
    return layout.template


def _mapping(entry: object) -> FieldMap | None:
    if entry is None:
        return None
    if not isinstance(layout := _layout(entry), PageLayout):
        raise RecipeError('a template for pages lacks "page_fields"')
    return layout.mapping


def _layout(entry: object) -> Layout | PageLayout:
    try:
        return layout_of(entry)  # type: ignore[arg-type]
    except TemplateError as error:
        raise RecipeError(f"one of its templates is malformed: {error}") from None
