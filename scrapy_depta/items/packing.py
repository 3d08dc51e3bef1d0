"""A sheet as bytes, so that a resumed crawl need not fetch its page again."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from scrapy_depta.items.sheet import Sheet

_attributes = cache(get_type_hints)


def pack(sheet: Sheet) -> bytes:
    return zlib.compress(json.dumps(sheet, default=_as_plain).encode())


def unpack(packed: bytes) -> Sheet | None:
    """None if sheets have changed since. The page is then read anew."""
    try:
        sheet: Sheet = _built(Sheet, json.loads(zlib.decompress(packed)))
    except (ValueError, TypeError, zlib.error):
        return None
    return sheet


def _as_plain(one: Any) -> Any:
    return one.value if isinstance(one, Enum) else [getattr(one, f.name) for f in fields(one)]


def _built(kind: Any, data: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if data is None or kind in (Any, str, int, float, bool):
        return data
    if origin is UnionType:
        return _built(parts[0], data)
    if origin in (list, Sequence):
        return [_built(parts[0], one) for one in data]
    if origin is Mapping:
        return {key: _built(parts[1], one) for key, one in data.items()}
    if origin:  # a choice among texts
        return data
    if issubclass(kind, Enum):
        return kind(data)
    return kind(*(_built(*pair) for pair in zip(_attributes(kind).values(), data, strict=True)))
