"""The lists of records in data, and the choice of the main one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harvest_core.data.values import Data, Json, Path, containers
from harvest_core.page.document import Document


@dataclass(frozen=True, eq=False)
class RecordList:
    data: Data
    path: Path
    """Of the array, or the first of them."""
    records: list[dict[str, Json]]
    """Out of their wrappers, and without what is of another kind."""
    length: int
    """How many entries the site counts in it, which an offset goes by."""


def lists_in(data: Data) -> Iterator[RecordList]:
    for path, part in containers(data.value):
        if isinstance(part, list) and (records := [one for one in part if isinstance(one, dict)]):
            yield RecordList(data, path, records, len(part))


def main_list(found: Iterable[Data], page: Document | None = None) -> RecordList | None:
    """`page` is what shows the data, if anything does."""
    lists = (one for data in found for one in lists_in(data))
    return max(lists, key=lambda one: sum(map(len, one.records)), default=None)
