"""Values as CSV cells that no spreadsheet runs, and back.

- None is an empty cell. A list or mapping is JSON.
- Text that a spreadsheet would take for a formula, or that we would take for JSON, gets one
  apostrophe in front. So does such text behind apostrophes of its own, which makes the escape
  reversible. Negative numbers are left alone.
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
_NEGATIVE_NUMBER = re.compile(r"-[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?")
_JSON = ScrapyJSONEncoder(ensure_ascii=False)


def encode_cell(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str) and (
        isinstance(value, list | tuple | set | Mapping) or is_item(value)
    ):
        with suppress(TypeError, ValueError):
            return _JSON.encode(value)
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return ESCAPE + text if _needs_escape(text) else text


def decode_cell(cell: str) -> Any:
    """Undo `encode_cell`. Numbers come back as text, and empty text as None."""
    if cell.startswith(ESCAPE) and _needs_escape(cell):
        return cell.removeprefix(ESCAPE)
    structure = _as_structure(cell)
    return (cell or None) if structure is None else structure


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
