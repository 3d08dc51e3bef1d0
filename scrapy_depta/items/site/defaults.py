"""The fields of a site's pages, where the user names none."""

from __future__ import annotations

import re

from harvest_core.page.words import slug, to_words, word_set
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.matching import Scored, assign, ranked
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.site.columns import MIN_PAGES
from scrapy_depta.items.site.comparing import Comparison
from scrapy_depta.items.site.fallbacks import Picks
from scrapy_depta.items.weights import WEIGHTS

COMMON = schema_of(
    "title, price, old_price, currency, availability, sku, brand, category, rating, author, date, "
    "location, address, phone, image, description"
)
MAX_LABELS = 60
_SURE, _CLEAR, _NEAR = 1.5, 0.8, 0.35
_LABEL_WORDS = 5
_PROSE = re.compile(r"(?:\s\S+){5}[.!…:]\W*$|[a-z]{4}[.!] [A-Z]|^(?:[a-z]+ ){3}|\?$|<\w|^\[\w")
_ALWAYS = ("title", "price", "author", "date")  # though a label has them under another name
_PROPERTY = re.compile(r"schema (?!breadcrumb|name$|headline|encoded|inLanguage|isAccess)\w+")
_CLOSE_BY = ("price", "old_price", "location", "address", "phone")
_OF_A_PRICE = ("old_price", "currency", "availability")
_ELSEWHERE = word_set(
    "in_menu in_frame among_others hidden in_prose in_control sites_own apart section subheading "
    "of_page of_another unshown site_name like_title"
)


def default_mapping(site: Comparison) -> FieldMap:
    """The common fields that are surely there, then other facts under their labels or keys.

    A label means only itself, so those fields are fixed.
    """
    facts = _facts(site)
    taken = {one.source for one in facts.values() if "stated" not in one.cues}
    context, rankings = Context(COMMON, site.candidates), {}
    for wanted in COMMON.fields:
        ranking = ranked(wanted, context, WEIGHTS)
        rankings[wanted.name] = [one for one in ranking if _is_sure(one, wanted.name)]
    found: Picks = {name: [] for name in COMMON.names}
    assign(rankings, found, context, WEIGHTS)
    common = {
        name: tuple(picks)
        for name, picks in found.items()
        if picks and (name in _ALWAYS or name in facts or picks[0].source not in taken)
        if found["price"] or name not in _OF_A_PRICE
    }
    sources = {picks[0].source for picks in common.values()}
    said = [one.values for one in site.candidates if one.source in sources | taken]
    labelled = {
        name: (Pick(one.source),)
        for name, one in facts.items()
        if "stated" not in one.cues or not (name in common or one.values in said)
    }
    return FieldMap(common | labelled, frozenset(labelled))


def _is_sure(one: Scored, name: str) -> bool:
    """Far down a page, a price or a place is that of an advert, a reviewer or the site."""
    is_own = any(one.features.get(cue, 0.0) > _NEAR for cue in ("near_title", "stated", "varies"))
    signs = (one.features.get(sign, 0.0) for sign in ("named", "cue", "telling_shape"))
    return one.score > _SURE and max(signs) > _CLEAR and (is_own or name not in _CLOSE_BY)


def _facts(site: Comparison) -> dict[str, Candidate]:
    facts: dict[str, Candidate] = {}
    for one in site.candidates:
        is_name = any(map(str.isalpha, name := _name_of(one)))
        if is_name and len(facts) < MAX_LABELS and _is_fact(one, name, len(site.pages)):
            facts.setdefault(name, one)
    return facts


def _name_of(one: Candidate) -> str:
    """A page's own data is mostly plumbing. An answer's is not, and is all close to its title."""
    if one.cues.get("labelled", 0.0) > 0.5 or one.source.startswith("schema additionalProperty"):
        return slug(next((n.text for n in one.names if n.origin == "label" and not n.distance), ""))
    is_declared = _PROPERTY.fullmatch(one.source) and "shown" in one.cues
    is_answered = "stated" in one.cues and "near_title" in one.cues
    return slug(to_words(one.names[0].text)) if is_declared or is_answered else ""


def _is_fact(one: Candidate, name: str, pages: int) -> bool:
    if any(one.cues.get(cue, 0.0) >= 0.5 for cue in _ELSEWHERE) or one.cues.get("byline") == 1:
        return False
    if "stated" in one.cues or len(one.filled) > 1:
        return one.kind == "text" or "stated" in one.cues
    # One page alone does not tell a label from a speaker, a lead-in or what each review has.
    is_prose = name.count("_") >= _LABEL_WORDS or _PROSE.search(str(one.values[0]))
    is_repeated = one.cues.get("one_of_many", 0.0) > 0.3
    return one.kind == "text" and pages < MIN_PAGES and not (is_prose or is_repeated)
