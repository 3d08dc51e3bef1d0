"""Filters and side lists that no tag or class gives away.

They are names with a count or a checkbox, or bare links under a heading such as "Archive". They may
hold more text than a short list of results. On a page with no other list, they are the list.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from harvest_core.page.roles import SIDELINES
from harvest_core.page.tree import Node
from scrapy_depta.records.listness import is_main_list
from scrapy_depta.records.ranking import Ranked, rank
from scrapy_depta.records.survey import Survey

_COUNT = re.compile(r"[(（\[]\s*(?!(?:19|20)\d\d\b)\d[\d,.]*\s*[)）\]]$")  # but not a year
_SIDE_HEADING = re.compile(
    r"(?:archives?|archiv|categories|kategorien|catégories|categorías|tags|topics|brands|blogroll"
    r"|(?:recent|latest) (?:posts|comments))\W*",
    re.IGNORECASE,
)
_MOST_GROUPS = 4
_NEARLY_ALL = 0.8


def list_beside_facets(best: Ranked) -> Ranked:
    """The best list once the text of facets no longer counts; `best` if there is none."""
    other = best
    ignored: list[Node] = []
    for _ in range(_MOST_GROUPS):
        if not _are_facets(other):
            break
        ignored += other.proposal.records(other.proposal.cut())
        other = next(iter(rank(Survey(best.survey.root, ignored))), best)
    if other is best or _are_facets(other):
        return best
    is_plain = other.features.single_field > 0.5 or other.proposal.roles & SIDELINES
    return other if not is_plain and is_main_list(other) else best


def _are_facets(entry: Ranked) -> bool:
    records, start = entry.sample.records, entry.sample.start
    if entry.features.single_field >= _NEARLY_ALL and start > entry.survey.title:
        heading = entry.survey.root.tree.pieces[start - 1].strip()
        if _SIDE_HEADING.fullmatch(heading):
            return True
    return sum(map(_is_facet, records)) >= _NEARLY_ALL * len(records)


def _is_facet(nodes: Sequence[Node]) -> bool:
    first, last = nodes[0], nodes[-1]
    if not 0 < last.end - first.start <= 4:
        return False
    name, *rest = first.tree.pieces[first.start : last.end]
    if any(character.isalpha() for piece in rest for character in piece):
        return False
    return bool(_COUNT.search(name + "".join(rest))) or (
        first.tag != "tr"
        and all(piece.strip().isdecimal() for piece in rest)
        and first.element.find(".//input[@type='checkbox']") is not None
    )
