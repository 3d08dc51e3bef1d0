"""One item from each page."""

from __future__ import annotations

from collections.abc import Iterable

from harvest_core.page.document import Source
from scrapy_depta.fields.schema import Fields, schema_of
from scrapy_depta.items.sheet import read_sheet
from scrapy_depta.items.site import SiteItems
from scrapy_depta.tables.template import Row


def extract_item(source: Source, *, url: str | None = None, fields: Fields | None = None) -> Row:
    """The fields of a page about one thing. One that the page lacks is None."""
    site = SiteItems(None if fields is None else schema_of(fields))
    return site.read(read_sheet(source, url)).values


def extract_items(sources: Iterable[Source], *, fields: Fields | None = None) -> list[Row]:
    """An item for each page of one site. Comparing them shows what is the site's own."""
    site = SiteItems(None if fields is None else schema_of(fields))
    sheets = list(map(read_sheet, sources))
    site.study(sheets)
    return [site.read(sheet).values for sheet in sheets]
