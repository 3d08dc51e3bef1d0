"""Whether a page is a listing at all, given its best list.

Nearly every page has some list. What surrounds it tells a listing from an article, a product's
page or a search that found nothing.
"""

from __future__ import annotations

import re

from harvest_core.page.tree import group
from scrapy_depta.records.headers import header_names, header_rows
from scrapy_depta.records.ranking import Ranked

_THRESHOLD = 6.0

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
    if _is_description(best):
        return best.score + _DESCRIPTION >= _THRESHOLD
    if best.score + _ONE_THING + _BUY_BOX + _NOTHING_FOUND >= _THRESHOLD:
        return True
    score = best.score + _by_surroundings(best)
    # It takes a search of the whole page to tell what it is about, so only a close call does.
    return score + _ONE_THING >= _THRESHOLD or (
        score >= _THRESHOLD and not best.survey.is_about_one_thing
    )


def _has_column_headers(best: Ranked) -> bool:
    return len(header_names(header_rows([group(best.sample.records[-1])]))) > 1


def _is_description(best: Ranked) -> bool:
    features = best.features
    opener, size = best.sample.proposal.opener, best.sample.total
    is_paragraphs = (
        opener.tag == "p" and features.single_field > 0.5 and best.sample.chars > 70 * size
    )
    is_article = (features.chapters > 0.7 or is_paragraphs) and features.linked < 0.5
    return size <= _MOST_PARTS and (features.properties > 0.7 or is_article)


def _by_surroundings(best: Ranked) -> float:
    survey, start, end = best.survey, best.sample.start, best.sample.end
    pieces, total = survey.root.tree.pieces, survey.offsets[-1]
    near = "".join([*pieces[max(0, start - _NEAR) : start], "\n", *pieces[end : end + _NEAR], "\n"])
    before = "".join([*pieces[max(survey.title, start - _SCANNED) : start], "\n"]).lower()
    found_nothing = bool(_NOTHING.search(before))
    return (
        _LISTING_CONTROLS * (not found_nothing and bool(_CONTROLS.search(near.lower())))
        + _WHOLE_PAGE * (total < _SMALL_PAGE and best.sample.chars > 0.6 * total)
        + _COLUMN_HEADERS * (_has_column_headers(best) and best.sample.chars > 0.2 * total)
        + _BUY_BOX * bool(_BUY.search(before))
        + _NOTHING_FOUND * found_nothing
    )
