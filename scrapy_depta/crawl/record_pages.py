"""The pages of one site's records, read for the fields that its lists lack."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from harvest_core.crawl.detail_requests import NO_PAGE, PageReader
from harvest_core.crawl.detail_rows import NO_LINK, UNLIKE
from harvest_core.crawl.responses import as_text, is_data, is_html
from harvest_core.details import speaks_of, stand_ins
from scrapy_depta.fields.examples import carvings, describe, sightings
from scrapy_depta.items.joining import Listed, SiteJoin
from scrapy_depta.items.packing import pack, unpack
from scrapy_depta.items.sheet import Sheet, read_sheet
from scrapy_depta.items.site.reading import SAMPLE_PAGES, Item

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from scrapy import Request
    from scrapy.http import Response

    from harvest_core.crawl.detail_rows import DetailFollower
    from harvest_core.crawl.output import Row
    from scrapy_depta.fields.mapping import FieldMap
    from scrapy_depta.fields.schema import Schema

    Prepare = Callable[[Request], Request]

#: If this share of a site's pages show something of their rows, one that does not is a stand-in.
MOST = 0.7


class PageMaps(Protocol):
    """Where each site's mapping for record pages is kept. `Layouts` is one."""

    def pages_of(self, site: str) -> FieldMap | None: ...

    def keep_pages(self, site: str, mapping: FieldMap) -> None: ...


class Batch(NamedTuple):
    """Some rows of one list."""

    rows: Sequence[Row]
    listed: list[Listed]
    links: list[str]  # one a row, and empty if it has none
    #: By the row's number, what its page says, or why there is none.
    found: dict[int, Item | str]

    def item(self, number: int) -> Item | None:
        return None if isinstance(found := self.found.get(number), str) else found


class Lack(NamedTuple):
    """The values of an example that a page does not have."""

    values: Mapping[str, object]
    text: str = ""  # empty if no page was asked for


class RecordPages:
    def __init__(self, site: str, schema: Schema, maps: PageMaps, details: DetailFollower) -> None:
        self._site, self._maps, self._details = site, maps, details
        self.join = SiteJoin(schema)
        #: How many rows went out without their pages, under "", and with a gap in each field.
        self.passed: Counter[str] = Counter()
        self._sampling = DeferredLock()  # other lists wait for what a sample shows
        self._early: dict[str, Item | str] = {}  # by link, until their rows' turn
        self._spoke: Counter[bool] = Counter()
        self._stored: FieldMap | None = None

    async def read(self, batch: Batch, prepare: Prepare, *, reads_all: bool) -> None:
        """Fill in what is `found` for the rows that need their pages."""
        batch.found.update(
            (n, self._early.pop(link)) for n, link in enumerate(batch.links) if link in self._early
        )
        await maybe_deferred_to_future(self._sampling.acquire())
        try:
            self._sync()
            await self._learn(batch, self._sample(batch), prepare)
        finally:
            self._sampling.release()
        while numbers := [
            number
            for number, row in enumerate(batch.listed)
            if number not in batch.found and (reads_all or self.join.sought(row))
        ]:
            await self._learn(batch, numbers, prepare)

    async def find_example(
        self, batch: Batch, number: int, prepare: Prepare, example: Mapping[str, object]
    ) -> Lack | None:
        link = batch.links[number]
        sheet = (await self._sheets({link: batch.rows[number]}, prepare))[link]
        if isinstance(sheet, str):
            wanted = describe(example, batch.rows[number].values())
            return Lack(example, f"the list lacks {wanted}, and {link} cannot be read: {sheet}")
        found = sightings(example, sheet.candidates, 1)[0]
        found = {n: v for n, v in example.items() if any(carvings(v, sheet.candidates))} | found
        if lacking := {name: value for name, value in example.items() if name not in found}:
            values = [*batch.rows[number].values(), *(one.values[0] for one in sheet.candidates)]
            return Lack(lacking, f"neither the list nor {link} has {describe(lacking, values)}")
        self._sync()
        others = [n for n, its in enumerate(batch.links) if its not in ("", link)]
        others = others[:: len(others) // SAMPLE_PAGES + 1][: SAMPLE_PAGES - 1]
        sheets = await self._sheets({batch.links[n]: batch.rows[n] for n in others}, prepare)
        self._take(batch, [number, *others], sheets | {link: sheet}, found)
        self._early.update((batch.links[n], item) for n, item in batch.found.items())
        return None

    def _sample(self, batch: Batch) -> list[int]:
        numbers = [n for n, link in enumerate(batch.links) if link and n not in batch.found]
        return [numbers[n] for n in self.join.sample([batch.listed[n] for n in numbers])]

    async def _learn(self, batch: Batch, numbers: Sequence[int], prepare: Prepare) -> None:
        if numbers:
            rows = {batch.links[n]: batch.rows[n] for n in numbers if batch.links[n]}
            self._take(batch, numbers, await self._sheets(rows, prepare))

    def _take(
        self,
        batch: Batch,
        numbers: Sequence[int],
        sheets: Mapping[str, Sheet | str],
        example: Mapping[str, object] | None = None,
    ) -> None:
        self._sync()
        pages = {}
        for number in numbers:
            if isinstance(sheet := sheets.get(batch.links[number], NO_LINK), Sheet):
                pages[number] = batch.listed[number], sheet
                continue
            batch.found[number] = sheet
            if sheet == NO_PAGE:
                self.join.miss(batch.listed[number])
        items = self.join.read([*pages.values()], example) if pages else []
        for (number, (_, sheet)), item in zip(pages.items(), items, strict=True):
            # An error page may name the record that it stands for.
            batch.found[number] = UNLIKE if sheet.obstacle and not item.fits else item
        self._sync()

    def _sync(self) -> None:
        """Take what others have stored, and store what is new."""
        stored = self._maps.pages_of(self._site)
        if stored and stored != self._stored:
            self.join.adopt(stored)
        if (mapping := self.join.mapping).picks and mapping != stored:
            self._maps.keep_pages(self._site, mapping)
        self._stored = mapping

    async def _sheets(self, rows: Mapping[str, Row], prepare: Prepare) -> dict[str, Sheet | str]:
        """For each link, which is given with its row, the page or why there is none."""
        found = await self._details.pages(rows, prepare, _READER)
        pages = {link: page for link, page in found.items() if not isinstance(page, str)}
        silent = [link for link, page in pages.items() if not speaks_of(page, rows[link])]
        self._spoke.update(link not in silent for link in pages)
        is_usual = self._spoke[True] >= MOST * self._spoke.total()
        for link in silent if is_usual else stand_ins(pages, rows):
            found[link] = UNLIKE
            self._details.forget(link)
        return {link: one if isinstance(one, str) else one.sheet for link, one in found.items()}


@dataclass(frozen=True)
class _Page:
    sheet: Sheet

    @property
    def texts(self) -> list[str]:
        values = (one.values[0] for one in self.sheet.candidates if one.kind == "text")
        return list(dict.fromkeys(map(str, values)))


def _read(response: Response) -> _Page | None:
    text = as_text(response)
    return _Page(read_sheet(text)) if text and (is_html(text) or is_data(text)) else None


def _load(stored: str | bytes) -> _Page | None:
    return _Page(sheet) if isinstance(stored, bytes) and (sheet := unpack(stored)) else None


_READER = PageReader(_read, lambda page: pack(page.sheet), _load)
