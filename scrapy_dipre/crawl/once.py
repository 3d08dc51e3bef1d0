"""Work on the stored pages that one worker may do for all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Once(Protocol):
    def __call__(self, question: str, facts: object, kind: type[T], work: Callable[[], T]) -> T:
        """What `work` gives. `facts` are what it depends on, beside the crawl's pages and items."""


def alone(question: str, facts: object, kind: type[T], work: Callable[[], T]) -> T:
    return work()
