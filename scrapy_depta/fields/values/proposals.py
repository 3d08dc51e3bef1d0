"""The trims that one text suggests."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from harvest_core.page.kinds import PROSE_LENGTH
from scrapy_depta.fields.values.choices import choice_of
from scrapy_depta.fields.values.spans import MEASURES, OUT_OF, RANGE_MARKS, Span, is_range, spans_in
from scrapy_depta.fields.values.trims import RATING_AND_COUNT, pieces_of, quoted, range_of
from scrapy_depta.fields.values.wording import BY, DATE_LEAD, Wording, is_plain_text, wordings_in

MAX_PIECES = 5
#: The first of these that a text has is the one that parts it.
_SEPARATORS = ("·", "•", "|", "｜", " › ", " » ", " > ", " — ", " – ", " - ", " / ", "; ")
_WORDS = r"[^\W\d_]+\.?(?: [^\W\d_]+\.?){0,2}"
_WORDS_BEFORE = re.compile(rf"(?<![^\W\d_])({_WORDS})[\s:：#(]{{0,3}}$")
_WORDS_AFTER = re.compile(rf"\+?[\s-]?({_WORDS})")
_IN_CODE = re.compile(r"(?:[_/,]|\D-|-\w+-)$")
_TOWN_SIGN = re.compile(r", [A-Z]{2}\b|\d{5} [^\W\d]|\d{4} ?[A-Z]{2} ")


class Proposal(NamedTuple):
    trim: str
    names: tuple[str, ...] = ()  # what stands beside the part, or what its place says that it is
    cue: str = ""
    is_sure: bool = True  # of its names


@lru_cache(maxsize=4096)
def proposals_for(text: str) -> tuple[Proposal, ...]:
    """The better ones first. The text must be short."""
    if text.isalnum() and (text.isalpha() or text.isdecimal()):
        return ()
    if len(text) > PROSE_LENGTH and ":" not in text and not separator_of(text):
        return ()
    spans, wordings = spans_in(text), wordings_in(text)
    found = [*after_wordings(text, wordings)] if wordings else []
    if len(text) <= 100 and _TOWN_SIGN.search(text) and range_of(text, "city"):
        found += [Proposal(name, (name,)) for name in ("city", "state", "postcode")]
        spans = tuple(span for span in spans if span.kind != "number")
    if range_of(text, "country"):
        found.append(Proposal("country", ("country",)))
    if spans:
        found += _typed(text, spans)
    if text[-1] in ")]）】" and not separator_of(text):
        found += _bracketed(text)
    return (*found, *_pieces(text))


def separator_of(text: str) -> str:
    return next(filter(text.__contains__, _SEPARATORS), "")


def after_wordings(text: str, wordings: Sequence[Wording]) -> Iterator[Proposal]:
    """Each runs up to any other, since a later value may lack some, or have another order."""
    said = [text[one.start : one.end] for one in wordings]
    separator, spans = separator_of(text), spans_in(text)
    has_date = any(span.kind in ("date", "time") for span in spans)
    for number, wording in enumerate(wordings):
        others = [*said[number + 1 :], *said[:number]]
        stops = [quoted(one) for one in others if one.lower() not in said[number].lower().split()]
        is_alone = len(wordings) == 1 and wording.start == 0 and said[0][-1] in ":："
        if separator and not (is_alone and separator.strip() in ("-", "–", "/", ";")):
            stops.append(quoted(separator))
        following = next((span for span in spans if span.start >= wording.end), None)
        is_typed = following and not text[wording.end : following.start].strip()
        if text[-1] == ")" and not wording.is_sure:
            stops.append("brackets")
        if not is_typed and said[number][-1] not in ":：" and (has_date or wording.is_sure):
            stops.append("date")
        trim = f"after {quoted(said[number])}" + (f", before {' or '.join(stops)}" if stops else "")
        name = said[number].rstrip(" :：")
        found = range_of(text, trim)
        if found and name.lower().endswith("by") and _has_role(text[found[0] : found[1]]):
            trim += ', before ","'
        yield Proposal(trim, (name, *_implied(text, wording)), is_sure=wording.is_sure)
    if not wordings[0].is_sure or (wordings[0].start and not separator and not spans):
        yield Proposal(f"before {quoted(said[0])}", cue="leading")


def _implied(text: str, wording: Wording) -> tuple[str, ...]:
    """What a bare preposition says, where it stands."""
    word = text[wording.start : wording.end].lower()
    if word in ("at", "@"):
        is_event = any(one.kind in ("date", "time") for one in spans_in(text[: wording.start]))
        return ("venue",) if is_event else ("company",)
    return ("by",) if word.rpartition(" ")[2] in BY and not word.endswith("by") else ()


def _has_role(names: str) -> bool:
    """As "Jo Ng, Editor" has, and "Jo Ng, Al Wu and Bo Li" has not."""
    first, _, rest = names.partition(", ")
    return " " in first and bool(rest) and " and " not in rest and len(rest.split()) != 2


def _typed(text: str, spans: Sequence[Span]) -> Iterator[Proposal]:
    kinds = [span.kind for span in spans]
    if "price" in kinds:
        yield Proposal("currency", ("currency",))
    if spans[0].end - spans[0].start == len(text):
        return
    if kinds == ["date", "time"] and spans[0].start == 0:
        yield from (Proposal("date 1"), Proposal("time 1", cue="typed"))
        return
    if kinds.count("price") > 1 and range_of(text, "current price"):
        yield Proposal("current price", cue="tidied")
        yield Proposal("former price", ("old price",), "struck")
    # In "Beds 3 Baths 2" the words lead, and in "3 beds 2 baths" they follow.
    do_words_lead = text[0].isalpha() and spans[-1].end >= len(text.rstrip(").")) - 1
    for number, span in enumerate(spans):
        start = spans[number - 1].end if number else 0
        end = spans[number + 1].start if number + 1 < len(spans) else len(text)
        before = _WORDS_BEFORE.search(text, max(start, span.start - 40), span.start)
        after = _WORDS_AFTER.match(text, span.amount.end if span.amount else span.end, end)
        lead, unit = before[1] if before else "", after[1] if after else ""
        is_unit = before and number and not do_words_lead and spans[number - 1].amount
        if (
            lead == "T"
            or (span.kind == "date" and DATE_LEAD.fullmatch(lead + " "))
            or (is_unit and span.kind != "price" and before and before.start() <= start + 1)
        ):
            lead = ""
        elif any(start <= wording.start < span.start for wording in wordings_in(text)):
            lead = ""  # it is a wording, and proposed as such, or else the value of one
        if number and OUT_OF.match(text, start):
            continue
        if span.kind == "number" and RATING_AND_COUNT.match(text, span.start):
            yield Proposal("rating", ("rating",))
            yield Proposal('after "(", number 1', ("review count",))
        elif span.kind == "number" and OUT_OF.match(text, span.end):
            yield Proposal("rating", ("rating",))
        elif span.kind == "number" and not lead and text[: span.start].endswith("#"):
            yield Proposal('number after "#"', ("number",))
        elif span.kind not in ("number", "measure"):
            yield from _of_kind(text, spans, number, lead, unit)
        elif lead and (not unit or ":" in text[start : span.start] or do_words_lead):
            is_opening = before and not text[start : before.start()].strip()[-1:].isalpha()
            if is_opening and span.kind == "number" and (len(text) <= 30 or len(spans) > 1):
                yield Proposal(f"number after {quoted(lead)}", (lead,))
        elif span.kind == "measure" or (unit and (len(text) <= 60 or len(spans) > 2)):
            yield from _by_unit(text, spans, span, unit)


def _by_unit(text: str, spans: Sequence[Span], span: Span, words: str) -> Iterator[Proposal]:
    unit = span.value.unit
    if sum(bool(one.amount and one.amount.unit == unit) for one in spans) > 1:
        unit = " ".join(words.split()[:2]) or unit  # "27 mpg city, 36 mpg hwy"
    if _IN_CODE.search(text, 0, span.start) or not unit or unit in RANGE_MARKS:
        return
    if span.kind == "measure":
        yield Proposal(f"number with {quoted(unit)}", (words or unit,))
    elif not (words.istitle() and len(words.split()) > 2):
        is_in_title = unit.istitle() and text[: span.start].rstrip()[-1:].isalpha()
        names = tuple(dict.fromkeys((words, span.value.unit)))
        yield Proposal(f"number before {quoted(unit)}", names, is_sure=not is_in_title)


def _of_kind(
    text: str, spans: Sequence[Span], number: int, lead: str, unit: str
) -> Iterator[Proposal]:
    span = spans[number]
    alike = [one for one in spans if one.kind == span.kind]
    place = alike.index(span) + 1
    if span.kind in MEASURES:
        names: tuple[str, ...] = (
            lead,
            span.amount.unit if span.amount else "",
            span.kind.replace("length", ""),
        )
    else:
        is_bare_duration = span.kind == "duration" and not lead and not unit
        unit = unit if span.kind in ("duration", "percent", "price") else ""
        is_discount = span.kind == "percent" and unit.lower() == "off"
        names = (lead, unit, "duration" * is_bare_duration, "discount" * is_discount)
    if is_range(text, alike):
        ends = ("start", "end") if span.kind in ("date", "time", "year") else ("min", "max")
        yield Proposal(f"{span.kind} range", (lead,) if lead and place == 1 else (), "typed")
        yield Proposal(f"{span.kind} {place}", (f"{ends[place - 1]} {span.kind}",), "range_end")
    elif span.kind == "year":
        is_apart = not lead or not text[span.start - 2].isalpha()
        names = ("year",) if is_apart and not unit else (lead,) if text.startswith(lead) else ()
        yield Proposal("last year", tuple(filter(None, names)), is_sure=is_apart)
    elif len(alike) > 1 and lead and text.lower().count(lead.lower()) == 1:
        after = f"after {quoted(lead)}"
        yield Proposal(f"number {after}" if span.amount else f"{after}, {span.kind} 1", (lead,))
    elif len(alike) > 1 and unit and span.kind == "price" and not lead:
        yield Proposal(f"number before {quoted(unit.split()[0])}", (unit.split()[0],))
    elif len(alike) < 4:
        of = f"/{len(alike)}" if len(alike) > 1 else ""
        is_in_prose = len(text) > 60 and not separator_of(text)
        trim = f"{span.kind} {place}{of}"
        cue = "in_prose" if is_in_prose else "" if of else "typed"
        yield Proposal(trim, tuple(filter(None, names)), cue, not is_in_prose)


def _bracketed(text: str) -> Iterator[Proposal]:
    if text[0] not in "([" and range_of(text, "in brackets"):
        aside = choice_of(text[:-1].rpartition("(")[2][:40])
        yield Proposal("before brackets", cue="tidied" if aside and aside[1] else "leading")
        if range_of(text, "text in brackets"):
            yield Proposal("text in brackets")
        elif text[:-1].rpartition("(")[2].isdecimal():
            yield Proposal("in brackets")


def _is_comma_within(text: str) -> bool:
    """Of brackets, or after the day of the week."""
    day = next((span for span in spans_in(text) if span.kind == "date"), None)
    return "(" in text or bool(day and DATE_LEAD.fullmatch(text, 0, day.start))


def _pieces(text: str) -> Iterator[Proposal]:
    separator = separator_of(text) or ("," if ", " in text and len(text) <= 50 else "")
    if not separator or (separator == "," and _is_comma_within(text)):
        return
    pieces = pieces_of(text, (0, len(text)), mark := quoted(separator))
    plain = [piece for piece in pieces if is_plain_text(text, *piece)]
    if len(pieces) > 1 and len(plain) <= (3 if separator == "," else MAX_PIECES):
        for number, piece in enumerate(plain, 1):
            trim = f"text piece {number}/{len(plain)} of {mark}"
            is_byline = len(plain) == 1 and "min read" in text
            yield Proposal(trim, cue="byline" if is_byline else "leading" * (piece[0] == 0))
    if len(plain) > 2 and separator.strip() in "|–—-":
        yield Proposal(f"before last {mark}", cue="leading")
