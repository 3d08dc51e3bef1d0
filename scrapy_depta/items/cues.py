"""What the markup, the wording and the company of a text suggest that it is."""

from __future__ import annotations

import re
from itertools import islice

from harvest_core.page.kinds import DATE, PRICE, kind_of
from harvest_core.page.markup import HEADINGS
from harvest_core.page.prices import STRUCK_TAGS
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.shapes import shapes_of
from scrapy_depta.items.outline import Outline, Span
from scrapy_depta.items.spots import Spot

_BY = re.compile(
    r"(?i)(?:(?:written|posted|published|created|submitted|opened|started|words|story|text) by"
    r"|by|(?:\w+ )?(?:von|par|por|door)):?(?: |$)"
)
_BYLINE = re.compile(r"(?i)byline|author")
_TO_PERSON = re.compile(r"(?i)/(?:(?:authors?|autor|users?|u|people|profiles?|members?)/|[@~])")
_TO_CATEGORY = re.compile(r"(?i)/(?:categor(?:y|ies|ia|ie)|kategorie|genres?|topics?|section)/")
_YEAR = re.compile(r"\d{4}|\d[/.-]\d\d?[/.-]\d")
#: Right under the title, a value of such a shape needs no label.
_FACTS = {
    "place": "location",
    "duration": "duration",
    "address": "address",
    "availability": "stock",
}
_WITH_UNIT = re.compile(r"\d[\d.,]* ?(miles|km|min(?:ute)?s? read)")
_PERIOD = re.compile(r"(?i)(?:/ ?|\b(?:an?|per) )(?:mo|year|yr|annum|hour|hr|week)|\bp\.?a\b|pcm")
_CLOSE = 0.7


def add_cues(spots: list[Spot], outline: Outline) -> None:
    """They are in page order, and have their names and the cues of their places."""
    texts = [spot for spot in spots if spot.kind == "text"]
    for spot in texts:
        spot.cues |= _markup_cues(spot, outline)
    own = [
        spot
        for spot in texts
        if isinstance(spot.value, str) and not outline.zone(spot.element) and spot.place != "stars"
    ]
    for kind in (PRICE, DATE):
        alike = [s for s in own if kind_of(str(s.value)) == kind and not s.cues["struck"]]
        inmost = [one for one in alike if not any(_holds(one.span, s.span) for s in alike)]
        if first := max(inmost, key=_firstness, default=None):
            first.cues["first_of_kind"] = 1.0
            if kind == DATE:
                _mark_byline(first, own)
    for spot in own:
        if not spot.place and (measure := _WITH_UNIT.fullmatch(str(spot.value))):
            spot.names.append(Name(measure[1], "label", 1))
        if spot.cues.get("near_title", 0) > _CLOSE and not spot.place and _is_one_text(spot):
            shapes = shapes_of([spot.value])
            spot.names += [Name(n, "class", 3) for s, n in _FACTS.items() if shapes.get(s) == 1]


def _firstness(spot: Spot) -> float:
    """An instalment often stands beside the price."""
    return spot.cues.get("near_title", 0) - 0.3 * spot.cues["periodic"]


def _markup_cues(spot: Spot, outline: Outline) -> dict[str, float]:
    near = [spot.element, *islice(spot.element.iterancestors(), 3)]
    tags = {element.tag for element in near}
    link = next((element for element in near if element.tag == "a"), None)
    target = "" if link is None else link.get("href", "")[:300]
    close = [name.text for name in spot.names if name.origin == "class" and name.distance < 2]
    text = spot.value if isinstance(spot.value, str) else spot.value[0]
    is_struck = not tags.isdisjoint(STRUCK_TAGS) or "line-through" in near[0].get("style", "")
    byline = 0.0
    if len(text) < 80 and "in_prose" not in spot.cues and "figcaption" not in tags:
        by = _BY.match(text)
        before = outline.text(Span(max(spot.span.start - 1, 0), spot.span.start))
        is_name = link is not None or not text[by.end() if by else 0 :][:1].islower()
        is_by = is_name and (by or _BY.fullmatch(before))
        byline = 1.0 if is_by else 0.5 * any(map(_BYLINE.search, close))
    return {
        "subheading": not tags.isdisjoint(HEADINGS),
        "struck": is_struck or "line-through" in close,
        "time_tag": "time" in tags or "relative-time" in tags,
        "periodic": kind_of(text) == PRICE and bool(_PERIOD.search(text)),
        "yearless": kind_of(text) == DATE and not _YEAR.search(text),
        "byline": byline,
        "to_person": bool(_TO_PERSON.search(target)),
        "to_category": bool(_TO_CATEGORY.search(target)),
        "in_link": link is not None,
        "in_caption": "figcaption" in tags,
        "in_control": "button" in tags,
    }


def _mark_byline(date: Spot, spots: list[Spot]) -> None:
    """A person's name beside the date may be the author's."""
    for spot in spots:
        gap = max(spot.span.start - date.span.end, date.span.start - spot.span.end)
        if 0 <= gap <= 1 and not spot.place and shapes_of([spot.value]).get("person") == 1:
            spot.cues["byline"] = max(spot.cues["byline"], 0.5)


def _is_one_text(spot: Spot) -> bool:
    return "several_lines" not in spot.cues or spot.element.find("br") is not None


def _holds(outer: Span, inner: Span) -> bool:
    return outer != inner and outer.start <= inner.start and inner.end <= outer.end
