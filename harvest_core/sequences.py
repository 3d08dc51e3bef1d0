"""What sequences have in common."""

from collections.abc import Sequence


def shared_length(*sequences: Sequence[object]) -> int:
    """How many members they all start with."""
    length = 0
    for column in zip(*sequences, strict=False):
        if column.count(column[0]) < len(column):
            break
        length += 1
    return length
