"""Finding the number of matches that a page of a list states.

This only proposes a number, which is then compared with the rows that the list really gives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, takewhile

from lxml.html import HtmlElement

from harvest_core.page import vocabulary
from harvest_core.page.kinds import PRICE, kind_of
from harvest_core.page.markup import HEADINGS
from harvest_core.page.roles import Role, role_of
from harvest_core.page.words import to_words
from harvest_core.rows.records import Total

MAX_STATEMENT_LENGTH = 160
#: In characters: room for a sort order and a few filters between a count and its list.
MAX_GAP = 300
_NUMBER = re.compile(r"(?<![\d.,])(\d{1,3}(?:[,.' ]\d{3})+|\d{1,12})(?![.,]?\d)( ?\+|.?以上)?")
_ECHO = re.compile(  # the query said back, or the time that it took
    r"""["“„«][^"“”»]*["”“»]|\b(?:for|für|pour|para|matching) \d[\d.,]*|\d+ ?(?:ms|sec\w*)\b"""
)
_OTHER_NUMBER = re.compile(r"(?:19|20)\d\d|\d{9,}")  # a year or a telephone number
_PART_OF = re.compile(r"(?<![\d.,])(\d{1,4})(?: (?:[^\W\d]{1,4} ){1,2}| ?/ ?)(?=\d)")
_PAGE_OF = re.compile(r"(\w+)\W+(\d{1,6})(?: [^\W\d]{1,4} | ?/ ?)(\d{1,6})(?![.,]?\d)")
_THINGS = re.compile(r"(?<![\d.,])(\d[\d.,' ]*?)\+? +([^\W\d]{3}.*)|\( *(\d[\d.,]*) *\)$")
_NAMES_OF_A_LIST = "//title/text() | //h1//text() | ../@class | @class | .//a/@href"
_SUMMARY = re.compile(r"(?i)pag(?:er|in)|count|total|summary")
_INLINE = frozenset({"b", "strong", "em", "i", "span", "small", "font", "mark", "u", "bdi", "br"})
_SKIPPED = frozenset({"a", "head", "script", "style", "select", "label", "button", "template"})


@dataclass(frozen=True)
class Statement:
    place: str
    """The tags around it, which are the same on every result page."""
    total: Total
    strength: int
    """2 for "1 to 20 of 201", 1 beside a word for results, and 0 for any other number."""
    text: str
    element: HtmlElement
    gap: int
    """The length of the text between it and the rows."""


def stated_totals(root: HtmlElement, rows: Sequence[HtmlElement], shown: int) -> list[Statement]:
    """Possible totals, best first, on a first page that shows `shown` rows."""
    blocks = list(_blocks(root, set(rows)))
    found = []
    # Of equals, the last before the rows is the nearest to them.
    for after_rows, side in ((False, blocks[::-1]), (True, blocks)):
        gap = 0
        for element, text, _ in (block for block in side if block[2] == after_rows):
            read = _read(text, shown) if len(text) <= MAX_STATEMENT_LENGTH else None
            if read and (not after_rows or read[1] or _is_summary(element, text, shown)):
                tags = "/".join(str(e.tag) for e in _upward(element))
                place = f"{tags}.{element.get('class', '')}"
                found.append(Statement(place, *read, text, element, gap))
            gap += len(text.strip("| "))
    return sorted(found, key=lambda statement: -statement.strength)


def total_of_list(root: HtmlElement, rows: Sequence[HtmlElement], shown: int) -> Statement | None:
    """The statement to hold a list to, where no other search can test it."""
    around = set(rows[0].iterancestors())
    for statement in stated_totals(root, rows, shown):
        apart = takewhile(lambda e: e not in around, _upward(statement.element))
        if statement.strength < 2 and (any(map(_is_elsewhere, apart)) or _is_a_sum(statement)):
            continue
        if _is_part_of(statement.text, shown):
            return replace(statement, strength=max(1, statement.strength))
        if statement.strength or _counts_things(statement, rows[0]):
            return statement
    return None


def stated_pages(root: HtmlElement, rows: Sequence[HtmlElement]) -> tuple[int, int] | None:
    """(3, 12) for "page 3 of 12"."""
    for element, text, _ in _blocks(root, set(rows)):
        found = _PAGE_OF.search(text) if len(text) <= MAX_STATEMENT_LENGTH else None
        is_paging = found and vocabulary.PAGES.match(found[1].casefold())
        if found and is_paging and not any(role_of(e) & Role.HIDDEN for e in _upward(element)):
            return int(found[2]), int(found[3])
    return None


def _upward(element: HtmlElement) -> Iterator[HtmlElement]:
    return chain([element], element.iterancestors())


def _is_summary(element: HtmlElement, text: str, shown: int) -> bool:
    return bool(_SUMMARY.search(element.get("class", ""))) or _is_part_of(text, shown)


def _is_elsewhere(element: HtmlElement) -> bool:
    """A list may have a header of its own, but the site's has the menu."""
    role = role_of(element)
    is_frame = role & Role.FRAME and element.xpath("parent::body or .//nav or count(.//a) > 8")
    return bool(is_frame or role & (Role.ASIDE | Role.HIDDEN))


def _is_a_sum(statement: Statement) -> bool:
    """As in the last line of a table of amounts. A year of copyright is no count either."""
    is_priced = any(kind_of(word) == PRICE for word in statement.text.split())
    return "©" in statement.text or (is_priced and len(_NUMBER.findall(statement.text)) == 1)


def _is_part_of(text: str, shown: int) -> bool:
    """Whether it is like "24 of 400", in any language. An advert may count as a row, or not."""
    return any(abs(int(part) - shown) <= shown / 5 for part in _PART_OF.findall(text))


def _counts_things(statement: Statement, row: HtmlElement) -> bool:
    """Whether it is like "400 films" or "Films (400)", and stands where a list's count would."""
    element, text = statement.element, statement.text.replace("|", " ").strip()
    found = _THINGS.search(text)
    number = found and (found[1] or found[3])
    if not found or not number or re.sub(r"\D", "", number) != str(statement.total.value):
        return False
    if _OTHER_NUMBER.fullmatch(number) or (statement.gap > MAX_GAP and element.tag != "h1"):
        return False
    if _SUMMARY.search(" ".join(element.xpath("@class | *[contains(., $n)]/@class", n=number))):
        return True
    if found[3]:
        return element.tag in HEADINGS
    words = to_words(found[2]).split()
    names = to_words(" ".join(row.xpath(_NAMES_OF_A_LIST)))
    is_named = any(word[:-1] in names for word in words[:2] if len(word) > 3)
    lead = text[: found.start()].split()
    return (is_named and len(lead) < 3) or (len(words) == 1 and not lead)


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
