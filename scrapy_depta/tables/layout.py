"""What a crawl keeps of one site: the layouts of its lists, and that of its records' pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.records.columns import Column
from scrapy_depta.tables.template import Template


@dataclass(eq=False)
class Layout:
    site: str  # empty if it was learnt on a saved page of no known site
    template: Template
    section: str = ""  # the kind of address at which it was learnt
    surroundings: int = 0  # the most elements seen outside its list
    pinned: bool = False
    hint: str = ""  # what chose its list
    is_aside: bool = False  # its list was not the page's main one
    is_stored: bool = False  # it comes from an earlier run
    deleted: tuple[Column, ...] = ()  # by the user; kept, to be known again after a redesign
    later_hints: set[str] = field(default_factory=set)  # these chose the same list in this run
    spare_fields: FieldMap | None = None  # those that this run does not ask for

    @property
    def learnt(self) -> object:
        """It is another object after each change."""
        return self.template

    def serves(self, hint: str) -> bool:
        return hint == self.hint or hint in self.later_hints


@dataclass(eq=False)
class PageLayout:
    site: str
    mapping: FieldMap | None
    spare_fields: FieldMap | None = None

    @property
    def learnt(self) -> object:
        return self.mapping


def split_fields(
    mapping: FieldMap | None, names: Sequence[str]
) -> tuple[FieldMap | None, FieldMap | None]:
    """The part of a mapping that is for these fields, and the rest."""
    if mapping is None:
        return None, None
    asked = {name: mapping.picks[name] for name in names if name in mapping.picks}
    spare = {name: picks for name, picks in mapping.picks.items() if name not in asked}
    first, second = (
        FieldMap(picks, mapping.fixed.intersection(picks)) if picks else None
        for picks in (asked, spare)
    )
    return first, second


def join_fields(asked: FieldMap | None, spare: FieldMap | None) -> FieldMap | None:
    if asked is None or spare is None:
        return asked or spare
    others = {name: picks for name, picks in spare.picks.items() if name not in asked.picks}
    return FieldMap({**asked.picks, **others}, asked.fixed | spare.fixed.intersection(others))
