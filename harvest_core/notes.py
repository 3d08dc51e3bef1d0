"""Texts under a topic and a key, wherever they are stored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence


class Notes(ABC):
    """Keys and texts hold no lone surrogates. A method may raise its store's error."""

    @abstractmethod
    def get(self, topic: str, keys: Sequence[str]) -> list[str | None]: ...

    @abstractmethod
    def put(self, topic: str, notes: Mapping[str, str], *, keeps_first: bool = False) -> None: ...

    @abstractmethod
    def remove(self, topic: str, keys: Sequence[str]) -> None: ...

    @abstractmethod
    def drop(self, topic: str) -> None:
        """Remove all of a topic's notes."""

    @abstractmethod
    def items(self, topic: str) -> Iterator[tuple[str, str]]:
        """In the order of their keys, and a few at a time in memory."""

    @abstractmethod
    def count(self, topic: str, key: str, more: int) -> int:
        """Add to a number, and give it."""

    @abstractmethod
    def commit(self) -> None:
        """Make all that was noted until now safe from a kill."""

    def text(self, topic: str, key: str) -> str | None:
        return self.get(topic, [key])[0]
