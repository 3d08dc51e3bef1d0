"""The records' common tree, and the matching of one element's children to its slots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from harvest_core.page.markup import TEXT
from scrapy_depta.records.families import Family, Symbol, Word
from scrapy_depta.records.flow import Flow
from scrapy_depta.records.grammar import Expression, infer
from scrapy_depta.records.matching import Outline, best_pairs, outline_of, similarity
from scrapy_depta.records.symbols import PLAIN, Alphabet

_MOST_CACHED_WORDS = 256
_MOST_PAIRS = 10_000  # beyond this, children are paired in order, without weighing content

Match = Sequence["Slot | None"]  # for each symbol of a word


@dataclass(eq=False, slots=True)
class Slot:
    """One place in the records' common tree."""

    number: int
    symbol: Symbol
    example: Outline | None = None  # tells apart siblings that share a symbol
    flow: Flow | None = None  # None until the slot has seen its instances
    alphabet: Alphabet = PLAIN
    repeated: frozenset[Symbol] = frozenset()
    children: list[Slot] = field(default_factory=list)
    # The sequences of child slots that were seen. A repeat is cut short after three.
    sequences: frozenset[tuple[int, ...]] = frozenset()
    certain: dict[Word, Match | None] = field(default_factory=dict, repr=False)

    @property
    def grammar(self) -> Expression:
        return infer(self.sequences)

    def walk(self) -> Iterator[Slot]:
        stack = [self]
        while stack:
            slot = stack.pop()
            yield slot
            stack += slot.children[::-1]

    def copy(self) -> Slot:
        return replace(self, children=[child.copy() for child in self.children], certain={})


def match_by_symbols(parent: Slot, word: Word) -> Match | None:
    """The match, if the symbols allow only one."""
    if word not in parent.certain:
        if len(parent.certain) > _MOST_CACHED_WORDS:
            parent.certain.clear()
        parent.certain[word] = _only_match(parent.children, word)
    return parent.certain[word]


def _only_match(slots: list[Slot], word: Word) -> Match | None:
    if not slots:
        return [None] * len(word)
    earliest = _embed(slots, word)
    if len(slots) * len(word) > _MOST_PAIRS:
        return earliest
    if None in earliest:
        missed = {symbol for symbol, slot in zip(word, earliest, strict=True) if slot is None}
        if any(slot.symbol in missed for slot in slots):
            return None
    return earliest if earliest == _embed(slots[::-1], word[::-1])[::-1] else None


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


def match_by_content(parent: Slot, family: Family) -> Match:
    """The best match for the family's first member."""
    slots, word = parent.children, family.word
    if len(slots) * len(word) > _MOST_PAIRS:
        return _embed(slots, word)
    rivals = Counter([*word, *[slot.symbol for slot in slots]])
    outlines = [
        outline_of(family.columns[positions[0]][0]) if rivals[symbol] > 2 else None
        for symbol, positions in zip(word, family.positions, strict=True)
    ]

    def worth(slot: Slot, index: int) -> float:
        if slot.symbol != word[index]:
            return 0.0
        outline = outlines[index]
        if outline is None or slot.example is None:
            return 0.6 if slot.symbol.tag == TEXT else 1.0
        return 0.1 + similarity(slot.example, outline)

    found: list[Slot | None] = [None] * len(word)
    for position, index in best_pairs(slots, range(len(word)), worth):
        found[index] = slots[position]
    for index, symbol in enumerate(word):  # a field that has changed places is still that field
        if found[index] is None and (symbol.tag != TEXT or symbol.label):
            found[index] = next((s for s in slots if s.symbol == symbol and s not in found), None)
    return found
