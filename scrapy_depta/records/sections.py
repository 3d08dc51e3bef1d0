"""The headings that split a list into sections."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.markup import HEADINGS
from harvest_core.page.tree import Node, Tree
from harvest_core.page.words import word_set, words_of

_HEADING_TAGS = HEADINGS | {"caption", "legend", "summary"}
_HEADING_WORDS = word_set("head header heading title headline date day group section")
_LONGEST = 100
_LEVELS = 7
_SIBLINGS = 3
_SAMPLE = 50


class Heading(NamedTuple):
    """How the heading of a section is marked up."""

    tag: str
    class_name: str = ""

    def fits(self, element: HtmlElement) -> bool:
        return (
            element.tag == self.tag
            and (not self.class_name or self.class_name in element.get("class", "").split())
            and (self.tag != "tr" or len(element) == 1)
        )


def find_heading(records: Sequence[Node]) -> Heading | None:
    """The kind of heading that stands before the first record and between later ones."""
    votes: Counter[Heading] = Counter()
    gaps = [(before, record) for before, record in pairwise(records) if record.start > before.end]
    for before, record in gaps[:_SAMPLE]:
        votes.update(islice(_headings_before(record, before.end), 1))
    for heading, _ in votes.most_common(2):
        texts = sections_of(records, heading)
        if sum(map(bool, texts)) >= 0.8 * len(texts) and len(set(texts) - {None}) > 1:
            return heading
    return None


def _headings_before(record: Node, earliest: int) -> Iterator[Heading]:
    node = record.children[0]
    for _ in range(_LEVELS):
        if node.parent is None:
            return
        siblings = node.parent.children
        position = bisect_left(siblings, node.start, key=attrgetter("start"))
        for sibling in reversed(siblings[max(0, position - _SIBLINGS) : position]):
            if earliest <= sibling.start and (heading := _as_heading(sibling)):
                yield heading
        node = node.parent


def _as_heading(node: Node) -> Heading | None:
    if node.end - node.start > 6:
        return None
    name = next(iter(node.classes), "")
    if len(node.text) <= _LONGEST and (
        node.tag in _HEADING_TAGS
        or (node.tag == "tr" and len(node.element) == 1)
        or _HEADING_WORDS.intersection(words_of(name))
    ):
        return Heading(node.tag, name)
    return next(filter(None, map(_as_heading, node.children)), None)


def sections_of(records: Sequence[Node], heading: Heading) -> list[str | None]:
    """For each record, the text of the last heading before it."""
    firsts = [record.children[0].element for record in records]
    parts = {node.element for record in records for node in record.children}
    texts: dict[HtmlElement, str | None] = dict.fromkeys(firsts)
    root, tree, current = firsts[0].getroottree().getroot(), Tree(), None
    for element in root.iter(heading.tag, *{str(element.tag) for element in firsts}):
        if element in texts:
            texts[element] = current
        elif heading.fits(element) and parts.isdisjoint([element, *element.iterancestors()]):
            current = tree.build(element).text.replace("\n", " ") or current
    return [texts[element] for element in firsts]
