"""JSON responses and feeds as pages, and the links that stand only in data."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from scrapy.http import HtmlResponse, Response, TextResponse

from harvest_core.data.responses import data_of
from harvest_core.data.values import Data, containers
from harvest_core.page import Document
from harvest_core.page.urls import route_of
from harvest_core.page.words import word_set, words_of

from ..patterns.data_patterns import EACH, FEED, RESPONSE
from ..patterns.data_values import texts_in
from ..patterns.rules import Rule
from ..patterns.seeds import MIN_VALUES
from .pages import is_page

_AS_A_PAGE = '<p>Data</p><script type="application/json" id="{}">{}</script>'
_LINK = re.compile(r"(?!.*/:)(?:https?:/)?/[^\[\]{}*\s]*$", re.ASCII)
_DIGIT = re.compile(r"\d")
_NAMES = word_set("title name headline")
_OF_A_LINK = word_set("url uri link href permalink path")
_OF_THE_RECORD = _OF_A_LINK | word_set(
    "html web canonical detail details page product item relative absolute full self links seo "
    "node attributes fields source"
)


def page_of(response: Response) -> TextResponse | None:
    """What there is to read. Data comes as a page that embeds it, and is stored as any other.

    Raises `PageError` for data that is malformed or over a limit.
    """
    data = data_of(response) if response.status < 300 else None
    if data and len(list(islice(texts_in(data), MIN_VALUES))) == MIN_VALUES:
        text = json.dumps(data.value, ensure_ascii=False).replace("<", r"\u003c")
        html = _AS_A_PAGE.format(FEED if data.carrier == "feed" else RESPONSE, text)
        return HtmlResponse(response.url, body=html, encoding="utf-8")
    return response if is_page(response) else None


def may_hold_items(url: str, rules: Sequence[Rule]) -> bool:
    """Whether data at such an address gave the site's items, or nothing did."""
    there = (rule.pattern for rule in rules if route_of(url).startswith(rule.url_prefix))
    return not rules or any(getattr(one, "carrier", "") in (RESPONSE, FEED) for one in there)


def links_in_data(
    found: Iterable[Data], document: Document, in_markup: Iterable[str]
) -> Iterator[str]:
    """The own addresses of the members of lists, but for those that the markup links to."""
    linked = {link.partition("?")[0] for link in in_markup}
    for links in _columns_of_links(found):
        paths = [(document.absolute(link) or "").partition("?")[0] for link in links]
        # Where the path tells the records apart, a query only tracks.
        tells_apart = len(set(paths)) == len(set(links))
        yield from (
            x for x, path in zip(links, paths, strict=True) if not (tells_apart and path in linked)
        )


def _columns_of_links(found: Iterable[Data]) -> Iterator[list[str]]:
    for data in found:
        columns: dict[tuple[str, ...], list[str]] = {}
        named: set[tuple[str, ...]] = set()
        for path, whole in containers(data.value):
            if isinstance(whole, list) or "method" in whole:
                continue
            for key, part in whole.items():
                if isinstance(part, str) and _LINK.match(part):
                    steps = (EACH if _DIGIT.search(str(step)) else str(step) for step in path)
                    columns.setdefault(column := (*steps, key), []).append(part)
                    named.update(() if _NAMES.isdisjoint(whole) else [column])
        for column, links in columns.items():
            own = takewhile(EACH.__ne__, reversed(column))
            words = {word for step in own for word in words_of(step)}
            # Like calls make an array too, and the addresses in `ajax({url: ...})` may act.
            signs = EACH in column[1:], len(links) > 1, column in named
            is_list = EACH in column and (sum(signs) > 1 or data.carrier in ("json", "feed"))
            if is_list and words <= _OF_THE_RECORD and words & _OF_A_LINK:
                yield links
