"""Instances of one element whose children have the same markup, so that they align as one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from harvest_core.page.markup import PUNCTUATION, SHORT_TEXT, Markup
from harvest_core.page.tree import Node
from scrapy_depta.records.flow import Flow


class Symbol(NamedTuple):
    """What a child is, as far as its markup and label tell."""

    tag: str
    class_name: str = ""
    label: str = ""
    column: int | None = None


Word = tuple[Symbol, ...]


@lru_cache(maxsize=4096)
def symbol_of(markup: Markup, name: str | None = None) -> Symbol:
    """By all its classes, unless a `name` stands for them."""
    return Symbol(markup.tag, " ".join(markup.classes) if name is None else name)


@dataclass(slots=True)
class Family:
    rows: Sequence[int]  # the record of each member
    columns: list[Sequence[Node]]  # for each position, the child that each member has there
    word: Word = ()
    positions: Sequence[Sequence[int]] = ()  # for each symbol of the word, where it stands

    def spelt(self, word: Word) -> Family:
        self.word, self.positions = word, list(zip(range(len(word))))
        return self

    def members(self) -> Iterator[Family]:
        for index, row in enumerate(self.rows):
            columns: list[Sequence[Node]] = [(nodes[index],) for nodes in self.columns]
            yield Family((row,), columns, self.word, self.positions)

    def subset(self, indexes: Sequence[int]) -> Family:
        if len(indexes) == len(self.rows):
            return self
        return Family(
            [self.rows[i] for i in indexes], [[nodes[i] for i in indexes] for nodes in self.columns]
        )

    def fold(self, repeated: Container[Symbol]) -> None:
        """Make each run of a repeated symbol one symbol of the word."""
        symbols: list[Symbol] = []
        positions: list[list[int]] = []
        stretch: dict[Symbol, list[int]] = {}
        for position, symbol in enumerate(self.word):
            if symbol in stretch:
                stretch[symbol].append(position)
                continue
            symbols.append(symbol)
            positions.append([position])
            if symbol in repeated:
                stretch[symbol] = positions[-1]
            elif self.columns[position][0].markup is not SHORT_TEXT:  # "and" goes on with a list
                stretch = {}
        self.word, self.positions = tuple(symbols), positions


def families_of(rows: Sequence[int], nodes: Sequence[Node], flow: Flow) -> list[Family]:
    sequences = [node.children or node.parts for node in nodes]
    if flow.cells:
        sequences = [_with_blanks(node, flow.cells) for node in nodes]
    if flow.regroups:
        sequences = [flow.join(children) for children in sequences]
    markups = tuple([child.markup for children in sequences for child in children])
    sizes = list(map(len, sequences))
    if sizes.count(sizes[0]) == len(sizes) and markups == markups[: sizes[0]] * len(sizes):
        return [_family(rows, list(zip(*sequences, strict=True)))]
    by_markup: dict[tuple[Markup, ...], list[int]] = defaultdict(list)
    start = 0
    for index, end in enumerate(accumulate(sizes)):
        by_markup[markups[start:end]].append(index)
        start = end
    return [
        _family(
            [rows[i] for i in members], list(zip(*[sequences[i] for i in members], strict=True))
        )
        for members in by_markup.values()
    ]


def _with_blanks(node: Node, cells: int) -> Sequence[Node]:
    if len(node.children) >= cells or len(node.element) != cells or not node.children:
        return node.parts
    filled = {child.element: child for child in node.children}
    if node.element in filled:  # bare text
        return node.children
    return [filled.get(element) or node.tree.build(element) for element in node.element]


def _family(rows: Sequence[int], columns: Sequence[Sequence[Node]]) -> Family:
    """Punctuation between children only parts them."""
    if len(columns) == 1:
        return Family(rows, [columns[0]])
    return Family(rows, [column for column in columns if column[0].markup is not PUNCTUATION])
