"""Looking on records' own pages for the values of an example that a list lacks."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from scrapy_depta.fields.schema import schema_of
from scrapy_depta.fields.values.shapes import shapes_of
from scrapy_depta.items.cuts import goes_on, stem_of
from scrapy_depta.series import Fault
from scrapy_depta.tables.named import with_fields

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scrapy_depta.crawl.hints import HeldPage
    from scrapy_depta.crawl.looking import Look, Looker
    from scrapy_depta.crawl.rows import ListingRows
    from scrapy_depta.tables import Hint
    from scrapy_depta.tables.examples import Sighting

#: The records' pages that are tried for one example.
MAX_TRIES = 60


@dataclass
class _Progress:
    tried: set[tuple[str, int]] = field(default_factory=set)  # rows, by their list's URL
    most_listed: int = 0  # of the example's values, in one row
    most_found: int = 0  # in one row and its page
    reason: str = ""  # what the row with the most values lacks


class ExampleSearch:
    """A row that has the example's title, or a value as telling, is tried at once.

    Rows that only have its price, or nothing of it, are tried when no further list can come.
    """

    def __init__(self, looker: Looker, rows: ListingRows) -> None:
        self._looker, self._rows = looker, rows
        self._progress: defaultdict[str, _Progress] = defaultdict(_Progress)

    def reason(self, hint: Hint) -> str:
        return self._progress[str(hint)].reason

    async def last_resort(self, pages: Sequence[HeldPage]) -> None:
        """For the pages that still wait for one hint."""
        for held in pages:
            if self._is_over(held.hint):
                return
            look = self._looker.look(held.response.replace(), held.url, held.hint)
            if not look or look.page.table or await self.finds(look, is_last_resort=True):
                return

    def _is_over(self, hint: Hint) -> bool:
        return not hint.example or len(self._progress[str(hint)].tried) >= MAX_TRIES

    async def finds(self, look: Look, *, is_last_resort: bool = False) -> bool:
        """Whether one of the page's rows is the example. If so, its list has a template now."""
        if not (look.reading and (sighting := look.reading.sighting)):
            return False
        hint, url, progress = look.hint, look.page.visit.url, self._progress[str(look.hint)]
        progress.most_listed = max(progress.most_listed, len(sighting.best))
        if len(sighting.best) > progress.most_found:
            progress.most_found, progress.reason = len(sighting.best), look.reading.reason
        numbers = _telling(sighting, hint)
        if is_last_resort:
            numbers = [
                n for n, its in enumerate(sighting.found) if len(its) == progress.most_listed
            ]
        schema = self._looker.layouts.schema or schema_of(list(hint.example))
        for number in sorted(numbers, key=lambda n: -len(sighting.found[n])):
            if (url, number) in progress.tried or self._is_over(hint):
                continue
            progress.tried.add((url, number))
            found = sighting.found[number]
            rest = {name: value for name, value in hint.example.items() if name not in found}
            table = with_fields(sighting.table, schema, found)
            lack = await self._rows.find_example(table, number, look.response, url, rest)
            if lack is None:
                self._looker.look(look.response, url, replace(hint, on_pages=frozenset(rest)))
                return True
            size = len(hint.example) - len(lack.values)
            is_likely = not is_last_resort or 2 * size > len(hint.example)
            if lack.text and is_likely and size >= progress.most_found:
                progress.most_found, progress.reason = size, lack.text
                name = look.page.visit.name
                look.page.fault = Fault(f"Cannot read {name}: {lack.text}. Check the hint.")
        return False


def _telling(sighting: Sighting, hint: Hint) -> list[int]:
    """The rows that alone have some words of the example, or that cut them short."""
    counts = Counter(name for found in sighting.found for name in found)
    texts = {name: value for name, value in hint.example.items() if isinstance(value, str)}
    names = {
        name
        for name, text in texts.items()
        if counts[name] <= 2
        and any(map(str.isalpha, text))
        and not shapes_of([text]).keys() & {"date", "price"}
    }
    return [
        number
        for number, (row, found) in enumerate(zip(sighting.table.rows, sighting.found, strict=True))
        if names.intersection(found)
        or any(
            goes_on(cell, text, is_cut=True)
            for cell in filter(stem_of, row.values())
            for text in texts.values()
        )
    ]
