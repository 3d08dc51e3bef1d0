"""Finding the number of matches that a page of a list states.

This only proposes a number, which is then compared with the rows that the list really gives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lxml.html import HtmlElement

from harvest_core.page import vocabulary
from harvest_core.page.words import to_words
from harvest_core.rows.records import Total

MAX_STATEMENT_LENGTH = 160
_NUMBER = re.compile(r"(?<![\d.,])(\d{1,3}(?:[,.'’ ]\d{3})+|\d{1,12})(?![.,]?\d)( ?\+|.?以上)?")
_ECHO = re.compile(  # the query said back, or the time that it took
    r"""["“„«][^"“”»]*["”“»]|\b(?:for|für|pour|para|matching) \d[\d.,]*|\d+ ?(?:ms|sec\w*)\b"""
)
OTHER_NUMBER = re.compile(r"(?:19|20)\d\d|\d{9,}")  # a year or a telephone number
_PARTS = re.compile(r"(?<=[.!?]) (?=[^\W\d]{3})|(?: ?[-=_|]){4,}")
_INLINE = frozenset(
    {"b", "strong", "em", "i", "span", "small", "font", "mark", "u", "bdi", "br", "data", "output"}
)
_SKIPPED = frozenset({"a", "head", "script", "style", "select", "label", "button", "template"})


@dataclass(frozen=True)
class Block:
    element: HtmlElement
    text: str
    is_after: bool
    gap: int
    """The length of the text between it and the rows."""


@dataclass(frozen=True)
class Statement:
    block: Block
    total: Total
    strength: int
    """2 for "1 to 20 of 201", 1 near a word for results, and 0 for any other number."""
    before: str
    after: str
    first: int | None = None
    """The 1 of "1 to 20 of 201"."""

    @property
    def place(self) -> str:
        """The tags around it, which are the same on every result page."""
        element = self.block.element
        tags = "/".join(str(e.tag) for e in (element, *element.iterancestors()))
        return f"{tags}.{element.get('class', '')}"


def stated_totals(root: HtmlElement, rows: Sequence[HtmlElement], shown: int) -> list[Statement]:
    """Possible totals, best first, on a first page that shows `shown` rows."""
    found = filter(None, (read_total(block, shown) for block in blocks_around(root, rows)))
    likely = (s for s in found if s.strength or not s.block.is_after or is_summary(s.block.element))
    return sorted(likely, key=lambda statement: -statement.strength)


def is_summary(element: HtmlElement) -> bool:
    """Whether it, or a part of it, has a class such as a count of results would."""
    classes = " ".join(element.xpath("@class | *[not(self::a or .//a)]/@class")[:5])
    return bool(vocabulary.SUMMARY.search(to_words(classes)))


def blocks_around(root: HtmlElement, rows: Sequence[HtmlElement]) -> list[Block]:
    """The short texts that have a digit: those before the rows, nearest first, then the rest."""
    texts, blocks = list(_texts(root, set(rows))), []
    for is_after, side in ((False, texts[::-1]), (True, texts)):
        gap = 0
        for element, whole, _ in (text for text in side if text[2] == is_after):
            for text in _PARTS.split(whole) if len(whole) > MAX_STATEMENT_LENGTH else [whole]:
                if len(text) <= MAX_STATEMENT_LENGTH and any(map(str.isdigit, text)):
                    blocks.append(Block(element, text, is_after, gap))
            gap += len(whole.strip("| "))
    return blocks


def _texts(root: HtmlElement, rows: set[HtmlElement]) -> Iterator[tuple[HtmlElement, str, bool]]:
    """Each block's own text, and whether it comes after the first row."""
    stack, after_rows = [root], False
    while stack:
        element = stack.pop()
        if element in rows:
            after_rows = True
        elif isinstance(element.tag, str) and element.tag not in _SKIPPED:
            pieces, blocks = [element.text or ""], []
            for child in element:
                if child.tag in _INLINE and child not in rows and _is_plain(child):
                    pieces.append(child.text_content())
                elif isinstance(child.tag, str):
                    blocks.append(child)
                    pieces.append("|")  # or the digits on both sides would make one number
                pieces.append(child.tail or "")
            stack += reversed(blocks)
            yield element, " ".join(" ".join(pieces).split()), after_rows


def _is_plain(element: HtmlElement) -> bool:
    return all(inner.tag in _INLINE for inner in element.iter("*"))


def read_total(block: Block, shown: int) -> Statement | None:
    text, first = _ECHO.sub("|", block.text), None
    matches = list(_NUMBER.finditer(text))
    numbers = [int(re.sub(r"\D", "", match[1])) for match in matches]
    left = [i for i, number in enumerate(numbers) if number >= shown]
    windows = [
        i
        for i, (start, last) in enumerate(pairwise(numbers))
        if last - start + 1 == shown and not _counts_pages(text, matches[i + 1])
    ]
    strength = 1 if vocabulary.RESULTS.search(to_words(text)) else 0
    left = [i for i in left if not _counts_pages(text, matches[i])]
    if windows and len(numbers) > 2:  # "1 to 20 of 201", in any language and order
        at = min(windows, key=lambda i: numbers[i] != 1)
        left = [i for i in left if i > at + 1][:1] or [i for i in left if i < at]
        strength, first = 2, numbers[at]
    elif windows and (not strength or re.search(r"\d ?[-–] ?\d", text)):
        return None
    if not left or not (strength or to_words(_NUMBER.sub("", text))):
        return None
    # "30 results within 50 km", but "20 results of 201"
    named = [i for i in left if numbers[i] != shown and names_results(text[matches[i].end() :])]
    best = max(named or left, key=numbers.__getitem__)
    before, after = text[: matches[best].start()].rstrip(), text[matches[best].end() :]
    if not strength and OTHER_NUMBER.fullmatch(matches[best][1]) and to_words(before):
        return None
    lead = " ".join(to_words(before).split()[-2:])
    at_least = bool(matches[best][2] or vocabulary.MORE_THAN.search(lead) or before.endswith(">"))
    about = bool(vocabulary.ABOUT.search(lead)) or before.endswith(("~", "≈"))
    return Statement(block, Total(numbers[best], at_least, about), strength, before, after, first)


def names_results(after: str) -> bool:
    """Whether the words after a number begin with one for results, or with one more before it."""
    words = to_words(re.split(r"[\d,;.|•(]", after)[0]).split()
    return bool(vocabulary.RESULTS.search(" ".join(words[:2])))


def _counts_pages(text: str, number: re.Match[str]) -> bool:
    """Whether it is the 12 of "page 1 of 12", "12 pages" or "12 items per page"."""
    before = re.search(r"(\w+)\W+\d+\W*\w{0,5}\W*$", text[: number.start()])
    after = to_words(re.split(r"[\d,;.|•(–-]", text[number.end() :])[0])
    if re.match(r" ?\w+ \d", text[number.end() :]):  # "of 107 page 1"
        after = ""
    return bool(
        (before and vocabulary.PAGES.match(before[1].casefold()))
        or vocabulary.PAGES.match(after)
        or vocabulary.PAGE_SIZE.search(after)
    )
