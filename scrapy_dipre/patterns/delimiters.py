"""Regular expressions for the text around a value, generalised from one example.

Only what touches the value is kept: its punctuation, or else one word. Digits stand for any
number and a dash for any dash; the rest is a wildcard.
"""

from __future__ import annotations

import re

from harvest_core.page.folding import WORD, locate

ANYTHING = ".*?"
NUMBER = r"[^\w\s(]?\d(?:[\d.,]*\d)?%?"
CODE = r"(?=[A-Z./-]{0,8}\d)[A-Z\d][A-Z\d./-]{3,30}[A-Z\d]"
"""An ISBN, a part number or a date in figures."""
MAX_TYPED_LENGTH = 60
_CODE = re.compile(rf"\b{CODE}\b")
_DASHES = "-–—"
_TOKEN = re.compile(rf"{WORD.pattern}|\S")
_LEADING = re.compile(rf"\s*(?:(?:[^\w\s]\s*)+|(?:{WORD.pattern})\s*|_)?")
_TRAILING_PUNCTUATION = re.compile(r"(?:\s*[^\w\s]){1,4}\s*$")
_TRAILING_WORD = re.compile(r"\s*\w+\s*$")
_WRAPPING = re.compile(r"""[][(){}"'“”‘’«»„.,; ]+""")
_LABEL = re.compile(r"\w+\s*:\s*$")


def has_words(text: str) -> bool:
    return WORD.search(text) is not None


def wrapping(text: str) -> str:
    """The text if it is only brackets, quotes or a full stop, unlike a currency sign."""
    return text if _WRAPPING.fullmatch(text) else ""


def ranges_of(text: str, value: str, folded: str) -> list[tuple[int, int]]:
    """Where a value stands in a text, with such of its own outer punctuation as stands there."""
    inner = list(WORD.finditer(value))
    lead, trail = value[: inner[0].start()], value[inner[-1].end() :]
    return [
        (
            start - len(lead) * text.endswith(lead, 0, start),
            end + len(trail) * text.startswith(trail, end),
        )
        for start, end in locate(text, folded)
    ]


def literal(text: str) -> str:
    """The text itself. White space at its ends is required, since it tells a dash from a hyphen."""
    tokens = [_token(token) for token in _TOKEN.findall(text)]
    if not tokens:
        return " " * bool(text)
    return " " * text[0].isspace() + " ?".join(tokens) + " " * text[-1].isspace()


def _token(token: str) -> str:
    if re.fullmatch(r"[\d.,]*\d", token):
        return r"\d[\d.,]*"
    return f"[{_DASHES}]" if token in _DASHES else re.escape(token)


def head(text: str) -> str:
    """The delimiter with which the text after a value begins."""
    match = _LEADING.match(text)
    return match.group() if match else ""


def tail(text: str) -> str:
    """The delimiter with which the text before a value ends; a label keeps its word."""
    match = _LABEL.search(text) or _TRAILING_PUNCTUATION.search(text) or _TRAILING_WORD.search(text)
    return match.group() if match else text


def before(text: str) -> str:
    """From the start of a text up to a value."""
    return ANYTHING * (tail(text) != text) + literal(tail(text))


def after(text: str) -> str:
    """From a value to the end of a text."""
    return literal(head(text)) + ".*" * (head(text) != text)


def between(text: str, *, typed: bool) -> str:
    """From one value to the next. A typed wildcard takes any code or date where one stood."""
    if typed and len(text) <= MAX_TYPED_LENGTH and _CODE.search(text):
        return CODE.join(map(literal, _CODE.split(text)))
    rest = text[len(head(text)) :]
    if tail(rest) == rest:
        return literal(text)
    return literal(head(text)) + ANYTHING + literal(tail(rest))
