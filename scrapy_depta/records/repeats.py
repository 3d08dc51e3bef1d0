"""Which children of an element form a list, rather than being fields that look alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from scrapy_depta.page.kinds import kind_of
from scrapy_depta.page.markup import GROUP, TEXT
from scrapy_depta.page.tree import Node, likeness
from scrapy_depta.page.words import mentions, word_set
from scrapy_depta.records.families import Family, Symbol

_LIST_WORDS = word_set("tag category genre keyword")
_SAMPLE = 8


def repeated_symbols(parent_tag: str, families: Sequence[Family]) -> frozenset[Symbol]:
    doubled = {
        symbol
        for family in families
        if len(set(family.word)) < len(family.word)
        for symbol, count in Counter(family.word).items()
        if count > 1
    }
    return frozenset([symbol for symbol in doubled if _is_list(symbol, parent_tag, families)])


def _is_list(symbol: Symbol, parent_tag: str, families: Sequence[Family]) -> bool:
    counts = {family.word.count(symbol) for family in families} - {0}
    lists: list[Sequence[Node]] = []
    for family in families:
        columns = [c[:3] for c, s in zip(family.columns, family.word, strict=True) if s == symbol]
        if len(columns) > 1 and len(lists) < _SAMPLE:
            lists += zip(*columns, strict=True)
    if len(counts) == 1:
        is_gallery = parent_tag != GROUP and not any(node.has_text for node in lists[0])
        return (is_gallery or _are_unordered(symbol, lists)) and _are_alike(lists)
    if max(counts) > 12 and len(counts) > 2:
        return True
    return (symbol.tag != TEXT or len(counts) > 2) and _are_alike(lists)


def _are_unordered(symbol: Symbol, lists: Sequence[Sequence[Node]]) -> bool:
    """Whether lists of one length are still lists: bullet points, or values that change places."""
    texts = [[node.text for node in nodes[:8]] for nodes in lists]
    if symbol.tag == "li" and all(len(text) > 20 for text in texts[0]):
        return True
    if symbol.tag not in ("a", "li") and not mentions([symbol.class_name], _LIST_WORDS):
        return False
    places = {(text, place) for row in texts for place, text in enumerate(row)}
    words = [text for text, _ in places if any(map(str.isalpha, text))]
    return len(set(words)) < len(words) or mentions([symbol.class_name], _LIST_WORDS)


def _are_alike(lists: Sequence[Sequence[Node]]) -> bool:
    verdicts = [
        likeness(one.shape, other.shape) >= 0.6 and kind_of(one.text) == kind_of(other.text)
        for nodes in lists
        for one, other in pairwise(nodes[:5])
    ]
    return sum(verdicts) >= 0.7 * len(verdicts)
