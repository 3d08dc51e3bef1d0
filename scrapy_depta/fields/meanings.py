"""What a field's name suggests: the look of its values, and where pages put them."""

from __future__ import annotations

from dataclasses import dataclass

from scrapy_depta.fields.schema import Wanted


@dataclass(frozen=True, eq=False)
class Meaning:
    name: str  # as a column is called by default; empty for a field of which nothing is known
    kind: str = "text"  # or "link" or "image"
    shapes: frozenset[str] = frozenset()  # a value must have one of these; none, and any will do
    cues: frozenset[str] = frozenset()  # that speak for a candidate
    #: Whether its shape or a cue may find it where nothing on the page names it.
    is_self_evident: bool = False
    is_list: bool = False  # a record usually has several


MEANINGS = (
    Meaning("title", cues=frozenset({"heading"}), is_self_evident=True),
    Meaning("link", "link", is_self_evident=True),
    Meaning("image", "image", is_self_evident=True),
    Meaning("price", shapes=frozenset({"price"}), is_self_evident=True),
)


def meaning_of(wanted: Wanted) -> Meaning:
    return next((one for one in MEANINGS if one.name == wanted.name), Meaning(""))
