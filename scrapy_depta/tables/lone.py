"""A list of one, found by its surroundings and read as if it had neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

from lxml.html import HtmlElement

from harvest_core.page import Document
from harvest_core.page.vocabulary import RESULTS
from harvest_core.page.words import to_words
from harvest_core.rows.totals import stated_totals
from scrapy_depta.tables.content import read_content
from scrapy_depta.tables.mining import main_in_markup
from scrapy_depta.tables.template import Table

MAX_TRIED = 8
_UNWRITABLE = re.compile("[\x00-\x1f\ufffe\uffff]")  # lxml parses these, but does not set them
_COPIES = 4
_OUTSIDE = "not(ancestor::nav | ancestor::header | ancestor::footer | ancestor::aside)"
_LONE_ROW = (
    f"//table[{_OUTSIDE}][count(.//tr[td]) = 1][count(.//tr[not(td)]/th) > 1]"
    "//tr[count(td) + count(th) > 1][td][not(.//select)]"
)
_LONE_ITEM = f"//*[@class or @id or self::ul or self::ol][{_OUTSIDE}][count(*) = 1]/*[.//a[@href]]"


def lone_records(document: Document) -> Iterator[Table]:
    """Likeliest first. Many a page has something that could be one."""
    root = document.root
    items = [e for e in root.xpath(_LONE_ITEM) if _holds_results(e.getparent())]
    for element in [*root.xpath(_LONE_ROW), *reversed(items)][:MAX_TRIED]:
        table = as_if_longer(document, [element])
        if table and len(table.rows) == 1:
            yield table


def as_if_longer(document: Document, siblings: Sequence[HtmlElement]) -> Table | None:
    """The page, read with the template that it would teach if these came round again."""
    copy, tree = deepcopy(document.root), document.root.getroottree()
    records = [copy.xpath(tree.getpath(element))[0] for element in siblings]
    for number in range(1, _COPIES):
        for record in reversed(records):
            records[-1].addnext(_variant(record, number))
    learnt = main_in_markup(read_content(replace(document, root=copy)))
    return learnt.template.apply(document) if learnt else None


def stated_lone_record(document: Document) -> Table | None:
    """On a page that says that it has one result."""
    stated = stated_totals(document.root, (), 1)
    is_one = stated and stated[0].strength and stated[0].total.value == 1
    return next(lone_records(document), None) if is_one else None


def _holds_results(element: HtmlElement) -> bool:
    names = to_words(f"{element.get('class', '')} {element.get('id', '')}")
    if element.tag in ("ul", "ol") and not re.search("pag|nav|menu|crumb|tool", names):
        return True
    return bool(RESULTS.search(names) or re.search(r"\blist(ing)?s?\b", names))


def _variant(record: HtmlElement, number: int) -> HtmlElement:
    """A copy with other values, since text that never varies is taken for a label."""
    copy = deepcopy(record)
    for element in copy.iter("*"):
        element.text, element.tail = _vary(element.text, number), _vary(element.tail, number)
        for name in ("href", "src"):
            if address := element.get(name):
                element.set(name, _UNWRITABLE.sub("", f"{address}{number}"))
    return copy


def _vary(text: str | None, number: int) -> str | None:
    text = text and _UNWRITABLE.sub(" ", text)
    if not text or text.strip().endswith(":"):
        return text
    varied = re.sub(r"\d", lambda digit: str((int(digit[0]) + number) % 9 + 1), text)
    return varied if varied != text else re.sub(r"\w+", rf"\g<0>{'x' * number}", text)
