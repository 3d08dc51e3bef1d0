"""An API's paging and page size, from the request that the page made for its second page."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from harvest_core.data.values import Json, Path
from harvest_core.page.vocabulary import PAGE_SIZE
from harvest_core.page.words import to_words

from .blanks import filled, with_blanks
from .calls import Call, leaves
from .merging import replaced

LARGE_PAGE = 100  # the most that many APIs allow, and a divisor of most caps
_SHORTEST_CURSOR = 4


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
        cursor = dict(leaves(answer)).get(self.cursor_at)
        return filled(self.request, [str(cursor)]) if cursor else None


def paging_from(first: Call, second: Call, size: int) -> Paging | None:
    def blank(value: object) -> Json | None:
        return with_blanks(second.request, first.request, [str(value)], typed=False)

    for path, value in leaves(first.listed.data.value) if first.listed else ():
        is_outside = first.listed and path[: len(first.listed.path)] != first.listed.path
        is_cursor = is_outside and isinstance(value, str) and len(value) >= _SHORTEST_CURSOR
        if is_cursor and (request := blank(value)):
            return Paging(request, cursor_at=path)
    for start, counts_rows in ((1, False), (0, False), (0, True), (1, True)):
        if request := blank(start + (size if counts_rows else 1)):
            return Paging(request, start, counts_rows)
    return None


def sizers(request: Json, size: int) -> list[Callable[[int], Json]]:
    """For each number in it that may be the page size, what changes it. The likeliest is first."""

    def sizer(path: Path, value: Json) -> Callable[[int], Json]:
        return lambda wanted: replaced(request, path, type(value)(wanted))

    found = [(path, value) for path, value in leaves(request) if value in (size, str(size))]
    found.sort(key=lambda pair: not PAGE_SIZE.search(to_words(" ".join(map(str, pair[0][-2:])))))
    return [sizer(*pair) for pair in found]
