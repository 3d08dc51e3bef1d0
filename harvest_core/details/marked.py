"""What a page tells machines of its record, in microdata, RDFa, microformats and JSON-LD.

`linked_things` and `scoped_things` give all that a page describes, in the form of JSON-LD. The rest
gives the record's columns. In JSON-LD the record is the thing that a heading names, or else the
only one that is not part of the site itself.
"""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.data.embedded import json_in
from harvest_core.data.scripts import unquoted
from harvest_core.data.values import objects_in
from harvest_core.page import Document, PageError, read_document
from harvest_core.page.folding import fold
from harvest_core.page.roles import Role, is_hidden, role_of
from harvest_core.page.text import squeeze, text_of
from harvest_core.page.words import slug, word_set, words_of

MAX_DEPTH = 3
#: The properties that name a thing.
TITLES = ("name", "title", "headline")

OTHER_THINGS = word_set(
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
# A quotation mark that neither opens nor closes a string, and a comma that a template forgot.
_STRAY_QUOTE = re.compile(r'([{\[,:]\s*"|"(?=\s*(?:[:}\]]|,\s*["{\[\]}]))|\\.)|"')
_NO_COMMA = re.compile(r'(?<=["}\]\d])(?=[ \t\r]*\n\s*"[@\w]+"\s*:)')
_NO_VALUE = re.compile(r'(?<=":)(?=\s*[,}])')
_SCOPED = XPath(
    "descendant-or-self::*[@itemprop or @itemscope or @typeof or @property[ancestor::*/@typeof]]",
    regexp=False,
)
_CLASSED = XPath("descendant-or-self::*[@class]", regexp=False)
_MAY_BE_MICROFORMAT = XPath(
    "//@class[contains(., 'h-') or contains(., 'hre') or contains(., 'vev')]"
)
_MICROFORMAT = re.compile(
    r"(?<!\S)(?:h-(entry|event|product|recipe|card|adr)|h(recipe)|v(event))(?!\S)"
)
_MICROFORMAT_PROPERTY = re.compile(
    r"(?<!\S)(?:(?:p|u|dt|e)-([a-z][a-z-]{2,})|dt(start|end)"
    r"|(fn|summary|location|ingredient|yield|duration|instructions|author|published|photo))(?!\S)"
)
_PREFIX = re.compile(r"^.*[/:#]")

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
        if is_beside or not OTHER_THINGS.isdisjoint(path):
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
    things = list(linked_things(document.root))
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    records = [thing for thing in things if not is_of_the_site(thing)]
    # In a directory, the record is itself a firm or a person.
    titles = [fold(heading) for heading in headings]
    named = (
        [thing for thing in candidates if title in _titles(thing)]
        for candidates, wanted in ((records, titles), (things, [] if records else titles[:1]))
        for title in wanted
    )
    chosen = next(filter(None, named), records if len(records) == 1 else [])
    for thing in chosen:
        if not any(kind.endswith(("Page", "WebSite")) for kind in kinds_of(thing)):
            yield from _flattened(thing, (), by_id, document)


def linked_things(root: HtmlElement) -> Iterator[Thing]:
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            for top in objects_in(_decoded(script.text or "")):
                for thing in (top, *objects_in(top.get("@graph"))):
                    yield from filter(kinds_of, (thing, *objects_in(thing.get("mainEntity"))))


def _decoded(text: str) -> Any:
    """None if it is beyond mending. The page's text is still read."""
    text = _ENDS_IN_ZERO.sub(r'"\1"', _NO_COMMA.sub(",", unquoted(text.strip())))
    with suppress(PageError):
        return unwrapped(json_in(text))
    text = _NO_VALUE.sub("null", text)
    with suppress(PageError):
        return unwrapped(json_in(_STRAY_QUOTE.sub(lambda found: found[1] or r"\"", text)))
    return None


def scoped_things(document: Document) -> dict[HtmlElement, Thing]:
    """The things that elements stand for, but for those that are properties of others.

    Properties that stand in no thing are the root's.
    """
    root = document.root
    marks = [(element, *_attribute_marks(element)) for element in _SCOPED(root)]
    tops = _gathered(marks, document)
    classed = (name.getparent() for name in _MAY_BE_MICROFORMAT(root) if _MICROFORMAT.search(name))
    inner = {one: None for top in classed for one in _CLASSED(top)}
    return _gathered([(one, *_class_marks(one)) for one in inner], document) | tops


#: An element, the properties that it gives, and its types if it is a thing.
_Mark = tuple[HtmlElement, list[str], list[str] | None]


def _attribute_marks(element: HtmlElement) -> tuple[list[str], list[str] | None]:
    names = (element.get("itemprop") or element.get("property", "")).split()
    kinds = (element.get("itemtype") or element.get("typeof", "")).split()
    is_thing = "itemscope" in element.attrib or bool(kinds)
    return (
        [_PREFIX.sub("", name) for name in names if not name.startswith(("og:", "article:"))],
        [kind.rstrip("/") for kind in kinds] if is_thing else None,
    )


def _class_marks(element: HtmlElement) -> tuple[list[str], list[str] | None]:
    classes = element.get("class", "")
    names = ["".join(found) for found in _MICROFORMAT_PROPERTY.findall(classes)]
    kinds = ["".join(found) for found in _MICROFORMAT.findall(classes)]
    return ["name" if name == "fn" else name for name in names], kinds or None


def _gathered(marks: list[_Mark], document: Document) -> dict[HtmlElement, Thing]:
    things: dict[HtmlElement, Thing] = {}
    tops: dict[HtmlElement, Thing] = {}
    for element, names, kinds in marks:
        owner = next((things[e] for e in element.iterancestors() if e in things), None)
        value: Any = None
        if kinds is not None:
            value = things[element] = {"@type": kinds}
            if element.tag == "a" and (address := document.absolute(element.get("href", ""))):
                value["url"] = [address]
            if owner is None or not names:
                tops[element] = value
                continue
            if element.find(".//*[@itemprop]") is None and element.get("itemprop"):
                value["name"] = [_property_value(element, "name", document)]
        for name in names:
            owner = tops.setdefault(document.root, {}) if owner is None else owner
            owner.setdefault(name, []).append(value or _property_value(element, name, document))
    return tops


def _property_value(element: HtmlElement, name: str, document: Document) -> str:
    """What is written for machines, or else for readers."""
    tag = str(element.tag)
    if value := next(filter(None, map(element.get, ("content", "datetime", "value"))), ""):
        return value
    address = element.get(_ADDRESS_ATTRIBUTES.get(tag, "href"), "")
    is_link = tag != "a" or name in ("url", "image", "sameAs") or _VOCABULARY.match(address)
    hidden = set(filter(is_hidden, element.iterdescendants("span")))
    text = "" if address and is_link else text_of(element, hidden, between="\n")
    return text or (address and document.absolute(address)) or element.get("title", "")


def unwrapped(thing: Any) -> Any:
    """JSON-LD may wrap a plain value in an object, to give its language or its type."""
    if isinstance(thing, list):
        return list(map(unwrapped, thing))
    if not isinstance(thing, dict):
        return json.dumps(thing) if isinstance(thing, int | float) else thing
    for key in ("@value", "@list", "@set"):
        if key in thing:
            return unwrapped(thing[key])
    if thing.keys() <= {"@id", "@type"} and _VOCABULARY.match(str(thing.get("@id"))):
        return thing["@id"]
    return {_VOCABULARY.sub("", key): unwrapped(value) for key, value in thing.items()}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def kinds_of(thing: Thing) -> list[str]:
    kinds = (_PREFIX.sub("", k) for k in listed(thing.get("@type")) if isinstance(k, str))
    return [kind[:1].upper() + kind[1:] for kind in kinds]


def is_of_the_site(thing: Thing) -> bool:
    return any(map(_OF_THE_SITE.fullmatch, kinds_of(thing)))


def _titles(thing: Thing) -> list[str]:
    titles = (title for key in TITLES for title in listed(thing.get(key)))
    return [fold(unescape(title)) for title in titles if isinstance(title, str)]


def _flattened(
    thing: Thing, path: tuple[str, ...], by_id: dict[str, Thing], document: Document
) -> Values:
    kinds = kinds_of(thing)
    if path[-1:] == ("additionalProperty",):
        if isinstance(label := thing.get("name"), str):
            texts = (one for one in listed(thing.get("value")) if isinstance(one, str))
            yield from ((slug(label), plain_text(text)) for text in texts)
        return
    if "ImageObject" in kinds and path:
        path, thing = path[:-1], {path[-1]: thing.get("url") or thing.get("contentUrl")}
    for key, values in thing.items():
        # The row has the record's own address.
        is_link = key in ("url", "sameAs") and _WRAPPERS.issuperset(path)
        if key.startswith("@") or key in OTHER_THINGS or is_link:
            continue
        for value in listed(values):
            if isinstance(value, dict) and len(path) < MAX_DEPTH:
                is_reference = list(value) == ["@id"] and not path
                inner = by_id.get(str(value["@id"]), {}) if is_reference else value
                yield from _flattened(inner, (*path, key), by_id, document)
            elif isinstance(value, str):
                text = plain_text(value)
                text = document.absolute(text) or "" if key == "image" else text
                yield _name((*path, key)), text


def plain_text(value: str) -> str:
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
