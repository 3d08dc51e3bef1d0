"""Caches whose keys are scraped texts."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

_LONGEST = 400  # characters, of all the arguments together
F = TypeVar("F", bound=Callable[..., Any])


def cached_if_short(function: F) -> F:
    """For a function of texts. A page could fill a plain cache with megabytes for each key."""
    cached = lru_cache(maxsize=1 << 13)(function)

    @wraps(function)
    def call(*texts: str) -> Any:
        return (cached if len("".join(texts)) <= _LONGEST else function)(*texts)

    return cast("F", call)
