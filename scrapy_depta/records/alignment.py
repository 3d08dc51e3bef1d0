"""Partial tree alignment (Zhai and Liu), one level at a time.

The aligned tree is made of slots. A slot's children start as those of its fullest instance. Every
other instance is matched against them, and its unmatched children are inserted where their place is
certain; instances that did not fit are retried once the seed has grown. Unlike the paper, what is
still uncertain then gets a slot too, as a lost value is worse than a column out of order.

The same code reads later pages: it first places their nodes without changing the tree, and only
if some have no slot is a copy of the tree grown.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from scrapy_depta.page.kinds import has_words
from scrapy_depta.page.tree import GROUP, TEXT, Node
from scrapy_depta.records.flow import Flow, learn_flow
from scrapy_depta.records.matching import Outline, best_pairs, outline_of, similarity
from scrapy_depta.records.repeats import repeated_symbols
from scrapy_depta.records.symbols import Alphabet, Symbol, learn_alphabet

_MOST_CACHED_WORDS = 256
_MOST_PAIRS = 40_000  # beyond this, children are paired in order, without weighing content

Word = tuple[Symbol, ...]


@dataclass(eq=False)
class Slot:
    """One place in the records' common tree."""

    number: int
    symbol: Symbol
    example: Outline | None = None  # tells apart siblings that share a symbol
    flow: Flow | None = None  # None until the slot has seen its instances
    alphabet: Alphabet = field(default_factory=Alphabet)
    repeated: frozenset[Symbol] = frozenset()
    children: list[Slot] = field(default_factory=list)
    _certain: dict[Word, list[Slot | None] | None] = field(default_factory=dict, repr=False)

    def walk(self) -> Iterator[Slot]:
        yield self
        for child in self.children:
            yield from child.walk()

    def copy(self) -> Slot:
        return replace(self, children=[child.copy() for child in self.children], _certain={})


@dataclass
class Instances:
    """The nodes that stand in one slot, each with the number of its record."""

    rows: list[int] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)


@dataclass
class Alignment:
    root: Slot
    instances: dict[int, Instances] = field(default_factory=dict)  # by slot number
    strays: Counter[int] = field(default_factory=Counter)  # by record: pieces that found no slot


def align(records: Sequence[Node], seed: Slot | None = None) -> Alignment:
    """Align `records` with each other, or with a copy of `seed` that grows as they need."""
    root = seed.copy() if seed else Slot(0, Symbol(GROUP))
    numbers = count(max(slot.number for slot in root.walk()) + 1)
    return _Aligner(root, numbers).run(records)


def place(records: Sequence[Node], root: Slot) -> Alignment:
    """Put the nodes of `records` in the slots that there are."""
    return _Aligner(root, None).run(records)


@dataclass
class _Children:
    """The children of one instance, each run of a repeated symbol being one entry."""

    word: Word
    entries: Sequence[Sequence[Node]]
    slots: list[Slot | None] = field(default_factory=list)


class _Aligner:
    def __init__(self, root: Slot, numbers: Iterator[int] | None) -> None:
        self._alignment = Alignment(root)
        self._numbers = numbers

    def run(self, records: Sequence[Node]) -> Alignment:
        self._fill(self._alignment.root, Instances(list(range(len(records))), list(records)), True)
        return self._alignment

    def _fill(self, slot: Slot, instances: Instances, is_record: bool) -> None:
        self._alignment.instances[slot.number] = instances
        is_new = slot.flow is None
        if slot.flow is None:
            slot.flow = learn_flow(instances.nodes, is_record)
        if slot.flow.whole:
            return
        sequences = [_values_in(node, slot.flow) for node in instances.nodes]
        if is_new:
            slot.alphabet = learn_alphabet(instances.nodes, sequences)
        words = [slot.alphabet.symbols(nodes) for nodes in sequences]
        if is_new:
            slot.repeated = repeated_symbols(instances.nodes[0], sequences, words)
        families = [
            _fold_repeats(w, n, slot.repeated) for w, n in zip(words, sequences, strict=True)
        ]
        if self._numbers is None:
            for family in families:
                family.slots = _match(slot, family)
        else:
            self._grow(slot, families, self._numbers)
        below = self._distribute(instances.rows, families)
        for child in slot.children:
            if child in below:
                holds_record = is_record and len(slot.children) == 1 and not slot.number
                self._fill(child, below[child], holds_record)

    def _distribute(self, rows: list[int], families: list[_Children]) -> dict[Slot, Instances]:
        below: dict[Slot, Instances] = {}
        for row, family in zip(rows, families, strict=True):
            for child, nodes in zip(family.slots, family.entries, strict=True):
                if child is None:
                    self._alignment.strays[row] += sum(max(1, n.end - n.start) for n in nodes)
                    continue
                if child not in below:
                    below[child] = Instances()
                instances = below[child]
                for node in nodes:
                    instances.rows.append(row)
                    instances.nodes.append(node)
        return below

    def _grow(self, slot: Slot, families: list[_Children], numbers: Iterator[int]) -> None:
        waiting = sorted(families, key=lambda family: -len(family.word))
        for must_fit in (False, True):
            retry = []
            for family in waiting:
                family.slots = _match(slot, family)
                if None in family.slots and not _insert(slot, family, numbers, must_fit):
                    retry.append(family)
            waiting = retry


def _values_in(node: Node, flow: Flow) -> Sequence[Node]:
    """The children that can hold a value. Punctuation between two of them only parts them."""
    children = flow.join(node.parts)
    if len(children) < 2:
        return children
    return [
        child
        for child in children
        if child.tag != TEXT or has_words(child.text) or child.media_end > child.media_start
    ]


def _fold_repeats(word: Word, nodes: Sequence[Node], repeated: frozenset[Symbol]) -> _Children:
    if not repeated:
        return _Children(word, [(node,) for node in nodes])
    symbols: list[Symbol] = []
    entries: list[list[Node]] = []
    stretch: dict[Symbol, list[Node]] = {}
    for symbol, node in zip(word, nodes, strict=True):
        if symbol in stretch:
            stretch[symbol].append(node)
            continue
        symbols.append(symbol)
        entries.append([node])
        if symbol in repeated:
            stretch[symbol] = entries[-1]
        elif symbol.tag != TEXT or len(node.text) > 5:  # "and" goes on with a list
            stretch = {}
    return _Children(tuple(symbols), entries)


def _match(slot: Slot, family: _Children) -> list[Slot | None]:
    """The slot of each child, or None."""
    word = family.word
    try:
        certain = slot._certain[word]
    except KeyError:
        if len(slot._certain) > _MOST_CACHED_WORDS:
            slot._certain.clear()
        certain = slot._certain[word] = _match_by_symbols(slot.children, word)
    return certain if certain is not None else _match_by_content(slot.children, family)


def _match_by_symbols(slots: list[Slot], word: Word) -> list[Slot | None] | None:
    """The match, if the symbols allow only one."""
    earliest = _embed(slots, word)
    if None in earliest:
        known = {slot.symbol for slot in slots}
        if any(
            found is None and symbol in known for found, symbol in zip(earliest, word, strict=True)
        ):
            return earliest if len(slots) * len(word) > _MOST_PAIRS else None
    if len(slots) * len(word) > _MOST_PAIRS or earliest == _embed(slots[::-1], word[::-1])[::-1]:
        return earliest
    return None


def _embed(slots: list[Slot], word: Word) -> list[Slot | None]:
    symbols = [slot.symbol for slot in slots]
    found: list[Slot | None] = []
    position = 0
    for symbol in word:
        try:
            position = symbols.index(symbol, position) + 1
            found.append(slots[position - 1])
        except ValueError:
            found.append(None)
    return found


def _match_by_content(slots: list[Slot], family: _Children) -> list[Slot | None]:
    word = family.word
    rivals = Counter([slot.symbol for slot in slots]) + Counter(word)
    outlines = [
        outline_of(nodes[0]) if rivals[symbol] > 2 else None
        for symbol, nodes in zip(word, family.entries, strict=True)
    ]

    def worth(slot: Slot, index: int) -> float:
        if slot.symbol != word[index]:
            return 0.0
        outline = outlines[index]
        if outline is None or slot.example is None:
            return 0.6 if slot.symbol.tag == TEXT else 1.2
        return 0.1 + similarity(slot.example, outline)

    found: list[Slot | None] = [None] * len(word)
    for position, index in best_pairs(slots, range(len(word)), worth):
        found[index] = slots[position]
    for index, symbol in enumerate(word):  # a field that has changed places is still that field
        if found[index] is None and (symbol.tag != TEXT or symbol.label):
            found[index] = next((s for s in slots if s.symbol == symbol and s not in found), None)
    return found


def _insert(slot: Slot, family: _Children, numbers: Iterator[int], must_fit: bool) -> bool:
    """Give the unmatched children slots, if their places among the others are certain."""
    found = list(family.slots)
    if not must_fit and not _places_are_certain(slot.children, found):
        return False
    position = 0
    for index, child in enumerate(found):
        if child is None:
            example = outline_of(family.entries[index][0])
            found[index] = child = Slot(next(numbers), family.word[index], example)
            slot.children.insert(position, child)
            position += 1
        else:
            position = slot.children.index(child) + 1
    family.slots = found
    slot._certain.clear()
    return True


def _places_are_certain(slots: list[Slot], found: list[Slot | None]) -> bool:
    """Whether each stretch of unmatched children lies between two neighbouring slots."""
    positions = {slot: position for position, slot in enumerate(slots)}
    before, has_gap = -1, False
    for child in found:
        if child is None:
            has_gap = True
            continue
        if has_gap and positions[child] != before + 1:
            return False
        before, has_gap = positions[child], False
    return not has_gap or before == len(slots) - 1
