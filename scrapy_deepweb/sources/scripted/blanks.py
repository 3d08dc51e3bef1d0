"""A request with blanks where a control's value showed up, to be filled with any other value.

A blank knows how the value must be written there, so that a quote in it stays a part of the text.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from urllib.parse import quote

from harvest_core.data.values import Json

from .merging import same_ends

_MARK = "\ue000"
#: Its value's number, the way of escaping, and that of spelling.
_BLANK = re.compile(rf"{_MARK}(\d)(.)(.*?){_MARK}")
_NUMBER, _AS_IS, _DOUBLED, _EACH_SIGN, _PERCENT = "#=2\\%"
_QUOTES = "\"'`"
_DAY = 86_400


def _seconds(day: str) -> int:
    return (date.fromisoformat(day) - date(1970, 1, 1)).days * _DAY


def _dated(notation: str) -> Callable[[str], object]:
    return lambda day: date.fromisoformat(day).strftime(notation)


#: What a script may make of the text, the number or the day that was entered.
_SPELLINGS: dict[str, Callable[[str], object]] = {
    "": str,
    "lower": str.lower,
    "cents": lambda number: f"{(Decimal(number) * 100).normalize():f}",
    "seconds": _seconds,
    "last second": lambda day: _seconds(day) + _DAY - 1,
    "ms": lambda day: 1000 * _seconds(day),
    "last ms": lambda day: 1000 * (_seconds(day) + _DAY) - 1,
    **{one: _dated(one) for one in ("%Y%m%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")},
}


def with_blanks(tried: Json, other: Json, values: Sequence[str], *, typed: bool) -> Json | None:
    """None unless each value shows up where `tried` differs from `other`. Empty ones need not."""
    for number, value in enumerate(values):
        if value:
            spellings = _spelled(value) if typed else [("", value)]
            marked = (_marked(tried, other, text, str(number), name) for name, text in spellings)
            if (tried := next((one for one in marked if one != tried), None)) is None:
                return None
    return tried


def filled(request: Json, values: Sequence[str]) -> Json:
    def write(blank: re.Match[str]) -> str:
        return _escaped(str(_SPELLINGS[blank[3]](values[int(blank[1])])), blank[2])

    if isinstance(request, dict):
        return {filled(key, values): filled(part, values) for key, part in request.items()}
    if isinstance(request, list):
        return [filled(part, values) for part in request]
    if not isinstance(request, str):
        return request
    text, whole = _BLANK.sub(write, request), _BLANK.fullmatch(request)
    if whole and whole[2] == _NUMBER and re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return text


def _spelled(value: str) -> Iterator[tuple[str, str]]:
    for name, spell in _SPELLINGS.items():
        try:
            yield name, str(spell(value))
        except (ValueError, ArithmeticError):
            continue


def _marked(part: Json, other: Json, text: str, number: str, spelling: str) -> Json:
    def blank(escaping: str) -> str:
        return f"{_MARK}{number}{escaping}{spelling}{_MARK}"

    def mark(inner: Json, beside: Json) -> Json:
        return _marked(inner, beside, text, number, spelling)

    if part == other or part is None or isinstance(part, bool):
        return part
    if isinstance(part, dict):
        known = other if isinstance(other, dict) else {}
        return {k if k in known else mark(k, ""): mark(v, known.get(k)) for k, v in part.items()}
    if isinstance(part, list):
        members = other if isinstance(other, list) else []
        beside = members if len(members) == len(part) else [None] * len(part)
        return [a if a in members else mark(a, b) for a, b in zip(part, beside, strict=True)]
    if not isinstance(part, str):
        return blank(_NUMBER) if f"{Decimal(str(part)).normalize():f}" == text else part
    if found := _find(text, part, other if isinstance(other, str) else ""):
        start, end, escaping = found
        return part[:start] + blank(escaping) + part[end:]
    return part


def _find(value: str, text: str, other: str) -> tuple[int, int, str] | None:
    """Where the value stands in the part of the text that has changed, and how it is escaped."""
    head, tail = map(len, same_ends(text, other))
    for escaping in (*_QUOTES, _DOUBLED, _AS_IS, _EACH_SIGN, _PERCENT):
        written = re.escape(_escaped(value, escaping))
        if escaping in _QUOTES + _DOUBLED:  # wildcards may stand between it and the quotes
            sign = "'" if escaping == _DOUBLED else escaping
            pattern = rf"{sign}[*%]?({written})[*%]?{sign}"
        else:
            pattern = rf"(?<![^\W_])(?<!\d\.)(?<!{_MARK})({written})(?:\.0+|T\d+)?(?![^\W_]|\.\d)"
        for found in re.finditer(pattern, text):
            start, end = found.span(1)
            if end > head and start < len(text) - tail:
                return start, end, escaping
    return None


def _escaped(value: str, escaping: str) -> str:
    if escaping in _QUOTES:
        return re.sub(rf"[\\{escaping}]", r"\\\g<0>", value)
    if escaping == _EACH_SIGN:
        return re.sub(r"[^\w.,']", r"\\\g<0>", value)
    if escaping == _DOUBLED:
        return value.replace("'", "''")
    return quote(value, safe="") if escaping == _PERCENT else value
