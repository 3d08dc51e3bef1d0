"""Values as CSV cells that no spreadsheet runs, and back.

- None is an empty cell. A list or mapping is JSON.
- Text that a spreadsheet would take for a formula, or that we would take for JSON, gets one
  apostrophe in front. So does such text behind apostrophes of its own, which makes the escape
  reversible. Negative numbers are left alone.
- A spreadsheet may split lines on semicolons or tabs, and then heeds no quotes. So a formula that
  follows one of these, or a line break, gets its apostrophe too.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from itemadapter import is_item
from scrapy.utils.serialize import ScrapyJSONEncoder

ESCAPE = "'"
#: The csv module's own limit, 128 KiB, is less than a scraped cell may hold.
MAX_CELL_CHARACTERS = 2**31 - 1

_FORMULA = re.compile(r"[\t\r\n]|[\s\x00\ufeff]*[-=+@－＝＋＠]")
_PART = re.compile(r"(?<=[;\t\r\n])[^;\t\r\n]+")
# Not a signed number, nor a point of a list, which calls and refers to nothing.
_PART_FORMULA = re.compile(
    r"""'*[\s"]*(?:[=＝]|[-+@－＋＠](?:(?![\d.,% ]*$)\S|.*(?:\w\(|\||!\w)))"""
)
_NEGATIVE_NUMBER = re.compile(r"-[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?")
_JSON = ScrapyJSONEncoder(ensure_ascii=False)


def encode_cell(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str) and (
        isinstance(value, list | tuple | set | Mapping) or is_item(value)
    ):
        with suppress(TypeError, ValueError):
            return _PART.sub(_escaped_part, _JSON.encode(value))
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return _PART.sub(_escaped_part, ESCAPE + text if _needs_escape(text) else text)


def decode_cell(cell: str) -> Any:
    """Undo `encode_cell`. Numbers come back as text, and empty text as None."""
    cell = _PART.sub(_unescaped_part, cell)
    if cell.startswith(ESCAPE) and _needs_escape(cell):
        return cell.removeprefix(ESCAPE)
    structure = _as_structure(cell)
    return (cell or None) if structure is None else structure


def _escaped_part(part: re.Match[str]) -> str:
    return ESCAPE + part[0] if _PART_FORMULA.match(part[0]) else part[0]


def _unescaped_part(part: re.Match[str]) -> str:
    return part[0].removeprefix(ESCAPE) if _PART_FORMULA.match(part[0]) else part[0]


def _needs_escape(text: str) -> bool:
    bare = text.lstrip(ESCAPE)
    if _FORMULA.match(bare):
        return not _NEGATIVE_NUMBER.fullmatch(bare)
    return _as_structure(bare) is not None


def _as_structure(text: str) -> Any:
    if not text.startswith(("[", "{")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
