"""JSON text as values that any exporter can write."""

from __future__ import annotations

import json
import math
import re

from harvest_core.data.values import Json
from harvest_core.page.limits import DATA_DEPTH, DATA_PARTS, PageError

MAX_DIGITS = 100

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_PAIRED_OR_LONE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_BREAK = re.compile(r"[^\w\s.+\\-]|\w\s+\w")
_CONTAINERS = (dict, list)

_DECODER = json.JSONDecoder(
    strict=False,  # sites leave line breaks in strings
    parse_constant=lambda _: None,
    parse_int=lambda text: int(text) if len(text) <= MAX_DIGITS else text,
    parse_float=lambda text: number if math.isfinite(number := float(text)) else text,
)


class Malformed(PageError):
    """Text that is not what it begins as."""


class CutOff(Malformed):
    """More text might have made it whole."""


def json_at(text: str, start: int = 0) -> tuple[Json, int]:
    """The value that begins at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        is_last = not _BREAK.search(text, error.pos)
        if is_last or error.msg.startswith("Unterminated"):
            raise CutOff(f"its JSON is cut off: {error}") from None
        raise Malformed(f"its JSON is malformed: {error}") from None
    except RecursionError:
        raise DATA_DEPTH.error() from None
    if _SURROGATE.search(text, start, end):
        mended = _PAIRED_OR_LONE.sub(lambda found: found[1] or r"\ufffd", text[start:end])
        value = _DECODER.decode(mended)
    if end - start > 2 * DATA_DEPTH.most:
        _check_depth(value)
    return value, end


def check_size(text: str) -> None:
    """Before decoding, since each bracket costs a hundred bytes of memory."""
    if len(text) > DATA_PARTS.most:
        DATA_PARTS.check(text.count("[") + text.count("{"))


def _check_depth(value: Json) -> None:
    level = [value] if type(value) in _CONTAINERS else []
    for _ in range(DATA_DEPTH.most):
        level = [
            part
            for whole in level
            for part in (whole.values() if type(whole) is dict else whole)
            if type(part) in _CONTAINERS
        ]
        if not level:
            return
    raise DATA_DEPTH.error()
