"""DEPTA's visual step: the tree of a rendered page, made to agree with what a reader sees.

Later steps need not know of it, and a template learnt on one rendered page reads the next. For
that, each correction gives a page with one record the same shape as a page with many.
"""

from __future__ import annotations

from copy import deepcopy

from lxml.etree import XPath, strip_elements
from lxml.html import HtmlElement

from harvest_core.page.boxes import BOX, HIDDEN
from harvest_core.page.gaps import mark_gaps
from harvest_core.page.overlays import nest_overlays
from harvest_core.page.side_by_side import join_columns

_DROPPED = "depta-dropped"
_HIDDEN = XPath(f"descendant::*[@{BOX}='{HIDDEN}']", regexp=False)


def as_seen(root: HtmlElement) -> HtmlElement:
    """A corrected copy of a tree that has boxes."""
    root = deepcopy(root)
    for element in _HIDDEN(root):
        element.tag = _DROPPED
    # Unlike `drop_tree`, this keeps a tail that has control characters.
    strip_elements(root, _DROPPED, with_tail=False)
    for correct in (nest_overlays, join_columns, mark_gaps):
        correct(root)
    return root
