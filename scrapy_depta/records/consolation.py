"""What a search that found nothing offers instead: a few records under a heading of their own."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.folding import strict_fold
from harvest_core.page.markup import HEADINGS
from harvest_core.page.obstacles import says_none_was_found
from harvest_core.page.roles import SIDELINES, role_of
from harvest_core.page.text import text_of

_MOST_RECORDS = 16
_LEVELS = 4
_BLOCKS = 5
_LONGEST_NOTICE = 200
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# A line that ends in what was sought may as well introduce the results.
_LAST_WORD = re.compile(r"\w\W*$")
_HAS_TEXT = XPath(
    "boolean(descendant::text()[normalize-space()][not(parent::script or parent::style)])",
    regexp=False,
)
_TYPED = "//input[not(@type) or @type='text' or @type='search']/@value"


def is_consolation(records: Sequence[Sequence[HtmlElement]], document: Document) -> bool:
    """Whether a notice stands where the results would, and then a heading over these records."""
    if len(records) > _MOST_RECORDS or not records[0]:
        return False
    before = islice(_blocks_before(records[0][0]), _BLOCKS)
    heading = next(before, None)
    if heading is None or heading.tag == "h1" or not _is_heading(heading):
        return False
    blocks = list(before)
    asked = {value for _, value in parse_qsl(urlsplit(document.url).query)}
    if _is_one_of_sections(heading, blocks) and (not asked or _all_mention(records, asked)):
        return False  # the notice is about its own section
    notices = [
        (text, _is_heading(block))
        for block in blocks
        if len(text := text_of(block)) <= _LONGEST_NOTICE and len(block.findall(".//a")) < 3
    ]
    if any(says_none_was_found(text) for text, _ in notices):
        return True
    # In any language: a sentence names what was sought and counts none, and no record has it.
    for sought in asked and asked.intersection(document.root.xpath(_TYPED)):
        shown = strict_fold(" ".join(text_of(e) for tops in [[heading], *records] for e in tops))
        counts = {n for text, _ in notices for n in _NUMBER.findall(text.replace(sought, ""))}
        if (
            any(sought in _LAST_WORD.sub("", text) and not is_title for text, is_title in notices)
            and counts <= {"0"}
            and not any(strict_fold(word) in shown for word in sought.split())
        ):
            return True
    return False


def _is_one_of_sections(heading: HtmlElement, before: Sequence[HtmlElement]) -> bool:
    """Whether an earlier block has a heading of the same rank, which is not itself the notice."""
    rank = str(next(heading.iter(*HEADINGS)).tag)
    peers = (peer for block in before for peer in block.iter(rank))
    return any(not says_none_was_found(text_of(peer)) for peer in peers)


def _all_mention(records: Sequence[Sequence[HtmlElement]], asked: Collection[str]) -> bool:
    texts = [strict_fold(" ".join(map(text_of, tops))) for tops in records]
    words = (strict_fold(value) for value in asked if not value.isdecimal())
    return any(word and all(word in text for text in texts) for word in words)


def _is_heading(block: HtmlElement) -> bool:
    heading = next(block.iter(*HEADINGS), None)
    return heading is not None and 2 * len(text_of(heading)) > len(text_of(block))


def _blocks_before(element: HtmlElement) -> Iterator[HtmlElement]:
    """Those with text, nearest first, as far as the page's title."""
    for above in [element, *islice(element.iterancestors(), _LEVELS)]:
        for block in islice(above.itersiblings("*", preceding=True), _BLOCKS):
            if block.tag != "form" and not role_of(block) & SIDELINES and _HAS_TEXT(block):
                yield block
                if block.tag == "h1":
                    return
