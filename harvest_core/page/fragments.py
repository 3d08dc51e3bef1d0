"""Answers that are only a part of a page, which a script adds to the page that asked for them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from html import escape
from typing import Any

from lxml.html import HtmlElement

from harvest_core.page.markup import element_key

#: The request header that names the page which the answer joins. It is htmx's, and serves for all.
JOINED_PAGE = "HX-Current-URL"

_JOINED = '<base data-joined href="'
_NOTHING = ("0", "false", "null")
_DEEPEST = 4
_HEAD, _START = 1000, 200  # characters
_LEAST_SHARE = 0.2
_MOST_OTHER_TEXTS = 10  # with more, the markup is one field of one record
_PAGE = re.compile(r"<(?:!doctype|html|body)\b", re.IGNORECASE)
_ONLY_A_FRAME = re.compile(r"<body>\s*<turbo-frame\b")
_MARKUP = re.compile(r"\s*(?:<!--|<[a-zA-Z][\w-]*[\s/>])")
_JSON = re.compile(r'[\s\ufeff]*[{["]')
_QUOTED_TAG = re.compile(r'"(?: |\\[nrt])*(?:<|\\u003[cC])[a-zA-Z!]')
_PAGER = re.compile(r"<nav|pagina|pager")
_STREAM = re.compile(r"\s*(?:<!--[^>]*>\s*)*<turbo-stream\b")
_STREAMED = re.compile(r"(<turbo-stream\b[^>]*>)\s*<template>|</template>\s*(</turbo-stream>)")
_ADDED_BY_SCRIPT = re.compile(
    r"""(?:\.(?:append|html|replaceWith|before|after)\(|HTML\(['"]\w+['"],|HTML\s*\+?=)\s*"""
    r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""
)
_SCRIPT = re.compile(r"\s*(?:\$|jQuery|document\b|var |let |const |//)")


def is_fragment(html: str) -> bool:
    return not _PAGE.search(html) or bool(_ONLY_A_FRAME.search(html, 0, _HEAD))


def markup_in(text: str) -> str | None:
    """What is wrapped in JSON, in Turbo streams or in a script. None for anything else."""
    parts: list[str] = []
    if _STREAM.match(text):
        return re.sub(r"(</?)turbo-stream\b", r"\1div", _STREAMED.sub(r"\1\2", text))
    if _JSON.match(text) and _QUOTED_TAG.search(text):
        with suppress(ValueError, RecursionError):
            parts = _payload_of(text)
    elif _SCRIPT.match(text):
        literals = (_unescaped(one or other) for one, other in _ADDED_BY_SCRIPT.findall(text))
        parts = list(filter(_MARKUP.match, literals))
    return "".join(f"<div>{part}</div>" for part in parts) or None


def joined(text: str, page: str) -> str:
    """The markup of an answer, with the address of the `page` that it joins, if that is known."""
    html = "" if page and text.strip() in _NOTHING else markup_in(text) or text
    if not (page and (_MARKUP.match(html) or not html.strip()) and is_fragment(html)):
        return html
    # Without the div, the parser would keep any tag that it does not know in the head.
    return f'{_JOINED}{escape(page)}">' + (html if _PAGE.search(html) else f"<div>{html}</div>")


def is_joined(html: str) -> bool:
    return html.startswith(_JOINED)


def json_around(text: str) -> Any:
    """The JSON that a fragment came in, which may tell of the next. None if there was none."""
    return _decoded(text) if _JSON.match(text) and markup_in(text) else None


def length_of(root: HtmlElement) -> int:
    """How many like blocks hold most of a fragment's text, which is about how many records."""
    block = root
    while children := list(block.iterchildren("*")):
        block = max(children, key=lambda child: len(child.text_content()))
        if 2 * len(block.text_content()) <= len(root.text_content()):
            return [*map(element_key, children)].count(element_key(block))
    return 1


def page_joined_by(request: Any) -> str:
    named = getattr(request, "headers", {}).get(JOINED_PAGE)
    return named.decode(errors="replace") if isinstance(named, bytes) else ""


@lru_cache(maxsize=2)  # an answer is read several times in a row
def _decoded(text: str) -> Any:
    return json.loads(text.lstrip("\ufeff"), strict=False)


@lru_cache(maxsize=2)
def _payload_of(text: str) -> list[str]:
    """Nothing if the markup is only a pager or a note beside records that are data."""
    leaves = list(_leaves(_decoded(text), 0))
    parts = [leaf for leaf in leaves if isinstance(leaf, str) and _MARKUP.match(leaf)]
    lists = [leaf for leaf in leaves if isinstance(leaf, list) and isinstance(leaf[0], dict | list)]
    is_own_pager = all(_PAGER.search(part[:_START]) for part in parts)
    size = 0 if lists and is_own_pager else sum(map(len, parts))
    is_most = _LEAST_SHARE * len(str(leaves)) < size > max(map(len, map(str, lists)), default=0)
    texts = sum(isinstance(leaf, str) and bool(leaf) for leaf in leaves) - len(parts)
    return parts if is_most and texts <= _MOST_OTHER_TEXTS else []


def _leaves(value: Any, depth: int) -> Iterator[Any]:
    """Markup in a run of like objects is a field of records, unless they are Drupal's commands."""
    if isinstance(value, dict) and depth < _DEEPEST:
        shapes = {frozenset(part) if isinstance(part, dict) else None for part in value.values()}
        is_by_id = len(value) > 1 and len(shapes) == 1 and None not in shapes
        for part in [list(value.values())] if is_by_id else value.values():
            yield from _leaves(part, depth + 1)
    elif not isinstance(value, list):
        yield value
    elif all(isinstance(part, str) for part in value):
        yield "".join(value)
    elif all(isinstance(part, dict) and "command" in part for part in value):
        yield from (part["data"] for part in value if isinstance(part.get("data"), str))
    else:
        yield value


def _unescaped(literal: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else " " if code in "nrt" else code

    return re.sub(r"\\(u[\da-fA-F]{4}|.)", character, literal)
