"""The frames of a page, and the parts that it loads by itself, which may hold its list."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from harvest_core.forms.harm import may_act
from harvest_core.page.document import Document
from harvest_core.page.roles import Role, is_hidden, main_holders, role_of
from harvest_core.page.urls import site_of
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from harvest_core.pager.controls.htmx import fires_by_itself, htmx

_FRAMES = (
    "//*[self::iframe or self::frame or self::turbo-frame or self::include-fragment"
    " or @hx-get or @data-hx-get][not(ancestor::noscript or ancestor::template)]"
)
_NO_LIST = any_of(
    stems="advert adserv banner sponsor player captcha consent cookie track analytic",
    words="ads? video embed_video chat pixel blank mp4 pdf",
)
_MENU = any_of(stems="nav menu head foot side", words="top left toc bottom")
_MAIN = any_of(stems="main content list result", words="body right data")
_SMALLEST, _USUAL = 100, 300  # pixels


def frames_of(document: Document) -> list[str]:
    """Their addresses, the likeliest first."""
    merits: dict[str, tuple[int, int]] = {}
    site, main = site_of(document.url), main_holders(document.root)
    for frame in document.root.xpath(_FRAMES):
        url = (document.absolute(_source_of(frame)) or "").partition("#")[0]
        if not url or url == document.url or not f".{site_of(url)}".endswith(f".{site}"):
            continue
        names = " ".join(frame.get(name, "") for name in ("id", "name", "class", "title"))
        words = to_words(f"{names} {urlsplit(url).path}")
        lineage = [frame, *frame.iterancestors()]
        is_apart = any(is_hidden(e) or (e not in main and role_of(e) & Role.ASIDE) for e in lineage)
        width, height = (_pixels(frame, side) for side in ("width", "height"))
        if is_apart or min(width, height) < _SMALLEST or _NO_LIST.search(words) or may_act(words):
            continue
        merits.setdefault(
            url, (bool(_MAIN.search(words)) - bool(_MENU.search(words)), width * height)
        )
    return sorted(merits, key=merits.__getitem__, reverse=True)


def _source_of(frame: HtmlElement) -> str:
    if address := htmx(frame, "get"):
        return address if fires_by_itself(frame) else ""
    return frame.get("data-src") or frame.get("src", "")


def _pixels(frame: HtmlElement, side: str) -> int:
    styles = f"{frame.get('style', '')};{side}:{frame.get(side, '')}"
    stated = re.search(rf"(?<![\w-]){side}\s*:\s*(\d{{1,5}})\s*(%|v[wh]|r?em)?", styles)
    return int(stated[1]) * (12 if stated[2] else 1) if stated else _USUAL
