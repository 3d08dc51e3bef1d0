"""The ways in which some of a container's children could be the starts of records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from harvest_core.page.gaps import SPACED
from harvest_core.page.markup import CELLS, INLINE, TEXT, Markup
from harvest_core.page.tree import BLANK_LINE, LINE_BREAK, RULE, Node
from scrapy_depta.records.cuts import Opener, lead_of


def openers_of(children: Sequence[Node]) -> Iterator[tuple[Opener, list[int]]]:
    """By class, by tag, by first content and by the break before: each distinct choice once."""
    by_tag: dict[str, dict[Markup, list[int]]] = {}
    by_markup: dict[Markup, list[int]] = defaultdict(list)
    for index, child in enumerate(children):
        by_markup[child.markup].append(index)
    for markup, indexes in by_markup.items():
        by_tag.setdefault(markup.tag, {})[markup] = indexes
    found: dict[tuple[int, ...], Opener] = {}
    for tag, variants in by_tag.items():
        if tag == TEXT or len(indexes := sorted(chain(*variants.values()))) < 2:
            continue
        has_classes = any(markup.classes for markup in variants)
        for name, members in _by_class(variants) if has_classes else ():
            found.setdefault(tuple(members), Opener(tag, name))
        if len(indexes) > 2 or tag in CELLS or not has_classes:
            found.setdefault(tuple(indexes), Opener(tag))
        if len(indexes) > 3 and _lacks_telling_classes(tag, variants):
            by_lead: dict[str, list[int]] = {}
            leads: dict[int, str] = {}  # equal shapes nearly always begin alike
            for index in indexes:
                node = children[index]
                lead = leads.get(node.shape) or leads.setdefault(node.shape, lead_of(node))
                by_lead.setdefault(lead, []).append(index)
            for lead, members in by_lead.items():
                found.setdefault(tuple(members), Opener(tag, lead=lead))
    if len(children) > 5 and (len(by_tag) > 1 or not children[0].markup.is_block):
        for opener, members in _after_breaks(children):
            found.setdefault(tuple(members), opener)
    if len(children) > 3 and (parent := children[0].parent) and parent.element.get(SPACED):
        members = [
            index for index, child in enumerate(children) if child.after == RULE or not index
        ]
        found.setdefault(tuple(members), Opener("", after=RULE))
    for starts, opener in found.items():
        if len(starts) > 1:
            yield opener, list(starts)


def _lacks_telling_classes(tag: str, variants: dict[Markup, list[int]]) -> bool:
    return tag != "li" and (tag == "tr" or any(not markup.classes for markup in variants))


def _by_class(variants: dict[Markup, list[int]]) -> Iterator[tuple[str, list[int]]]:
    """The children that have each leading class: the one that a child shares with most others."""
    having: dict[str, list[int]] = {}
    for markup, indexes in variants.items():
        for name in markup.classes:
            having.setdefault(name, []).extend(indexes)

    def merit(name: str) -> tuple[int, int]:
        return len(having[name]), -_digits_in(name)

    leading = [
        markup.classes[0] if len(markup.classes) == 1 else max(markup.classes, key=merit)
        for markup in variants
        if markup.classes
    ]
    for name in dict.fromkeys(leading):
        yield name, sorted(set(having[name]))


@lru_cache(maxsize=8192)
def _digits_in(name: str) -> int:
    """A number of several digits belongs to one page; one digit is mostly a grid width."""
    return sum(map(str.isdecimal, name))


def _after_breaks(children: Sequence[Node]) -> Iterator[tuple[Opener, list[int]]]:
    """Openers for flat text, where only a rule, a blank line or a line break parts the records."""
    broken = [(index, child) for index, child in enumerate(children) if child.after]
    if len(broken) < 2:
        return
    for after in sorted({child.after for _, child in broken} & {RULE, BLANK_LINE, LINE_BREAK}):
        heads = [
            (0, children[0]),
            *[entry for entry in broken if entry[1].after >= after and entry[0]],
        ]
        for tag in ["", *sorted({child.tag for _, child in heads} & INLINE)]:
            members = [index for index, child in heads if child.tag == tag or not tag]
            if len(members) > 2:
                yield Opener(tag, after=after), members
