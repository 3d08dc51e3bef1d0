"""The parts of a value that a person would take by themselves: "1998" of "1998 · Drama"."""

from __future__ import annotations

from typing import Any

from scrapy_depta.fields.candidates import Candidate


def parts_of(candidate: Candidate) -> list[Candidate]:
    """Further candidates of the same source, each with its `trim`, values and names."""
    return []


def trimmed(value: Any, trim: str) -> Any:
    """None if the value has no such part."""
    return value


def check_trim(trim: str) -> None:
    """Raises `ValueError`, with a message for whoever typed it."""
    if trim:
        raise ValueError(f"{trim!r} names no part of a value")
