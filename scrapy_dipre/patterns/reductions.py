"""A reduced price in the markup of an ordinary one, so that one pattern reads both.

A *former* price is one that is struck out, or named so, beside another. It is left out, with what
is said of the two for screen readers and the `ins` around the new one.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import chain, islice

from lxml import etree
from lxml.html import HtmlElement

from harvest_core.page import Document
from harvest_core.page.kinds import PRICE, kind_of
from harvest_core.page.prices import FORMER_WORDS, STRUCK_TAGS
from harvest_core.page.roles import is_for_screen_readers
from harvest_core.page.text import squeeze
from harvest_core.page.words import mentions

MAX_WRAPPERS = 2
"""The two prices have an element around both within this many steps."""
MAX_PARTS = 8
"""An element with more children holds more than one item's prices."""
_NAMED_PRICES = etree.XPath("//@class[contains(., 'rice')]/..", regexp=False)
_DROPPED = "former-price"


def without_former_prices(document: Document) -> Document:
    """The document itself if it has none, else a copy."""
    if next(_reductions(document.root), None) is None:
        return document
    root = deepcopy(document.root)
    for holder, former in list(_reductions(root)):
        for element in (former, *filter(is_for_screen_readers, holder)):
            element.tag = _DROPPED
        etree.strip_tags(holder, "ins")
    etree.strip_elements(root, _DROPPED, with_tail=False)
    return replace(document, root=root)


def _reductions(root: HtmlElement) -> Iterator[tuple[HtmlElement, HtmlElement]]:
    """Each former price, after the element that holds it and the new one."""
    near_prices = (element for named in _NAMED_PRICES(root) for element in (named, *named))
    for former in chain(root.iter(*STRUCK_TAGS), filter(_is_named_former, near_prices)):
        if len(former) > MAX_PARTS or not _is_price("".join(former.itertext())):
            continue
        inner = former
        for holder in islice(former.iterancestors(), MAX_WRAPPERS):
            if len(holder) > MAX_PARTS:
                break
            if any(map(_is_price, _texts_beside(inner, holder))):
                yield holder, former
                break
            inner = holder


def _texts_beside(inner: HtmlElement, holder: HtmlElement) -> Iterator[str]:
    yield holder.text or ""
    for child in holder:
        yield child.tail or ""
        if child is inner or not isinstance(child.tag, str) or child.tag in STRUCK_TAGS:
            continue
        if not (is_for_screen_readers(child) or _is_named_former(child)):
            yield "".join(child.itertext())


def _is_price(text: str) -> bool:
    return kind_of(squeeze(text)) == PRICE


def _is_named_former(element: HtmlElement) -> bool:
    return mentions((element.get("class") or "").split(), FORMER_WORDS)
