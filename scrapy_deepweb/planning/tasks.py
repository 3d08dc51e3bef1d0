"""Coroutines without an event loop.

The walk reads best as recursive `async` code, but it must do no I/O. Here a coroutine only ever
waits for a `Promise`, and runs when `Tasks.run` is called, first come first served. So the same
answers, told in the same order, always rebuild the same plan.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Coroutine, Generator
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Promise(Generic[T]):
    value: T

    def __init__(self) -> None:
        self.done = False
        self.waiting: list[tuple[Coroutine[Any, Any, Any], Promise[Any]]] = []

    def __await__(self) -> Generator[Promise[T], None, T]:
        if not self.done:
            yield self
        return self.value


class Tasks:
    def __init__(self) -> None:
        self._ready: deque[tuple[Coroutine[Any, Any, Any], Promise[Any]]] = deque()

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> Promise[T]:
        result: Promise[T] = Promise()
        self._ready.append((coroutine, result))
        return result

    def keep(self, promise: Promise[T], value: T) -> None:
        promise.value, promise.done = value, True
        self._ready.extend(promise.waiting)
        promise.waiting.clear()

    def run(self) -> None:
        """Advance every coroutine until it ends or waits."""
        while self._ready:
            coroutine, result = self._ready.popleft()
            try:
                awaited = coroutine.send(None)
            except StopIteration as end:
                self.keep(result, end.value)
            else:
                awaited.waiting.append((coroutine, result))
