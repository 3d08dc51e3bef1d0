"""Which of an example's values names its record."""

from __future__ import annotations

from collections.abc import Mapping

from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.fields.schema import Wanted

_MAX_LENGTH = 150


def short_texts(example: Mapping[str, object]) -> dict[str, str]:
    texts = {n: str(value) for n, value in example.items() if not isinstance(value, list | tuple)}
    return {n: text for n, text in texts.items() if len(text) <= _MAX_LENGTH and "://" not in text}


def naming_field(example: Mapping[str, object]) -> str:
    """Its title, or else its first short text. Empty if it has none."""
    names = list(short_texts(example))
    titles = (name for name in names if meaning_of(Wanted(name)).name == "title")
    return next(titles, next(iter(names), ""))
