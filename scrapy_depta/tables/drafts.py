"""A field on its way to being a column: its values, and what its place in the record says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from scrapy_depta.page.kinds import kind_of
from scrapy_depta.page.markup import TEXT
from scrapy_depta.page.roles import is_hidden
from scrapy_depta.page.tree import Node
from scrapy_depta.records.alignment import Alignment
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.columns import Column
from scrapy_depta.tables.fields import (
    AS_IMAGE,
    AS_LINK,
    AS_TEXT,
    ATTRIBUTES,
    Field,
    Values,
    as_text,
)

_SAMPLE = 5


@dataclass(eq=False)
class Draft:
    field: Field
    values: Values
    path: tuple[Slot, ...]  # from the record down to the field's slot
    examples: tuple[Node, ...]  # one node for each slot of the path that this page fills
    merged: tuple[Field, ...] = ()
    label: str = ""  # the page's own name for it
    prefix: str = ""  # a label inside the value
    header: str = ""  # of the column that it stands in
    has_varied: bool = False  # it was another text on an earlier page
    name: str = ""

    @property
    def kind(self) -> str:
        return self.field.aspect if self.field.aspect in (AS_LINK, AS_IMAGE) else "text"

    @property
    def is_attribute(self) -> bool:
        return self.field.aspect in ATTRIBUTES

    @property
    def is_bare_text(self) -> bool:
        return self.path[-1].symbol.tag == TEXT

    @cached_property
    def texts(self) -> list[str]:
        return [v if isinstance(v, str) else as_text(v) for v in self.values if v]

    @property
    def fill(self) -> float:
        return self.filled.bit_count() / len(self.values)

    @cached_property
    def filled(self) -> int:
        """One bit for each record that has a value."""
        if None not in self.values:
            return (1 << len(self.values)) - 1
        return int("".join(["1" if value else "0" for value in self.values]), 2)

    @property
    def has_lists(self) -> bool:
        return list in set(map(type, self.values))

    @cached_property
    def has_cut_values(self) -> bool:
        """Whether the page shows some of the texts cut short."""
        return self.field.aspect == AS_TEXT and any(t.endswith(("...", "…")) for t in self.texts)

    def settle(self, column: Column) -> None:
        """Stand for a column that earlier pages have given its name and its kind."""
        self.name, self.prefix = column.name, column.label
        vars(self)["holds"] = column.holds

    def set_values(self, values: Values) -> None:
        self.values = values
        for derived in ("texts", "filled", "distinct", "holds"):
            vars(self).pop(derived, None)

    @cached_property
    def distinct(self) -> set[str]:
        found: set[str] = set()
        for value in self.values:
            if isinstance(value, str):
                found.add(value)
            elif value:
                found.update(value)
        return found

    @cached_property
    def holds(self) -> str:
        if self.kind != "text":
            return ""
        values = [v if isinstance(v, str) else v[0] for v in self.values if v]
        sample = values[:: len(values) // _SAMPLE + 1]
        return Counter(map(kind_of, sample)).most_common(1)[0][0] if sample else ""

    @cached_property
    def is_hidden(self) -> bool:
        return any(is_hidden(node.element) for node in self.elements[1:])

    @cached_property
    def elements(self) -> list[Node]:
        """The examples that are elements, outermost first."""
        return [node for node in self.examples if node.tag[0] != "#"]

    @cached_property
    def column(self) -> int | None:
        """The table column that the field stands in."""
        if len(self.path) < 3 or self.path[1] is not self.path[0].children[0]:
            return None
        return self.path[2].symbol.column


def draft_fields(alignment: Alignment, fields: Mapping[Field, Values]) -> list[Draft]:
    places = {path[-1].number: (path, nodes) for path, nodes in _places(alignment, (), ())}
    return [Draft(field, values, *places[field.slot]) for field, values in fields.items()]


def _places(
    alignment: Alignment, path: tuple[Slot, ...], nodes: tuple[Node, ...]
) -> Iterator[tuple[tuple[Slot, ...], tuple[Node, ...]]]:
    for slot in path[-1].children if path else [alignment.root]:
        instances = alignment.instances.get(slot.number)
        place = (*path, slot), (*nodes, instances.nodes[0]) if instances else nodes
        yield place
        yield from _places(alignment, *place)


def common_depth(one: Draft, other: Draft) -> int:
    """How many slots the two paths share."""
    depth = 0
    for a, b in zip(one.path, other.path, strict=False):
        if a is not b:
            break
        depth += 1
    return depth
