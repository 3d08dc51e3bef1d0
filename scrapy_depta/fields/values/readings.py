"""What a whole value says, as a number, a moment, a time, a duration or a yes or no."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from math import isfinite
from typing import NamedTuple

from harvest_core.page.folding import fold
from harvest_core.page.words import word_set, words_of
from scrapy_depta.fields.values.amounts import amounts_in
from scrapy_depta.fields.values.spans import MAX_READ, MEASURES, OUT_OF, spans_in
from scrapy_depta.fields.values.times import clock_durations, durations_in, times_in

MAX_DIGITS = 24  # within what a Decimal keeps

_YES = word_set("true yes y ja oui sí si sì sim tak ano evet да はい 是 ✓ ✔ ✅")
_NO = word_set("false no n nein non não nee nej nie hayır нет いいえ 否 ✗ ✘ ❌")
_FREE = word_set("free gratis kostenlos gratuit gratuito бесплатно 無料 免费")
_SECONDS_IN = {
    "ms": 0.001, "millis": 0.001, "seconds": 1, "secs": 1, "sec": 1, "minutes": 60, "mins": 60,
    "hours": 3600, "days": 86400, "weeks": 604800,
}  # fmt: skip
_ASIDE = re.compile(r"(?<=\S) ?\([^()]*\)$")
_STRAY = re.compile(r"[\d¼-¾⅐-⅞]")


class Number(NamedTuple):
    readings: Mapping[str, Decimal]  # under each decimal mark that can read it
    currency: str | None = None
    unit: str = ""  # of a measure


def truth_of(text: str) -> bool | None:
    word = text.lower().rstrip(".\ufe0f")
    return word in _YES if word in _YES or word in _NO else None


def number_of(value: object, name: str, signs: Collection[str]) -> Number | None:
    """The one number of a value, for a field of this name whose values have these shapes."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _exactly(value) if isinstance(value, int) or isfinite(value) else None
    if len(text := str(value).strip()) > MAX_READ:
        return None
    if "price" in signs and fold(text) in _FREE:
        return _exactly(0)
    if text and not text.strip("★☆ "):
        return _exactly(text.count("★"))
    if "year" in signs and (years := set(re.findall(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)", text))):
        return _exactly(years.pop()) if len(years) == 1 else None
    unit = _unit_named(name)
    length = duration_of(text, "", is_long=False) if unit or "duration" in signs else None
    if length and (unit or length % timedelta(days=1)):  # minutes, unless the name says otherwise
        return _exactly(f"{length.total_seconds() / (unit or 60):.10g}")
    return _one_amount(text, signs)


def _exactly(number: object) -> Number:
    return Number(dict.fromkeys(".,", Decimal(str(number))))


def _one_amount(text: str, signs: Collection[str]) -> Number | None:
    if _STRAY.search(bare := _ASIDE.sub("", text)):  # "205 lb (93 kg)"
        text = bare
    amount = next(amounts_in(text), None)
    if amount is None or len(amount.digits) > MAX_DIGITS:
        return None
    before, out_of = text[: amount.start], OUT_OF.match(text, amount.end)
    after = text[out_of.end() if out_of and "rating" in signs else amount.unit_end :]
    is_in_code = before[-1:] in ("-", "_", "/") or any(s.kind == "date" for s in spans_in(text))
    is_millions = amount.unit == "m" and ("count" in signs or after.strip().isalpha())
    if _STRAY.search(before + amount.unit.rstrip("2") + after) or is_in_code or is_millions:
        return None
    readings = amount.readings
    if "rating" in signs and len(set(readings.values())) > 1:  # "4.667"
        return _exactly(min(readings.values()))
    is_measure = amount.kind in MEASURES or any(durations_in(text))
    return Number(readings, amount.currency or None, fold(amount.unit).rstrip("s") * is_measure)


def moment_of_stamp(text: str) -> datetime | None:
    """For a count of seconds or milliseconds since 1970, as data gives a recent date."""
    digits = text.removesuffix(".0")
    if len(digits) not in (10, 13) or not digits.isdecimal():
        return None
    seconds = int(digits[:10])
    return datetime.fromtimestamp(seconds, timezone.utc) if 10**9 <= seconds < 2**31 else None


def moments_of(text: str) -> dict[str, datetime]:
    """Its one whole date, with its first time or else midnight, under "DMY" and "MDY"."""
    if moment := moment_of_stamp(text):
        return dict.fromkeys(("DMY", "MDY"), moment)
    spans = spans_in(text)
    days = [span.value for span in spans if span.kind == "date"]
    if not days or any(day != days[0] for day in days):
        return {}
    clock = next((span.value for span in spans if span.kind == "time"), time())
    return {order: datetime.combine(day, clock) for order, day in days[0].items()}


def time_of(text: str) -> time | None:
    """None if it has several."""
    if moment := moment_of_stamp(text):
        return moment.timetz()
    found = [span.value for span in spans_in(text) if span.kind == "time"]
    found = found or [clock for *_, clock in times_in(text[:12]) if len(text) <= 12]  # "20h30"
    return found[0] if len(found) == 1 else None


def duration_of(text: str, name: str, is_long: bool) -> timedelta | None:
    """A bare number needs a field's name that has its unit. "2:30" is in hours if `is_long`."""
    if clocks := clock_durations(text):
        return clocks[-1] if is_long else clocks[0]
    if (unit := _unit_named(name)) and re.fullmatch(r"\d{1,8}(?:\.\d\d?)?", text):
        return timedelta(seconds=float(text) * unit)
    spans = spans_in(text)
    if len(spans) == 1 and spans[0].may_be_minutes and len(spans[0].value.digits) < 5:
        return timedelta(minutes=int(spans[0].value.digits))
    return spans[0].value if [span.kind for span in spans] == ["duration"] else None


def _unit_named(name: str) -> float:
    return next((_SECONDS_IN[word] for word in words_of(name) if word in _SECONDS_IN), 0)


def agree(one: str, other: str) -> bool:
    """Whether two texts that fold alike have the same numbers: 1.5 is not 15, nor -3 3."""
    first, second = (
        [set(span.amount.readings.values()) for span in spans_in(text) if span.amount]
        for text in (one, other)
    )
    pairs = zip(first, second, strict=True) if len(first) == len(second) else ()
    return all(own & its or not (own and its) for own, its in pairs)
