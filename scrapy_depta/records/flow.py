"""Which markup lies inside one value, and which parts one value from the next.

A highlight, a link in a sentence, the paragraphs of a post and the digits of a split price all
stand inside one value. They are told from fields by comparing the same element over all records:
fields keep their place, and markup inside running text does not.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harvest_core.page.kinds import has_words, is_one_date, is_one_price, split_label
from harvest_core.page.markup import FORMATTING, GROUP, HEADINGS, INLINE, TEXT
from harvest_core.page.tree import Node, text_run
from harvest_core.page.words import mentions, word_set
from scrapy_depta.records.grid import rows_of

_EMPHASIS = word_set("b code em i mark strong sub sup u abbr acronym nobr wbr")
_HIGHLIGHT_WORDS = word_set("highlight highlighted hl hilite hit match keyword term")
_PROSE_BLOCKS = word_set("p blockquote ul ol pre")
_PROSE_WORDS = word_set(
    "body content description desc excerpt message msg summary text teaser abstract"
)
_BADGE_WORDS = word_set("badge flag ribbon")
_WRAPPING = word_set("div span font center blockquote section")
_NOTE = re.compile(r"\s?[（(]\D{1,8}[)）]$")  # such as "(net)" after a price
_SAMPLE = 16


@dataclass(frozen=True)
class Flow:
    """How the children of an element join into runs of text."""

    whole: bool = False  # the element is one value
    plain: bool = False  # it has never had an element inside
    split: bool = False  # that value is a price or a date set in several pieces
    prose: bool = False  # all children join, across lines, except those in `fields`
    inline: frozenset[str] = frozenset()  # children that join the text beside them
    fields: frozenset[str] = frozenset()  # children that never join; "^" marks a first child
    cells: int = 0  # with this many child elements, an empty one holds its place
    wrappers: frozenset[str] = frozenset()  # children that only some records put around a field
    rows: bool = False  # a table's rows are a list, and its header only names their cells

    @property
    def regroups(self) -> bool:
        return bool(self.prose or self.inline or self.wrappers or self.rows)

    def join(self, children: Sequence[Node]) -> Sequence[Node]:
        if self.rows:
            return [row for child in children for row in _data_rows(child)]
        if self.wrappers:
            children = [self._unwrapped(child) for child in children]
        if len(children) < 2 or not (self.prose or self.inline):
            return children
        joined: list[Node] = []
        run: list[Node] = []
        for index, child in enumerate(children):
            joins = self._joins(child, index)
            if run and not (joins and (self.prose or not child.after)):
                joined += self._closed(run)
                run = []
            if joins:
                run.append(child)
            else:
                joined.append(child)
        return joined + self._closed(run)

    def _unwrapped(self, node: Node) -> Node:
        while node.markup.key in self.wrappers and len(node.children) == 1:
            node = node.children[0]
        return node

    def _joins(self, child: Node, index: int) -> bool:
        if child.tag == TEXT:
            return True
        key = child.markup.key
        if key in self.fields or (index == 0 and f"^{key}" in self.fields):
            return False
        return self.prose or (key in self.inline and not _is_label(child))

    def _closed(self, run: list[Node]) -> list[Node]:
        is_text = self.prose or any(node.tag == TEXT and has_words(node.text) for node in run)
        return [text_run(run)] if run and is_text else run


def _is_label(node: Node) -> bool:
    return node.first_text.endswith((":", "：")) and node.end - node.start == 1


WHOLE = Flow(whole=True)
PLAIN = Flow(whole=True, plain=True)
STRUCTURED = Flow()


def learn_flow(nodes: Sequence[Node], is_record: bool) -> Flow:
    """The flow of one element, from its instances in all records."""
    filled = [node for node in nodes if node.children]
    if not filled:
        return PLAIN
    if not is_record and nodes[0].tag == "table" and all(map(_has_headers, filled[:_SAMPLE])):
        return Flow(rows=True)
    # One of each shape, so that markup which only one record has is seen.
    by_shape = list({node.shape: node for node in filled}.values())
    wrappers = _wrappers(by_shape) if len(by_shape) > 1 else frozenset()
    sample = [node for node in nodes[:: len(nodes) // _SAMPLE + 1] if node.end > node.start]
    is_group = nodes[0].tag == GROUP
    if sample and not is_group and _is_split_value(sample):
        return Flow(whole=True, split=True)
    if sample and _is_word_by_word(sample):
        return WHOLE
    tags = {child.tag for node in by_shape for child in node.children}
    if len(filled) == len(nodes) and TEXT not in tags and tags.isdisjoint(_PROSE_BLOCKS):
        cells = _cell_count(nodes, by_shape)
        return Flow(wrappers=wrappers, cells=cells) if wrappers or cells else STRUCTURED
    if not is_group and _is_one_phrase(nodes, filled, by_shape):
        return WHOLE
    sample = [node for node in dict.fromkeys([*sample, *by_shape[:_SAMPLE]]) if node.has_text]
    if not sample:
        return STRUCTURED
    steady = _steady_children(sample)
    if not is_group and _is_prose(sample, steady, is_record):
        return Flow(prose=True, whole=not steady, fields=steady)
    first_only = frozenset(key for key in steady if key[0] == "^")
    flow = Flow(inline=_inline_keys(sample), fields=first_only, wrappers=wrappers)
    return WHOLE if not is_group and _is_one_text(by_shape + sample, flow) else flow


def _has_headers(table: Node) -> bool:
    head, *rows = rows_of(table) or [table]
    is_even = {len(row.children) for row in rows} <= {len(head.children)}
    return len(head.children) > 1 and is_even and all(cell.tag == "th" for cell in head.children)


def _data_rows(part: Node) -> list[Node]:
    """Of a row, or of a table's head or body. A caption stays as it is."""
    rows = [part] if part.tag == "tr" else [row for row in part.children if row.tag == "tr"]
    return [r for r in rows if any(cell.tag != "th" for cell in r.children)] if rows else [part]


def holds_several_values(node: Node) -> bool:
    """Whether markup inside an element sets off another price, or a badge."""
    parts = [child for child in node.children if child.has_text]
    return len(parts) > 1 and (
        sum(is_one_price(part.text) for part in parts) > 1
        or any(mentions(part.classes, _BADGE_WORDS) for part in parts)
    )


def _cell_count(nodes: Sequence[Node], kinds: Sequence[Node]) -> int:
    """The number of children, if they are the cells of a table that is made of other elements."""
    first = nodes[0]
    size = len(first.element)
    if (
        size < 2
        or first.tag in ("tr", GROUP)
        or len({child.markup for child in first.children}) > 1
    ):
        return 0
    is_even = all(len(node.element) == size for node in nodes)
    tags = {element.tag for node in kinds for element in node.element}
    return size if is_even and len(tags) == 1 else 0


def _is_one_phrase(nodes: Sequence[Node], filled: Sequence[Node], kinds: Sequence[Node]) -> bool:
    """Whether it is a paragraph that is mostly plain, with a link or emphasis now and then."""
    return (
        nodes[0].tag in ("p", "dd", "blockquote")
        and 2 * len(filled) <= len(nodes)
        and all(_is_plain_inline(child) for node in kinds for child in node.children)
    )


def _is_plain_inline(node: Node) -> bool:
    return node.tag == TEXT or (node.tag in INLINE and not node.classes and not node.after)


def _lineage(node: Node | None) -> Iterator[Node]:
    for _ in range(3):
        if node is not None:
            yield node
            node = node.parent


def _is_word_by_word(nodes: Sequence[Node]) -> bool:
    """Whether a title has each of its words in an element of its own."""
    return (
        len({len(node.children) for node in nodes}) > 2
        and any(above.tag == "a" or above.tag in HEADINGS for above in _lineage(nodes[0]))
        and len({child.markup for node in nodes for child in node.children}) == 1
        and all(" " not in child.text for node in nodes for child in node.children)
    )


def _wrappers(nodes: Sequence[Node]) -> frozenset[str]:
    """The children that only wrap what is a child in its own right in other instances."""
    keys = [{child.markup.key for child in node.children} for node in nodes]
    direct = set().union(*keys)
    found: set[str] = set()
    for node, own in zip(nodes, keys, strict=True):
        for child in node.children if len(own) < len(direct) else ():
            passed = []
            while len(child.children) == 1 and child.tag in _WRAPPING:
                passed.append(child.markup.key)
                child = child.children[0]
                key = child.markup.key
                if key in direct and key not in own and child.children and child.tag != TEXT:
                    found.update(passed)
                    break
    return frozenset(found)


def _is_split_value(nodes: Sequence[Node]) -> bool:
    split = [node for node in nodes if node.end - node.start > 1]
    if 2 * len(split) < len(nodes):
        return False
    for node in split:
        if node.end - node.start > 6:
            return False
        text = _NOTE.sub("", node.text.replace("\n", " "))
        if len(text) > 24 or not (is_one_price(text) or is_one_date(text)):
            return False
    return True


def _steady_children(nodes: Sequence[Node]) -> frozenset[str]:
    """The children with text that nearly every instance has once, or has first."""
    once: list[str] = []
    for node in nodes:
        if keys := [child.markup.key for child in node.children if child.end > child.start]:
            once += [key for key in keys if keys.count(key) == 1] if len(keys) < 50 else []
            once.append(f"^{node.children[0].markup.key}")
    return frozenset(
        key
        for key, count in Counter(once).items()
        if count >= max(2, 0.85 * len(nodes)) and key.lstrip("^") not in (TEXT, "p")
    )


def _is_prose(nodes: Sequence[Node], steady: frozenset[str], is_record: bool) -> bool:
    """Whether the instances are free text whose paragraphs and lines vary in number."""
    is_named = not steady and not is_record and mentions(nodes[0].classes, _PROSE_WORDS)
    least = (40 if is_named else 80) * len(nodes)
    if sum([len(node.text) for node in nodes]) < least:
        return False
    counts, length = set(), 0
    for node in nodes:
        lines = [
            child
            for child in node.parts
            if (child.tag == TEXT or (child.tag in _PROSE_BLOCKS and len(child.classes) < 2))
            and child.markup.key not in steady
        ]
        counts.add(sum([1 for line in lines if line.tag != TEXT or line.after or line is lines[0]]))
        length += sum([len(line.text) for line in lines])
    if is_named:
        varies = len(counts) > 1 or counts == {1}
    else:
        varies = len(counts) > 2 or (len(counts) > 1 and not steady and not is_record)
    if length < least or not varies:
        return False
    labelled = sum(any(split_label(part.first_text)[0] for part in node.parts) for node in nodes)
    return labelled <= 0.6 * len(nodes)


def _inline_keys(nodes: Sequence[Node]) -> frozenset[str]:
    """The inline children that stand inside running text."""
    texts = Counter(c.first_text for node in nodes for c in node.children if c.tag == TEXT)
    if not texts:
        return frozenset()
    fixed = max(2, 0.3 * len(nodes))

    def is_running(node: Node) -> bool:
        if node.tag != TEXT:
            return False
        text = node.first_text
        return texts[text] < fixed and any(map(str.isalpha, text))

    sides: dict[str, list[tuple[int, bool, bool, Node]]] = {}
    for number, node in enumerate(nodes):
        children = node.children
        for index, child in enumerate(children):
            if child.tag != TEXT and not child.markup.is_block and not _is_label(child):
                before = children[index - 1] if index and not child.after else child
                behind = children[index + 1] if index + 1 < len(children) else child
                left = is_running(before) and not _is_label(before)
                right = not behind.after and is_running(behind)
                sides.setdefault(child.markup.key, []).append((number, left, right, child))
    return frozenset(key for key, seen in sides.items() if _wanders(seen, len(nodes)))


def _wanders(seen: list[tuple[int, bool, bool, Node]], instances: int) -> bool:
    touching = [entry for entry in seen if entry[1] or entry[2]]
    if not touching:
        return False
    node = touching[0][3]
    if node.tag in ("mark", "ruby") or mentions(node.classes, _HIGHLIGHT_WORDS):
        return True
    patterns: dict[int, list[tuple[bool, bool]]] = {}
    for number, left, right, _ in touching:
        patterns.setdefault(number, []).append((left, right))
    usual = Counter(map(tuple, patterns.values())).most_common(1)[0][1]
    is_emphasis = node.tag in _EMPHASIS and not node.classes
    inside = sum(left and right for _, left, right, _ in touching)
    if usual >= 0.8 * instances:
        # Steady, but emphasis in the middle of a sentence is a search term.
        in_sentence = sum(left and right and _is_in_sentence(n) for _, left, right, n in touching)
        return is_emphasis and 2 * in_sentence > len(touching)
    if is_emphasis:
        return True
    if not node.classes and any(len(_beside(n)[0]) > 40 for _, left, _, n in touching if left):
        return True
    if node.classes and node.tag != "a" and usual >= 0.8 * len(patterns) and len(patterns) > 1:
        return False
    return 3 * inside >= len(touching) or (not node.classes and usual < 0.6 * len(patterns))


def _beside(node: Node) -> tuple[str, str]:
    pieces = node.tree.pieces
    return pieces[node.start - 1], "".join(pieces[node.end : node.end + 1]).lstrip()


def _is_in_sentence(node: Node) -> bool:
    before, behind = _beside(node)
    return before[-1].isalnum() and (behind[:1].isalnum() or len(behind) > 40)


def _is_one_text(nodes: Sequence[Node], flow: Flow) -> bool:
    """Whether no instance has more than one run of text, bare in at least one of them."""
    is_bare = False
    for node in nodes:
        texts = [part for part in flow.join(node.parts) if part.end > part.start]
        if len(texts) > 1:
            return False
        if texts and texts[0].tag == TEXT:
            is_bare = True
        elif texts and texts[0].tag not in FORMATTING and texts[0].end - texts[0].start > 1:
            return False
    return is_bare
