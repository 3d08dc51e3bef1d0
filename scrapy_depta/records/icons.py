"""An icon before a value stands for a label."""

from __future__ import annotations

import re
from functools import lru_cache
from zlib import crc32

from lxml.html import HtmlElement

from harvest_core.page.words import words_of

_ICON = re.compile(r"icon|\b(?:fa|bi|mdi|lucide|feather)-", re.IGNORECASE)
_SIZE_OR_COLOUR = re.compile(r"-(?:[\d.]+x?|fw|lg|sm)$|^(?:text|fill|stroke|shrink|flex|inline)\b")


def leading_icon(element: HtmlElement) -> str:
    """The name of the icon that opens an element. A nameless drawing gets a code in capitals."""
    if not len(element) or (element.text or "").strip():
        return ""
    icon = element[0]
    if icon.tag != "svg":
        return (
            _name_in(icon.get("class", "")) if icon.tag in ("i", "span") and not icon.text else ""
        )
    drawing = next(icon.iter("use", "path"), icon)
    if symbol := drawing.get("href") or drawing.get("xlink:href"):
        return _name_in(f"icon-{symbol.rpartition('#')[2].removeprefix('icon')}")
    outline = drawing.get("d")
    return _name_in(icon.get("class", "")) or (f"SVG{crc32(outline.encode()):X}" if outline else "")


@lru_cache(maxsize=1024)
def _name_in(classes: str) -> str:
    names = [name for name in classes.split() if not _SIZE_OR_COLOUR.search(name)]
    if not names or not _ICON.search(classes):
        return ""
    return max(words_of(names[-1])[1:], key=len, default="")
