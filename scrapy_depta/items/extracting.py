"""One item from each page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from harvest_core.errors import HintError
from harvest_core.page.document import Source
from harvest_core.page.limits import PageError
from harvest_core.page.urls import site_of
from scrapy_depta.fields.schema import Fields, Schema, schema_of
from scrapy_depta.items.sheet import Sheet, read_sheet
from scrapy_depta.items.site.examples import Example, given
from scrapy_depta.items.site.reading import MAX_SAMPLE, SiteItems
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.converting import Converter
from scrapy_depta.tables.template import Row

_MAX_SITES = 20  # whose pages are kept for comparing


@collector_paused()
def extract_item(
    source: Source,
    *,
    url: str | None = None,
    fields: Fields | None = None,
    example: Example | None = None,
) -> Row:
    """The fields of a page about one thing. One that the page lacks is None.

    `example` has values that stand on the page. If one does not, `HintError` is raised.
    """
    site = _Site(_schema(fields, example), example or {})
    site.waiting[0] = read_sheet(source, url)
    return site.release()[0]


def extract_items(
    sources: Iterable[Source], *, fields: Fields | None = None, example: Example | None = None
) -> list[Row]:
    """An item for each page, in their order. Comparing a site's pages shows what is its own.

    `example` has the values of one of the pages. If none has them, `HintError` is raised.
    A page that is about no record, such as an error page, has None for every field.
    """
    if isinstance(sources, str | bytes) or not isinstance(sources, Iterable):
        raise TypeError("extract_items takes several pages; for one, there is extract_item")
    schema, example = _schema(fields, example), given(example or {})
    numbered: Iterable[tuple[int, Source]] = enumerate(sources)
    if example:
        numbered = _example_first(list(numbered), example)
    rows: dict[int, Row] = {}
    sites: dict[str, _Site] = {}  # the one that was seen last comes last
    for number, sheet in _sheets(numbered):
        name = site_of(sheet.url)
        site = sites[name] = sites.pop(name) if name in sites else _Site(schema, example)
        site.waiting[number], example = sheet, {}
        if site.items.mapping or len(site.waiting) == MAX_SAMPLE:
            rows |= site.release()
        if len(sites) > _MAX_SITES:
            rows |= sites.pop(next(iter(sites))).release()
    for site in sites.values():
        rows |= site.release()
    return [rows[number] for number in range(len(rows))]


class _Site:
    """`example` is of its first page."""

    def __init__(self, schema: Schema | None, example: Example) -> None:
        self.items = SiteItems(schema)
        self.waiting: dict[int, Sheet] = {}
        self._converter, self._example = Converter(schema or Schema(())), example

    def release(self) -> dict[int, Row]:
        sheets, self.waiting = self.waiting, {}
        sample = [] if self.items.mapping else list(sheets.values())
        if unfound := self.items.study(sample, [self._example]):
            values = ", ".join(f"{name} {self._example[name]!r}" for name in unfound)
            raise HintError(f"no page has the example's {values}")
        rows = [self.items.read(sheet).values for sheet in sheets.values()]
        language = next((sheet.language for sheet in sheets.values()), "")
        return dict(zip(sheets, self._converter.rows(rows, language), strict=True))


def _schema(fields: Fields | None, example: Example | None) -> Schema | None:
    if fields is None:
        return schema_of(list(example)) if example else None
    schema = schema_of(fields)
    if strays := [name for name in example or () if name not in schema.names]:
        raise HintError(f"the example's {strays[0]!r} is not one of the fields")
    return schema


def _sheets(numbered: Iterable[tuple[int, Source]]) -> Iterator[tuple[int, Sheet]]:
    for number, source in numbered:
        try:
            with collector_paused():
                sheet = read_sheet(source)
        except PageError as error:
            name = f"page {number + 1} {getattr(source, 'url', '')}".rstrip()
            raise PageError(f"{name}: {error}") from None
        yield number, sheet


def _example_first(pages: list[tuple[int, Source]], example: Example) -> list[tuple[int, Source]]:
    """The page that has most of its values goes to the front, and then the others of its site."""
    schema, best = schema_of(list(example)), (len(example) + 1, 0, "")
    for number, sheet in _sheets(pages):
        unfound = SiteItems(schema).study([sheet], [example])
        best = min(best, (len(unfound), number, site_of(sheet.url)))
        if not unfound:
            break
    _, first, site = best
    return sorted(pages, key=lambda p: (p[0] != first, site_of(getattr(p[1], "url", "")) != site))
