"""The address of an image, wherever a lazy loader has put it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lxml.html import HtmlElement

_LAZY = re.compile(r"(data-)?(lazy-?|original-?|img-?)?(src|original|lazy|bg|url|image|echo)")
_BACKGROUND = re.compile(r"""url\(\s*["']?([^"')]+)""")
_PICTURE_FILE = re.compile(r"(?i)[^{}\"]+\.(?:jpe?g|png|webp|avif|gif)(?:\?.*)?")
_STAND_IN = re.compile(r"(?i)\b(?:blank|placeholder|spacer|pixel|transparent|loading|lqip|1x1)\b")


@lru_cache(maxsize=512)
def _may_hold_address(attribute: str) -> bool:
    return attribute == "style" or attribute.endswith("srcset") or bool(_LAZY.fullmatch(attribute))


def image_addresses(elements: Sequence[HtmlElement]) -> list[str | None]:
    """Of like elements. An address that several have, each with another of its own, stands in."""
    found = [None if element.tag == "a" else image_address(element) for element in elements]
    if len(set(found)) == len(found):
        return found
    for address, count in Counter(found).items():
        if address and count > 1:
            places = [place for place, own in enumerate(found) if own == address]
            others = [_own_address(elements[place]) for place in places[:2]]
            for place in places if len(set(others)) > 1 else ():
                found[place] = _own_address(elements[place]) or address
    return found


def image_address(element: HtmlElement) -> str | None:
    """As written in the page. A lazy loader's attribute wins, since `src` is then a stand-in."""
    plain = fallback = None
    is_lazy = False
    for name, value in element.items():
        if not _may_hold_address(name) or not value or value.startswith("data:"):
            continue
        if name == "src":
            plain = value
        elif name.endswith("srcset"):
            fallback = _first_of(value) or fallback
            if name != "srcset" and element.get("src", "") not in value:
                is_lazy = True
        elif name == "style":
            if background := _BACKGROUND.search(value):
                fallback = fallback or background[1]
        elif ("/" in value or "." in value) and "{" not in value:
            return value
    if plain and not (fallback and (is_lazy or _STAND_IN.search(plain))):
        return plain
    return fallback or (_other_address(element) if element.tag == "img" else None)


def _first_of(candidates: str) -> str | None:
    first = "".join(candidates.split(maxsplit=1)[:1])
    return None if first.startswith("data:") else first.removesuffix(",") or first or None


def _other_address(image: HtmlElement) -> str | None:
    """In any attribute but `src`, or in the sources of its `picture`."""
    picture = next(image.iterancestors("picture"), None)
    for element in (image, *(() if picture is None else picture.iter("source"))):
        for name, value in element.items():
            if name.startswith("data-") or name == "srcset":
                first = _first_of(value)
                if first and (name.endswith("set") or _PICTURE_FILE.fullmatch(first)):
                    return first
    return None


def _own_address(image: HtmlElement) -> str | None:
    """What a known stand-in stands for, which may also be in a `noscript` after it."""
    after = image.getnext()
    spare = after.find("img") if after is not None and after.tag == "noscript" else None
    return _other_address(image) or (None if spare is None else spare.get("src"))
