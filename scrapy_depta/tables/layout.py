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

    @property
    def fields(self) -> FieldMap | None:
        return _joined(self.template.mapping, self.spare_fields)

    @property
    def example_fields(self) -> list[str]:
        """What a run that names no fields gives in place of the columns, if anything."""
        if (fields := self.fields) is None:
            return []
        places = {name: self.hint.find(f"{name!r}: ") for name in fields.picks}
        names = sorted((name for name in places if places[name] >= 0), key=places.__getitem__)
        # An example of whole cells has named the columns, and any fields are other runs'.
        return [] if self.template.is_closed and fields.fixed.isdisjoint(names) else names

    def serves(self, hint: str) -> bool:
        return hint == self.hint or hint in self.later_hints


@dataclass(eq=False)
class PageLayout:
    site: str
    mapping: FieldMap | None
    spare_fields: FieldMap | None = None
    has_defaults: bool = False  # a run that names no fields has chosen its own, and gives them all

    @property
    def learnt(self) -> object:
        return self.mapping

    @property
    def fields(self) -> FieldMap | None:
        return _joined(self.mapping, self.spare_fields)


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


def _joined(asked: FieldMap | None, spare: FieldMap | None) -> FieldMap | None:
    if asked is None or spare is None:
        return asked or spare
    replaced = asked.picks.keys() - (spare.fixed - asked.fixed)  # an edit outlasts a default
    others = {name: picks for name, picks in spare.picks.items() if name not in replaced}
    return FieldMap({**asked.picks, **others}, asked.fixed | spare.fixed.intersection(others))
