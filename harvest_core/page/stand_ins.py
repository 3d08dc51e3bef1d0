"""The answer of a page's own API, to be read in the page's place so that all pages are alike."""

from __future__ import annotations

from typing import Any, TypeVar
from weakref import WeakKeyDictionary

_T = TypeVar("_T")
#: By the page's request, whose `meta` could be copied into a queue.
STAND_INS: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def stand_in(source: _T) -> _T:
    """The response itself, unless the browser has found another for it."""
    request = getattr(source, "request", None)
    return STAND_INS.get(request, source) if request is not None else source
