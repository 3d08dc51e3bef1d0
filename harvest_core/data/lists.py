"""The lists of records in data, and the choice of the main one.

`main_list` chooses on a site's first page. Its `place` can be stored, and `list_at` reads the list
at that place on later pages, where it may have one record or none.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from harvest_core.data.values import Data, Json, Path, containers
from harvest_core.page.document import Document
from harvest_core.page.text import text_of


@dataclass(frozen=True)
class ListPlace:
    """Where a list stands, in terms that hold for the site's other pages too."""

    carrier: str
    steps: tuple[str, ...]
    """To the records, with "*" for any position or id."""
    inner: tuple[str, ...] = ()
    """From an entry through its wrappers."""


@dataclass(frozen=True, eq=False)
class RecordList:
    data: Data
    path: Path
    """Of the array, or the first of them."""
    records: list[dict[str, Json]]
    """Out of their wrappers, and without what is of another kind."""
    length: int
    """How many entries the site counts in it, which an offset goes by."""
    place: ListPlace
    shown: float = 0.0
    """The share of the records that the page shows, if it was chosen with a page."""


def lists_in(data: Data) -> Iterator[RecordList]:
    return (one for one in _arrays(data) if one.records)


def _arrays(data: Data) -> Iterator[RecordList]:
    for path, part in containers(data.value):
        if isinstance(part, list):
            steps = tuple(step if isinstance(step, str) else "*" for step in path)
            records = [one for one in part if isinstance(one, dict)]
            yield RecordList(data, path, records, len(part), ListPlace(data.carrier, steps))


def list_at(found: Iterable[Data], place: ListPlace) -> RecordList | None:
    """It has no records if the list is empty. None if there is no such place, as in an error."""
    return next((one for data in found for one in _arrays(data) if one.place == place), None)


def main_list(found: Iterable[Data], page: Document | None = None) -> RecordList | None:
    """`page` is what shows the data, if anything does."""
    lists = (one for data in found for one in lists_in(data))
    return max(lists, key=lambda one: sum(map(len, one.records)), default=None)


def list_showing(found: Iterable[Data], page: Document) -> RecordList | None:
    """The list that holds the records that the page shows. Its `shown` says how well."""
    text = text_of(page.root)
    best, most = None, 1
    for one in (one for data in found for one in lists_in(data)):
        shown = sum(
            any(isinstance(v, str) and len(v) > 3 and v in text for v in record.values())
            for record in one.records
        )
        if shown > most:
            best, most = replace(one, shown=shown / len(one.records)), shown
    return best
