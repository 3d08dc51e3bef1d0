"""A row as it is remembered, to compare it with later ones."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from sys import intern
from typing import TypeAlias

from harvest_core.rows.repeats import is_an_age

from ..planning import Cells

#: A row's text cells, in the order of the columns and without the blanks at the end.
Texts: TypeAlias = tuple[str, ...]
#: Places in `Texts`.
Columns: TypeAlias = frozenset[int]

#: So many records must differ in one way, for it to be the site's habit and no accident.
MIN_WITNESSES = 3
#: Of the records, those that may look like others once a part of them is left out.
MAX_ALIKE = 0.1
MAX_KEPT_LENGTH = 100
_COUNT = re.compile(r"\d(?:[\d,.]|\s(?=\d{3}))*[kKM]?( ?[a-z]{0,3})[a-z]*")  # "1 view", "2 views"


@dataclass(slots=True, eq=False)
class Sighting:
    texts: Texts
    link: str | None
    """The cell that holds its key."""
    key: str | None
    page: int
    id: str = ""


#: A row, and the known record that it may be.
Pair: TypeAlias = tuple[Sighting, Sighting]


def texts_of(row: Cells, columns: Iterable[str]) -> Texts:
    texts = [_text_of(row.get(column)) for column in columns]
    while texts and not texts[-1]:
        texts.pop()
    return tuple(intern(t) if len(t) <= MAX_KEPT_LENGTH else _stand_in(t) for t in texts)


def differences(one: Texts, other: Texts, *, with_blanks: bool = True) -> Columns:
    pairs = enumerate(zip_longest(one, other, fillvalue=""))
    return frozenset(n for n, (a, b) in pairs if a != b and (with_blanks or (a and b)))


@lru_cache(maxsize=8192)
def without_counts(text: str) -> str:
    return "#" if is_an_age(text) else _COUNT.sub(r"#\1", text)


def masked(texts: Texts, columns: Collection[int]) -> Texts:
    """Without the numbers in these columns."""
    if not columns:
        return texts
    return tuple(without_counts(text) if n in columns else text for n, text in enumerate(texts))


def is_habit(changed: int, unchanged: int) -> bool:
    """Whether most of the known records on a page have changed."""
    return changed >= MIN_WITNESSES and changed > unchanged


def _text_of(cell: object) -> str:
    """A column of labels holds lists only once some row has shown two."""
    if isinstance(cell, list):
        return " ".join(map(str, cell))
    return "" if cell is None else str(cell)


def _stand_in(text: str) -> str:
    """It has no digit, which could pass for a count."""
    return str(hash(text)).translate(str.maketrans("0123456789", "ABCDEFGHIJ"))
