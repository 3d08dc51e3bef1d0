"""What markup says of an element's role: page furniture, a side list, hidden, or main content."""

from __future__ import annotations

import re
from enum import IntFlag
from functools import lru_cache
from itertools import islice
from typing import Any

from lxml.html import HtmlElement

from harvest_core.page.words import word_set, words_of


class Role(IntFlag):
    FURNITURE = 1  # menus and filters
    ASIDE = 2  # carousels, related items, advertisements
    HIDDEN = 4
    MAIN = 8
    FRAME = 16  # headers and footers


SIDELINES = int(Role.FURNITURE | Role.FRAME | Role.ASIDE | Role.HIDDEN)

_BY_TAG = {
    "nav": Role.FURNITURE, "header": Role.FRAME, "footer": Role.FRAME,
    "menu": Role.FURNITURE, "dialog": Role.FURNITURE, "aside": Role.ASIDE, "main": Role.MAIN,
}  # fmt: skip
_BY_WORD = {
    word: role
    for role, words in {
        Role.FURNITURE: "nav navbar navigation subnav sidenav topnav mainnav megamenu submenu menu "
        "menubar dropdown flyout breadcrumb breadcrumbs filter filters facet facets refinement "
        "refinements pagination pager toolbar cookie cookies consent modal popup drawer offcanvas "
        "social share toc tablist",
        Role.FRAME: "header masthead footer contentinfo",
        Role.ASIDE: "sidebar aside complementary carousel slider slideshow swiper slick owl "
        "related recommended recommendations recommendation similar upsell crosssell popular "
        "trending recently promo promos ads advert advertisement sponsored sponsors",
        Role.MAIN: "main results result listing listings",
    }.items()
    for word in words.split()
}
# "has-sidebar" and "content-sidebar-wrap" describe a layout that holds one.
_LAYOUT_WORDS = word_set("has with no without and layout content page js")
_MENU_WORDS = word_set(
    "nav navbar navigation subnav sidenav topnav mainnav megamenu submenu flyout footer facets"
)
_CORES = ("h1", "main")
_TELLING = word_set("class id role style hidden aria-roledescription")
_IS_OUTERMOST = "not(ancestor::main) and (parent::body or .//nav or .//form or count(.//a) > 2)"
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_READ_ALOUD = re.compile(r"sr-only|visually-?hidden|screen-?reader", re.IGNORECASE)
_HIDING_CLASS = re.compile(rf"(?i)(?:^|\s)(?:hidden|hide)(?:\s|$)|offscreen|{_READ_ALOUD.pattern}")
# These tell where an element stands, what state it is in or which record it is, not what it is.
_PASSING_CLASS = re.compile(
    r"(?:^|[-_])(?:first|last|odd|even|alt|alternate|active|selected|current|clearfix|clear)$"
    r"|(?:^|[-_])(?:post|product|item|id|node|comment|entry|topic|thread|article)[-_]?\d{2,}$",
    re.IGNORECASE,
)
_COLOUR = re.compile(r"(?:dark:)?(?:bg|text|border|ring)-[a-z]+-\d{2,3}(?:/\d+)?")
_FOR_SOME_SCREENS = re.compile(
    r"\b(?:sm|md|lg|xl):hidden|\bhidden (?:sm|md|lg|xl):|\bd-(?:sm|md|lg|xl)-|mobile|desktop"
    r"|\b(?:hidden|visible)-(?:xs|sm|md|lg)",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def lasting_classes(classes: tuple[str, ...]) -> tuple[str, ...]:
    if any(name.startswith("bg-") and _COLOUR.fullmatch(name) for name in classes):
        # A badge's colours go with its value.
        classes = tuple(name for name in classes if not _COLOUR.fullmatch(name))
    return tuple(name for name in classes if not _PASSING_CLASS.search(name))


@lru_cache(maxsize=8192)
def _role_of_names(names: str) -> int:
    role = 0
    for name in names.split():
        words = words_of(name)
        if _LAYOUT_WORDS.isdisjoint(words) and len(words) <= 4:
            for word in words:
                role |= _BY_WORD.get(word, 0)
    return int(role)


@lru_cache(maxsize=8192)
def _role_of_classes(classes: str) -> int:
    return _role_of_names(classes) | Role.HIDDEN.value * _hides(classes)


@lru_cache(maxsize=8192)
def is_menu_name(names: str | None) -> bool:
    """Whether a class attribute or an id leaves no doubt that it names site navigation."""
    words = [words_of(name) for name in (names or "").split()]
    return any(w and w[-1] in _MENU_WORDS and _LAYOUT_WORDS.isdisjoint(w) for w in words)


def role_of(element: HtmlElement) -> int:
    """The `Role` bits of the element itself."""
    tag: Any = element.tag
    if tag in ("html", "body"):
        return 0
    role = int(_BY_TAG[tag]) if tag in _BY_TAG else 0
    for name, value in element.items():
        if name == "class":
            role |= _role_of_classes(value)
        elif name not in _TELLING:
            continue
        elif name in ("id", "role"):
            role |= _role_of_names(value)
        elif name == "hidden" or (name == "style" and _HIDING_STYLE.search(value)):
            role |= Role.HIDDEN.value
        elif name == "aria-roledescription" and value.lower() == "carousel":
            role |= Role.ASIDE.value
    return role


def is_site_frame(element: HtmlElement) -> bool:
    """Whether it is the site's header or footer. A list or an article may have its own."""
    is_frame = role_of(element) & Role.FRAME
    return bool(is_frame and element.xpath(_IS_OUTERMOST))


def is_hidden(element: HtmlElement) -> bool:
    return _hides(element.get(b"class", "")) or is_undisplayed(element)


def is_undisplayed(element: HtmlElement) -> bool:
    """Whether it is hidden whatever the style sheets say."""
    names = element.keys()
    return "hidden" in names or (
        "style" in names and _HIDING_STYLE.search(element.get("style", "")) is not None
    )


def is_for_screen_readers(element: HtmlElement) -> bool:
    return _READ_ALOUD.search(element.get("class") or "") is not None


def is_decoration(element: HtmlElement) -> bool:
    """Whether the element, or a wrapper close around it, is kept from screen readers."""
    around = [element, *islice(element.iterancestors(), 2)]
    return any(e.get("aria-hidden") == "true" for e in around)


def is_for_some_screens(element: HtmlElement) -> bool:
    """Whether the element, or a wrapper close around it, shows only at some widths."""
    around = [element, *islice(element.iterancestors(), 2)]
    return any(_FOR_SOME_SCREENS.search(e.get("class", "")) for e in around if e.tag != "body")


@lru_cache(maxsize=8192)
def _hides(classes: str) -> bool:
    # A utility such as "md:block" shows the element again on a desktop.
    return _HIDING_CLASS.search(classes) is not None and ":" not in classes


def holds_main(element: HtmlElement) -> bool:
    """Whether it holds the page's title or its main part, whatever its classes say."""
    return next(element.iter(*_CORES), None) is not None


def main_holders(root: HtmlElement) -> set[HtmlElement]:
    """All the elements of which `holds_main` is true."""
    return {above for core in root.iter(*_CORES) for above in (core, *core.iterancestors())}
