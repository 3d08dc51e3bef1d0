"""What sequences have in common, and their parts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def shared_length(*sequences: Sequence[object]) -> int:
    """How many members they all start with."""
    length = 0
    for column in zip(*sequences, strict=False):
        if column.count(column[0]) < len(column):
            break
        length += 1
    return length


def in_batches(members: Iterable[T], size: int) -> Iterator[list[T]]:
    waiting = iter(members)
    while some := list(islice(waiting, size)):
        yield some
