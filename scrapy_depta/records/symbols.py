"""The alphabet of one element's children: which children count as the same thing.

Two children are the same symbol when they have the same tag, the same label, and classes that
differ only as states do (`price`, `price sale`). Classes that stand side by side in one record are
different things. The cells of a table are told apart by their column alone.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapy_depta.page.kinds import MAX_LABEL_LENGTH, kind_of, split_label
from scrapy_depta.page.roles import lasting_classes
from scrapy_depta.page.tree import CELLS, TEXT, Node, likeness

_DIGITS = re.compile(r"\d+")
_LABEL_TAGS = frozenset(("dt", "th", "label"))
_MOST_VARIANTS = 40


class Symbol(NamedTuple):
    tag: str
    class_name: str = ""
    label: str = ""
    column: int | None = None


@dataclass
class Alphabet:
    by_column: bool = False
    # For each tag, the class lists that were seen, and the class that stands for each.
    classes: dict[str, dict[tuple[str, ...], str]] = field(default_factory=dict)
    # The (tag, class) pairs whose members are told apart by a label, with the labels seen.
    labels: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    _known: dict[tuple[str, tuple[str, ...]], Symbol] = field(default_factory=dict, repr=False)

    def symbols(self, nodes: Sequence[Node]) -> tuple[Symbol, ...]:
        if self.by_column:
            return tuple([_cell_symbol(node, index) for index, node in enumerate(nodes)])
        known = self._known
        symbols = [known.get((node.tag, node.classes)) or self._classify(node) for node in nodes]
        if self.labels:
            for index, symbol in enumerate(symbols):
                if (seen := self.labels.get(symbol[:2])) is not None:
                    label, is_marked = label_at(nodes, index)
                    if is_marked or label in seen:
                        symbols[index] = symbol._replace(label=label)
        return tuple(symbols)

    def _classify(self, node: Node) -> Symbol:
        classes = lasting_classes(node.classes)
        variants = self.classes.get(node.tag, {})
        name = variants.get(classes)
        if name is None:
            nearest = max(variants, key=lambda other: _overlap(classes, other), default=())
            name = variants[nearest] if _overlap(classes, nearest) else " ".join(classes)
        if len(self._known) > 1000:  # classes that hold a record's id
            self._known.clear()
        self._known[node.tag, node.classes] = symbol = Symbol(node.tag, name)
        return symbol


def _cell_symbol(node: Node, index: int) -> Symbol:
    if node.tag not in CELLS:
        return Symbol(node.tag)
    return Symbol("td", column=getattr(node, "column", index))


def _overlap(classes: tuple[str, ...], other: tuple[str, ...]) -> float:
    """The share of common classes, those that differ only in a number counting half."""
    if not classes or not other:
        return 0.0
    exact = len(set(classes) & set(other))
    stems = len({_DIGITS.sub("", c) for c in classes} & {_DIGITS.sub("", c) for c in other})
    return (exact + stems) / (2 * len({*classes, *other}))


def label_at(nodes: Sequence[Node], index: int) -> tuple[str, bool]:
    """What may be the label of a child, and whether a colon or its tag marks it as one."""
    node = nodes[index]
    if own := _as_label(node):
        return own, True
    if index and (before := _as_label(nodes[index - 1])) and not node.after:
        return before, True
    text = node.first_text
    if label := split_label(text)[0]:
        return label, True
    has_more = node.end - node.start > 1
    return (text if has_more and len(text) <= MAX_LABEL_LENGTH else ""), False


def _as_label(node: Node) -> str:
    """The node's text if it is nothing but a label."""
    if node.end - node.start not in (1, 2):
        return ""
    label, rest = split_label(node.text)
    if label:
        return "" if rest else label
    return rest if node.tag in _LABEL_TAGS and len(rest) <= MAX_LABEL_LENGTH else ""


def learn_alphabet(parents: Sequence[Node], sequences: Sequence[Sequence[Node]]) -> Alphabet:
    if parents[0].tag == "tr" and _is_grid(sequences):
        return Alphabet(by_column=True)
    variants: dict[str, dict[tuple[str, ...], _Variant]] = {}
    for number, nodes in enumerate(sequences):
        for node in nodes:
            of_tag = variants.setdefault(node.tag, {})
            classes = lasting_classes(node.classes)
            if classes not in of_tag:
                of_tag[classes] = _Variant(classes, node, set())
            of_tag[classes].instances.add(number)
    alphabet = Alphabet(
        classes={
            tag: _merge_variants(list(of_tag.values()), len(sequences))
            for tag, of_tag in variants.items()
            if any(of_tag)
        }
    )
    alphabet.labels = _labelled(alphabet, sequences)
    return alphabet


def _is_grid(rows: Sequence[Sequence[Node]]) -> bool:
    """Whether cells keep to their columns, rather than being left out when they have no value."""
    if all(hasattr(cell, "column") for row in rows for cell in row if cell.tag in CELLS):
        first = [cell.classes for cell in max(rows, key=len)]
        told_by_class = len(set(first)) == len(first) and len({len(row) for row in rows}) > 1
        return not told_by_class
    return len({len(row) for row in rows}) == 1


@dataclass
class _Variant:
    classes: tuple[str, ...]
    example: Node
    instances: set[int]


def _merge_variants(variants: list[_Variant], total: int) -> dict[tuple[str, ...], str]:
    variants.sort(key=lambda variant: -len(variant.instances))
    leaders: list[_Variant] = []
    names: dict[tuple[str, ...], str] = {}
    for variant in variants:
        kinship = [_kinship(leader, variant, len(variants), total) for leader in leaders[:20]]
        if kinship and max(kinship) > 0:
            leader = leaders[kinship.index(max(kinship))]
            leader.instances |= variant.instances
        else:
            leaders.append(leader := variant)
        if len(names) < _MOST_VARIANTS or not _overlap(leader.classes, variant.classes):
            names[variant.classes] = " ".join(leader.classes)
    return names


def _kinship(leader: _Variant, variant: _Variant, variants: int, total: int) -> float:
    """Above zero where `variant` is `leader` in another state."""
    overlap = _overlap(leader.classes, variant.classes)
    one, other = leader.example, variant.example
    alike = likeness(one.shape, other.shape)
    same_kind = kind_of(one.text) == kind_of(other.text)
    if leader.instances.isdisjoint(variant.instances):
        if overlap:
            return overlap + alike + same_kind
        if not leader.classes or not variant.classes:
            # One takes the other's place only if it is always there.
            completes = len(leader.instances) + len(variant.instances) >= 0.9 * total
            return 0.1 * (completes and alike >= 0.5 and same_kind)
        return 0.1 * (alike >= 0.7 and one.shape.bit_count() > 2)
    # Side by side, they are one list only if each member brings a class of its own.
    is_rare = len(variant.instances) <= max(1, 0.3 * total) and variants > 4
    return overlap * (is_rare and alike >= 0.7 and same_kind and overlap >= 0.2)


def _labelled(
    alphabet: Alphabet, sequences: Sequence[Sequence[Node]]
) -> dict[tuple[str, str], set[str]]:
    """The symbols whose members nearly all carry one of a few labels."""
    labels: dict[tuple[str, str], Counter[str]] = {}
    marked: set[tuple[tuple[str, str], str]] = set()
    crowded: set[tuple[str, str]] = set()
    sample = sequences[:: len(sequences) // 50 | 1]
    for nodes in sample:
        keys = [symbol[:2] for symbol in alphabet.symbols(nodes)]
        seen = set()
        for index, key in enumerate(keys):
            label, is_marked = label_at(nodes, index)
            labels.setdefault(key, Counter())[label] += 1
            if is_marked:
                marked.add((key, label))
            if key in seen:
                crowded.add(key)
            seen.add(key)
    chosen = {}
    for key, counts in labels.items():
        steady = {
            label: count
            for label, count in counts.items()
            if label
            and count <= 1.2 * len(sample)
            and (count >= max(2, 0.3 * len(sample)) or ((key, label) in marked and count > 1))
        }
        share = sum(steady.values()) / counts.total()
        is_marked = any((key, label) in marked for label in steady)
        if key in crowded:
            told = share >= 0.7 or (is_marked and max(steady.values()) >= 0.5 * len(sample))
        else:
            told = is_marked and share >= 0.9 and (key[0] == TEXT or not key[1])
        if told:
            chosen[key] = set(steady)
    return chosen
