"""RSS and Atom as plain data: the feed's own fields, and its entries under "items"."""

from __future__ import annotations

import re
from contextlib import suppress
from html.entities import html5
from urllib.parse import urljoin

from lxml import etree

from harvest_core.data.json_text import Malformed
from harvest_core.data.values import Json
from harvest_core.page.limits import DATA_DEPTH, DATA_PARTS, LENGTH

_PROLOG = re.compile(r"\s*(?:<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)", re.DOTALL)
_ROOT = re.compile(r"\s*<(?:rss|(?:\w+:)?feed|(?:\w+:)?RDF(?=[^>]*/rss/))[\s>]")
_PROLOG_LENGTH = 20_000
_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\d+;|#x[\da-fA-F]+;)(\w+;)?", re.DOTALL)
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_OF_THE_FORMAT = {"type", "isPermaLink", "rel", "lang", "base", "space", "scheme", "domain"}


def feed_in(text: str, url: str) -> dict[str, Json] | None:
    """None if the text is no feed."""
    start = 0
    while prolog := _PROLOG.match(text, start, _PROLOG_LENGTH):
        start = prolog.end()
    if not _ROOT.match(text, start, start + _PROLOG_LENGTH):
        return None
    LENGTH.check(len(text))
    DATA_PARTS.check(text.count("<") // 2)
    # Without the prolog, no entity is declared, so none can be expanded or fetched.
    xml = _AMPERSAND.sub(_escaped, _CONTROL.sub("", text[start:]))
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = etree.fromstring(xml.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise Malformed(f"its feed is malformed or cut off: {error.msg}") from None
    items = root.xpath(
        "(.|*[local-name()='channel'])/*[local-name()='item' or local-name()='entry']"
    )
    records = [_fields(item, url, 2) for item in items]
    for item in items:
        item.getparent().remove(item)
    feed = _fields(next(root.iterchildren("{*}channel"), root), url, 1)
    return feed | {"items": records}


def _escaped(found: re.Match[str]) -> str:
    """Feeds use the entities of HTML, and bare ampersands, though XML allows neither."""
    entity = found[2] or ""
    return found[1] or "".join(f"&#{ord(c)};" for c in html5.get(entity, "")) or f"&amp;{entity}"


def _local(name: object) -> str:
    return str(name).rpartition("}")[2]


def _fields(element: etree._Element, url: str, depth: int) -> dict[str, Json]:
    DATA_DEPTH.check(2 * depth)
    found: dict[str, list[Json]] = {}
    own = {_local(child.tag) for child in element if child.prefix == element.prefix}
    for child in element:
        name = _local(child.tag)
        text = "".join(map(str, child.itertext())).strip() if _is_text(child) else ""
        more = {_local(k): v for k, v in child.items() if _local(k) not in _OF_THE_FORMAT}
        value: Json = text or None
        if name == "link" and "href" in more:
            name, value = child.get("rel", "alternate").replace("alternate", name), more["href"]
            with suppress(ValueError):
                value = urljoin(urljoin(url, child.base or ""), value)
        else:
            if name in own and child.prefix != element.prefix:
                name = f"{child.prefix}_{name}"
            if text:
                found |= {f"{name}_{key}": [part] for key, part in more.items()}
            elif len(child) or more:
                value = {_local(k): v for k, v in child.items()} | _fields(child, url, depth + 1)
                value = value.get("term", value) if name == "category" else value
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def _is_text(element: etree._Element) -> bool:
    return not len(element) or element.get("type") == "xhtml" or bool((element.text or "").strip())
