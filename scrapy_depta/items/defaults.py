"""The fields of a site's pages, where the user names none."""

from __future__ import annotations

from harvest_core.page.words import slug
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context
from scrapy_depta.fields.mapping import Pick
from scrapy_depta.fields.matching import match, ranked
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.comparing import Comparison
from scrapy_depta.items.fallbacks import Picks
from scrapy_depta.items.weights import WEIGHTS

COMMON = schema_of(
    "title, price, old_price, currency, availability, sku, brand, category, rating, author, date, "
    "location, address, phone, image, description"
)
MAX_LABELS = 60
_SURE = 1.0
_ELSEWHERE = ("in_menu", "in_frame", "among_others", "hidden", "in_prose", "in_control")


def default_picks(site: Comparison) -> Picks:
    """The common fields that are surely there, then the labelled values under their labels."""
    labelled: Picks = {}
    facts = [one for one in site.candidates if _is_fact(one, len(site.pages))]
    changing = {path for one in facts if "varies" in one.cues for path in _paths(site, one)}
    for one in facts:
        # The site's own address and hours have labels too, but stand apart from what changes.
        if one.cues.get("constant_fact", 0) < 0.5 or not changing.isdisjoint(_paths(site, one)):
            label = next(n.text for n in one.names if n.origin == "label" and not n.distance)
            if any(map(str.isalpha, name := slug(label))) and len(labelled) < MAX_LABELS:
                labelled.setdefault(name, [Pick(one.source)])
    common: Picks = {}
    context = Context(COMMON, site.candidates)
    taken = {picks[0].source for picks in labelled.values()}
    mapping = match(COMMON, site.candidates, WEIGHTS)
    for wanted in COMMON.fields:
        picks = mapping.picks[wanted.name][:1]
        is_new = wanted.name in ("title", "price") or not any(p.source in taken for p in picks)
        if picks and is_new and wanted.name not in labelled:
            scores = (one for one in ranked(wanted, context, WEIGHTS) if one.pick in picks)
            if any(one.score > _SURE and "constant" not in one.features for one in scores):
                common[wanted.name] = list(picks)
    return common | labelled


def _is_fact(one: Candidate, pages: int) -> bool:
    return (
        one.kind == "text"
        and one.cues.get("labelled", 0) > 0.5
        and any(name.origin == "label" and not name.distance for name in one.names)
        and "constant" not in one.cues
        and all(one.cues.get(cue, 0) < 0.5 for cue in _ELSEWHERE)
        and (len(one.filled) > 1 or pages < 3 or one.cues.get("near_title", 0) > 0.5)
    )


def _paths(site: Comparison, one: Candidate) -> set[str]:
    place = site.pages[min(one.filled)].place(one.source)
    return {place.path} if place else set()
