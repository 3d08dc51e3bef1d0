"""The lists of a response, whether they stand in its markup or in its data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product

from harvest_core.errors import HintError
from harvest_core.page.document import Source
from harvest_core.page.limits import PageError
from harvest_core.page.stand_ins import stand_in
from harvest_core.page.text import language_of
from scrapy_depta.fields.schema import Fields, Schema, schema_of
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.converting import Converter
from scrapy_depta.tables.data_template import table_of
from scrapy_depta.tables.examples import with_example, with_parts
from scrapy_depta.tables.hints import FOLDS, Hint
from scrapy_depta.tables.mining import all_in_markup, hinted_in_markup, main_in_markup
from scrapy_depta.tables.named import with_fields
from scrapy_depta.tables.sources import fuller_in_data, lists_in_data, main_of
from scrapy_depta.tables.template import Table

MAX_LISTS_IN_DATA = 20


@collector_paused()
def extract(
    source: Source | Content,
    *,
    url: str | None = None,
    containing: str = "",
    example: Mapping[str, object] | None = None,
    fields: Fields | None = None,
) -> Table | None:
    """The main list of a page, a JSON response or a feed, or None if it has none.

    `containing` chooses the list that has this text instead. With `fields`, names or an item class,
    the rows have exactly those keys. `example`, one record of the list, shows where its fields are;
    with no `fields`, those are all. If no list has the text or a value, `HintError` is raised.
    """
    schema = None if fields is None else schema_of(fields)
    content = read_content(stand_in(source), url)
    hint = Hint(containing, example or {})
    table = chosen_list(content, hint, schema)
    if table is None or schema is None:
        return table and table.in_fields()
    table = (table if table.mapping else with_fields(table, schema)).in_fields()
    language = language_of(content.document.root) if content.document else ""
    return replace(table, rows=Converter(schema).rows(table.rows, language))


@collector_paused()
def extract_all(source: Source | Content, *, url: str | None = None) -> list[Table]:
    """Every list of the response, best first. Those in a page's data follow those in its markup."""
    content = read_content(source, url)
    tables, seen = all_in_markup(content), []
    for listed in lists_in_data(content)[:MAX_LISTS_IN_DATA]:
        with suppress(PageError):  # it must not cost the other lists
            table = table_of(listed, content)
            if table and table.rows not in seen and (len(table.columns) > 1 or not tables):
                seen.append(table.rows)
                tables.append(table)
    main = extract(content) if seen and content.document else None
    if main and main.listed:
        tables = [main, *(table for table in tables if table.rows != main.rows)]
    return tables


@collector_paused()
def chosen_list(content: Content, hint: Hint, schema: Schema | None) -> Table | None:
    """As `extract`, but in its own columns. It has a mapping only where an example needs one."""
    if not hint.example:
        if hint:
            return _hinted(content, hint)
        return main_of(content, main_in_markup(content, guesses=schema is None))
    if schema:
        hint.check_fields(schema.names)
    elif not hint.on_pages:
        with suppress(HintError):
            return with_parts(_hinted(content, hint), hint.example)
    return with_example(_likeliest_first(content), hint, schema or schema_of(list(hint.example)))


def _likeliest_first(content: Content) -> Iterator[Table]:
    yield from filter(None, [extract(content)])
    yield from extract_all(content)


def _hinted(content: Content, hint: Hint) -> Table:
    if drawn := hinted_in_markup(content, hint):
        return drawn if hint.example else fuller_in_data(drawn, content) or drawn
    for fold, listed in product(FOLDS, lists_in_data(content)):
        with suppress(PageError):
            table = table_of(listed, content, is_whole=bool(hint.example))
            if table and hint.is_in(table, fold) and (chosen := hint.select(table, fold)):
                return chosen
    raise HintError(f"no list on the page has {hint}")
