"""Which children of an element form a list, rather than being fields that look alike."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from scrapy_depta.page.kinds import kind_of
from scrapy_depta.page.tree import GROUP, TEXT, Node, likeness
from scrapy_depta.records.symbols import Symbol

_SAMPLE = 40


def repeated_symbols(
    parent: Node, sequences: Sequence[Sequence[Node]], words: Sequence[tuple[Symbol, ...]]
) -> frozenset[Symbol]:
    doubled = {symbol for word in set(words) for symbol in word if word.count(symbol) > 1}
    repeated = set()
    for symbol in doubled:
        members = [
            [node for node, other in zip(nodes, word, strict=True) if other == symbol]
            for nodes, word in zip(sequences, words, strict=True)
            if symbol in word
        ]
        counts = {len(nodes) for nodes in members}
        several = [nodes for nodes in members if len(nodes) > 1][:_SAMPLE]
        if not _are_alike(several):
            if max(counts) > 12 and len(counts) > 2:
                repeated.add(symbol)
            continue
        is_picture = not any(node.has_text for node in several[0])
        if (len(counts) > 1 and (symbol.tag != TEXT or len(counts) > 2)) or (
            is_picture and parent.tag != GROUP
        ):
            repeated.add(symbol)
    return frozenset(repeated)


def _are_alike(lists: Sequence[Sequence[Node]]) -> bool:
    return (
        fmean(
            [
                likeness(one.shape, other.shape) >= 0.6 and kind_of(one.text) == kind_of(other.text)
                for nodes in lists
                for one, other in pairwise(nodes[:7])
            ]
        )
        >= 0.7
    )
