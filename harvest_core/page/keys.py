"""Which elements are of one kind, before the light tree exists."""

from __future__ import annotations

import re
from functools import lru_cache

from lxml.html import HtmlElement

from harvest_core.page.roles import lasting_classes

_DIGITS = re.compile(r"\d+")


@lru_cache(maxsize=8192)
def key_of(tag: str, class_attribute: str | None) -> str:
    """The tag and the first class, without stripes, states and numbers."""
    classes = lasting_classes(tuple((class_attribute or "").split()))
    return f"{tag}.{_DIGITS.sub('', classes[0])}" if classes else tag


def element_key(element: HtmlElement) -> str:
    return key_of(str(element.tag), element.get("class"))
