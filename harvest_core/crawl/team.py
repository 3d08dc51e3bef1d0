"""What a job asks of the workers of its crawl, as one that works alone answers it."""

from __future__ import annotations

import sqlite3
from functools import cached_property
from typing import TYPE_CHECKING

from harvest_core.crawl.notes import SqliteNotes
from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Sequence
    from typing import Any

    from scrapy import Request

    from harvest_core.notes import Notes

    Resend = Callable[[Any], Awaitable[None]]

#: The topic under which any component tells every worker what speaks against the run.
DOUBTS = "doubts"
RESUMED = "resumed"
#: The stat of the dead workers that this one has taken over from.
TAKEN_OVER = "harvest/cluster/workers_taken_over"


class ClusterError(HarvestError):
    """This worker cannot take part in the shared crawl, or no longer can."""


class Outbox:
    """Which of a job's rows are out. Alone, a job offers each row once, so nothing is kept."""

    def admit(self, row_id: str, row: object) -> bool:
        """Tell whether the row is new to the crawl. If so, the caller must emit it."""
        return True

    def has(self, row_id: str) -> bool:
        """Tell whether another worker, or an earlier run, has admitted the row."""
        return False

    def count(self) -> int:
        """How many rows all workers have admitted, if there are workers."""
        return 0


class Team:
    """`Cluster` has the answers of several workers, and may raise `ClusterError`."""

    #: Whether this worker ends the whole crawl, after all the others have left.
    is_last = True

    def __init__(self, open_keep: Callable[[], Notes] | None = None) -> None:
        self._open_keep = open_keep
        self._notes: dict[str, dict[str, str]] = {}
        self._claims = sqlite3.connect(":memory:")  # a third of the size of a dict
        self._claims.execute("CREATE TABLE claims (key PRIMARY KEY, value) WITHOUT ROWID")

    @property
    def is_resumed(self) -> bool:
        """Whether the shared crawl has been without workers for a time."""
        return bool(self.notes(RESUMED))

    @property
    def has_keep(self) -> bool:
        """Whether anything is kept from run to run."""
        return self._open_keep is not None

    @cached_property
    def keep(self) -> Notes:
        """What the spider keeps from run to run. The first use may raise `StateError`."""
        assert self._open_keep
        return self._open_keep()

    @cached_property
    def scratch(self) -> Notes:
        """Notes of any size that all workers see, until the crawl is over."""
        return SqliteNotes(sqlite3.connect(""), "notes")

    def outbox(self, job: str, resend: Resend) -> Outbox:
        """`resend` is awaited with each of the job's rows that a dead worker had admitted."""
        return Outbox()

    def claim(self, claims: Sequence[tuple[bytes, str]]) -> list[str]:
        """Give each key its value unless it has one, and return the values that they now have.

        An empty value only asks, and a key with none answers so.
        """
        run, query = self._claims.execute, "SELECT value FROM claims WHERE key = ?"
        given = (claim for claim in claims if claim[1])
        self._claims.executemany("INSERT OR IGNORE INTO claims VALUES (?, ?)", given)
        return [(run(query, [key]).fetchone() or [""])[0] for key, _ in claims]

    def note(self, topic: str, key: str, text: str) -> None:
        self._notes.setdefault(topic, {})[key] = text

    def notes(self, topic: str) -> list[str]:
        """The latest text under each key."""
        return list(self._notes.get(topic, {}).values())

    def agree(self, name: str, value: str) -> None:
        """Refuse to take part if the crawl was started with another `value`."""

    def hold(self, request: Request | None) -> None:
        """Count a request as unfinished after its callback, until `let_go`."""

    def let_go(self, request: Request | None) -> None:
        pass

    def hand_back(self, request: Request | None) -> bool:
        """As this worker is stopped, leave a request to another or a later one, if there is any."""
        return False
