"""The site that a page belongs to. A saved page belongs to the one that it names as its own."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from lxml.etree import XPath

from harvest_core.page.urls import route_of, section_of, site_name, without_numbers
from scrapy_depta.tables.content import Content

_OWN_ADDRESSES = XPath(
    "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content | //base/@href",
    regexp=False,
)
_HOST = re.compile(r"\s*(?:https?:)?//([\w.-]+)", re.IGNORECASE)


def place_of(content: Content) -> tuple[str, str]:
    """The site, and what the addresses of one kind of listing on it have in common."""
    if not (host := urlsplit(content.url).hostname):
        addresses = _OWN_ADDRESSES(content.document.root) if content.document else ()
        named = (_HOST.match(address) for address in addresses)
        return next((site_name(own[1]) for own in named if own), ""), ""
    if content.whole:
        return site_name(host), without_numbers(route_of(content.url))
    return site_name(host), section_of(content.url)
