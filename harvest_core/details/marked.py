"""What a page tells machines of its record, in microdata and JSON-LD.

A page may describe several things. In JSON-LD the record is the one that a heading names, or else
the only one that is not part of the site itself.
"""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator, Sequence
from html import unescape
from typing import Any

from lxml.html import HtmlElement

from harvest_core.data.embedded import json_in
from harvest_core.data.values import objects_in
from harvest_core.page import Document, PageError, read_document
from harvest_core.page.folding import fold
from harvest_core.page.roles import Role, role_of
from harvest_core.page.text import squeeze, text_of
from harvest_core.page.words import slug, word_set, words_of

MAX_DEPTH = 3
#: The properties that name a thing.
TITLES = ("name", "title", "headline")

_OTHER_THINGS = word_set(
    "review reviews comment itemListElement isRelatedTo isSimilarTo isAccessoryOrSparePartFor "
    "hasVariant breadcrumb potentialAction isPartOf mainEntityOfPage logo"
)
_WRAPPERS = word_set("offers mainEntity aggregateRating priceSpecification address value")
_SHORT_NAMES = {"price_currency": "currency"}  # the long one is what typing calls a price's
_OF_THE_SITE = re.compile(
    r"WebSite|\w*Page|\w*List|SiteNavigationElement|WP\w+|ImageObject|\w*Organization|\w*Store"
    r"|Corporation|LocalBusiness|Person|Review|Question"
)
_VOCABULARY = re.compile(r"^https?://(?:www\.)?schema\.org/")
_ENDS_IN_ZERO = re.compile(r'(?<=[^\\]":)\s*(\d+\.\d*0)\b')  # as text, 12.50 stays as written
_TAG = re.compile(r"</[a-z]\w*>|<(?:br|p|li)\s*/?>", re.IGNORECASE)
_ADDRESS_ATTRIBUTES = {"object": "data"} | dict.fromkeys(
    ("img", "audio", "video", "source", "embed", "iframe"), "src"
)

Thing = dict[str, Any]
Values = Iterator[tuple[str, str]]


def microdata(document: Document, without: Container[HtmlElement]) -> Values:
    for element in document.root.iterfind(".//*[@itemprop]"):
        if not element.get("itemprop", "").strip() or "itemscope" in element.attrib:
            continue
        above = list(element.iterancestors())
        owners = [e for e in above if "itemscope" in e.attrib]
        path = [p[0] for e in (*owners[::-1], element) if (p := e.get("itemprop", "").split())]
        is_beside = any(e in without and not _is_for_machines(e) for e in (element, *above))
        if is_beside or not _OTHER_THINGS.isdisjoint(path):
            continue
        tag, name = str(element.tag), _name(path)
        texts = text_of(element, without), *map(element.get, ("content", "datetime", "value"))
        value = next(filter(None, texts), "")
        address = element.get(_ADDRESS_ATTRIBUTES.get(tag, "href"), "")
        if address and (tag != "a" or not value or _VOCABULARY.match(address)):
            if name == "url":  # the row has the record's own address
                continue
            value = document.absolute(address) or ""
        yield name, _VOCABULARY.sub("", value)


def _is_for_machines(element: HtmlElement) -> bool:
    """Whether it is left out of the text only for being unseen, and holds no thing of its own."""
    is_unseen = element.tag in ("link", "iframe", "object") or role_of(element) == Role.HIDDEN
    return is_unseen and not element.xpath("descendant-or-self::*[@itemscope][not(@itemprop)]")


def json_ld(document: Document, headings: Sequence[str]) -> Values:
    things = list(_things(document.root))
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    records = [thing for thing in things if not _is_of_the_site(thing)]
    # In a directory, the record is itself a firm or a person.
    titles = [fold(heading) for heading in headings]
    named = (
        [thing for thing in candidates if title in _titles(thing)]
        for candidates, wanted in ((records, titles), (things, [] if records else titles[:1]))
        for title in wanted
    )
    chosen = next(filter(None, named), records if len(records) == 1 else [])
    for thing in chosen:
        if not any(kind.endswith(("Page", "WebSite")) for kind in _kinds(thing)):
            yield from _flattened(thing, (), by_id, document)


def _things(root: HtmlElement) -> Iterator[Thing]:
    for script in root.iter("script"):
        if "ld+json" not in script.get("type", "").lower():
            continue
        try:
            data = _unwrapped(json_in(_ENDS_IN_ZERO.sub(r'"\1"', script.text or "")))
        except PageError:
            continue  # the page's text is still read
        for top in objects_in(data):
            for thing in (top, *objects_in(top.get("@graph"))):
                yield from filter(_kinds, (thing, *objects_in(thing.get("mainEntity"))))


def _unwrapped(thing: Any) -> Any:
    """JSON-LD may wrap a plain value in an object, to give its language or its type."""
    if isinstance(thing, list):
        return list(map(_unwrapped, thing))
    if not isinstance(thing, dict):
        return json.dumps(thing) if isinstance(thing, int | float) else thing
    for key in ("@value", "@list", "@set"):
        if key in thing:
            return _unwrapped(thing[key])
    if thing.keys() <= {"@id", "@type"} and _VOCABULARY.match(str(thing.get("@id"))):
        return thing["@id"]
    return {_VOCABULARY.sub("", key): _unwrapped(value) for key, value in thing.items()}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _kinds(thing: Thing) -> list[str]:
    return [_VOCABULARY.sub("", k) for k in _listed(thing.get("@type")) if isinstance(k, str)]


def _is_of_the_site(thing: Thing) -> bool:
    return any(map(_OF_THE_SITE.fullmatch, _kinds(thing)))


def _titles(thing: Thing) -> list[str]:
    titles = (title for key in TITLES for title in _listed(thing.get(key)))
    return [fold(unescape(title)) for title in titles if isinstance(title, str)]


def _flattened(
    thing: Thing, path: tuple[str, ...], by_id: dict[str, Thing], document: Document
) -> Values:
    kinds = _kinds(thing)
    if path[-1:] == ("additionalProperty",):
        if isinstance(label := thing.get("name"), str):
            texts = (one for one in _listed(thing.get("value")) if isinstance(one, str))
            yield from ((slug(label), _plain(text)) for text in texts)
        return
    if "ImageObject" in kinds and path:
        path, thing = path[:-1], {path[-1]: thing.get("url") or thing.get("contentUrl")}
    for key, values in thing.items():
        # The row has the record's own address.
        is_link = key in ("url", "sameAs") and _WRAPPERS.issuperset(path)
        if key.startswith("@") or key in _OTHER_THINGS or is_link:
            continue
        for value in _listed(values):
            if isinstance(value, dict) and len(path) < MAX_DEPTH:
                is_reference = list(value) == ["@id"] and not path
                inner = by_id.get(str(value["@id"]), {}) if is_reference else value
                yield from _flattened(inner, (*path, key), by_id, document)
            elif isinstance(value, str):
                text = _plain(value)
                text = document.absolute(text) or "" if key == "image" else text
                yield _name((*path, key)), text


def _plain(value: str) -> str:
    """Descriptions often hold HTML, escaped or not."""
    if "://" in value and " " not in value:
        return _VOCABULARY.sub("", value)
    if "&" in value:
        value = unescape(value)
    if _TAG.search(value):
        return text_of(read_document(f"<div>{value}</div>").root, between="\n")
    return squeeze(value)


def _name(path: Sequence[str]) -> str:
    """`offers.price` is `price`, and `brand.name` is `brand`."""
    steps = [step for step in path if step not in _WRAPPERS] or list(path)
    if steps == ["description"] and "offers" in path:  # of the terms of sale, not of the thing
        steps.insert(0, "offer")
    if len(steps) > 1 and steps[-1] == "name":
        steps.pop()
    name = slug(" ".join(word for step in steps for word in words_of(step) or (step,)))
    return _SHORT_NAMES.get(name, name)
