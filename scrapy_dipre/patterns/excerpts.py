"""A very long page, shortened for study.

A study reads each of its pages with every pattern that it tries. Of a list of many thousands of
entries, those around the seeds and a few stretches from all over teach as much as the whole.
"""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from itertools import islice

from lxml.etree import XPath
from lxml.html import Element, HtmlElement

from harvest_core.page.text import squeeze

from .page import Page
from .text import Key

MAX_RUNS = 10_000
KEPT_RUNS = 4_000
MAX_WHOLE_NODES = 2_000
"""An element that holds no more is kept whole, or not at all."""
STRETCHES = 8
PLACES_PER_VALUE = 5
_NODES = XPath("count(descendant::node())", regexp=False)


def excerpt(page: Page, keys: Iterable[Key]) -> Page:
    """The page itself, unless it is very long. Every value of the keys is kept."""
    if len(page.runs) <= MAX_RUNS:
        return page
    runs = [
        run
        for key in keys
        for value in key
        for first, last in islice(page.find(value), PLACES_PER_VALUE)
        for run in page.runs[first : last + 1]
    ]
    holders = {element for run in runs for element in (run.element, *run.element.iterancestors())}
    texts, share = {run.text for run in runs}, KEPT_RUNS / len(page.runs)

    def shortened(element: HtmlElement) -> HtmlElement:
        if not isinstance(element.tag, str) or _NODES(element) <= MAX_WHOLE_NODES:
            return deepcopy(element)
        children = list(element)
        marks = {(len(children) - 1) * n // STRETCHES for n in range(STRETCHES + 1)}
        if element in holders:
            marks.update(
                index
                for index, child in enumerate(children)
                if child in holders or (child.tail and squeeze(child.tail) in texts)
            )
        near = max(int(share * len(children) / len(marks) / 2), 1)
        kept = {index for mark in marks for index in range(mark - near, mark + near + 1)}
        try:
            copy = Element(element.tag, dict(element.attrib))
            copy.text, copy.tail = element.text, element.tail
        except ValueError:  # lxml parses more than it lets us write
            return deepcopy(element)
        copy.extend(shortened(child) for index, child in enumerate(children) if index in kept)
        return copy

    return Page(replace(page.document, root=shortened(page.document.root)))
