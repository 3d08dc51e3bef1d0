"""What a value looks like, and whether two spellings are one value."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import unquote

from harvest_core.page.folding import fold, words
from harvest_core.page.kinds import PROSE_LENGTH
from harvest_core.page.words import word_set
from scrapy_depta.fields.values.amounts import is_currency
from scrapy_depta.fields.values.availability import availability_of, speaks_of_stock
from scrapy_depta.fields.values.choices import choice_of
from scrapy_depta.fields.values.readings import agree, moment_of_stamp, truth_of
from scrapy_depta.fields.values.spans import MEASURES, OUT_OF, Span, is_range, spans_in
from scrapy_depta.fields.values.times import clock_durations, times_in

SAMPLE_SIZE = 5
#: For a value that may have a shape, and does not show it: "4" as a rating, "Paris" as a place.
WEAK = 0.5
MAX_WORDING = 30  # so many characters may stand around a typed value
#: After a number, as in "1970 Ford Torino" or "12 Main Street".
_NAME = re.compile(r"(?: [A-Z][\w'.-]*){2}")
MAX_DATE_WORDING = 18  # as in "Last updated on"

T = TypeVar("T")
Shapes = dict[str, float]

_URL = re.compile(r"(?:https?://|www\.|/)\S+|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,4}(?:/\S*)?")
_CODE = re.compile(r"#?[A-Za-z\d]+(?:[-_./:#][A-Za-z\d]+)*|[A-Z\d]+(?:[ ./-][A-Z\d]+){1,5}")
_POSTCODE = (
    r"\d{5}-\d{3,4}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}"
    r"|\d\d-\d{3}|〒?\d{3}-\d{4}|\d{4}-\d{3}"
)
_IS_POSTCODE = re.compile(_POSTCODE)
_STREET = re.compile(
    r"\b(?:St|Street|Rd|Road|Ave?|Avenue|Blvd|Boulevard|Dr|Drive|Ln|Lane|Way|Ct|Court|Pl|Place"
    r"|Square|Hwy|Highway|Pkwy|Terrace|Close|Suite|Box|[Rr]ue|avenue|boulevard|Calle|Avenida|Plaza"
    r"|Via|Viale|Piazza|Rua|ul|ул)\b|(?:[Ss]tra(?:ß|ss)e|[Ss]tr\.|weg|platz|gasse|allee|straat|laan"
    r"|gatan|vägen|vej|gade) \d|丁目"
)
_TOWN = re.compile(rf", [A-Z]{{2}}(?: \d{{5}}|$|,)|\b\d{{5}} [A-ZÄÖÜÉ][a-zäöüé]|, (?:{_POSTCODE})$")
_OTHER_BEFORE = re.compile(r"\w ?[·•|] | [-–—] |\d \w|(?:^| )(?:by|von|par|por) \w+ ")
_OTHER_AFTER = re.compile(
    r"[·•|@] ?[^\W\d]|\d+ [a-z]| (?:by|von|par|por) \w| (?:at|in|[-–—]) [A-Z]"
)
_STARS = re.compile(
    r"[★☆⭐]|\d[ -]?(?:stars?|sterne?n?|étoiles?|estrellas?|stelle)\b", re.IGNORECASE
)
_BETWEEN_NAMES = re.compile(",|;| & | and ")
_HEIGHT = re.compile(r"[4-7]-(?:\d|1[01])")  # feet and inches
_PLAINLY_TYPED = frozenset({"price", "time", "email", "percent"})
_PARTICLES = word_set("van von de der den del della di da dos du la le bin al el y and & und et")
_REMOTE = word_set("remote online worldwide anywhere hybrid")


def sample_of(values: Sequence[T | None], size: int = SAMPLE_SIZE) -> list[T]:
    """Some of the values that are there, evenly spread."""
    given = [value for value in values if value is not None and value != "" and value != []]
    if len(given) <= size:
        return given
    return [given[number * (len(given) - 1) // (size - 1)] for number in range(size)]


def shapes_of(values: Sequence[Any]) -> Mapping[str, float]:
    """For each shape, the share of the values that have it. A value may have several."""
    sample = sample_of(values)
    found = list(map(_shapes, sample[::2]))
    if len(sample) < SAMPLE_SIZE or not found[0] == found[1] == found[2]:
        found += map(_shapes, sample[1::2])
    shares: Shapes = {}
    for shapes in found:
        for shape, degree in shapes.items():
            shares[shape] = shares.get(shape, 0) + degree
    return {shape: total / len(found) for shape, total in shares.items()}


def _shapes(value: object) -> Shapes:
    if isinstance(value, (list, tuple)):
        return _shapes(value[0]) if value else {}
    if isinstance(value, bool):
        return {"boolean": 1, "availability": WEAK}
    text = str(value).strip()
    if len(text) <= PROSE_LENGTH:
        return _shapes_of_short(text)
    return {"url": 1} if " " not in text and _URL.match(text[:80]) else {"prose": 1, "words": WEAK}


@lru_cache(maxsize=4096)
def _shapes_of_short(text: str) -> Shapes:
    if " " not in text and ("/" in text or "." in text) and _URL.fullmatch(text):
        return {"availability": 1} if availability_of(text) and "/schema" in text else {"url": 1}
    if is_currency(text):
        return {"currency": 1, "price_range": WEAK}
    spans = spans_in(text)
    shapes = _typed_shapes(text, spans) if spans else {}
    is_typed = 1 in shapes.values() and not text[: spans[0].start].strip().isalpha()
    if is_typed and not _PLAINLY_TYPED.isdisjoint(shapes):
        return shapes
    if spans or (" " not in text and not text.isalpha()):
        shapes |= _identifier_shapes(text, shapes)
    if not is_typed and any(map(str.isalpha, text)):
        shapes |= _worded_shapes(text, has_numbers=bool(spans))
    if len(text) <= 40 and _STARS.search(text):
        shapes["rating"] = 1
    if len(text) <= 40 and not text.isdecimal() and (choice := choice_of(text)):
        shapes[choice[0]] = 1 if choice[1] and "date" not in shapes else WEAK
        shapes |= {shape: WEAK for shape in ("person", "place") if shape in shapes}
    if len(text) < 7 and truth_of(text) is not None:
        shapes["boolean"] = 1
    if len(text) > 1 and not text.isdecimal() and speaks_of_stock(text):
        shapes["availability"] = 1
    return shapes


def _typed_shapes(text: str, spans: Sequence[Span]) -> Shapes:
    wording = len(text) - sum(span.end - span.start for span in spans)
    if wording > MAX_WORDING:
        return {}
    kinds = {span.kind for span in spans}
    if sure := kinds & {"price", "email", "phone"} or kinds & {"date", "time"}:
        shapes: Shapes = dict.fromkeys(sure, WEAK if _says_more(text, spans, sure) else 1)
        if "date" in shapes and "time" in shapes:
            shapes["time"] = WEAK
        return shapes | ({"duration": 1} if clock_durations(text) else {})
    first = spans[0]
    if "·" in text or "•" in text or "|" in text:
        return dict.fromkeys(kinds, WEAK)
    if first.kind == "duration" or clock_durations(text):
        return {"duration": 1} | ({"time": WEAK} if any(times_in(text)) else {})
    if OUT_OF.match(text, first.end):
        return {"rating": 1, "number": 1}
    if measures := kinds & MEASURES:
        degree = 1 if wording <= 16 and (first.start == 0 or len(spans) == 1) else WEAK
        also = {"duration": WEAK} if first.may_be_minutes else {}
        return dict.fromkeys({*measures, "measure", "number"}, degree) | also
    if _HEIGHT.fullmatch(text):
        return {"length": WEAK, "measure": WEAK}
    if first.start > 1 and text[first.start - 1] in "-_/":  # a part of a code
        return {}
    if len(spans) > 1:
        return dict.fromkeys({"number", first.kind}, WEAK) if wording <= 12 else {}
    # A count has a word or two beside it. More, and it is a title with a number in it.
    is_bare = not any(map(str.isalpha, text[: first.start] + text[first.end :]))
    if not is_bare and len(text.split()) > (4 if first.start == 0 else 3):
        return {}
    degree = 1 if is_bare or (first.start == 0 and first.value.unit) or ":" in text else WEAK
    return {shape: share * degree for shape, share in _number_shapes(first, is_bare).items()}


def _says_more(text: str, spans: Sequence[Span], kinds: set[str]) -> bool:
    """Whether something else than wording stands with the values of these kinds."""
    own = [span for span in spans if span.kind in kinds]
    if len(own) > 1 and own[0].kind == "price":  # two prices are one only as a range
        return not is_range(text, own)
    before, after = text[: own[0].start], text[own[-1].end :]
    return bool((before and _OTHER_BEFORE.search(before)) or (after and _OTHER_AFTER.search(after)))


def _number_shapes(span: Span, is_bare: bool) -> Shapes:
    if span.kind == "percent":
        return {"percent": 1, "number": WEAK}
    if span.kind == "year" and is_bare:
        return {"year": 1, "number": 1, "count": WEAK, "date": WEAK}
    if not (numbers := span.value.readings.values()):
        return {}
    number = max(numbers)
    is_whole = number == int(number) and (span.value.scale > 1 or not number.as_tuple().exponent)
    shapes: Shapes = {"number": 1, "count" if is_whole and number >= 0 else "decimal": 1}
    if 0 <= number <= 10 and is_bare:
        shapes["rating"] = 1 if number.as_tuple().exponent == -1 else WEAK
    if span.kind == "year":
        shapes["year"] = WEAK
    return shapes


def _identifier_shapes(text: str, typed: Shapes) -> Shapes:
    shapes: Shapes = {}
    digits = text.rpartition(":")[2].removeprefix("ISBN").replace("-", "").replace(" ", "")
    if _is_gtin(digits):
        shapes["gtin"] = 1
    if _is_isbn_10(digits) or (shapes and len(digits) == 13 and digits[:3] in ("978", "979")):
        shapes["isbn"] = 1
    if text.isdecimal():
        sizes = {"postcode": range(4, 7), "phone": range(9, 13), "code": range(1, 4)}
        shapes |= {shape: WEAK for shape, size in sizes.items() if len(text) in size}
        shapes |= {"date": WEAK} if moment_of_stamp(text) else {}
        return {"code": WEAK if "year" in typed else 1} | shapes
    if _IS_POSTCODE.fullmatch(text):
        shapes["postcode"] = 1
    is_other = any(typed.get(shape) == 1 for shape in ("date", "time", "price", "decimal"))
    if 2 < len(text) <= 40 and not is_other and _CODE.fullmatch(text):
        if any(map(str.isdigit, text)):
            shapes["code"] = WEAK if "measure" in typed or "duration" in typed else 1
        elif text.isupper() and " " not in text:
            shapes["code"] = WEAK
    if " " in text and any(map(str.isdigit, text)) and (_STREET.search(text) or _TOWN.search(text)):
        is_house = text[0].isdigit() and text.count(",") > 1  # "1900 Broadway, Oakland, CA"
        shapes |= {"address": 1 if is_house or _STREET.search(text) else WEAK, "place": 1}
    return shapes


def _is_gtin(digits: str) -> bool:
    if len(digits) not in (8, 12, 13, 14) or not digits.isdecimal():
        return False
    return sum(int(d) * (3 if n % 2 else 1) for n, d in enumerate(reversed(digits))) % 10 == 0


def _is_isbn_10(digits: str) -> bool:
    if len(digits) != 10 or not re.fullmatch(r"\d{9}[\dXx]", digits):
        return False
    return sum(n * (10 if d in "Xx" else int(d)) for n, d in enumerate(digits, 1)) % 11 == 0


def _worded_shapes(text: str, has_numbers: bool) -> Shapes:
    tokens = text.split()
    shapes: Shapes = {"words": 1}
    if len(tokens) > 11 or (len(tokens) > 6 and text[-1] in ".…"):
        return shapes | {"prose": WEAK}
    own = [token for token in tokens if token not in _PARTICLES]
    is_capitalised = not any(token[0].islower() for token in own)
    if len(tokens) <= 6:
        shapes["name"] = 1 if is_capitalised or len(tokens) == 1 else WEAK
    if len(tokens) == 1:
        shapes["person"] = WEAK  # a user's name
    if is_capitalised and not has_numbers and "(" not in text:
        sizes = [len(name.split()) for name in _BETWEEN_NAMES.split(" ".join(own))]
        if _TOWN.search(text):
            shapes["place"] = 1
        elif max(sizes) <= 4:
            shapes["person"] = 1 if min(sizes) >= 2 and ":" not in text else WEAK
            shapes["place"] = (
                1 if len(sizes) in (2, 3) and min(sizes) == 1 and ", " in text else WEAK
            )
    if tokens[0].lower() in _REMOTE and len(tokens) <= 3:
        shapes["place"] = 1
    return shapes


def is_same_value(typed: object, found: object) -> bool:
    """Whether what a user typed is what the page has, in any spelling of a date or a number."""
    if typed is None or found is None:
        return False
    if isinstance(found, list | tuple):
        if isinstance(typed, list | tuple):
            return all(any(is_same_value(one, other) for other in found) for one in typed)
        return any(is_same_value(typed, one) for one in (*found, ", ".join(map(str, found))))
    if isinstance(typed, list | tuple):
        typed = ", ".join(map(str, typed))
    own, other = str(typed).strip(), str(found).strip()
    if own == other or _is_tail(own, other) or _is_same_state(typed, found):
        return True
    (meant, detail), (said, its_detail) = _meanings(typed), _meanings(found)
    if meant & said:
        return detail == its_detail or not (detail and its_detail)
    return fold(own) == fold(other) != "" and agree(own, other)


def _is_tail(tail: str, link: str) -> bool:
    """An address holds many a word, so it only answers to an address."""
    if "://" not in link[:12] or not ("/" in tail or "." in tail):
        return False
    tail, link = (unquote(text).partition("://")[2] or unquote(text) for text in (tail, link))
    tail, link = tail.lstrip(".").strip("/"), link.rstrip("/")
    ends = (f"/{link}", f"/{link.partition('?')[0].rstrip('/')}", f"/{link.removeprefix('www.')}")
    return bool(tail) and any(end.endswith(f"/{tail}") for end in ends)


def _is_same_state(typed: object, found: object) -> bool:
    readings = (availability_of, lambda value: truth_of(str(value)))
    return any(read(typed) == read(found) is not None for read in readings)


def _meanings(value: object) -> tuple[set[object], str]:
    """All that one typed value may stand for, and its unit or its local time."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    meanings: set[object] = set(clock_durations(text))
    if moment := moment_of_stamp(text):
        meanings.add(moment.date())
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return {*meanings, Decimal(text)}, ""
    spans = spans_in(text) if len(text) <= 60 else ()
    kinds = [span.kind for span in spans]
    if kinds.count("date") == 1 and set(kinds) <= {"date", "time"}:
        if len(text) - sum(span.end - span.start for span in spans) > MAX_DATE_WORDING:
            return meanings, ""  # a title with a date in it is not that date
        clock = spans[kinds.index("time")].value if "time" in kinds else None
        days = set(spans[kinds.index("date")].value.values())
        return days, f"{clock:%H:%M}" if clock and not clock.tzinfo else ""
    if len(spans) != 1 and not (len(spans) == 2 and OUT_OF.match(text, spans[0].end)):
        return meanings, ""
    if kinds[0] == "phone":
        return {"".join(filter(str.isdigit, text))[-9:]}, ""
    if kinds[0] in ("time", "duration") and spans[0].value is not None:
        return {*meanings, spans[0].value}, ""
    amount = spans[0].amount
    if not amount or words(text[: amount.start]) or len(words(text[amount.end :])) > 4:
        return meanings, ""
    if len(spans) == 1 and amount.kind == "number" and _NAME.match(text, amount.end):
        return meanings, ""
    unit = fold(amount.unit)[:2] if len(spans) == 1 else ""
    return {*meanings, *amount.readings.values()}, unit
