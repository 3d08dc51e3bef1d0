"""What the top of the page is made of."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class Grade(IntEnum):
    """A run has the worst grade among its findings."""

    GOOD = 0
    DOUBTFUL = 1
    BAD = 2


@dataclass(frozen=True)
class Finding:
    grade: Grade
    text: str
    #: The id of the part of the page that has the evidence.
    anchor: str = ""


@dataclass(frozen=True)
class Figure:
    label: str
    value: int | str
    grade: Grade = Grade.GOOD
