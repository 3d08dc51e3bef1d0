"""What marks a page as one about an item, besides the item's own fields."""

from __future__ import annotations

from collections.abc import Sequence

from .anchors import VIEWS, WHOLE_TEXT, Anchor, Place
from .markup import ancestor, shared_depth
from .page import Page

MAX_LANDMARKS = 5
MAX_DISTANCE = 20
"""How many runs a landmark may stand from a field."""


def landmarks(anchors: Sequence[Anchor], naming: int, pages: Sequence[Page]) -> tuple[Place, ...]:
    """Places near the fields that every page with a whole item has, and no page without a name.

    They stand within the element that holds the fields and are no links, which keeps the site's
    frame out. A place needs a class or a label, as any page may have a bare paragraph.
    """
    whole = [page for page in pages if all(anchor.pick(page) for anchor in anchors)]
    nameless = [page for page in pages if not anchors[naming].pick(page)]
    if not whole:
        return ()
    page = whole[0]
    spans = [pick[0] for anchor in anchors if (pick := anchor.pick(page))]
    own = [run for span in spans for run in (span.first, span.last)]
    depth = shared_depth(page, min(own), max(own))
    holder = ancestor(page, own[0], depth)
    near = (run + way * step for step in range(1, MAX_DISTANCE) for run in own for way in (1, -1))
    found: dict[Place, None] = {}
    for run in dict.fromkeys(near):
        if run in own or not 0 <= run < len(page.runs) or ancestor(page, run, depth) is not holder:
            continue
        span = next(page.spans_around(run, run))
        path, tag = page.path(span.element), str(span.element.tag)
        label = "" if path[-1].classes or path[-1].id else page.label(span)
        named = label or path[-1].classes or path[-1].id
        if not named or any(step.tag in ("a", "footer", "nav") for step in path):
            continue
        place = Place(tag, "near", VIEWS["near"](path), span.whole, label)
        if all(place.matches(other, WHOLE_TEXT) for other in whole) and not any(
            place.matches(other, WHOLE_TEXT) for other in nameless
        ):
            found[place] = None
        if len(found) == MAX_LANDMARKS:
            break
    return tuple(found)
