"""What an element's htmx attributes, and those that it inherits, add to its request."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from lxml.etree import XPathError
from lxml.html import HtmlElement
from parsel import css2xpath

from harvest_core.data.values import Json


def htmx(element: HtmlElement, name: str) -> str:
    return element.get(f"hx-{name}") or element.get(f"data-hx-{name}") or ""


def htmx_address(element: HtmlElement) -> str:
    return htmx(element, "get") or htmx(element, "post")


def fires_by_itself(element: HtmlElement) -> bool:
    return bool(re.search("load|revealed|intersect", htmx(element, "trigger")))


def merged(element: HtmlElement, name: str) -> dict[str, Json] | None:
    """`hx-vals` or `hx-headers`. None if a script computes them."""
    texts = [text for _, text in _inherited(element, name)]
    with suppress(ValueError, AttributeError, RecursionError):
        return {key: value for text in texts[::-1] for key, value in json.loads(text).items()}
    return None


def headers_sent_by(element: HtmlElement) -> Iterator[tuple[str, str]]:
    yield "HX-Request", "true"
    _, target = next(_inherited(element, "target"), (None, ""))
    if re.fullmatch(r"#[\w-]+", target, re.ASCII):
        yield "HX-Target", target[1:]
    for name, value in (merged(element, "headers") or {}).items():
        if re.fullmatch(r"(?i)(?!host$|cookie$|content-|proxy-)[\w-]+", name, re.ASCII):
            yield name, " ".join(str(value).split())


def included(element: HtmlElement) -> list[HtmlElement]:
    """The elements whose inputs are sent along."""
    holder, wanted = next(_inherited(element, "include"), (element, ""))
    how, _, selector = wanted.partition(" ")
    if wanted == "this":
        return [holder]
    with suppress(SyntaxError, RuntimeError, XPathError):  # a selector that cannot be read
        if how == "find":
            return list(element.xpath(css2xpath(selector))[:1])
        found = element.getroottree().xpath(css2xpath(selector if how == "closest" else wanted))
        if how == "closest":
            return [one for one in (element, *element.iterancestors()) if one in found][:1]
        return [one for one in found if isinstance(one, HtmlElement)]
    return []


def _inherited(element: HtmlElement, name: str) -> Iterator[tuple[HtmlElement, str]]:
    """The nearest first."""
    lineage = (element, *element.iterancestors())
    return ((one, text) for one in lineage if (text := htmx(one, name)))
