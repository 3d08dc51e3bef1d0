"""How far a name on a page says what a field's name says."""

from __future__ import annotations

from harvest_core.page.words import to_words
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.schema import Wanted


def affinity(wanted: Wanted, name: Name) -> float:
    """From 1, for the same name, through 0 to -1, for a name that says it is something else."""
    own, other = set(to_words(wanted.name).split()), set(to_words(name.text).split())
    return len(own & other) / len(own | other) if own else 0.0
