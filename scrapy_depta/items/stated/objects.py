"""The objects in a page's own data that are about its subject."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import getitem
from typing import Any

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.data.embedded import embedded_data
from harvest_core.data.values import Json, containers, objects_in
from harvest_core.page.limits import PageError
from harvest_core.page.words import mentions, word_set
from harvest_core.secrets import is_of_the_visit, is_secret_name
from scrapy_depta.data.fields import EACH, WRAPPERS, Leaf, read_leaves
from scrapy_depta.data.kinds import kind_of_leaf
from scrapy_depta.fields.candidates import Name
from scrapy_depta.items.stated.bearings import Bearings
from scrapy_depta.items.statements import Statement

MAX_SEARCHED = 30_000  # objects and arrays
MAX_TRIED = 12
MAX_OBJECTS = 3
MAX_LEAVES = 60
MAX_DEPTH = 3
_NAMED = 0.6  # of `Bearings.naming`

_ID_KEY = re.compile(r"(?i)id|sku|(?:product|item|listing)[-_]?id")
_NAME_KEY = re.compile(r"(?i)name|title|headline|subject|address|^text$|^rendered$")
_OTHERS = word_set(
    "related recommended recommendations similar upsell upsells crosssell reviews comments "
    "breadcrumb breadcrumbs impressions next previous prev menu navigation seo translations "
    "secondary jsonld ld tracking"
)
_STOCK = word_set("available stock")
_MONEY = word_set("price amount cost")
_BUY_FORM = XPath(
    "//form[re:test(concat(@action, @id, @class, @name), 'cart|basket|bag|buy', 'i')]",
    namespaces={"re": "http://exslt.org/regular-expressions"},
)
_HOLDERS = XPath("//*/@*[starts-with(name(), 'data-') and contains(., $word)]/..", regexp=False)


def in_object(thing: Json) -> Iterator[Statement]:
    """Of an answer that is about one thing."""
    for leaf in _leaves(thing):
        yield _statement("", leaf, leaf.values, is_in_page=False)


def in_page_data(page: Bearings) -> Iterator[Statement]:
    found: list[tuple[int, str, list[Leaf]]] = []
    for holder, thing in islice(_about_the_page(page), MAX_TRIED):
        leaves = sorted(_leaves(_with_one_variant(thing, page)), key=_depth)[: 3 * MAX_LEAVES]
        leaves = [leaf for leaf in leaves if _depth(leaf) <= MAX_DEPTH]
        shown = {text for leaf in leaves if len(text := leaf.texts[0]) > 2 and page.shows(text)}
        if len(shown) > 1:
            found.append((len(shown), holder, leaves))
    for _, holder, leaves in sorted(found, key=lambda one: -one[0])[:MAX_OBJECTS]:
        leaves = [leaf for leaf in leaves if _may_be_a_field(leaf, page)]
        yield from _in_page(holder, leaves[:MAX_LEAVES], page)
    yield from _in_page("form", _leaves(_buy_form(page))[:MAX_LEAVES], page)


def _may_be_a_field(leaf: Leaf, page: Bearings) -> bool:
    """What lies deep and is not shown is the state of the page's scripts."""
    is_flag = isinstance(leaf.values[0], bool) and not mentions(leaf.keys[-1:], _STOCK)
    return _depth(leaf) + is_flag <= 2 or page.shows(leaf.values[0])


def _about_the_page(page: Bearings) -> Iterator[tuple[str, Json]]:
    """The objects that bear the page's name or id, each with the key that holds it."""
    words = [re.findall("[A-Za-z0-9]{3,}", title) for title in page.titles[:2]]
    telling = [max(its, key=len) for its in words if its]
    for element in _HOLDERS(page.document.root, word=telling[0])[:MAX_TRIED] if telling else ():
        if _is_about(attributes := _data_attributes(element), page):
            yield "element", attributes
    every = (
        (data, path, thing)
        for data in embedded_data(page.document, telling and [*telling, *page.ids])
        if not data.carrier.startswith("json-ld")
        for path, thing in containers(data.value)
    )
    for data, path, thing in islice(every, MAX_SEARCHED):
        if isinstance(thing, dict) and "@type" not in thing and _is_about(thing, page):
            is_part = bool(path) and _NAME_KEY.search(str(path[-1]))  # only its title, say
            whole = path[:-1] if is_part else path
            keys = [key for key in whole if isinstance(key, str) and not re.search(r"\d", key)]
            if not mentions(keys[-2:], _OTHERS):
                holder = ["page", *re.findall(r"[\w-]+", data.carrier), *keys][-1]
                yield holder, reduce(getitem, whole, data.value)


def _is_about(thing: dict[str, Json], page: Bearings) -> bool:
    return any(
        (_ID_KEY.fullmatch(key) and str(value) in page.ids)
        or (_NAME_KEY.search(key) and page.naming(str(value)) >= _NAMED)
        for key, value in thing.items()
        if isinstance(value, str | int)
    )


def _with_one_variant(thing: dict[str, Json], page: Bearings) -> dict[str, Json]:
    """With the price and the like of the one that the address names, or else can be had."""
    if not (variants := objects_in(thing.get("variants"))):
        return thing
    own = min(
        variants, key=lambda v: (str(v.get("id")) not in page.ids, v.get("available") is False)
    )
    its = {key: part for key, part in own.items() if key != "id" and not _NAME_KEY.search(key)}
    return thing | its | {"variants": None}


def _data_attributes(element: HtmlElement) -> dict[str, str]:
    pairs = element.attrib.items()
    return {key[5:]: text for key, text in pairs if key.startswith("data-") and "{" not in text}


def _buy_form(page: Bearings) -> dict[str, str]:
    """A page with a form for each of many things does not say which is its own."""
    forms = [
        _data_attributes(form)
        | {e.get("name", ""): e.get("value", "") for e in form.iterfind(".//input[@type='hidden']")}
        for form in _BUY_FORM(page.document.root)
    ]
    forms = [form for form in forms if form]
    return max(forms, key=len) if 0 < len(forms) <= 2 else {}


def _leaves(thing: Json) -> list[Leaf]:
    with suppress(PageError):
        return [
            leaf
            for leaf in read_leaves([thing]).values()
            if "".join(leaf.keys) and leaf.values and not mentions(leaf.keys[:-1], _OTHERS)
            if not (is_secret_name(leaf.keys[-1]) or is_of_the_visit(leaf.keys[-1]))
        ]
    return []


def _depth(leaf: Leaf) -> int:
    return sum(key.lower() not in WRAPPERS for key in leaf.keys)


def _in_page(holder: str, leaves: list[Leaf], page: Bearings) -> Iterator[Statement]:
    """Shops count in cents. If one of an object's prices is shown to be so, they all are."""
    whole = {
        leaf: text
        for leaf in leaves
        if mentions(leaf.keys[-2:], _MONEY)
        and re.fullmatch("[0-9]{3,12}", text := str(leaf.values[0]))
    }
    in_units = {
        leaf: f"{text[:-2]}.{text[-2:]}" for leaf, text in whole.items() if not page.shows(text)
    }
    is_in_cents = any(map(page.shows, in_units.values()))
    for leaf in leaves:
        values = [in_units[leaf]] if is_in_cents and leaf in in_units else leaf.values
        yield _statement(holder, leaf, values, is_in_page=True)


def _statement(holder: str, leaf: Leaf, values: list[Any], *, is_in_page: bool) -> Statement:
    path = ".".join(key for key in leaf.keys if key != EACH)
    if EACH in leaf.keys and len(set(map(str, values))) == 1:
        values = values[:1]
    source = f"data {holder}.{path}" if holder else f"data {path}"
    kind = kind_of_leaf(leaf, is_in_page=is_in_page)
    return Statement(source, values, [Name(path, "key")], {"in_data": float(is_in_page)}, kind)
