"""The alphabet of one element's children: which children count as the same thing.

Two children are the same symbol when they have the same tag, the same label, and classes that
differ only as states do (`price`, `price sale`). Classes that stand side by side in one record are
different things. The cells of a table are told apart by their column alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from harvest_core.page.kinds import kind_of
from harvest_core.page.markup import CELLS, GROUP, Markup
from harvest_core.page.tree import Node, likeness
from scrapy_depta.records.families import Family, Symbol, Word, symbol_of
from scrapy_depta.records.labels import ANY_MARKED, Key, labels_at, learn_labels

_DIGITS = re.compile(r"\d+")
_MOST_VARIANTS = 40
_MOST_COMPARED = 200  # among more class lists than this, none is a variant of another

Classes = tuple[str, ...]


@dataclass(frozen=True)
class Alphabet:
    by_column: bool = False
    has_opener: bool = False  # the first child opens a run, and is like no other
    # For each tag, the class lists that were seen, and the name that stands for each.
    classes: Mapping[str, Mapping[Classes, str]] = field(default_factory=dict)
    # The symbols whose members are told apart by a label, with the labels seen.
    labels: Mapping[Key, set[str]] = field(default_factory=dict)

    def spell(self, families: list[Family]) -> list[Family]:
        """The families with their words, split where members differ in columns or labels."""
        if self.by_column:
            return [part for family in families for part in _by_columns(family)]
        for family in families:
            word = [self._symbol(nodes[0].markup) for nodes in family.columns]
            if self.has_opener and word:
                word[0] = Symbol(word[0].tag, column=0)
            family.spelt(tuple(word))
        if not self.labels:
            return families
        return [part for family in families for part in self._by_labels(family)]

    def _symbol(self, markup: Markup) -> Symbol:
        variants = self.classes.get(markup.tag)
        if variants is None:
            return symbol_of(markup)
        classes = markup.classes
        name = variants.get(classes)
        if name is None and len(variants) <= _MOST_COMPARED:
            nearest = max(variants, key=lambda other: _overlap(classes, other))
            name = variants[nearest] if _overlap(classes, nearest) else None
        return symbol_of(markup, name)

    def _by_labels(self, family: Family) -> Iterator[Family]:
        word = family.word
        labelled = {
            position: [
                label if label in seen or (is_marked and ANY_MARKED in seen) else ""
                for label, is_marked in labels_at(family, position)
            ]
            for position, symbol in enumerate(word)
            if (seen := self.labels.get(symbol[:2])) is not None
        }
        if not labelled:
            yield family
        for labels, members in _grouped(list(labelled.values())).items():
            symbols = list(word)
            for position, label in zip(labelled, labels, strict=True):
                symbols[position] = word[position]._replace(label=label)
            yield family.subset(members).spelt(tuple(symbols))


PLAIN = Alphabet()


def _grouped(columns: Sequence[Sequence[Any]]) -> dict[tuple[Any, ...], list[int]]:
    members: dict[tuple[Any, ...], list[int]] = {}
    for index, values in enumerate(zip(*columns, strict=True)):
        members.setdefault(values, []).append(index)
    return members


def _by_columns(family: Family) -> Iterator[Family]:
    if not family.columns:
        yield family
    tags = [nodes[0].tag for nodes in family.columns]
    places = [
        [getattr(node, "column", position) for node in nodes]
        for position, nodes in enumerate(family.columns)
    ]
    for columns, members in _grouped(places).items():
        word: Word = tuple(
            Symbol("td", column=column) if tag in CELLS else Symbol(tag)
            for tag, column in zip(tags, columns, strict=True)
        )
        yield family.subset(members).spelt(word)


@lru_cache(maxsize=4096)
def _overlap(classes: Classes, other: Classes) -> float:
    """The share of common classes, those that differ only in a number counting half."""
    if not classes or not other:
        return 0.0
    exact = len(set(classes) & set(other))
    stems = len({_DIGITS.sub("", c) for c in classes} & {_DIGITS.sub("", c) for c in other})
    return (exact + stems) / (2 * len({*classes, *other}))


def learn_alphabet(parent_tag: str, families: list[Family]) -> Alphabet:
    if parent_tag == "tr" and _is_grid(families):
        return Alphabet(by_column=True)
    variants: dict[str, dict[Classes, _Variant]] = {}
    for number, family in enumerate(families):
        for nodes in family.columns:
            node = nodes[0]
            of_tag = variants.setdefault(node.tag, {})
            if node.markup.classes not in of_tag:
                of_tag[node.markup.classes] = _Variant(node, {})
            of_tag[node.markup.classes].families[number] = len(family.rows)
    total = sum([len(family.rows) for family in families])
    alphabet = Alphabet(
        has_opener=parent_tag == GROUP
        and not any(f.columns and f.columns[0][0].tag in CELLS for f in families)
        and not _opens_with_a_label(families),
        classes={
            tag: _merge_variants(list(of_tag.values()), total)
            for tag, of_tag in variants.items()
            if any(of_tag)
        },
    )
    if len(variants) == 1 and all(len(family.columns) < 2 for family in families):
        return alphabet
    labels = learn_labels(alphabet.spell(families))
    return replace(alphabet, labels=labels) if labels else alphabet


def _opens_with_a_label(families: list[Family]) -> bool:
    """Whether a run's first node is one of its rows of a label and a value."""
    pairs = [pair for f in families if f.columns[1:] for pair in zip(*f.columns[:2], strict=True)]
    return (
        len(pairs) > 1
        and all(one.end - one.start > 1 and one.markup is two.markup for one, two in pairs)
        and len({one.first_text for one, _ in pairs}) == 1
        and len({len(node.children) for pair in pairs for node in pair}) == 1
    )


def _is_grid(families: list[Family]) -> bool:
    """Whether cells keep to their columns, rather than being left out when they have no value."""
    if len({len(family.columns) for family in families}) == 1:
        return True
    cells = [nodes[0] for nodes in max(families, key=lambda f: len(f.columns)).columns]
    are_placed = all(hasattr(cell, "column") for cell in cells if cell.tag in CELLS)
    return are_placed and len({cell.classes for cell in cells}) < len(cells)


@dataclass
class _Variant:
    example: Node
    families: dict[int, int]  # those it stands in, with their sizes

    @property
    def size(self) -> int:
        return sum(self.families.values())


def _merge_variants(variants: list[_Variant], total: int) -> dict[Classes, str]:
    if len(variants) == 1:
        return {variants[0].example.classes: " ".join(variants[0].example.classes)}
    variants.sort(key=lambda variant: -variant.size)
    leaders: list[_Variant] = []
    names: dict[Classes, str] = {}
    for variant in variants:
        kinship = [_kinship(leader, variant, len(variants), total) for leader in leaders[:20]]
        if kinship and max(kinship) > 0:
            leader = leaders[kinship.index(max(kinship))]
            leader.families |= variant.families
        else:
            leaders.append(leader := variant)
        classes = variant.example.classes
        if len(names) < _MOST_VARIANTS or not _overlap(leader.example.classes, classes):
            names[classes] = " ".join(leader.example.classes)
    return names


def _kinship(leader: _Variant, variant: _Variant, variants: int, total: int) -> float:
    """Above zero where `variant` is `leader` in another state."""
    one, other = leader.example, variant.example
    are_apart = leader.families.keys().isdisjoint(variant.families)
    # Side by side, they are one list only if each member brings a class of its own.
    if not are_apart and (variants <= 4 or variant.size > max(1, 0.3 * total)):
        return 0.0
    overlap, alike = _overlap(one.classes, other.classes), likeness(one.shape, other.shape)
    same_kind = kind_of(one.first_text) == kind_of(other.first_text)
    if not are_apart:
        return overlap * (alike >= 0.7 and same_kind and overlap >= 0.2)
    if overlap:
        return overlap + alike + same_kind
    if not one.classes or not other.classes:
        # One takes the other's place only if it is always there.
        completes = leader.size + variant.size >= 0.9 * total
        return 0.1 * (completes and alike >= 0.5 and same_kind)
    is_stripe = one.tag == "tr" and same_kind and len(one.children) == len(other.children) > 1
    return 0.1 * (alike >= 0.7 and (one.shape.bit_count() > 2 or is_stripe))
