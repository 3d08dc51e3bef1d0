"""The address of an image, wherever a lazy loader has put it."""

from __future__ import annotations

import re
from functools import lru_cache

from lxml.html import HtmlElement

_LAZY = re.compile(r"(data-)?(lazy-?|original-?|img-?)?(src|original|lazy|bg|url|image|echo)")
_BACKGROUND = re.compile(r"""url\(\s*["']?([^"')]+)""")
_FIRST_OF_SET = re.compile(r"\s*(\S+?),?(\s|$)")


@lru_cache(maxsize=512)
def _is_lazy(attribute: str) -> bool:
    return _LAZY.fullmatch(attribute) is not None


def image_address(element: HtmlElement) -> str | None:
    """As written in the page. A lazy loader's attribute wins, since `src` is then a stand-in."""
    plain = fallback = None
    for name, value in element.items():
        if not value or value.startswith("data:"):
            continue
        if name == "src":
            plain = value
        elif name.endswith("srcset"):
            if first := _FIRST_OF_SET.match(value):
                fallback = first[1]
        elif name == "style":
            if background := _BACKGROUND.search(value):
                fallback = fallback or background[1]
        elif _is_lazy(name) and ("/" in value or "." in value) and "{" not in value:
            return value
    return plain or fallback
