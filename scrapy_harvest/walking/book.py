"""The book of a crawl: its tasks, and all that its workers have noted.

A task may be run again, after a kill or by another worker. So all that it notes between its last
request and its end is either the same each time, or only steers how long a way is followed.
"""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from harvest_core.notes import Notes


class Task(NamedTuple):
    job: str
    site: int
    name: str  # among those of its job and site
    #: Lower ones go first, and equal ones in the order in which they came.
    rank: int = 0
    data: Mapping[str, Any] = {}

    @property
    def key(self) -> str:
        return f"{self.job} {self.site} {self.name}"

    @classmethod
    def from_text(cls, text: str | bytes) -> Task:
        return cls(*json.loads(text))


class Book(Notes):
    @abstractmethod
    def add(self, tasks: Iterable[Task], *, again: bool = False) -> int:
        """A task that was added before is passed over, unless `again`. Returns how many are new."""

    @abstractmethod
    def take(self, most: int) -> list[Task]: ...

    @abstractmethod
    def finish(self, task: Task) -> None:
        """With it, all that was noted until now is safe from a kill."""

    @abstractmethod
    def open_tasks(self) -> int:
        """Those that wait, and those that any worker has taken."""


class Shelf:
    """One site's part of the book. Its values are JSON."""

    def __init__(self, book: Book, site: int) -> None:
        self.book, self.site = book, site

    def get(self, topic: str, key: str) -> Any:
        return self.get_all(topic, [key])[0]

    def get_all(self, topic: str, keys: Sequence[str]) -> list[Any]:
        texts = self.book.get(f"{self.site} {topic}", list(map(_storable, keys)))
        return [None if text is None else json.loads(text) for text in texts]

    def put(self, topic: str, key: str, value: object = True) -> None:
        self.put_all(topic, {key: value})

    def put_all(
        self, topic: str, notes: Mapping[str, object], *, keeps_first: bool = False
    ) -> None:
        texts = {_storable(key): json.dumps(value) for key, value in notes.items()}
        self.book.put(f"{self.site} {topic}", texts, keeps_first=keeps_first)

    def first(self, topic: str, key: str, value: object) -> Any:
        """The first value that was given for the key."""
        self.put_all(topic, {key: value}, keeps_first=True)
        return self.get(topic, key)

    def remove(self, topic: str, keys: Sequence[str]) -> None:
        self.book.remove(f"{self.site} {topic}", list(map(_storable, keys)))

    def items(self, topic: str) -> Iterator[tuple[str, Any]]:
        return ((key, json.loads(text)) for key, text in self.book.items(f"{self.site} {topic}"))

    def has(self, topic: str) -> bool:
        return next(self.book.items(f"{self.site} {topic}"), None) is not None

    def count(self, name: str, more: int = 0) -> int:
        if not more:
            return int(self.get("counts", name) or 0)
        return self.book.count(f"{self.site} counts", _storable(name), more)

    def claim(self, topic: str, claims: Sequence[tuple[bytes, str]]) -> list[str]:
        """As `Team.claim`."""
        topic, given = f"{self.site} {topic}", {k.hex(): v for k, v in reversed(claims) if v}
        self.book.put(topic, given, keeps_first=True)
        return [text or "" for text in self.book.get(topic, [key.hex() for key, _ in claims])]


def _storable(key: str) -> str:
    return key if key.isascii() else key.encode("ascii", "backslashreplace").decode()
