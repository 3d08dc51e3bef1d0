"""The counts that a single list can be held to.

A form's totals are tested by other searches. A list's cannot be, so a number must read like a count
of its records, and stand where one would. Unless its words leave no doubt, it is only a guess.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page import vocabulary
from harvest_core.page.markup import HEADINGS
from harvest_core.page.roles import Role, is_site_frame, role_of
from harvest_core.page.words import to_words
from harvest_core.pager.links.surroundings import Setting, setting_of
from harvest_core.rows.totals import (
    OTHER_NUMBER,
    Block,
    Statement,
    blocks_around,
    is_summary,
    names_results,
    read_total,
)

#: In characters: room for a sort order and a few filters between a count and its list.
MAX_GAP = 300
MAX_COUNTS = 5
_NAMES_OF_A_LIST = "//title/text() | //h1//text() | ../@class | @class | .//a/@href"
_PART = re.compile(r"(?<![\d.,/:-])(\d{1,4})(?: ([^\W\d]+(?: [^\W\d]+){0,4}),?(?: \w+ \w+)?| ?/)$")
_PAGE_OF = re.compile(
    r"(?<![\d.,/])(\d{1,6})(?:\D{0,2}/\D{0,2}| [^\W\d]{1,4} )(\d{1,6})(?![.,/]?\d)"
)
_OF_A_MEASURE = vocabulary.any_of(
    words="within to by over up in on since for from at than last under max(?:imum)? call tel "
    "ab bis seit unter bei depuis dès à sous desde hasta da oltre от до за",
)
_UNIT = vocabulary.any_of(
    stems="day week month year hour minute mile km kg percent star point customer visitor user "
    "member tag jahr stund kund jour an(?:s|née) client día año дн лет",
)
_RULE = re.compile(r"^\W*\w+ (?:per|or|pro|par|por|oder|ou)\b")  # "99 items per order"


class Count(NamedTuple):
    value: int
    at_least: bool
    approximate: bool
    guessed_from: str
    """The words around the number, if they leave open what it counts."""
    first: int | None
    """The number of the page's first row, if it says."""


class Counts(NamedTuple):
    records: list[Count]
    """Best first."""
    pages: int


def counts_on(root: HtmlElement, rows: Sequence[HtmlElement], shown: int, number: int) -> Counts:
    """For the page of a list that has this number."""
    around = set(rows[0].iterancestors())
    blocks = [block for block in blocks_around(root, rows) if not _is_elsewhere(block, around)]
    names = to_words(" ".join(rows[0].xpath(_NAMES_OF_A_LIST)))
    counts = []
    for stated in filter(None, (read_total(block, shown) for block in blocks)):
        if stated.strength != 2 and _is_a_measure(stated):
            continue
        is_firm = stated.strength == 2 or _is_firm(stated, shown)
        if is_firm or _is_likely(stated, names):
            words = "" if is_firm else " ".join(stated.block.text.replace("|", " ").split())
            counts.append(Count(**vars(stated.total), guessed_from=words, first=stated.first))
    counts.sort(key=lambda count: (count.first is None, bool(count.guessed_from)))
    return Counts(counts[:MAX_COUNTS], max(_page_counts(blocks, number), default=0))


def _is_elsewhere(block: Block, around: set[HtmlElement]) -> bool:
    apart = takewhile(lambda e: e not in around, (block.element, *block.element.iterancestors()))
    return any(role_of(e) & (Role.ASIDE | Role.HIDDEN) or is_site_frame(e) for e in apart)


def _is_firm(stated: Statement, shown: int) -> bool:
    """Like "240 results", "Results: 240" or, in any language, "10 of 240"."""
    lead = to_words(stated.before).split()[-1:]
    if stated.block.is_after and stated.block.gap > MAX_GAP:
        return False
    if (part := _PART.search(stated.before)) and abs(int(part[1]) - shown) <= shown / 5:
        # An advert may count as a row, or not. A date or a telephone number goes on, or has a 0.
        is_date = OTHER_NUMBER.fullmatch(str(stated.total.value)) or stated.after.startswith("/")
        return not (is_date or part[1].startswith("0") or re.match(r" ?\d", stated.after))
    is_labelled = stated.before.endswith((":", "：")) and vocabulary.RESULTS.search("".join(lead))
    is_a_sum = stated.block.element.xpath("ancestor-or-self::tfoot")
    return names_results(stated.after) or bool(is_labelled and not is_a_sum)


def _is_likely(stated: Statement, names: str) -> bool:
    """Like "There are 240 lamps", or "Lamps (240)"."""
    block, element = stated.block, stated.block.element
    lead, tail = to_words(stated.before).split(), to_words(stated.after).split()
    if block.gap > MAX_GAP and element.tag != "h1":
        return False
    is_in_a_name = lead or stated.after.lstrip()[:1].isupper()  # "Best of 2010", "2010 Season"
    if is_in_a_name and OTHER_NUMBER.fullmatch(str(stated.total.value)):
        return False
    is_named = any(word[:-1] in names for word in (tail[:2] or lead[-1:]) if len(word) > 3)
    if tail:
        is_plain = not block.is_after and len(lead) < 4 and not re.search(r"\d", stated.before)
        is_short = len(tail) < 5 or element.tag in HEADINGS
        return is_named or is_summary(element) or (is_plain and is_short)
    is_label = stated.before.endswith((":", "：")) and len(lead) < 3 and not block.is_after
    is_set_off = stated.before.endswith("(") or len(element) > 0
    is_facet = any(role_of(e) & Role.FURNITURE for e in (element, *element.iterancestors()))
    is_title = element.tag in HEADINGS or is_named
    return not is_facet and ((is_label and element.tag == "p") or (is_set_off and is_title))


def _is_a_measure(stated: Statement) -> bool:
    """Whether the number is of money, time, distance or people, or is a rule of the site's."""
    lead, tail = to_words(stated.before).split()[-1:], to_words(stated.after).split()[:2]
    is_bound = stated.total.at_least and names_results(stated.after)
    is_glued = re.match(r"%|-?[A-Za-z]|\s?[$€£¥]", stated.after) or re.search(
        r"[$€£¥©]$", stated.before
    )
    return bool(
        is_glued
        or (_OF_A_MEASURE.search("".join(lead)) and not is_bound and stated.before[-1].isalpha())
        or _UNIT.match("".join(tail[:1]))
        or _RULE.match(stated.after)
    )


def _page_counts(blocks: Sequence[Block], number: int) -> Iterator[int]:
    """The 12 of "page 3 of 12". Some addresses count from 0, so `number` may be one short."""
    for block in blocks:
        is_paging = vocabulary.PAGES.search(to_words(re.sub(r"\d", " ", block.text)))
        for this, last in _PAGE_OF.findall(block.text):
            is_ours = bool(is_paging) or setting_of(block.element) is Setting.PAGER
            # A later page that names its own number needs no word that we know.
            is_ours |= 1 < number == int(this) and len(block.text.split()) < 5 and block.gap < 20
            if is_ours and int(this) in (number, number + 1):
                yield int(last) + number - int(this)
