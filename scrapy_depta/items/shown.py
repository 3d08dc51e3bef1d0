"""What a page shows its readers.

Beside the cues that speak for a meaning, a candidate has those of its place (`Outline.cues_at`),
"labelled", "with_label" (a label and its value together), "section", "subheading",
"several_lines", "in_prose", "in_control", "in_link", "one_of_many" and "first_of_kind" (the price
or the date that is closest to the title).
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.kinds import DATE, PRICE, has_words, kind_of
from harvest_core.page.markup import HEADINGS
from harvest_core.page.prices import FORMER_WORDS, STRUCK_TAGS
from harvest_core.page.words import mentions
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.shapes import shapes_of
from scrapy_depta.items import signs
from scrapy_depta.items.blocks import Blocks
from scrapy_depta.items.outline import (
    ZONE_CUES,
    Outline,
    Span,
)
from scrapy_depta.items.places import Place, boxes_of, place_of
from scrapy_depta.items.spots import Spot, Spots
from scrapy_depta.items.titles import page_title

MAX_CANDIDATES = 300
_MOST_ALIKE = 8  # of texts with the same markup and no label

_BY = re.compile(r"(?i)(?:\w+ ){0,2}(?:by|von|par|por|door|av|af|di):?(?: |$)")
_BYLINE = re.compile(r"(?i)byline|author")
_TO_PERSON = re.compile(
    r"(?i)/(?:(?:authors?|autor|users?|u|people|profiles?|staff|members?)/|[@~])"
)
_TO_CATEGORY = re.compile(r"(?i)/(?:categor(?:y|ies|ia|ie)|kategorie|genres?|topics?|section)/")


def shown_on(document: Document) -> tuple[list[Candidate], dict[str, Place]]:
    """The candidates, and by their sources the places."""
    outline = Outline(document)
    spots, blocks = Spots(outline), Blocks(outline)
    texts = sorted([*spots.by_span.values(), *spots.others], key=lambda spot: spot.span.start)
    texts = [spot for spot in texts if has_words(str(spot.value)) and "is_label" not in spot.cues]
    links = {link: spot for spot in texts if (link := _link_of(spot, outline)) is not None}
    found = [
        *(spot for spot in texts if spot.span != outline.title_span or spot.place),
        *spots.lists(),
        *_dates(outline),
        *signs.links(outline, links),
        *signs.stars(outline),
        *signs.images(outline),
        *blocks.sections(),
        *blocks.named(),
    ]
    single = [*blocks.main_text(), *blocks.breadcrumbs(), *signs.stock(outline)]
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
    places = [spot.place or outline.path_of(spot.element) for spot in found]
    counts, seen = Counter(p for p in places if "." in p or '"' in p), Counter[str]()
    sourced = [(spot.place, spot) for spot in single]
    for place, spot in zip(places, found, strict=True):
        source = outline.source(place, spot.element)
        seen[place] += not outline.zone(spot.element)
        if seen[place] <= _MOST_ALIKE or not counts[place] or _is_named(spot):
            spot.cues["one_of_many"] = min(max(counts[place] - 1, 0), 6) / 6
            sourced.append((source, spot))
    for _, spot in sourced:
        spot.cues = outline.cues_at(spot.element, spot.span) | spot.cues
    kept = sorted(sourced[len(single) :], key=lambda one: -_promise(one[1]))[:MAX_CANDIDATES]
    kept = sorted([*sourced[: len(single)], *kept], key=lambda one: one[1].span.start)
    for _, spot in kept:
        spot.names += outline.names_at(spot.element, spot.span)
        if spot.kind == "text" and isinstance(spot.value, str):
            spot.cues |= _markup_cues(spot, outline)
    _mark_firsts([spot for _, spot in kept], outline)
    return kept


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


def _dates(outline: Outline) -> list[Spot]:
    """What a `time` element says to machines, which "3 days ago" does not tell."""
    return [
        Spot(tag, outline.span_of(tag), stamp[:40], f"{outline.path_of(tag)} @datetime")
        for tag in islice(outline.document.root.iter("time", "relative-time"), 20)
        if (stamp := tag.get("datetime"))
    ]


def _markup_cues(spot: Spot, outline: Outline) -> dict[str, float]:
    near = [spot.element, *islice(spot.element.iterancestors(), 3)]
    tags = {element.tag for element in near}
    link = next((element for element in near if element.tag == "a"), None)
    target = "" if link is None else link.get("href", "")
    close = [name.text for name in spot.names if name.origin == "class" and name.distance < 2]
    before = outline.text(Span(max(spot.span.start - 1, 0), spot.span.start))
    is_short = len(spot.value) < 80
    by = _BY.match(text := str(spot.value))
    is_by = (by or _BY.fullmatch(before)) and "in_prose" not in spot.cues
    is_by = is_by and (link is not None or not text[by.end() if by else 0 :][:1].islower())
    is_struck = not tags.isdisjoint(STRUCK_TAGS) or "line-through" in near[0].get("style", "")
    is_former = kind_of(str(spot.value)) == PRICE and mentions(close, FORMER_WORDS)
    return {
        "subheading": not tags.isdisjoint(HEADINGS),
        "struck": is_struck or is_former or "line-through" in close,
        "time_tag": "time" in tags or "relative-time" in tags,
        "byline": is_short and (1.0 if is_by else 0.5 * any(map(_BYLINE.search, close))),
        "to_person": bool(_TO_PERSON.search(target)),
        "to_category": bool(_TO_CATEGORY.search(target)),
        "in_link": link is not None,
        "in_control": "button" in tags,
    }


def _mark_firsts(spots: list[Spot], outline: Outline) -> None:
    for kind in (PRICE, DATE):
        alike = [s for s in spots if isinstance(s.value, str) and kind_of(s.value) == kind]
        own = [s for s in alike if not outline.zone(s.element) and not s.cues.get("struck")]
        if own:
            inmost = [s for s in own if not any(_holds(s.span, other.span) for other in alike)]
            first = max(inmost or own, key=lambda spot: spot.cues.get("near_title", 0.0))
            first.cues["first_of_kind"] = 1.0
            if kind == DATE:
                _mark_byline(first, spots)


def _mark_byline(date: Spot, spots: list[Spot]) -> None:
    """A person's name beside the date may be the author's."""
    for spot in spots:
        gap = max(spot.span.start - date.span.end, date.span.start - spot.span.end)
        if 0 <= gap <= 1 and spot.kind == "text" and shapes_of([spot.value]).get("person") == 1:
            spot.cues["byline"] = max(spot.cues.get("byline", 0.0), 0.5)


def _holds(outer: Span, inner: Span) -> bool:
    return outer != inner and outer.start <= inner.start and inner.end <= outer.end
