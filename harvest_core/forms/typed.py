"""What an input holds, once a browser has checked its `value` against its type."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from lxml.html import HtmlElement

SPACES = " \t\n\f\r"
#: For each type of date, the format of its values.
DATE_FORMATS = {
    "date": "%Y-%m-%d",
    "datetime-local": "%Y-%m-%dT%H:%M",
    "month": "%Y-%m",
    "week": "%G-W%V",
}
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
_DAY = r"\d{4}-\d\d-\d\d"
_NUMBER = r"-?(?:\d{1,20}(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?"
_SHAPES = {
    "number": _NUMBER,
    "date": _DAY,
    "datetime-local": f"{_DAY}[T ]{_TIME}",
    "month": r"\d{4}-(?:0[1-9]|1[0-2])",
    "week": r"\d{4}-W(?:0[1-9]|[1-4]\d|5[0-3])",
    "time": _TIME,
    "color": "#[0-9a-fA-F]{6}",
}


def held_value(kind: str, element: HtmlElement) -> str:
    value = element.get("value", "")
    if kind == "range":
        return slider_at(element, _number(value))
    if kind in _SHAPES:
        value = value if re.fullmatch(_SHAPES[kind], value, re.ASCII) else ""
        if kind == "color":
            return value.lower() or "#000000"
        if kind == "datetime-local":
            value = re.sub(r"(?<=:\d\d):00$", "", value.replace(" ", "T"))
        return value if not kind.startswith("date") or _is_day(value[:10]) else ""
    value = re.sub("[\r\n]", "", value)
    return value.strip(SPACES) if kind in ("url", "email") else value


def slider_ends(slider: HtmlElement) -> tuple[str, str]:
    return slider_at(slider, Decimal("-Infinity")), slider_at(slider, Decimal("Infinity"))


def slider_at(slider: HtmlElement, wanted: Decimal | None) -> str:
    """The nearest place at which it stops. It starts in the middle, and is never blank."""
    stated_low, high, step, start = (
        _number(slider.get(a)) for a in ("min", "max", "step", "value")
    )
    low = stated_low or Decimal(0)
    high = max(low, Decimal(100) if high is None else high)
    value = min(max((low + high) / 2 if wanted is None else wanted, low), high)
    if slider.get("step", "").lower() != "any":
        step = step if step and step > 0 else Decimal(1)
        base = (start or 0) if stated_low is None else low
        stop = base + ((value - base) / step).to_integral_value(ROUND_HALF_UP) * step
        stop += step * ((stop < low) - (stop > high))
        value = stop if low <= stop <= high else value
    return f"{value.normalize():f}"


def _number(text: str | None) -> Decimal | None:
    return Decimal(text) if text and re.fullmatch(_NUMBER, text, re.ASCII) else None


def _is_day(text: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(text, DATE_FORMATS["date"]))
    return False
