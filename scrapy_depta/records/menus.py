"""Long lists of bare links beside a short list of records, such as a shop's categories.

Their text would make the records a small share of the page, or make them the list themselves.
"""

from __future__ import annotations

from collections.abc import Iterator

from harvest_core.page.kinds import PRICE, kind_of
from harvest_core.page.roles import SIDELINES
from harvest_core.page.tree import Node
from scrapy_depta.records.listness import is_main_list
from scrapy_depta.records.ranking import Ranked, rank
from scrapy_depta.records.survey import Survey

_LEAST_LINKS = 20
_LONGEST_NAME = 32
_LEAST_SHARE = 0.3  # of the page's text
_LEAST_RECORDS = 3


def list_beside_menus(best: Ranked) -> Ranked:
    """The main list once the text of menus no longer counts; `best` if there is none."""
    is_links = best.features.only_links > 0.8 and best.features.pictured < 0.5
    if not is_links and (is_main_list(best) or best.survey.is_about_one_thing):
        return best
    survey = best.survey
    menus = list(_menus_in(survey.root, survey))
    if sum(_length(menu, survey) for menu in menus) < _LEAST_SHARE * survey.offsets[-1]:
        return best
    other = next(iter(rank(Survey(survey.root, menus))), None)
    if other is None or not _is_rich(other) or not is_main_list(other):
        return best
    if not is_links:
        is_same = (other.sample.start, other.sample.end) == (best.sample.start, best.sample.end)
        return other if is_same or _is_for_sale(other) else best
    # An index of links may be the page's list, with a few teasers beside it.
    is_before_title = best.sample.end < survey.title <= other.sample.start
    is_aside = best.proposal.roles & SIDELINES or is_before_title
    return other if is_aside or _is_for_sale(other) else best


def _menus_in(node: Node, survey: Survey) -> Iterator[Node]:
    if node.media_end - node.media_start < _LEAST_LINKS:
        return
    links = [item for item in node.media if item.tag == "a"]
    chars = sum(_length(link, survey) for link in links)
    is_bare = 8 * (len(node.media) - len(links)) < len(links)
    is_menu = is_bare and 0.7 * _length(node, survey) <= chars < _LONGEST_NAME * len(links)
    # A wrapper of the menu and of a few records has much the same proportions.
    largest = max(node.children, key=lambda child: len(child.media), default=node)
    if is_menu and len(largest.media) < 0.7 * len(node.media):
        yield node
    else:
        for child in node.children:
            yield from _menus_in(child, survey)


def _length(node: Node, survey: Survey) -> int:
    return survey.offsets[node.end] - survey.offsets[node.start]


def _is_rich(entry: Ranked) -> bool:
    features = entry.features
    is_extra = entry.proposal.roles & SIDELINES or features.introduced_as_extra
    return not is_extra and features.single_field < 0.5 and entry.sample.total >= _LEAST_RECORDS


def _is_for_sale(entry: Ranked) -> bool:
    pieces = entry.survey.root.tree.pieces
    return entry.features.pictured > 0.5 and all(
        any(kind_of(piece.strip()) == PRICE for piece in pieces[nodes[0].start : nodes[-1].end])
        for nodes in entry.sample.records[:_LEAST_RECORDS]
    )
