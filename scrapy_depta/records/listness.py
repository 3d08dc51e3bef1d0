"""Whether a page is a listing at all, given its best list.

Nearly every page has some list. What surrounds it tells a listing from an article, a product's
page or a search that found nothing.
"""

from __future__ import annotations

import re

from harvest_core.page.tree import group
from scrapy_depta.records.headers import header_names, header_rows
from scrapy_depta.records.ranking import Ranked

THRESHOLD = 6.0

_LISTING_CONTROLS = 2.0
_WHOLE_PAGE = 2.0
_COLUMN_HEADERS = 2.0
_ONE_THING = -1.4
_DESCRIPTION = -5.0  # the "records" are the facts or the chapters of one thing
_BUY_BOX = -2.0
_NOTHING_FOUND = -3.0

_NEAR = 20  # pieces of text on either side of the list
_MOST_PARTS = 30
_SMALL_PAGE = 2000
# These are matched against text in lower case.
_CONTROLS = re.compile(
    r"\b(?:1\W{1,4}2\b|sort(?:ed)? by|sortier|trier par|ordenar por|next(?: page)?\W*\n|load more"
    r"|older (?:posts|entries)|\d (?:of|von|de|sur|di|из) \d|per page|pro seite"
    r"|\d\+? (?:search )?(?:results|matches|hits|items|products|records|treffer|résultats))"
)
_BUY = re.compile(r"add to (?:cart|basket|bag)|in den warenkorb|ajouter au panier")
_NOTHING = re.compile(
    r"\n(?:sorry\W+)?(?:no|0|zero) (?:\w+ )?(?:results|matches|items|products|records|hits)\b"
    r"(?! in)(?:\W*\n| (?:were |was )?(?:found|for|match))|did not match any|nothing (?:was )?found"
    r"|page not found|keine (?:treffer|ergebnisse)|aucun résultat"
)
_SCANNED = 150  # pieces of text before the list


def is_main_list(best: Ranked) -> bool:
    return listness(best) >= THRESHOLD


def _has_column_headers(best: Ranked) -> bool:
    return len(header_names(header_rows([group(best.sample.records[-1])]))) > 1


def listness(best: Ranked) -> float:
    features = best.features
    opener, size = best.sample.proposal.opener, best.sample.total
    is_paragraphs = (
        opener.tag == "p" and features.single_field > 0.5 and best.sample.chars > 70 * size
    )
    is_article = (features.chapters > 0.7 or is_paragraphs) and features.linked < 0.5
    if size <= _MOST_PARTS and (features.properties > 0.7 or is_article):
        return best.score + _DESCRIPTION
    if best.score + _ONE_THING + _BUY_BOX + _NOTHING_FOUND >= THRESHOLD:
        return best.score
    survey, start, end = best.survey, best.sample.start, best.sample.end
    pieces, total = survey.root.tree.pieces, survey.offsets[-1]
    near = "".join([*pieces[max(0, start - _NEAR) : start], "\n", *pieces[end : end + _NEAR], "\n"])
    before = "".join([*pieces[max(survey.title, start - _SCANNED) : start], "\n"]).lower()
    found_nothing = bool(_NOTHING.search(before))
    return (
        best.score
        + _LISTING_CONTROLS * (not found_nothing and bool(_CONTROLS.search(near.lower())))
        + _WHOLE_PAGE * (total < _SMALL_PAGE and best.sample.chars > 0.6 * total)
        + _COLUMN_HEADERS * (_has_column_headers(best) and best.sample.chars > 0.2 * total)
        + _ONE_THING * survey.is_about_one_thing
        + _BUY_BOX * bool(_BUY.search(before))
        + _NOTHING_FOUND * found_nothing
    )
