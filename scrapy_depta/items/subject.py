"""Which of the things that a response describes is its subject."""

from __future__ import annotations

import re
from html import unescape
from typing import NamedTuple

from harvest_core.data.envelopes import tells_of_failure
from harvest_core.data.lists import main_list
from harvest_core.data.values import Data, containers, objects_in
from harvest_core.details.marked import (
    TITLES,
    Thing,
    is_of_the_site,
    kinds_of,
    linked_things,
    listed,
    scoped_things,
)
from harvest_core.page.folding import fold
from harvest_core.page.roles import Role, main_holders, role_of
from harvest_core.page.words import word_set, words_of
from scrapy_depta.items.bearings import Bearings
from scrapy_depta.tables.content import Content

MAX_THINGS = 300
_NAMED = 0.4  # of `Bearings.naming`

_PAGE = re.compile(r"\w*Page|Blog")
_LISTING = re.compile(
    r"(?:Collection|SearchResults|QA)Page|ItemList|OfferCatalog|SomeProducts|DiscussionForum\w+"
)
_FURNITURE = re.compile(
    r"WebSite|\w*List(?:Item)?|Breadcrumb|SiteNav\w+|WP\w+|ImageObject|\w*Action|Speakable\w+"
)
#: What wraps the subject, or goes with it, as an article does with its recipe.
_LESSER = re.compile(r"\w*Article|BlogPosting|CreativeWork|Entry|VideoObject")
#: Things that belong to another, and as which property, where the markup forgets to say.
_PARTS = {"Offer": "offers", "AggregateOffer": "offers", "AggregateRating": "aggregateRating"}
_BESIDE_THE_ANSWER = word_set("meta links included extensions jsonapi status errors")
_ENVELOPE_WORDS = word_set(
    "status success ok code message msg error errors err version api request time timestamp took "
    "cached trace id is result response"
)


class Subject(NamedTuple):
    kind: str  # such as "Product"; empty for data, which names none
    #: Whether it bears the page's name, with no list declared beside it.
    is_sure: bool


class Described(NamedTuple):
    subjects: list[Thing]  # all about one thing, the most telling first
    pages: list[Thing]  # about the page that shows it
    every: list[Thing]
    is_named: bool


def subject_of(content: Content) -> Subject | None:
    """The one thing that the response says it is about, if it does. Some listings do too."""
    if content.document is None:
        return Subject("", True) if content.whole and lone_object(content.whole) else None
    found = described(Bearings(content.document))
    if not found.subjects:
        return None
    has_list = any(_is(thing, _LISTING) for thing in found.every)
    kind = kinds_of(found.subjects[0])[0]
    return Subject(kind, found.is_named and not has_list and kind != "Thing")


def described(page: Bearings) -> Described:
    linked = list(linked_things(page.document.root))
    scoped = scoped_things(page.document)
    holders = main_holders(page.document.root) if scoped else set()
    central = [
        thing
        for element, thing in scoped.items()
        if not any(role_of(e) & Role.ASIDE for e in {element, *element.iterancestors()} - holders)
    ]
    every = [*linked, *scoped.values()]
    tops = [*linked, *central][:MAX_THINGS]
    pages = [thing for thing in tops if _is(thing, _PAGE) or not kinds_of(thing)]
    mains = [one for thing in pages for one in objects_in(thing.get("mainEntity"))]
    held = [one for thing in pages for part in thing.values() for one in objects_in(part)]
    held += [one for thing in tops for one in objects_in(thing.get("itemOffered"))]
    things = [
        thing
        for thing in {id(one): one for one in (*tops, *held[:MAX_THINGS])}.values()
        if kinds_of(thing) and not _is(thing, _PAGE) and not _is(thing, _FURNITURE)
    ]
    around = [thing for element, thing in scoped.items() if element in holders]
    subjects, is_named = _chosen(things, [*mains, *around], page)
    subjects.sort(key=lambda thing: _is(thing, _LESSER))
    if subjects and _is(subjects[0], _LESSER):  # its recipe, say, may go by another name
        others = [t for t in things if not _is(t, _LESSER) and not _is_minor(t) and _name_of(t)]
        subjects += others if len(others) == 1 and others[0] not in subjects else []
    for kind, key in _PARTS.items():
        parts = [thing for thing in tops if kind in kinds_of(thing) and thing not in subjects]
        if len(parts) == 1:
            (subjects or pages).append({"@type": "Thing", key: parts[0]})
    return Described(subjects, pages, every, is_named)


def _chosen(things: list[Thing], mains: list[Thing], page: Bearings) -> tuple[list[Thing], bool]:
    """In a directory the subject is a firm or a person. Elsewhere those are the site's own."""
    records = [thing for thing in things if not _is_minor(thing)]
    site = {
        fold(name) for name in page.document.root.xpath("//*[@property='og:site_name']/@content")
    }
    firms = [
        t for t in things if _is_minor(t) and fold(_name_of(t)) not in site and not _is_home(t)
    ]
    for group, least in ((records, _NAMED), (firms, _NAMED if not records else 1)):
        fits = [_fit(thing, page, is_main=thing in mains) for thing in group]
        if (best := max(fits, default=0)) >= least:
            ranked = sorted(zip(fits, group, strict=True), key=lambda pair: -pair[0])
            first = kinds_of(ranked[0][1])
            return [
                thing
                for fit, thing in ranked
                if fit >= (best - 0.5 if kinds_of(thing) == first and best >= 1 else least)
                and (fit == best or fit >= 1 or kinds_of(thing) != first)
            ], True
    # What has no other of its kind beside it is no member of a list.
    kinds = [kinds_of(thing)[0] for thing in {_name_of(t) or id(t): t for t in records}.values()]
    lone = [t for t in records if kinds.count(kinds_of(t)[0]) <= 1 and not _is_away(t, page)]
    return lone, False


def _fit(thing: Thing, page: Bearings, *, is_main: bool) -> float:
    names = (name for key in TITLES for name in listed(thing.get(key))[:3] if isinstance(name, str))
    naming = max((page.naming(unescape(name)) for name in names), default=0)
    # A site's firm, and a page's author, have ids on each page that names them.
    keys = ("url",) if _is_minor(thing) else ("url", "mainEntityOfPage")
    is_here = any(page.is_here(address) for key in keys for address in _addresses(thing, key))
    is_main = is_main and (naming > 0 or not _is_minor(thing))
    return naming + 0.4 * is_main + (0.4 if naming or not _is_minor(thing) else 0) * is_here


def _addresses(thing: Thing, key: str) -> list[str]:
    values = (one.get("@id") if isinstance(one, dict) else one for one in listed(thing.get(key)))
    return [value for value in values if isinstance(value, str)]


def _is_away(thing: Thing, page: Bearings) -> bool:
    """Whether it has a page of its own, and another name than this one."""
    addresses = _addresses(thing, "url")
    return (
        bool(addresses)
        and not any(map(page.is_here, addresses))
        and not page.naming(_name_of(thing))
    )


def _is_home(thing: Thing) -> bool:
    """Generators give the site's own firm an id on its home page."""
    return bool(re.fullmatch(r"https?://[^/]+/?#.*", str(thing.get("@id"))))


def _is_minor(thing: Thing) -> bool:
    kinds = kinds_of(thing)
    return is_of_the_site(thing) or any(
        kind in _PARTS or kind in ("Brand", "Card", "Comment", "PostalAddress", "Rating")
        for kind in kinds
    )


def _name_of(thing: Thing) -> str:
    names = (name for key in TITLES for name in listed(thing.get(key)))
    return next((name for name in names if isinstance(name, str)), "")


def _is(thing: Thing, kind: re.Pattern[str]) -> bool:
    return any(map(kind.fullmatch, kinds_of(thing)))


def by_id(things: list[Thing]) -> dict[str, Thing]:
    """All that is said of each thing, wherever it is said."""
    known: dict[str, Thing] = {}
    for _, thing in containers(things):
        if isinstance(thing, dict) and isinstance(key := thing.get("@id"), str):
            known[key] = thing | known.get(key, {})
    return known


def lone_object(data: Data) -> Thing | None:
    """The one thing that an answer is about, out of its wrappers. A list or a feed has none."""
    if data.carrier == "feed" or tells_of_failure(value := data.value):
        return None
    while True:
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
            continue
        if not isinstance(value, dict):
            return None
        own = [
            part
            for key, part in value.items()
            if isinstance(part, dict | list) or not _ENVELOPE_WORDS.issuperset(words_of(key))
            if part not in (None, [], {}) and key.strip("_") not in _BESIDE_THE_ANSWER
        ]
        if len(own) != 1 or not isinstance(own[0], dict | list):
            break
        value = own[0]
    found = main_list([Data(data.carrier, value)])
    return value if own and (found is None or len(found.records) < 2) else None
