"""The values in a page's data, as texts that seeds can be compared with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from weakref import WeakKeyDictionary

from lxml.html import HtmlElement

from harvest_core.data.embedded import embedded_data
from harvest_core.data.values import Data, Json, Path, containers, parts_of
from harvest_core.page import Document
from harvest_core.page.text import squeeze

from .shapes import MAX_VALUE_LENGTH

_TAG = re.compile(r"</?[a-z][^<>]*>")

# The spider looks for links in the same data.
_decoded: WeakKeyDictionary[HtmlElement, list[Data]] = WeakKeyDictionary()


def data_in(document: Document) -> list[Data]:
    if document.root not in _decoded:
        _decoded[document.root] = list(embedded_data(document))
    return _decoded[document.root]


def written(value: Json) -> str:
    """Empty for what is no value of a field."""
    if type(value) in (int, float):
        return str(value)
    if not isinstance(value, str) or len(value) > MAX_VALUE_LENGTH:
        return ""
    if "</" in value:
        value = _TAG.sub("", value)
    return squeeze(unescape(value) if "&" in value and "://" not in value else value)


def texts_in(data: Data) -> Iterator[tuple[Path, str]]:
    """Each with its place."""
    for path, whole in containers(data.value):
        for key, part in parts_of(whole):
            if text := written(part):
                yield (*path, key), text
