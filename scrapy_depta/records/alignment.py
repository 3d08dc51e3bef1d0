"""Partial tree alignment (Zhai and Liu), one level at a time.

The aligned tree is made of slots. A slot's children start as those of its fullest instance. Every
other instance is matched against them, and its unmatched children are inserted where their place is
certain; instances that did not fit are retried once the seed has grown. Unlike the paper, what is
still uncertain then gets a slot too, as a lost value is worse than a column out of order.

Instances whose children have the same markup form a family and are matched as one, unless only
their content can decide.

The same code reads later pages: it first places their nodes without changing the tree, and only
if some have no slot is a copy of the tree grown.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter

from harvest_core.page.limits import PARTS, RECORDS
from harvest_core.page.markup import CELLS, GROUP, TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.families import Family, Symbol, families_of, symbol_of
from scrapy_depta.records.flow import STRUCTURED, Flow, holds_several_values, learn_flow
from scrapy_depta.records.grammar import MOST_SEQUENCES
from scrapy_depta.records.matching import outline_of
from scrapy_depta.records.repeats import repeated_symbols
from scrapy_depta.records.slots import Match, Slot, match_by_content, match_by_symbols
from scrapy_depta.records.symbols import Alphabet, learn_alphabet

_VALUE_TAGS = CELLS | {TEXT, "p", "ul", "ol"}  # alone in a wrapper, these still need a closer look
_FREE_TEXT_LEAVES = 6
_FREE_TEXT_FILL = 0.8
_FREE_TEXT_LENGTH = 120

_children_of = attrgetter("children")


@dataclass(slots=True)
class Instances:
    """The nodes that stand in one slot, each with the number of its record."""

    rows: Sequence[int]
    nodes: Sequence[Node]


@dataclass
class Alignment:
    root: Slot
    has_grown: bool
    instances: dict[int, Instances] = field(default_factory=dict)  # by slot number
    strays: set[int] = field(default_factory=set)  # records with a node that found no slot


def align(records: Sequence[Node], seed: Slot | None = None) -> Alignment:
    """Align `records` with each other, or with a copy of `seed` that grows as they need."""
    root = seed.copy() if seed else Slot(0, Symbol(GROUP))
    numbers = count(max(slot.number for slot in root.walk()) + 1)
    return _Aligner(root, numbers).run(records)


def place(records: Sequence[Node], root: Slot) -> Alignment:
    """Put the nodes of `records` in the slots that there are."""
    return _Aligner(root, None).run(records)


class _Aligner:
    def __init__(self, root: Slot, numbers: Iterator[int] | None) -> None:
        self._alignment = Alignment(root, has_grown=numbers is not None)
        self._numbers = numbers

    def run(self, records: Sequence[Node]) -> Alignment:
        RECORDS.check(len(records))
        self._fill(self._alignment.root, Instances(list(range(len(records))), records), True)
        return self._alignment

    def _fill(self, slot: Slot, instances: Instances, is_record: bool) -> None:
        self._alignment.instances[slot.number] = instances
        if slot.flow and slot.flow.plain and any(map(_children_of, instances.nodes)):
            self._reopen_if_structured(slot, instances)
        if self._fill_wrapper(slot, instances):
            return
        is_new = slot.flow is None
        if slot.flow is None:
            slot.flow = learn_flow(instances.nodes, is_record)
        if slot.flow.whole:
            return
        families = families_of(instances.rows, instances.nodes, slot.flow)
        if is_new:
            slot.alphabet = learn_alphabet(instances.nodes[0].tag, families)
        families = slot.alphabet.spell(families)
        if self._numbers is not None:
            # Siblings that have slots of their own are fields already.
            symbols = [child.symbol for child in slot.children]
            found = repeated_symbols(instances.nodes[0].tag, families)
            if slot.flow.rows:
                found |= {s for family in families for s in family.word if s.tag == "tr"}
            slot.repeated |= {symbol for symbol in found if symbols.count(symbol) < 2}
        if slot.repeated:
            for family in families:
                family.fold(slot.repeated)
        if self._numbers is None:
            matches = [pair for family in families for pair in _matches(slot, family)]
        else:
            matches = _grow(slot, families, self._numbers)
            if len(slot.sequences) <= MOST_SEQUENCES:
                slot.sequences |= {_sequence(slot, *pair) for pair in matches}
        holds_record = not slot.number and len(slot.children) == 1
        below = self._distribute(matches)
        for child in slot.children:
            if child in below:
                self._fill(child, below[child], holds_record)
        if is_new and not is_record and len(families) > 1 and self._is_free_text(slot):
            slot.flow, slot.children, slot.sequences = Flow(whole=True, prose=True), [], frozenset()

    def _fill_wrapper(self, slot: Slot, instances: Instances) -> bool:
        """The short way for half of all slots: each instance has one child, the same element."""
        first = instances.nodes[0].children
        if len(first) != 1 or first[0].tag in _VALUE_TAGS or not slot.number:
            return False
        markup = first[0].markup
        nodes = [
            inner[0]
            for node in instances.nodes
            if len(inner := node.children) == 1 and inner[0].markup is markup
        ]
        if len(nodes) < len(instances.nodes):
            return False
        symbol = symbol_of(markup)
        if slot.flow is None and self._numbers is not None:
            slot.flow, slot.children = STRUCTURED, [Slot(next(self._numbers), symbol)]
            slot.alphabet = Alphabet(classes={markup.tag: {markup.classes: symbol.class_name}})
            slot.sequences = frozenset({(slot.children[0].number,)})
        elif len(slot.children) != 1 or slot.children[0].symbol != symbol:
            return False
        self._fill(slot.children[0], Instances(instances.rows, nodes), False)
        return True

    def _reopen_if_structured(self, slot: Slot, instances: Instances) -> None:
        """What was plain text on earlier pages may hold two values here, such as two prices."""
        for row, node in zip(instances.rows, instances.nodes, strict=True):
            if node.children and holds_several_values(node):
                if self._numbers is None:
                    self._alignment.strays.add(row)
                else:
                    slot.flow = None

    def _is_free_text(self, slot: Slot) -> bool:
        """Whether long texts failed to align: what their authors wrote, not what a template did."""
        nodes = self._alignment.instances[slot.number].nodes
        if sum([node.end - node.start for node in nodes]) < 3 * len(nodes) or any(
            child.symbol.label or child.symbol.column is not None for child in slot.children
        ):
            return False
        leaves = [
            found
            for inner in slot.walk()
            if not inner.children
            and (found := self._alignment.instances[inner.number]).nodes[0].has_text
        ]
        fills = [len(set(found.rows)) / len(nodes) for found in leaves]
        return (
            len(fills) >= _FREE_TEXT_LEAVES
            and max(fills) < _FREE_TEXT_FILL
            and sum([len(node.text) for node in nodes]) > _FREE_TEXT_LENGTH * len(nodes)
        )

    def _distribute(self, matches: list[tuple[Family, Match]]) -> dict[Slot, Instances]:
        below: dict[Slot, Instances] = {}
        shared: dict[Slot, list[Instances]] = {}  # the slots that several columns fill
        for family, match in matches:
            rows, columns = family.rows, family.columns
            for child, positions in zip(match, family.positions, strict=True):
                if child is None:
                    self._alignment.strays.update(rows)
                    continue
                for position in positions:
                    part = Instances(rows, columns[position])
                    if child in shared:
                        shared[child].append(part)
                    elif child in below:
                        shared[child] = [below[child], part]
                    else:
                        below[child] = part
        for child, parts in shared.items():
            below[child] = _in_page_order(parts)
        return below


def _in_page_order(parts: list[Instances]) -> Instances:
    rows: list[int] = []
    nodes: list[Node] = []
    for part in parts:
        rows += part.rows
        nodes += part.nodes
    if len(set(rows)) == len(rows):  # order only matters within a record
        return Instances(rows, nodes)
    order = sorted(range(len(rows)), key=[n.start + n.media_start for n in nodes].__getitem__)
    return Instances([rows[i] for i in order], [nodes[i] for i in order])


def _sequence(slot: Slot, family: Family, match: Match) -> tuple[int, ...]:
    if not slot.repeated:
        return tuple([child.number for child in match if child])
    numbered = [
        (position, child.number)
        for child, positions in zip(match, family.positions, strict=True)
        for position in positions[:3]
        if child
    ]
    return tuple([number for _, number in sorted(numbered)])


def _matches(slot: Slot, family: Family) -> list[tuple[Family, Match]]:
    match = match_by_symbols(slot, family.word)
    if match is not None:
        return [(family, match)]
    return [(member, match_by_content(slot, member)) for member in family.members()]


def _grow(slot: Slot, families: list[Family], numbers: Iterator[int]) -> list[tuple[Family, Match]]:
    if len(families) > PARTS.most:  # without the work of getting there
        PARTS.check(len({symbol for family in families for symbol in family.word}))
    waiting = sorted(families, key=lambda family: -len(family.word))
    done = []
    for must_fit in (False, True):
        retry = []
        for family in waiting:
            pairs = _matches(slot, family)
            size = len(slot.children)
            for member, match in pairs:
                if None in match and len(slot.children) > size:  # it may fit the new slots
                    match = match_by_content(slot, member)
                if None not in match:
                    done.append((member, match))
                elif must_fit or _places_are_certain(slot.children, match):
                    done.append((member, _insert(slot, member, match, numbers)))
                else:
                    retry.append(member)
        waiting = retry
    return done


def _insert(slot: Slot, family: Family, match: Match, numbers: Iterator[int]) -> Match:
    """Give each unmatched child a slot, after that of the child before it."""
    found = list(match)
    PARTS.check(len(slot.children) + found.count(None))
    position = 0
    rivals = Counter(family.word) if len(set(family.word)) < len(family.word) else {}
    for index, child in enumerate(found):
        if child is None:
            symbol, node = family.word[index], family.columns[family.positions[index][0]][0]
            is_ambiguous = rivals.get(symbol, 0) > 1 or not (
                symbol.class_name or symbol.label or len(found) == 1 or symbol.column is not None
            )
            found[index] = child = Slot(
                next(numbers), symbol, outline_of(node) if is_ambiguous else None
            )
            slot.children.insert(position, child)
            position += 1
        else:
            position = slot.children.index(child) + 1
    slot.certain.clear()
    return found


def _places_are_certain(slots: list[Slot], match: Match) -> bool:
    """Whether each stretch of unmatched children lies between two neighbouring slots."""
    positions = {slot: position for position, slot in enumerate(slots)}
    before, has_gap = -1, False
    for child in match:
        if child is None:
            has_gap = True
            continue
        if has_gap and positions[child] != before + 1:
            return False
        before, has_gap = positions[child], False
    return not has_gap or before == len(slots) - 1
