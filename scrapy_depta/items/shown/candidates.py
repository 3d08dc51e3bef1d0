"""The candidates among what a page shows.

Beside the cues that speak for a meaning, a candidate has those of its place (`Outline.cues_at`),
"labelled", "is_label", "with_label" (a label and its value together), "section", "subheading",
"several_lines", "in_prose", "in_control", "in_link", "in_table", "in_caption", "yearless",
"periodic" (so much a month), "one_of_many", "member" (of a row of like links), "strip" (of several
facts), "whole_address", "past_offer" (below the buy button), "lowest" (of the prices around it) and
"first_of_kind" (the price or the date that is closest to the title).
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.words import word_set
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.items.shown import facts, signs
from scrapy_depta.items.shown.blocks import Blocks
from scrapy_depta.items.shown.cues import add_cues
from scrapy_depta.items.shown.outline import ZONE_CUES, Outline
from scrapy_depta.items.shown.places import Place, boxes_of, place_of
from scrapy_depta.items.shown.spots import Spot, Spots
from scrapy_depta.items.shown.stock import stock
from scrapy_depta.items.statements import is_placeholder
from scrapy_depta.items.titles import page_title

_MORE = re.compile(r"(?i)\W*(?:(?:see|read|show|view|learn) (?:more|all|details)|more)\W*")
_BEFORE_A_NAME = word_set("by By BY de di von Von par Par por Por door Door")

MAX_CANDIDATES = 250
_MOST_ALIKE = 8  # of texts with the same markup and no label
_MOST_DOUBTED = 40  # with a label that other pages may bear out


def shown_on(document: Document) -> tuple[list[Candidate], dict[str, Place]]:
    """The candidates, and by their sources the places."""
    outline = Outline(document, owns_first_post=True)
    spots, blocks = Spots(outline), Blocks(outline)
    texts = sorted([*spots.by_span.values(), *spots.others], key=lambda spot: spot.span.start)
    texts = [spot for spot in texts if _is_value(spot) and not outline.cuts_a_number(spot.span)]
    links = {link: spot for spot in texts if (link := _link_of(spot, outline)) is not None}
    found = [
        *(spot for spot in texts if spot.span != outline.title_span or spot.place),
        *facts.pieces(outline, texts),
        *facts.pictured(outline),
        *facts.addresses(outline, spots.by_span),
        *spots.lists(),
        *_dates(outline, spots),
        *signs.links(outline, links),
        *signs.stars(outline),
        *signs.images(outline),
        *filter(_is_value, blocks.sections()),
        *blocks.named(),
    ]
    single = [*blocks.main_text(), *blocks.breadcrumbs(), *stock(outline)]
    kept = _kept(outline, found, single)
    candidates = [
        Candidate(source, [s.value], s.kind, s.names, {k: v for k, v in s.cues.items() if v})
        for source, s in kept
    ]
    places = {
        source: place_of(outline, spot.element, spot.span)
        if spots.by_span.get(spot.span) is spot
        else Place(source, [], boxes_of(outline, spot.element, spot.span))
        for source, spot in kept
    }
    if outline.title is not None:
        places["heading"] = place_of(outline, outline.title, outline.title_span)
    return [*_titles(outline), *candidates], places


def _titles(outline: Outline) -> list[Candidate]:
    title, plain = outline.title, page_title(outline.document)
    names = [Name("title", "class", 1)]
    if title is None:
        cues = {"heading": 1.0, "near_title": 1.0, "with_title": 1.0}
        return [Candidate("heading", [plain], names=names, cues=cues)] if plain else []
    span = outline.spans[title]
    cues = {"heading": 1.0, **outline.cues_at(title, span)}
    heading = Candidate(
        "heading", [outline.title_text], names=[*names, *outline.names_at(title, span)], cues=cues
    )
    return [heading, Candidate("page title", [plain], names=names)] if plain else [heading]


def _kept(outline: Outline, found: list[Spot], single: list[Spot]) -> list[tuple[str, Spot]]:
    """The most promising. Sources are numbered before any is dropped."""
    places = [s.place or f"{outline.path_of(s.element)} {s.part}".rstrip() for s in found]
    counts, seen = Counter(p for p in places if "." in p or '"' in p), Counter[str]()
    sourced = [(spot.place, spot) for spot in single]
    for place, spot in zip(places, found, strict=True):
        source = place if "main_image" in spot.cues else outline.source(place, spot.element)
        seen[place] += not outline.zone(spot.element)
        most = _MOST_DOUBTED if spot.names else _MOST_ALIKE
        if seen[place] <= most or not counts[place] or _is_named(spot):
            spot.cues["one_of_many"] = min(max(counts[place] - 1, 0), 6) / 6
            sourced.append((source, spot))
    for _, spot in sourced:
        spot.cues = outline.cues_at(spot.element, spot.span) | spot.cues
    kept = sorted(sourced[len(single) :], key=lambda one: -_promise(one[1]))[:MAX_CANDIDATES]
    kept = sorted([*sourced[: len(single)], *kept], key=lambda one: one[1].span.start)
    for _, spot in kept:
        spot.names += outline.names_at(spot.element, spot.span)
        if isinstance(spot.value, list) and "section" not in spot.cues:  # as its members are
            first = outline.runs[spot.span.start].element
            names = outline.names_at(first, outline.spans[first])
            spot.names += [name for name in names if not name.distance]
    add_cues([spot for _, spot in kept], outline)
    return kept


def _is_value(spot: Spot) -> bool:
    if not spot.value:
        return False
    text = spot.value if isinstance(spot.value, str) else spot.value[0]
    if spot.place == f'label "{text}"' or text in _BEFORE_A_NAME:
        return False
    return not is_placeholder(text, "") and not _MORE.fullmatch(text)


def _is_named(spot: Spot) -> bool:
    return any(name.distance < 2 for name in spot.names)


def _promise(spot: Spot) -> float:
    cues = spot.cues
    return (
        cues.get("near_title", 0.0)
        + 0.5 * _is_named(spot)
        + 0.2 * bool(spot.names or spot.element.get("class"))
        + 0.3 * (spot.kind == "image" or "in_list" in cues or "stars" in cues)
        - 0.3 * cues["one_of_many"]
        - 0.3 * ("with_label" in cues or "in_prose" in cues)
        - 0.3 * sum(zone in cues for zone in ZONE_CUES)
    )


def _link_of(spot: Spot, outline: Outline) -> HtmlElement | None:
    near = (spot.element, *islice(spot.element.iterancestors(), 3))
    return next((e for e in near if e.tag == "a" and outline.spans.get(e) == spot.span), None)


def _dates(outline: Outline, spots: Spots) -> Iterator[Spot]:
    """What a `time` element says to machines, which "3 days ago" does not tell."""
    for tag in islice(outline.document.root.iter("time", "relative-time"), 20):
        if stamp := tag.get("datetime"):
            shown = spots.by_span.get(span := outline.span_of(tag))
            place = f"{(shown and shown.place) or outline.path_of(tag)} @datetime"
            yield Spot(tag, span, stamp[:40], place, names=list(shown.names if shown else ()))
