"""The small language in which a part of a value is named. Each step narrows what the last one left.

    after "by"                 before "|" or "on" or date     before last " - "
    piece 2 of "·"             text piece 1/2 of "·"          in brackets     before brackets
    price 1    date 2/2        last time    price range       current price   former price
    number before "beds"       number with "sqft"             number after "Serves"
    currency   rating          status      city    state    postcode    country

"2/3" is the second of exactly three. A text piece is one that is no number, date or the like, and
has no label. A step that finds nothing gives None, but `before` then leaves the text as it is.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import TypeVar

from harvest_core.page.caching import cached_if_short
from harvest_core.page.states import state_in
from scrapy_depta.fields.values.countries import country_in
from scrapy_depta.fields.values.spans import MEASURES, OUT_OF, RANGE_MARKS, Span, is_range, spans_in
from scrapy_depta.fields.values.wording import AMOUNT_ASIDE, DATE_LEAD, is_plain_text

#: A start and an end in a text.
Range = tuple[int, int]
Step = Callable[[str, Range], Range | None]
T = TypeVar("T")

RATING_AND_COUNT = re.compile(
    r"[0-5](?:[.,]\d\d?(?!\d)|(?= ?(?:[/★]|out|star)))[^()·•|]{0,20}\(\d[\d.,]*[kK]?\)"
)
_EDGE = " \t\n\r\xa0,;:：|·•–—»›"
_QUOTED = r'"(?:[^"\\]|\\["\\bfnrt]|\\u[0-9a-f]{4})+"'
_STEP = re.compile(rf'(?:[^",]|{_QUOTED})+')
_STOP = re.compile(rf"(?:{_QUOTED}|date|brackets)")
_PLACE = r"([1-9]\d?(?:/[1-9]\d?)?)"
_BRACKETS = re.compile(r"(?:(?<!\w)[(\[]|[（【]|(?<=\w)\((?=\d))([^()\[\]（）【】]{1,80})[)\]）】]")
_NEXT_WORDS = re.compile(r"\+?[\s-]?((?:[^\W\d_]+\.? ?){1,4})")
_LOW_END = re.compile(r"(?<![\w.,:/-])\d+(?:[.,]\d+)?(?:[-–]| to | bis | à )$")
_HIGH_END = re.compile(r"(?:[-–]| to | bis | à )\d+(?:[.,]\d+)?(?![\d:/-])")
_TOWN = re.compile(
    r"(?:^|, )(?P<city>[^\d,]{2,30}), (?P<state>[A-Z]{2})"
    r"(?:,? (?P<postcode>\d{5}(?:-\d{4})?|[A-Z]\d[A-Z] ?\d[A-Z]\d))?(?:,? (?:USA?|Canada))?$"
)
_POSTAL_TOWN = re.compile(r"(?:^|, )(?P<postcode>\d{5}|\d{4} ?[A-Z]{2}) (?P<city>[^\d,a-z][^\d,]+)")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


@cached_if_short
def range_of(text: str, trim: str) -> Range | None:
    """Where the part stands."""
    start, end = 0, len(text)
    for step in steps_of(trim):
        if not (found := step(text, (start, end))):
            return None
        start, end = _stripped(text, found)
    return (start, end) if start < end else None


@lru_cache(maxsize=1024)
def steps_of(trim: str) -> tuple[Step, ...]:
    """Raises `ValueError`."""
    texts = _STEP.findall(trim)
    if ",".join(texts) != trim:
        raise ValueError(f"{trim!r} has a stray comma or backslash, or an empty or open quotation")
    return tuple(_step(text.strip()) for text in texts)


def _step(text: str) -> Step:
    for form, step in _FORMS:
        if found := form.fullmatch(text):
            return partial(step, *found.groups())
    raise ValueError(
        f'{text!r} names no part of a value. Write, for example: after "by", before "|", '
        'piece 2 of "·", in brackets, price 1, date 1, number before "beds"'
    )


def _stripped(text: str, within: Range) -> Range:
    """Without separators at its edges, nor half a pair of brackets."""
    part = text[within[0] : within[1]]
    if part[:1].isalnum() and part[-1].isalnum():
        return within
    opened = part.lstrip(_EDGE if ")" in part else f"{_EDGE}(").removeprefix("- ")
    start = within[1] - len(opened)
    closed = opened.rstrip(f"{_EDGE}([" if "(" in part else f"{_EDGE}([)")
    return start, start + len(closed.removesuffix(" -"))


@lru_cache(maxsize=1024)
def _unquoted(quotation: str) -> str:
    return _level(json.loads(quotation, strict=False))


def _level(text: str) -> str:
    """In one case, with every character in its place."""
    return text.replace("İ", "i").lower().replace("\xa0", " ")


def _occurrences(quotation: str, text: str, within: Range) -> Iterator[Range]:
    """Of whole words, in any case. A comma does not part the digits of a number."""
    sought, text = _unquoted(quotation), _level(text)
    start = text.find(sought, *within)
    while start >= 0:
        end = start + len(sought)
        is_in_number = sought == "," and text[end : end + 1].isdecimal()
        if not (is_in_number or _is_in_word(text, start) or _is_in_word(text, end)):
            yield start, end
        start = text.find(sought, end, within[1])


def _is_in_word(text: str, place: int) -> bool:
    pair = text[place - 1 : place + 1]
    return len(pair) == 2 and pair.isalpha() and max(pair) < "\u0e00"  # later scripts lack spaces


def _spans(text: str, within: Range, *kinds: str) -> list[Span]:
    inside = [one for one in spans_in(text) if within[0] <= one.start and one.end <= within[1]]
    return [span for span in inside if span.kind in kinds] if kinds else inside


def _at(place: str | None, things: Sequence[T]) -> T | None:
    """With no place, the last."""
    number, _, total = (place or str(len(things))).partition("/")
    fits = 0 < int(number) <= len(things) and (not total or int(total) == len(things))
    return things[int(number) - 1] if fits else None


def _after(quotation: str, text: str, within: Range) -> Range | None:
    """A label is found in the singular and in the plural."""
    stem = quotation.removesuffix(':"').removesuffix("s")
    for spelling in (quotation, f'{stem}:"', f'{stem}s:"')[: 3 if quotation[-2] == ":" else 1]:
        for _, end in _occurrences(spelling, text, within):
            return end, within[1]
    return None


def _before(stops: str, text: str, within: Range) -> Range | None:
    start, end = within
    for stop in _STOP.findall(stops):
        if stop == "brackets":
            found = _BRACKETS.search(text, start + 1, end)
            end = found.start() if found else end
        elif stop != "date":
            end = next(_occurrences(stop, text, (start, end)), (end,))[0]
        elif dates := _spans(text, (start, end), "date", "time"):
            lead = DATE_LEAD.search(text, start, dates[0].start)
            end = lead.start() if lead else dates[0].start
    return start, end


def _before_last(quotation: str, text: str, within: Range) -> Range | None:
    found = _at(None, list(_occurrences(quotation, text, within)))
    return within[0], found[0] if found else within[1]


def pieces_of(text: str, within: Range, quotation: str) -> list[Range]:
    typed = _spans(text, within, "date", "time", "duration", "phone")
    start, pieces = within[0], []
    for opening, end in _occurrences(quotation, text, within):
        if not any(span.start < opening < span.end for span in typed):
            pieces.append(_stripped(text, (start, opening)))
            start = end
    return [*pieces, _stripped(text, (start, within[1]))]


def members_of(text: str) -> list[str]:
    """The members of a list that is written as one text."""
    whole = 0, len(text)
    for mark in ("\n", "·", "•", "|", ";", " › ", " > ", " / ", ",", "、"):
        pieces = [text[start:end] for start, end in pieces_of(text, whole, quoted(mark))]
        is_phrase = mark in ",;" and any(len(piece.split()) > 5 for piece in pieces)
        if len(pieces) > 1 and not is_phrase:
            return [piece.removeprefix("and ").removeprefix("& ") for piece in pieces if piece]
    return [text]


def _piece(
    is_text: str | None, place: str | None, quotation: str, text: str, within: Range
) -> Range | None:
    pieces = pieces_of(text, within, quotation)
    return _at(place, [one for one in pieces if not is_text or is_plain_text(text, *one)])


def _in_brackets(is_text: str | None, text: str, within: Range) -> Range | None:
    found = [one.span(1) for one in _BRACKETS.finditer(text, *within)]
    return _at(None, [one for one in found if not is_text or is_plain_text(text, *one)])


def _typed(kind: str, place: str | None, text: str, within: Range) -> Range | None:
    spans = _spans(text, within, kind)
    if not spans and kind == "duration":
        spans = [span for span in _spans(text, within) if span.may_be_minutes]
    if not (span := _at(place, spans)):
        return None
    is_quantity = kind in MEASURES or kind in ("duration", "percent")
    return _widened(text, span.start, span.end) if is_quantity else (span.start, span.end)


def _widened(text: str, start: int, end: int) -> Range:
    """Half of "4-6" or of "20 to 25 mins" would be a wrong value."""
    low, high = _LOW_END.search(text, max(start - 16, 0), start), _HIGH_END.match(text, end)
    return low.start() if low else start, high.end() if high and text[end - 1].isdecimal() else end


def _range(kind: str, text: str, within: Range) -> Range | None:
    """From one to another, or else the only one."""
    spans = _spans(text, within, kind)
    return (spans[0].start, spans[-1].end) if is_range(text, spans) or len(spans) == 1 else None


def _offered_price(which: str, text: str, within: Range) -> Range | None:
    """Of two prices, the lower is the current one. Savings and fees are neither."""
    if len(spans := _spans(text, within, "price")) == 1:
        return (spans[0].start, spans[0].end) if which == "current" else None
    prices: dict[Decimal, Span] = {}
    last_end = within[0]
    for span in spans:
        around = f"{text[last_end : span.start]}\0{text[span.end : span.end + 20]}"
        if prices and around.partition("\0")[0].strip() in RANGE_MARKS:
            return None
        if prices and which == "former" and len(text[last_end : span.start].split()) > 2:
            return None  # it stands right beside the price that replaces it
        if span.value.readings and not (prices and AMOUNT_ASIDE.search(around)):
            prices[max(span.value.readings.values())] = span
        last_end = span.end
    if len({span.value.currency for span in prices.values()}) > 1:
        return None
    by_amount = [prices[amount] for amount in sorted(prices)]
    chosen = _at("2/2" if which == "former" else "1", by_amount if len(by_amount) < 3 else [])
    return (chosen.start, chosen.end) if chosen else None


def _currency(text: str, within: Range) -> Range | None:
    for span in spans_in(text):
        if span.kind == "price" and span.value.currency and within[0] <= span.start < within[1]:
            start = text.rindex(span.value.currency, span.start, span.end)
            return start, start + len(span.value.currency)
    return None


def _rating(text: str, within: Range) -> Range | None:
    for span in _spans(text, within, "number"):
        if OUT_OF.match(text, span.end) or RATING_AND_COUNT.match(text, span.start):
            return span.start, span.end
    return None


def _number_by_unit(side: str, quotation: str, text: str, within: Range) -> Range | None:
    wanted = _unquoted(quotation).split()
    for amount in filter(None, (span.amount for span in _spans(text, within))):
        following = _NEXT_WORDS.match(text, amount.end, within[1])
        for said in (following[1] if following else "", amount.unit):
            if len(units := said.lower().split()) >= len(wanted) and all(
                map(_is_same_unit, wanted, units)
            ):
                return _widened(
                    text, amount.start, amount.end if side == "before" else amount.unit_end
                )
    return None


def _is_same_unit(one: str, other: str) -> bool:
    """In the singular or the plural."""
    short, long = sorted((one.rstrip("."), other.rstrip(".")), key=len)
    stem = max(3, len(short) - 1, len(long) - 3)
    return long in (short, f"{short}s") or short[:stem] == long[:stem]


def _number_after(quotation: str, text: str, within: Range) -> Range | None:
    for _, end in _occurrences(quotation, text, within):
        span = _at("1", _spans(text, (end, within[1])))
        if span and not text[end : span.start].strip(" \xa0:：#.(="):
            return _widened(text, span.start, span.end)
    return None


def _of_address(name: str, text: str, within: Range) -> Range | None:
    found = _TOWN.search(text, *within) or _POSTAL_TOWN.search(text, *within)
    return found.span(name) if found and found.groupdict().get(name) else None


def _status(text: str, within: Range) -> Range | None:
    return found.span() if (found := state_in(text, *within)) else None


_KIND = "(price|date|time|year|duration|phone|email|percent|length|weight|area|number)"
_STEPS: dict[str, Callable[..., Range | None]] = {
    rf"after ({_QUOTED})": _after,
    rf"before ({_STOP.pattern}(?: or {_STOP.pattern})*)": _before,
    rf"before last ({_QUOTED})": _before_last,
    rf"(text )?piece {_PLACE} of ({_QUOTED})": _piece,
    rf"last (text )?piece() of ({_QUOTED})": _piece,
    r"(text )?in brackets": _in_brackets,
    rf"{_KIND} {_PLACE}": _typed,
    rf"last {_KIND}()": _typed,
    rf"{_KIND} range": _range,
    r"(current|former) price": _offered_price,
    r"currency": _currency,
    r"rating": _rating,
    r"status": _status,
    rf"number (before|with) ({_QUOTED})": _number_by_unit,
    rf"number after ({_QUOTED})": _number_after,
    r"(city|state|postcode)": _of_address,
    r"country": lambda text, within: country_in(text, *within),
}
_FORMS = [(re.compile(form), step) for form, step in _STEPS.items()]
