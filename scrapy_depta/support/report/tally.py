"""Fill rates and sample rows of a table of any size."""

from __future__ import annotations

from collections import Counter
from random import Random
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping

    from .scrubbing import Scrubber

MAX_COLUMNS = 60
FIRST_ROWS = 2
DRAWN_ROWS = 4
MAX_CELL = 300
MAX_LIST = 20
_NOT_SHOWN = ("_id", "_url")


class Tally:
    """The sample is the first rows, and an even draw from all later ones."""

    def __init__(self, scrubber: Scrubber) -> None:
        self.rows = 0
        self.filled: Counter[str] = Counter()
        self.has_more_columns = False
        self._scrubber = scrubber
        self._samples: list[tuple[int, dict[str, str]]] = []
        self._random = Random(0)

    @property
    def samples(self) -> list[tuple[int, dict[str, str]]]:
        """Rows with their numbers. A blank cell is left out."""
        return sorted(self._samples, key=lambda sample: sample[0])

    def add(self, row: Mapping[str, Any]) -> None:
        self.rows += 1
        for name, value in row.items():
            if name in self.filled or (name not in _NOT_SHOWN and self._has_room()):
                self.filled[name] += _is_filled(value)
        if len(self._samples) < FIRST_ROWS + DRAWN_ROWS:
            self._samples.append(self._sample(row))
        elif (place := self._random.randrange(self.rows - FIRST_ROWS)) < DRAWN_ROWS:
            self._samples[FIRST_ROWS + place] = self._sample(row)

    def _has_room(self) -> bool:
        self.has_more_columns = len(self.filled) >= MAX_COLUMNS
        return not self.has_more_columns

    def _sample(self, row: Mapping[str, Any]) -> tuple[int, dict[str, str]]:
        # Scrubbed now, while the tokens of the row's own page are still known.
        return self.rows, {
            name: self._scrubber.cell(name, _text(row[name]))[:MAX_CELL]
            for name in (*self.filled, "_url")
            if _is_filled(row.get(name))
        }


def _is_filled(value: object) -> bool:
    return value not in (None, "", [])


def _text(value: object) -> str:
    return " · ".join(map(str, value[:MAX_LIST])) if isinstance(value, list) else str(value)
