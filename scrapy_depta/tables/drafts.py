"""A field on its way to being a column: its values, and what its place in the record says."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import methodcaller
from typing import Any, NamedTuple

from harvest_core.page.kinds import kind_of
from harvest_core.page.markup import GROUP, TEXT
from harvest_core.page.roles import is_hidden
from harvest_core.page.tree import Node
from harvest_core.sequences import shared_length
from scrapy_depta.records.alignment import Alignment
from scrapy_depta.records.asides import is_footnote, is_hidden_key
from scrapy_depta.records.columns import Column
from scrapy_depta.records.fields import (
    AS_IMAGE,
    AS_LINK,
    AS_TEXT,
    ATTRIBUTES,
    Field,
    Values,
    as_list,
    as_text,
)
from scrapy_depta.records.slots import Slot

_SAMPLE = 5

_is_cut = methodcaller("endswith", ("...", "…"))


class Place(NamedTuple):
    """Where a slot stands in the record."""

    path: tuple[Slot, ...] = ()  # from the record down to the slot
    examples: tuple[Node, ...] = ()  # one node for each slot of the path that this page fills
    elements: tuple[Node, ...] = ()  # the examples that are elements
    is_hidden: bool = False

    def below(self, slot: Slot, alignment: Alignment) -> Place:
        path, examples, elements, hidden = self
        if instances := alignment.instances.get(slot.number):
            node = instances.nodes[0]
            examples += (node,)
            if node.tag not in (TEXT, GROUP):
                hidden = hidden or (bool(elements) and is_hidden(node.element))
                elements += (node,)
        return Place((*path, slot), examples, elements, hidden)


class Draft:
    def __init__(self, field: Field, values: Values, place: Place) -> None:
        self.field = field
        self.kind = field.aspect if field.aspect in (AS_LINK, AS_IMAGE) else "text"
        self.is_attribute = field.aspect in ATTRIBUTES or field.is_mark
        self.path, self.examples, self.elements, self.is_hidden = place
        self.column = _table_column(place.path)
        self.merged: tuple[Field, ...] = ()
        self.label = ""  # the page's own name for it
        self.prefix = ""  # a label inside the value
        self.cell: Slot | None = None
        self.header = ""  # of that cell
        self.has_varied = False  # it was another text on an earlier page
        self.name = ""
        self.set_values(values)

    def set_values(self, values: Values) -> None:
        self.values = values
        texts: list[Any] = list(filter(None, values))
        self.has_lists = list in map(type, texts)
        self.fill = len(texts) / len(values)
        # One bit for each record that has a value.
        self.filled = (
            (1 << len(values)) - 1
            if len(texts) == len(values)
            else int("".join(["1" if value else "0" for value in values]), 2)
        )
        self.holds = _usual_kind(texts) if self.kind == "text" else ""
        self.texts: list[str] = list(map(as_text, texts)) if self.has_lists else texts
        self.distinct = set(chain(*map(as_list, texts)) if self.has_lists else self.texts)

    def twin(self) -> Draft:
        """A copy that later changes leave alone. `copy` takes as long as drafting it again."""
        twin = object.__new__(Draft)
        vars(twin).update(vars(self))
        return twin

    def settle(self, column: Column) -> None:
        """Stand for a column that earlier pages have given its name and its kind."""
        self.name, self.prefix, self.holds = column.name, column.label, column.holds

    @property
    def is_bare_text(self) -> bool:
        return self.path[-1].symbol.tag == TEXT

    @property
    def is_footnote(self) -> bool:
        return any(map(is_footnote, self.examples[-2:]))

    @cached_property
    def is_aside(self) -> bool:
        """Whether it is a footnote's mark, or a hidden key, in a table's cell."""
        inner = self.examples[self.path.index(self.cell) + 1 :] if self.cell else ()
        return self.is_footnote or any(map(is_hidden_key, inner))

    @cached_property
    def has_cut_values(self) -> bool:
        """Whether the page shows some of the texts cut short."""
        return self.field.aspect == AS_TEXT and any(map(_is_cut, self.texts))


def _usual_kind(values: Sequence[str | list[str]]) -> str:
    sample = values[:: len(values) // _SAMPLE + 1]
    kinds = [kind_of(value if isinstance(value, str) else value[0]) for value in sample]
    return max(kinds, key=kinds.count, default="")


def _table_column(path: Sequence[Slot]) -> int | None:
    is_in_row = len(path) > 2 and path[1] is path[0].children[0] and not path[1].symbol.label
    return path[2].symbol.column if is_in_row else None


def draft_fields(alignment: Alignment, fields: Mapping[Field, Values]) -> list[Draft]:
    places = {0: Place().below(alignment.root, alignment)}
    for slot in alignment.root.walk():
        for child in slot.children:
            places[child.number] = places[slot.number].below(child, alignment)
    return [Draft(field, values, places[field.slot]) for field, values in fields.items()]


def common_depth(one: Draft, other: Draft) -> int:
    """How many slots the two paths share."""
    return shared_length(one.path, other.path)
