"""What a job has learnt is kept with its state, where the user names no file for it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harvest_core.crawl.team import Team
from harvest_core.errors import HarvestError

_TOPIC = "documents"


@dataclass(frozen=True)
class KeptDocument:
    """Read and written as a `File` is. One that was learnt for another `purpose` is not there."""

    team: Team
    name: str
    purpose: str

    def __str__(self) -> str:
        return "HARVEST_STATE"

    def read(self, max_bytes: int) -> bytes | None:
        with _as_a_file():
            purpose, text = json.loads(self.team.keep.text(_TOPIC, self.name) or "[null, null]")
        return text.encode() if purpose == self.purpose else None

    def write(self, content: bytes) -> None:
        with _as_a_file():
            self.team.keep.put(_TOPIC, {self.name: json.dumps([self.purpose, content.decode()])})
            self.team.keep.commit()


@contextmanager
def _as_a_file() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, HarvestError) as error:
        raise OSError(str(error)) from None
