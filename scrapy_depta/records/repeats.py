"""Which children of an element form a list, rather than being fields that look alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from harvest_core.page.kinds import PROSE, kind_of
from harvest_core.page.markup import GROUP, TEXT
from harvest_core.page.tree import Node, likeness
from harvest_core.page.words import mentions, word_set
from scrapy_depta.records.families import Family, Symbol
from scrapy_depta.records.grammar import infer, repeated

_LIST_WORDS = word_set("tag category genre keyword")
_SAMPLE = 8
_LONGEST_RUN = 4
_MOST_FIELDS_ALIKE = 12


def repeated_symbols(parent_tag: str, families: Sequence[Family]) -> frozenset[Symbol]:
    doubled = {
        symbol
        for family in families
        if len(set(family.word)) < len(family.word)
        for symbol, count in Counter(family.word).items()
        if count > 1
    }
    if not doubled:
        return frozenset()
    varying = {s for s in doubled if len({f.word.count(s) for f in families} - {0}) > 1}
    by_grammar = _repeated_in_grammar(doubled, families) & varying if varying else set()
    return frozenset(s for s in doubled if _is_list(s, s in by_grammar, parent_tag, families))


def _repeated_in_grammar(doubled: set[Symbol], families: Sequence[Family]) -> set[Symbol]:
    """Children that never come twice are left out, but still part those on either side."""
    numbers = {symbol: number for number, symbol in enumerate(sorted(doubled, key=repr), 1)}
    sequences = set()
    for family in families:
        sequence: list[int] = []
        for number, run in groupby([numbers.get(symbol, 0) for symbol in family.word]):
            sequence += [number] * (min(len(list(run)), _LONGEST_RUN) if number else 1)
        sequences.add(tuple(sequence))
    found = repeated(infer(sequences))
    return {symbol for symbol, number in numbers.items() if number in found}


def _is_list(symbol: Symbol, repeats: bool, parent_tag: str, families: Sequence[Family]) -> bool:
    """The grammar says what repeats; the content has to agree, or to be plain by itself."""
    counts = {family.word.count(symbol) for family in families} - {0}
    lists: list[Sequence[Node]] = []
    for family in families:
        columns = [c[:3] for c, s in zip(family.columns, family.word, strict=True) if s == symbol]
        if len(columns) > 1 and len(lists) < _SAMPLE:
            lists += zip(*columns, strict=True)
    if not repeats:
        is_gallery = parent_tag != GROUP and not any(node.has_text for node in lists[0])
        return (is_gallery or _are_unordered(symbol, lists)) and _are_alike(lists)
    if symbol.tag == "p" and _are_paragraphs(lists):
        return True
    if max(counts) > _MOST_FIELDS_ALIKE and len(counts) > 2:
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


def _are_paragraphs(lists: Sequence[Sequence[Node]]) -> bool:
    """Whether running text comes in more than one place, rather than once among short fields."""
    places = {place for nodes in lists for place, n in enumerate(nodes) if kind_of(n.text) == PROSE}
    return 0 in places and len(places) > 1


def _are_alike(lists: Sequence[Sequence[Node]]) -> bool:
    verdicts = [
        likeness(one.shape, other.shape) >= 0.6 and kind_of(one.text) == kind_of(other.text)
        for nodes in lists
        for one, other in pairwise(nodes[:5])
    ]
    return sum(verdicts) >= 0.7 * len(verdicts)
