"""Taking a sample that is spread over a whole row."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def spread(members: Sequence[T], most: int) -> list[T]:
    """From all over, and so that each next one is far from those before."""
    size, order = len(members), [0, len(members) - 1]
    for parts in (2**power for power in range(1, max(most, 2).bit_length() + 2)):
        order += (size * part // parts for part in range(1, parts, 2))
    return [members[at] for at in dict.fromkeys(order) if members][:most]
