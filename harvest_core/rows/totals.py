"""Finding the number of matches that a result page states.

This only proposes a number. The planner compares it with the lists it reads before trusting it.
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
_NUMBER = re.compile(r"(?<![\d.,])(\d{1,3}(?:[,.' ]\d{3})+|\d{1,12})(?![.,]?\d)( ?\+|.?以上)?")
_ECHO = re.compile(  # the query said back, or the time that it took
    r"""["“„«][^"“”»]*["”“»]|\b(?:for|für|pour|para|matching) \d[\d.,]*|\d+ ?(?:ms|sec\w*)\b"""
)
_OTHER_NUMBER = re.compile(r"(?:19|20)\d\d|\d{9,}")  # a year or a telephone number
_SUMMARY = re.compile(r"(?i)pag(?:er|in)|count|total|summary")
_INLINE = frozenset({"b", "strong", "em", "i", "span", "small", "font", "mark", "u", "bdi", "br"})
_SKIPPED = frozenset({"a", "head", "script", "style", "select", "label", "button", "template"})


@dataclass(frozen=True)
class Statement:
    place: str
    """The tags around it, which are the same on every result page."""
    total: Total
    strength: int


def stated_totals(root: HtmlElement, rows: Sequence[HtmlElement], shown: int) -> list[Statement]:
    """Possible totals, best first, on a first page that shows `shown` rows."""
    found = []
    for element, text, after_rows in _blocks(root, set(rows)):
        if len(text) <= MAX_STATEMENT_LENGTH and (read := _read(text, shown)):
            place = "/".join(str(e.tag) for e in (element, *element.iterancestors()))
            if after_rows and not read[1] and not _SUMMARY.search(element.get("class", "")):
                continue
            found.append((after_rows, Statement(f"{place}.{element.get('class', '')}", *read)))
    # Of equals, the last before the rows is the nearest to them.
    nearest = [s for after, s in reversed(found) if not after]
    nearest += [s for after, s in found if after]
    return sorted(nearest, key=lambda statement: -statement.strength)


def _blocks(root: HtmlElement, rows: set[HtmlElement]) -> Iterator[tuple[HtmlElement, str, bool]]:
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
                else:
                    blocks.append(child)
                    pieces.append("|")  # or the digits on both sides would make one number
                pieces.append(child.tail or "")
            stack += reversed(blocks)
            yield element, " ".join(" ".join(pieces).split()), after_rows


def _is_plain(element: HtmlElement) -> bool:
    return all(inner.tag in _INLINE for inner in element.iter())


def _read(text: str, shown: int) -> tuple[Total, int] | None:
    text = _ECHO.sub("|", text)
    matches = list(_NUMBER.finditer(text))
    numbers = [int(re.sub(r"\D", "", match[1])) for match in matches]
    left = [i for i, number in enumerate(numbers) if number >= shown]
    windows = [
        i
        for i, (first, last) in enumerate(pairwise(numbers))
        if last - first + 1 == shown and not _counts_pages(text, matches[i + 1])
    ]
    strength = 1 if vocabulary.RESULTS.search(to_words(text)) else 0
    left = [i for i in left if not _counts_pages(text, matches[i])]
    if windows and len(numbers) > 2:  # "1 to 20 of 201", in any language and order
        at = min(windows, key=lambda i: numbers[i] != 1)
        left = [i for i in left if i > at + 1][:1] or [i for i in left if i < at]
        strength = 2
    elif windows and (not strength or re.search(r"\d ?[-–] ?\d", text)):
        return None
    if not left or not (strength or to_words(_NUMBER.sub("", text))):
        return None
    best = max(left, key=numbers.__getitem__)
    before = text[: matches[best].start()].rstrip()
    if not strength and _OTHER_NUMBER.fullmatch(matches[best][1]) and to_words(before):
        return None
    lead = " ".join(to_words(before).split()[-2:])
    at_least = bool(matches[best][2] or vocabulary.MORE_THAN.search(lead) or before.endswith(">"))
    about = bool(vocabulary.ABOUT.search(lead)) or before.endswith(("~", "≈"))
    return Total(numbers[best], at_least, about), strength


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
