"""Pairs of inputs that bound a number or a date: finding them, and writing their ends."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from itertools import pairwise

from harvest_core.forms.typed import DATE_FORMATS, slider_at, slider_ends
from harvest_core.forms.widgets import Widget
from harvest_core.page.text import language_of
from harvest_core.page.words import to_words

from ..planning import Range, Span, Switch
from ..planning.cell_values import DAY_FIRST, MONTH_FIRST, YEAR_FIRST, read_date
from ..planning.periods import Period
from . import vocabulary

ISO_DATE = DATE_FORMATS["date"]
_DATE_PARTS = (
    ("y{4}|j{4}|a{4}|г{4}|r{4}|yy", "%Y"),
    ("mmm", "%b"),
    ("mm|мм", "%m"),
    ("dd|tt|jj|gg|дд", "%d"),
)
_PICTURE = re.compile(r"([^\W\d])\1{1,3}([-./ ])([^\W\d])\3{1,3}(?:\2([^\W\d])\4{1,3})?")
_WIDEST_DATES = (date(1900, 1, 1), date(2099, 12, 31))
_MINUTES = {Decimal(n): f"{n // 60:02}:{n % 60:02}" for n in range(24 * 60)}
_WIDEST_NUMBERS = ("-999999999", "999999999")
_MOST_DIGITS = 20  # beyond this a number is no bound, and arithmetic on it may overflow
_AMOUNT = re.compile(r"\D*?(-?\d{1,3}(?:[,.' \xa0]\d{3})+|-?\d+(?:\.\d+)?)\D*")


@dataclass(frozen=True)
class End:
    name: str
    widest: str
    """What to send for an open end."""
    options: dict[Decimal, str] = field(default_factory=dict)
    """A select's values, or the times of day, by the amounts that they stand for."""


@dataclass(frozen=True)
class RangeInputs:
    low: End
    high: End
    date_format: str | None
    step: Decimal

    @property
    def field(self) -> Range:
        lows, highs = self.low.options.keys(), self.high.options.keys()
        stops = tuple(sorted(lows & highs or lows | highs))
        name = f"{self.low.name}..{self.high.name}"
        return Range(name, self.step, bool(self.date_format), stops, self.period)

    @property
    def period(self) -> Period:
        codes = set(re.findall("%-?(.)", self.date_format or ""))
        if "V" in codes:
            return Period.WEEK
        return Period.MONTH if codes & set("mbB") and codes <= set("mbBYy") else Period.DAY

    def write(self, span: Span) -> dict[str, str]:
        """The inputs' values. They never go beyond `widest`, which may bound a slice."""
        return {
            self.low.name: self._write(self.low, span.low, -1),
            self.high.name: self._write(self.high, span.high, 1),
        }

    def read(self, text: str) -> Decimal | None:
        if self.date_format:
            return read_date(text, self.date_format, self.period)
        return _decimal(text)

    def _write(self, end: End, value: Decimal | None, outward: int) -> str:
        amounts = {text: amount for amount, text in end.options.items()}
        bound = amounts.get(end.widest) if amounts else self.read(end.widest)
        if value is None or (bound is not None and (value - bound) * outward >= 0):
            return end.widest
        if end.options:
            beyond = [amount for amount in end.options if (amount - value) * outward >= 0]
            return end.options[min(beyond, key=lambda a: a * outward)] if beyond else end.widest
        if self.date_format:
            return _write_date(self.period.first_day(value), self.date_format, outward > 0)
        return f"{value.normalize():f}"


def find_pairs(widgets: Sequence[Widget]) -> list[tuple[Widget, Widget]]:
    """Ends whose names say so, wherever they stand, and then neighbours that look like ends."""
    by_stem: dict[tuple[str, int], Widget] = {}
    for widget in widgets:
        by_stem.setdefault(_stem(widget.name), widget)
    named = [
        (low, by_stem[stem, 1])
        for (stem, side), low in by_stem.items()
        if side < 0 and (stem, 1) in by_stem
    ]
    pairs, taken = [], set[str]()
    for low, high in [*named, *(pair for pair in pairwise(widgets) if _look_like_ends(*pair))]:
        if low.kind == high.kind and low.name != high.name and not taken & {low.name, high.name}:
            pairs.append((low, high))
            taken |= {low.name, high.name}
    order = {widget.name: place for place, widget in enumerate(widgets)}
    return sorted(pairs, key=lambda pair: order[pair[0].name])


def side_of(widget: Widget) -> int:
    """-1 for a minimum, 1 for a maximum, else 0."""
    return _stem(widget.name)[1] or _side(widget.words)


def holds_date(box: Widget) -> bool:
    return bool(_date_format(box, box)) or _says_date(box)


def amounts_of(select: Widget) -> dict[Decimal, str]:
    """Its values by amount, if all but a prompt and a last "and more" are amounts."""
    plain = {o.value: amount for o in select.options if (amount := _amount(o.label)) is not None}
    values = {value: _decimal(value) for value in plain}
    known = [amount for amount in values.values() if amount is not None]
    # "1k" and "2m" are better read from the values, and codes 1, 2, 3 from the labels.
    if len(known) == len(values) and sum(map(abs, known)) >= sum(map(abs, plain.values())):
        plain = dict(zip(values, known, strict=True))
    enough = len(plain) >= max(2, len(select.options) - 2)
    return {amount: value for value, amount in plain.items()} if enough else {}


def read_range(low: Widget, high: Widget, kind: str, widest: dict[str, str]) -> RangeInputs:
    """`kind` is the user's word for the pair, if any; `widest` has the open ends already known."""
    kind, _, date_format = kind.partition(" ")
    if not date_format and kind != "range" and low.kind not in ("select", "time"):
        date_format = _date_format(low, high)
        says_date = low.kind not in ("number", "range") and _says_date(low)
        date_format = date_format or (ISO_DATE if says_date or kind == "dates" else "")
    ends = [
        End(w.name, widest.get(w.name, _open_end(w, is_high, date_format)), _stops(w))
        for is_high, w in ((False, low), (True, high))
    ]
    return RangeInputs(ends[0], ends[1], date_format or None, _step(low, date_format))


def read_slider(slider: Widget) -> tuple[str, Switch]:
    """For a slider with no partner: the end that is likely to leave it open, and a test of that."""
    low, high = slider_ends(slider.element)
    side = side_of(slider) or (-1 if slider.selected == (low,) else 1)
    likely, other = (high, low) if side > 0 else (low, high)
    middle = slider_at(slider.element, None)
    return likely, Switch(slider.name, other, True, None if middle in (low, high) else middle)


def open_value(box: Widget) -> str:
    """What leaves a lone box open. A browser sends no blank for a colour, or a required bound."""
    if box.kind == "color":
        return "".join(box.selected)
    if box.kind in ("number", "time", *DATE_FORMATS) and (side := side_of(box)):
        return _open_end(box, side > 0, DATE_FORMATS.get(box.kind, ""))
    return ""


def _stops(widget: Widget) -> dict[Decimal, str]:
    return _MINUTES if widget.kind == "time" else amounts_of(widget)


def _open_end(widget: Widget, is_high: bool, date_format: str) -> str:
    element = widget.element
    if amounts := amounts_of(widget):
        return amounts[max(amounts) if is_high else min(amounts)]
    stated = element.get("max" if is_high else "min")
    if widget.kind == "range":  # a slider cannot be left blank
        return slider_ends(element)[is_high]
    if element.get("required") is None:
        return ""
    if date_format:
        return stated or _write_date(_WIDEST_DATES[is_high], date_format, is_high)
    return stated or (("00:00", "23:59") if widget.kind == "time" else _WIDEST_NUMBERS)[is_high]


def _side(words: str) -> int:
    return bool(vocabulary.MAXIMUM.search(words)) - bool(vocabulary.MINIMUM.search(words))


def _stem(name: str) -> tuple[str, int]:
    """The name without its word for an end, and which end that is."""
    words = to_words(re.sub(r"(?i)^(min|max)|(min|max|from|to|start|end)$", r" \g<0> ", name))
    sides = {word: _side(word) for word in words.split()}
    ends = [word for word, side in sides.items() if side]
    if not ends:
        return words, 0
    end = next((word for word in ends if word.startswith(("min", "max"))), ends[-1])
    return " ".join(word for word in sides if word != end), sides[end]


def _look_like_ends(low: Widget, high: Widget) -> bool:
    sides = side_of(low), side_of(high)
    if sides == (-1, 1):
        stems = _stem(low.name), _stem(high.name)
        # min_price beside max_weight bounds two different things.
        return not (stems[0][1] and stems[1][1] and stems[0][0] != stems[1][0])
    if sides[1] == 1 and _stem(high.name)[0] == to_words(low.name):
        return True
    dash = not to_words(high.label) and bool(re.fullmatch(r"[-–—~]", high.label))
    numbered = re.sub(r"\d", "", low.name) == re.sub(r"\d", "", high.name)
    if low.kind in ("number", "range", "time", *DATE_FORMATS) or _date_format(low, high):
        return numbered or not to_words(high.label) or high.label == low.label
    return dash or (numbered and low.is_box and (low.name[-2:], high.name[-2:]) == ("_0", "_1"))


def _says_date(widget: Widget) -> bool:
    words = f"{widget.words} {to_words(widget.element.get('class', ''))}"
    likely = vocabulary.MAYBE_DATE.search(words) and not vocabulary.NOT_DATE.search(words)
    return bool(likely or vocabulary.DATE.search(words))


def _step(widget: Widget, date_format: str) -> Decimal:
    """The place of the step's last digit: values often lie between steps of 5 or 1,000."""
    step = None if date_format else _decimal(widget.element.get("step", ""))
    return Decimal(1).scaleb(min(int(step.normalize().as_tuple().exponent), 0) if step else 0)


def _date_format(low: Widget, high: Widget) -> str:
    """From the input's type, a picture such as DD.MM.YYYY, or a date that the form shows."""
    if low.kind in DATE_FORMATS:
        return DATE_FORMATS[low.kind]
    texts = [*_texts(low), *_texts(high)]
    for text in texts:
        for picture in _PICTURE.finditer(text.casefold()):
            pattern = picture[0]
            for letters, code in _DATE_PARTS:
                pattern = re.sub(f"(?<!%)(?:{letters})", code, pattern)
            if pattern.count("%") == 3 or re.fullmatch("%Y.%m|%m.%Y", pattern):
                return pattern
    local = (MONTH_FIRST, DAY_FIRST)[
        :: 1 if language_of(low.element) in ("", "en", "en-us") else -1
    ]
    formats = (*YEAR_FIRST, *local[0], *local[1])
    fits = {form: sum(read_date(text, form) is not None for text in texts) for form in formats}
    return max(formats, key=fits.__getitem__) if any(fits.values()) else ""


def _texts(widget: Widget) -> Iterator[str]:
    for name, value in widget.element.items():
        if name in ("value", "placeholder", "title") or "format" in name:
            yield value.strip()
    yield from (widget.label, (widget.element.tail or "").strip())


def _write_date(day: date, date_format: str, is_high: bool) -> str:
    time = datetime.max.time() if is_high else datetime.min.time()
    return datetime.combine(day, time).strftime(date_format)


def _amount(label: str) -> Decimal | None:
    found = _AMOUNT.fullmatch(label)
    return _decimal(re.sub(r"[,.' \xa0](?=\d{3}(?!\d))", "", found[1])) if found else None


def _decimal(text: str) -> Decimal | None:
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite() and abs(number.adjusted()) <= _MOST_DIGITS:
            return number
    return None
