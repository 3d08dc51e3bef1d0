"""The facts that stand around a title with no label, and say by their looks what they are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from harvest_core.page.folding import words
from harvest_core.page.kinds import kind_of
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.values.choices import SETS, choice_of
from scrapy_depta.fields.values.shapes import WEAK, shapes_of
from scrapy_depta.items.shown.outline import Outline, Span
from scrapy_depta.items.shown.spots import Spot

CLOSE = 0.7
_BY_SHAPE = {"place": "location", "availability": "stock"} | {
    shape: shape for shape in ("duration", "address", "phone", "year", "area", "time", "weight")
}
_BETWEEN_FACTS = re.compile(r"\s[|·•]\s")
_POSTCODE = re.compile(r"\b(?:\d{4,5}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b")
_HOUSE = re.compile(r"\d{1,5}\w? [A-Z]")
_LINE_LENGTH = 70
_BRAND_WORDS = 3


def pieces(outline: Outline, texts: list[Spot]) -> Iterator[Spot]:
    """Of a strip such as "3 May | Town Hall | £8". They go by their kinds, since any may lack."""
    for spot in texts:
        span, text = spot.span, spot.value
        if spot.place or span.end - span.start > 1 or not isinstance(text, str):
            continue
        facts = _BETWEEN_FACTS.split(text)
        if len(facts) > 1 and _is_close(outline, spot) and not _in_title(outline, span):
            spot.cues["strip"] = 1.0
            for fact in facts:
                kind = choice[0] if (choice := choice_of(fact)) else kind_of(fact)
                yield Spot(spot.element, span, fact, part=kind)


def pictured(outline: Outline) -> Iterator[Spot]:
    """A certificate or a licence is often shown as its badge."""
    for image in islice(outline.document.root.iter("img"), 100):
        if (choice := choice_of(text := image.get("alt", "")[:40])) and (
            choice[1] or len(text) == 1
        ):
            spot = Spot(image, outline.span_of(image), text, part="alt")
            yield from [spot] * _is_close(outline, spot)


def addresses(outline: Outline, spots: dict[Span, Spot]) -> Iterator[Spot]:
    """From a line with a street to the one with the postcode, whatever elements they are in."""
    lines = [line for line in outline.lines(Span(0, len(outline.runs))) if line in spots]
    for number, last in enumerate(lines):
        coded = [n for n in range(*last) if _POSTCODE.search(outline.runs[n].text)]
        if not coded or outline.zones[last.start] or outline.length(last) > _LINE_LENGTH:
            continue
        span = Span(last.start, coded[-1] + 1)  # a link to a map may follow
        span = last if outline.text(span).isdecimal() else span
        town = shapes_of([outline.text(span)])
        if town.get("address") == 1 or not ("words" in town or "postcode" in town):
            continue
        for line in lines[max(number - 2, 0) : number]:
            street, text = spots[line], outline.text(line)
            is_street = street.has_shape("address") or ("address" in town and _HOUSE.match(text))
            if is_street and outline.length(Span(line.start, last.start)) <= _LINE_LENGTH:
                span = Span(line.start, span.end)
                value = ", ".join(outline.text(one).strip(" ,") for one in outline.lines(span))
                names, cues = [Name("address", "class"), *street.names], {"whole_address": 1.0}
                yield Spot(street.element, span, value, "postal address", names=names, cues=cues)
                break


def name_facts(spots: list[Spot], outline: Outline) -> None:
    """They are the subject's own texts, in page order."""
    title = words(outline.title_text)
    facts = [s for s in spots if s.cues.get("near_title", 0) > CLOSE and not s.place]
    facts = [spot for spot in facts if "several_lines" not in spot.cues or _has_breaks(spot)]
    streets = {s.span.start for s in spots if "whole_address" in s.cues}
    streets.update(spot.span.start for spot in facts if spot.has_shape("address"))
    for spot in facts:
        shapes, said = shapes_of([spot.value]), words(str(spot.value))
        spot.names += [Name(n, "class", 3) for s, n in _BY_SHAPE.items() if shapes.get(s) == 1]
        for shape in sorted(SETS & shapes.keys()):  # a site's pages share the fainter name
            spot.names += [
                Name(shape, "class", n) for n in ((2, 1) if shapes[shape] > WEAK else (2,))
            ]
        if shapes.get("name") != 1 or shapes.get("place") == 1 or _in_title(outline, spot.span):
            continue
        if spot.span.end in streets:
            spot.names.append(Name("venue", "class", 1))
        is_link = bool(spot.cues["in_link"])
        if (
            is_link
            and len(said) <= min(_BRAND_WORDS, len(title) / 2)
            and said == title[: len(said)]
        ):
            spot.names += [Name("brand", "class", 2), Name("manufacturer", "class", 2)]
        if is_link and spot.span.start == outline.title_span.end and not spot.cues["byline"]:
            spot.cues["credit"] = 1.0


def _is_close(outline: Outline, spot: Spot) -> bool:
    near = outline.cues_at(spot.element, spot.span).get("near_title", 0)
    return near > CLOSE and not outline.zone(spot.element)


def _in_title(outline: Outline, span: Span) -> bool:
    return outline.title_span.start <= span.start < outline.title_span.end


def _has_breaks(spot: Spot) -> bool:
    return spot.element.find("br") is not None
