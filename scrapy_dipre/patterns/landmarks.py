"""What marks a page as one about an item, besides the item's own fields."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from harvest_core.page.folding import fold

from .anchors import VIEWS, WHOLE_TEXT, Anchor, Place
from .markup import ancestor, shared_depth
from .page import Page

MAX_LANDMARKS = 5
MAX_DISTANCE = 20
"""How many runs a landmark may stand from a field."""
_FRAME = ("a", "footer", "head", "nav")


def landmarks(anchors: Sequence[Anchor], naming: int, pages: Sequence[Page]) -> tuple[Anchor, ...]:
    """Texts near the fields that every page with a whole item has, and no page without a name."""
    whole = [page for page in pages if all(anchor.pick(page) for anchor in anchors)]
    nameless = [page for page in pages if not anchors[naming].pick(page)]
    described = (_describe(page, run) for page in whole[:1] for run in _near(page, anchors))
    lasting = (
        mark
        for mark in dict.fromkeys(described)
        if all(mark.stands_on(page) for page in whole) and not any(map(mark.stands_on, nameless))
    )
    return tuple(islice(lasting, MAX_LANDMARKS))


def _near(page: Page, anchors: Sequence[Anchor]) -> list[int]:
    """The runs that say something else about the item, nearest to its fields first.

    They stand within the element that holds the fields and are no links, which keeps the site's
    frame out. A field's own line and label go with the field, so they are left out too.
    """
    picks = [pick for anchor in anchors if (pick := anchor.pick(page))]
    own = [span.first for span, _ in picks if span.element.tag != "title"]
    if not own:
        return []
    echoes = [[run for run, _ in page.find(fold(value))] for _, value in picks]
    fields = [min(runs, key=lambda run: abs(run - own[0])) for runs in echoes if runs]
    depth = shared_depth(page, min(own + fields), max(own + fields))
    holder = ancestor(page, own[0], depth)
    lines = {page.runs[run].line for runs in echoes for run in runs}
    labels = {span.first - 1 for span, _ in picks if page.label(span) in _labels(anchors)}
    steps = (run + way * step for step in range(1, MAX_DISTANCE) for run in own for way in (1, -1))
    return [
        run
        for run in dict.fromkeys(steps)
        if 0 <= run < len(page.runs)
        and run not in labels
        and page.runs[run].line not in lines
        and ancestor(page, run, depth) is holder
        and not any(step.tag in _FRAME for step in page.path(page.runs[run].element))
    ]


def _labels(anchors: Sequence[Anchor]) -> set[str]:
    return {anchor.place.label for anchor in anchors} - {""}


def _describe(page: Page, run: int) -> Anchor:
    """An element is known by its class or id, or else by its very words."""
    span = next(page.spans_around(run, run))
    path = page.path(span.element)
    place = Place(str(span.element.tag), "near", VIEWS["near"](path), span.whole, "")
    named = path[-1].classes or path[-1].id
    return Anchor(place, WHOLE_TEXT if named else f"({re.escape(page.text(span))})")
