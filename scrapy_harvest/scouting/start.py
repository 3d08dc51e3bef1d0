"""What the start page tells of the job's bounds: its part of the site, and its language."""

from __future__ import annotations

import re
from urllib.parse import urljoin

from harvest_core.page.urls import depth_of
from scrapy_harvest.site.addresses import is_below, name_of_page, names_in, path_of, query_of
from scrapy_harvest.site.bounds import Bounds
from scrapy_harvest.site.web import Fetched, Web, way_to

_IN_A_LANGUAGE = "//link[@hreflang][@href] | //a[@hreflang or @lang][@href]"
_LANGUAGE_CODE = re.compile(r"(?i)[a-z]{2}(?:[-_][a-z]{2,4})?")
#: If a page has so many links into a folder, that is no translation of it.
_OWN_LINKS = 4


async def bounds_of(web: Web, url: str, start: Fetched) -> Bounds:
    """`start` is the page at the address that the user gave."""
    is_part, home = await _home_above(web, url, start)
    bounds = Bounds(start.url * is_part, _translations_of(start), await _volatile_on(web, start))
    outside = (link.url for link in (home.links if home else ()) if not bounds.has(link.url))
    bounds.outside = {name_of_page(link, bounds.volatile) for link in outside}
    return bounds


async def _home_above(web: Web, url: str, start: Fetched) -> tuple[bool, Fetched | None]:
    """Whether the address is of a part of its site, and the home page if that can be had."""
    if not depth_of(url):
        return False, None
    home = await web.get(way_to(urljoin(url, "/")))
    if not isinstance(home, Fetched):
        return True, None
    is_home = name_of_page(home.url) == name_of_page(start.url) or (
        home.response.text == start.response.text and bool(start.links)
    )
    return not is_home, home


async def _volatile_on(web: Web, page: Fetched) -> set[str]:
    """The parameters whose values in its links are others when it is fetched again."""
    if page.is_rendered or not any(names_in(link.url) for link in page.links):
        return set()
    again = await web.again(way_to(page.url), "", "", 0)
    if not isinstance(again, Fetched):
        return set()
    before = {(x.place, x.label, *path_of(x.url)): query_of(x.url) for x in page.links}
    after = {(x.place, x.label, *path_of(x.url)): query_of(x.url) for x in again.links}
    # Links to other records, as in a random choice, have other labels too.
    pairs = [(before[key], after[key]) for key in before.keys() & after.keys() if key[1]]
    changed = {name for one, other in pairs for name in one if other.get(name) != one[name]}
    kept = {name for one, other in pairs for name in one if other.get(name) == one[name]}
    return changed - kept


def _translations_of(page: Fetched) -> list[str]:
    """The beginnings of the addresses of the site in its other languages, each with a `*`."""
    if (document := page.shown.document) is None:
        return []
    own, roots = document.root.get("lang", "").lower(), set()
    for element in document.root.xpath(_IN_A_LANGUAGE):
        url = document.absolute(element.get("href"))
        if not url or (element.get("hreflang") or element.get("lang", "")).lower() == own:
            continue
        folder = path_of(url)[:1]
        # A title in another language has a "lang" too.
        if element.tag == "link" or all(map(_LANGUAGE_CODE.fullmatch, folder)):
            roots.add(urljoin(url, "/" + "".join(f"{step}/" for step in folder)))
    links = {link.url for link in page.links}
    return sorted(
        f"{root}*"
        for root in roots
        if not is_below(page.url, root) and sum(x.startswith(root) for x in links) < _OWN_LINKS
    )
