"""The addresses by which the page of a record may be known, and that of the home page."""

from __future__ import annotations

from harvest_core.page.urls import depth_of, site_of
from harvest_core.rows.identity import Identity
from scrapy_depta.tables.content import Content

_CANONICAL = "//link[translate(@rel, 'CANOIL', 'canoil') = 'canonical']/@href"


def addresses_of(content: Content) -> list[str]:
    """The canonical one first. Each is spelt as the id of a row that links to it."""
    addresses = [content.url]
    if (document := content.document) and (named := document.root.xpath(_CANONICAL)):
        canonical = document.absolute(named[0].strip()) or ""
        is_own = site_of(content.url) in ("", site_of(canonical))
        # Many a site names its home page as the canonical one of all.
        if is_own and canonical.startswith("http") and depth_of(canonical):
            addresses.insert(0, canonical)
    return list(dict.fromkeys(map(_as_id, addresses)))


def is_home(url: str) -> bool:
    return bool(site_of(url)) and not depth_of(url)


def _as_id(address: str) -> str:
    identity = Identity("link", True, False, (), {}).seeing([{"link": address}], ())
    return identity.key_of(address.partition("#")[0]) or address
