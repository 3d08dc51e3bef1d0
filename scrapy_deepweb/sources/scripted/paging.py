"""An API's paging and page size, from the request that the page made for its second page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harvest_core.data.lists import RecordList
from harvest_core.data.values import Json, Path
from harvest_core.page.vocabulary import PAGE_SIZE
from harvest_core.page.words import to_words
from harvest_core.pager.data.answers import value_at

from .blanks import filled, with_blanks
from .calls import Call, leaves
from .merging import replaced

LARGE_PAGE = 100  # the most that many APIs allow, and a divisor of most caps


@dataclass(frozen=True)
class Paging:
    request: Json
    """With a blank for the page's number, its offset or its cursor."""
    first: int = 0
    counts_rows: bool = False
    cursor_at: Path | None = None

    def after(self, pages: int, rows: int, answer: Json) -> Json | None:
        if self.cursor_at is None:
            return filled(self.request, [str(self.first + (rows if self.counts_rows else pages))])
        cursor = value_at(answer, self.cursor_at)
        return filled(self.request, [str(cursor)]) if cursor else None


def paging_from(first: Call, second: Call, size: int) -> Paging | None:
    def blank(value: object) -> Json | None:
        return with_blanks(second.request, first.request, [str(value)], typed=False)

    ways = {2: (1, False), 1: (0, False), size: (0, True), size + 1: (1, True)}
    for path, value in _cursors(first.listed) if first.listed else ():
        if str(value) not in map(str, ways) and (request := blank(value)):
            return Paging(request, cursor_at=path)
    return next((Paging(found, *way) for n, way in ways.items() if (found := blank(n))), None)


def _cursors(listed: RecordList) -> Iterator[tuple[Path, Json]]:
    """A cursor stands beside the list, or in its last record."""
    depth = len(listed.path)
    for path, value in leaves(listed.data.value):
        if path[:depth] != listed.path and isinstance(value, str) and value:
            yield path, value
        elif path[: depth + 1] == (*listed.path, listed.length - 1) and value:
            yield (*listed.path, -1, *path[depth + 1 :]), value


def sizers(request: Json, size: int) -> list[Callable[[int], Json]]:
    """For each number in it that may be the page size, what changes it. The likeliest is first."""

    def sizer(path: Path, value: Json) -> Callable[[int], Json]:
        return lambda wanted: replaced(request, path, type(value)(wanted))

    found = [(path, value) for path, value in leaves(request) if value in (size, str(size))]
    found.sort(key=lambda pair: not PAGE_SIZE.search(to_words(" ".join(map(str, pair[0][-2:])))))
    return [sizer(*pair) for pair in found]
