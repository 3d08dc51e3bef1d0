"""The rows of a crawl that wait to be compared, in the order in which any worker found them."""

from __future__ import annotations

import json
from collections.abc import Iterator

from harvest_core.changes.values import Row
from harvest_core.notes import Notes
from harvest_core.rows.repeats import digest


class HeldRows:
    def __init__(self, notes: Notes, topic: str) -> None:
        self._notes, self._topic, self._clock = notes, topic, 0

    def add(self, row: Row, nanoseconds: int) -> None:
        self._clock, text = max(self._clock + 1, nanoseconds), json.dumps(row, default=str)
        self._notes.put(self._topic, {f"{self._clock:020} {digest(text).hex()}": text})

    def items(self) -> Iterator[tuple[str, Row]]:
        """A row that a dead worker had is added again by the one that takes over."""
        seen = set()
        for key, text in self._notes.items(self._topic):
            if (mark := key.partition(" ")[2]) not in seen:
                seen.add(mark)
                yield key, json.loads(text)
