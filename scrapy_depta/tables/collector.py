"""Keeping Python's garbage collector out of the reading of a page."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Every node lives until the table is made, so a collection before then frees nothing.

    Left on, the collector walks the growing tree again and again: half the time of a long page.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
