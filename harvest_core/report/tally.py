"""Fill rates and sample rows of a table of any size."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping

    from .scrubbing import Scrubber

MAX_COLUMNS = 60
SAMPLE_ROWS = 6
MAX_CELL = 300
MAX_LIST = 20
_NOT_SHOWN = ("_id", "_url")


class Tally:
    """Keeps every nth row, and doubles n as the table grows, so the sample spans all of it."""

    def __init__(self, scrubber: Scrubber) -> None:
        self.rows = 0
        self.filled: Counter[str] = Counter()
        self.has_more_columns = False
        self._scrubber = scrubber
        self._samples: list[tuple[int, dict[str, str]]] = []
        self._stride = 1

    @property
    def samples(self) -> list[tuple[int, dict[str, str]]]:
        """Rows with their numbers. A blank cell is left out."""
        last = len(self._samples) - 1
        places = {last * n // (SAMPLE_ROWS - 1) for n in range(SAMPLE_ROWS)}
        return [sample for place, sample in enumerate(self._samples) if place in places]

    def add(self, row: Mapping[str, Any]) -> None:
        self.rows += 1
        for name, value in row.items():
            if name in self.filled or (name not in _NOT_SHOWN and self._has_room()):
                self.filled[name] += _is_filled(value)
        if (self.rows - 1) % self._stride == 0:
            self._samples.append(self._sample(row))
            if len(self._samples) > 2 * SAMPLE_ROWS:
                self._samples, self._stride = self._samples[::2], 2 * self._stride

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
