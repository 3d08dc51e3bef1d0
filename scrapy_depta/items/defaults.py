"""The fields of a site's pages, where the user names none."""

from __future__ import annotations

from harvest_core.page.words import slug
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.matching import Scored, assign, ranked
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.columns import MIN_PAGES
from scrapy_depta.items.comparing import Comparison
from scrapy_depta.items.fallbacks import Picks
from scrapy_depta.items.weights import WEIGHTS

COMMON = schema_of(
    "title, price, old_price, currency, availability, sku, brand, category, rating, author, date, "
    "location, address, phone, image, description"
)
MAX_LABELS = 60
_SURE, _CLEAR = 1.5, 0.8
_ALWAYS = ("title", "price", "author", "date")  # though a label has them under another name
_ELSEWHERE = (
    "in_menu",
    "in_frame",
    "among_others",
    "hidden",
    "in_prose",
    "in_control",
    "sites_own",
    "apart",
    "section",
)


def default_mapping(site: Comparison) -> FieldMap:
    """The common fields that are surely there, then the labelled values under their labels.

    A label means only itself, so those fields are fixed.
    """
    labelled = _labelled(site)
    taken = {picks[0].source for picks in labelled.values()}
    context, rankings = Context(COMMON, site.candidates), {}
    for wanted in COMMON.fields:
        rankings[wanted.name] = list(filter(_is_sure, ranked(wanted, context, WEIGHTS)))
    found: Picks = {name: [] for name in COMMON.names}
    assign(rankings, found, context, WEIGHTS)
    common = {
        name: tuple(picks)
        for name, picks in found.items()
        if picks and (name in _ALWAYS or name in labelled or picks[0].source not in taken)
    }
    return FieldMap(common | labelled, frozenset(labelled))


def _is_sure(one: Scored) -> bool:
    signs = (one.features.get(sign, 0.0) for sign in ("named", "cue", "telling_shape"))
    return one.score > _SURE and max(signs) > _CLEAR


def _labelled(site: Comparison) -> dict[str, tuple[Pick, ...]]:
    labelled: dict[str, tuple[Pick, ...]] = {}
    for one in site.candidates:
        label = next((n.text for n in one.names if n.origin == "label" and not n.distance), "")
        is_name = any(map(str.isalpha, name := slug(label)))
        if is_name and len(labelled) < MAX_LABELS and _is_fact(one, len(site.pages)):
            labelled.setdefault(name, (Pick(one.source),))
    return labelled


def _is_fact(one: Candidate, pages: int) -> bool:
    return (
        one.kind == "text"
        and one.cues.get("labelled", 0.0) > 0.5
        and all(one.cues.get(cue, 0.0) < 0.5 for cue in _ELSEWHERE)
        and (len(one.filled) > 1 or pages < MIN_PAGES)
    )
