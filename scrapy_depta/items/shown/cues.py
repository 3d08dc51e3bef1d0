"""What the markup, the wording and the company of a text suggest that it is."""

from __future__ import annotations

import re
from decimal import Decimal
from itertools import islice

from harvest_core.page.kinds import DATE, PRICE, kind_of
from harvest_core.page.markup import HEADINGS
from harvest_core.page.prices import STRUCK_TAGS
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.names.affinity import affinity
from scrapy_depta.fields.schema import Wanted
from scrapy_depta.fields.values.spans import spans_in
from scrapy_depta.items.shown.facts import CLOSE, name_facts
from scrapy_depta.items.shown.outline import Outline, Span
from scrapy_depta.items.shown.spots import Spot

_BY = re.compile(
    r"(?i)(?:(?:written|posted|published|created|submitted|opened|started|words|story|text) by"
    r"|by|(?:\w+ )?(?:von|par|por|door)):?(?: |$)"
)
_BYLINE = re.compile(r"(?i)byline|author")
_PORTRAIT = re.compile(r"(?i)author|avatar|headshot")
_TO_PERSON = re.compile(r"(?i)/(?:(?:authors?|autor|users?|u|people|profiles?|members?)/|[@~])")
_TO_CATEGORY = re.compile(r"(?i)/(?:categor(?:y|ies|ia|ie)|kategorie|genres?|topics?|section)/")
_YEAR = re.compile(r"\d{4}|\d[/.-]\d\d?[/.-]\d")
_WITH_UNIT = re.compile(r"\d[\d.,]* ?(miles|km|min(?:ute)?s? read)")
_PERIOD = re.compile(r"(?i)(?:/ ?|\b(?:an?|per) )(?:mo|year|yr|annum|hour|hr|week)|\bp\.?a\b|pcm")
_FROM = re.compile(r"(?i)(?:de|da|van|statt|antes|avant):?(?:$| \D{0,4}\d)")
_PRICE, _OF_A_WORK = Wanted("price"), (Wanted("author"), Wanted("publication date"))
_CLEAR = 0.7
_BESIDE = 12  # texts between a price and the one that it has replaced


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
        alike = [s for s in own if _kind_of(s) == kind]
        inmost = [one for one in alike if not any(_holds(one, s) for s in alike)]
        if kind == PRICE:
            _compare_prices(alike, inmost, outline)
        if first := max((s for s in inmost if not s.cues["struck"]), key=_firstness, default=None):
            first.cues["first_of_kind"] = 1.0
            if kind == DATE:
                _mark_byline(first, own)
    for spot in own:
        if not spot.place and (measure := _WITH_UNIT.fullmatch(str(spot.value))):
            spot.names.append(Name(measure[1], "label", 1))
    name_facts(own, outline)
    _mark_portrayed(own, outline)
    button = next((s for s in spots if "buy_button" in s.cues), None)
    if button and button.cues.get("near_title", 0) > CLOSE / 2:
        start = max(button.span.end, outline.title_span.end + _BESIDE // 3)
        for spot in own:  # people and dates down there are those of reviews
            spot.cues["past_offer"] = float(spot.span.start >= start and not _is_detail(spot))


def _is_detail(spot: Spot) -> bool:
    """As the author and the date of a book are, by their labels."""
    labels = (n for n in spot.names if n.origin == "label" and n.distance < 2)
    named = (n for n in labels if not _BY.fullmatch(n.text))
    return any(affinity(wanted, name) > _CLEAR for name in named for wanted in _OF_A_WORK)


def _kind_of(spot: Spot) -> str:
    """Close to the title it is worth looking for rarer currencies."""
    is_price = spot.cues.get("near_title", 0) > CLOSE and spot.has_shape("price")
    return PRICE if is_price else kind_of(str(spot.value))


def _compare_prices(prices: list[Spot], inmost: list[Spot], outline: Outline) -> None:
    """A former price has a lower one beside it."""
    amounts = {spot: _amounts(spot) for spot in prices}
    for spot, own in amounts.items():
        near = (s for s in inmost if abs(s.span.start - spot.span.start) <= _BESIDE)
        others = [amount for other in near for amount in amounts[other]]
        is_undercut = bool(own) and min(own + others) < max(own)
        spot.cues["lowest"] = float(not is_undercut)
        said = outline.text(spot.span), outline.runs[spot.span.start - 1].text
        held = (s for s in inmost if _holds(spot, s) and s.cues["struck"])
        is_from = is_undercut and (_FROM.match(said[0]) or _FROM.fullmatch(said[1]))
        if len(own) == 1 and (is_from or any(held)):
            spot.cues["struck"] = 1.0


def _amounts(spot: Spot) -> list[Decimal]:
    prices = (span.value.readings for span in spans_in(str(spot.value)) if span.kind == "price")
    return [max(readings.values()) for readings in prices if readings]


def _firstness(spot: Spot) -> float:
    """An instalment, a list price or a saving often stands beside the price."""
    is_other = _kind_of(spot) == PRICE and any(
        affinity(_PRICE, n) < -_CLEAR for n in spot.names if n.origin == "label" and n.distance < 2
    )
    return spot.cues.get("near_title", 0) - 0.3 * (spot.cues["periodic"] or is_other)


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
        if 0 <= gap <= 1 and not spot.place and spot.has_shape("person"):
            spot.cues["byline"] = max(spot.cues["byline"], 0.5)


def _mark_portrayed(spots: list[Spot], outline: Outline) -> None:
    """A name by the title, with a portrait before it, may be the author's."""
    close = (s for s in spots if s.cues.get("near_title", 0) > CLOSE and not s.place)
    near = {spot.span.start: spot for spot in close if spot.span.end == spot.span.start + 1}
    for image in islice(outline.document.root.iter("img"), 100):
        if spot := near.get(outline.span_of(image).start):
            said = " ".join(image.get(name, "")[:200] for name in ("alt", "class", "src"))
            if _PORTRAIT.search(said) and spot.has_shape("person"):
                spot.cues["byline"] = max(spot.cues["byline"], 0.7)


def _holds(outer: Spot, inner: Spot) -> bool:
    if outer.span == inner.span:  # a line, and the value after its label
        return inner.value != outer.value and str(inner.value) in str(outer.value)
    return outer.span.start <= inner.span.start and inner.span.end <= outer.span.end
