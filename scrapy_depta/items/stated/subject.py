"""Which of the things that a response describes is its subject."""

from __future__ import annotations

import re
from collections import Counter
from html import unescape
from itertools import islice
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
from harvest_core.page.roles import Role, main_holders, role_of
from harvest_core.page.urls import site_of, steps_of
from harvest_core.page.words import mentions, word_set, words_of
from scrapy_depta.items.stated.bearings import Bearings
from scrapy_depta.items.titles import is_site, site_names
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
_DETAIL = re.compile(r"\w*(?:Offer|Rating)|Brand|Card|Comment|PostalAddress")
_FIRM = re.compile(r"\w*(?:Organization|Store|Business)|Corporation")
_OF_FIRMS = word_set("telephone openingHours openingHoursSpecification priceRange contactPoint")
#: Things that belong to another, and as which property, where the markup forgets to say.
_PARTS = {"Offer": "offers", "AggregateOffer": "offers", "AggregateRating": "aggregateRating"}
_IDS, _OF_PAGES = word_set("id uuid sku"), word_set("pagination paging page results hits")
_OF_THINGS = word_set("id name")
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
        thing = lone_object(content.whole) if content.whole else None
        return Subject("", not _has_list(thing)) if thing else None
    found = described(page := Bearings(content.document))
    if not found.subjects:
        return None
    has_list = any(_is(thing, _LISTING) for thing in found.every)
    kind = kinds_of(found.subjects[0])[0]
    is_vague = has_list or page.is_home or kind == "Thing"
    return Subject(kind, found.is_named and not is_vague)


def described(page: Bearings) -> Described:
    linked = list(linked_things(page.document.root))
    scoped = dict(islice(scoped_things(page.document).items(), MAX_THINGS))
    holders = main_holders(page.document.root) if scoped else set()
    tops = linked[:MAX_THINGS] + [
        thing
        for element, thing in scoped.items()
        if not any(role_of(e) & Role.ASIDE for e in {element, *element.iterancestors()} - holders)
    ]
    pages = [thing for thing in tops if _is(thing, _PAGE) or not kinds_of(thing)]
    held = [one for thing in pages for part in thing.values() for one in objects_in(part)]
    held += [one for thing in tops for one in objects_in(thing.get("itemOffered"))]
    things = [
        thing
        for thing in {id(one): one for one in (*tops, *held[:MAX_THINGS])}.values()
        if kinds_of(thing) and not (_is(thing, _PAGE) or _is(thing, _FURNITURE))
        if page.is_home or not _is_the_sites_firm(thing, page)
    ]
    mains = {id(one) for thing in pages for one in objects_in(thing.get("mainEntity"))}
    mains |= {id(thing) for element, thing in scoped.items() if element in holders}
    named = _named(things, mains, page)
    subjects = named or _lone(things, page)
    if named and all(_is(thing, _LESSER) for thing in named):  # its recipe may go by another name
        others = [thing for thing in _lone(things, page) if not _is(thing, _LESSER)]
        subjects = named + others if len(others) == 1 else named
    subjects = [thing for thing in subjects if "VideoObject" not in kinds_of(thing)] or subjects
    subjects.sort(key=lambda thing: _is(thing, _LESSER))
    for kind, key in _PARTS.items():
        if len(parts := [thing for thing in tops if kind in kinds_of(thing)]) == 1:
            (subjects or pages).append({key: parts[0]})
    return Described(subjects, pages, [*linked, *scoped.values()], bool(named))


def _named(things: list[Thing], mains: set[int], page: Bearings) -> list[Thing]:
    """Of each kind, those that the page is most surely about. The surest comes first."""
    fits = [(_fit(thing, page, is_main=id(thing) in mains), thing) for thing in things]
    fits.sort(key=lambda pair: -pair[0])
    # A firm or a person is the subject in a directory. Beside a record, it is only mentioned.
    has_records = not all(map(_is_minor, things))
    best: dict[str, float] = {}
    return [
        thing
        for fit, thing in fits
        if fit >= (1 if has_records and _is_minor(thing) else _NAMED)
        and fit >= min(best.setdefault(kinds_of(thing)[0], fit), 1)
    ]


def _lone(things: list[Thing], page: Bearings) -> list[Thing]:
    """What has no other of its kind beside it is no member of a list."""
    records = [thing for thing in things if not _is_minor(thing) and not _is_firm(thing)]
    distinct = {(kinds_of(thing)[0], _name_of(thing) or id(thing)) for thing in records}
    counts = Counter(kind for kind, _ in distinct)
    return [one for one in records if counts[kinds_of(one)[0]] == 1 and not _is_away(one, page)]


def _fit(thing: Thing, page: Bearings, *, is_main: bool) -> float:
    names = (name for key in TITLES for name in listed(thing.get(key))[:3] if isinstance(name, str))
    naming = max((page.naming(unescape(name)) for name in names), default=0)
    if not naming and (_is_minor(thing) or _is_firm(thing)):
        return 0
    addresses = (one for key in ("url", "mainEntityOfPage") for one in _addresses(thing, key))
    return naming + _NAMED * (is_main + any(map(page.is_here, addresses)))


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


def _is_firm(thing: Thing) -> bool:
    """There are hundreds of kinds, but all can be called on."""
    return not _OF_FIRMS.isdisjoint(thing) or _is(thing, _FIRM)


def _is_the_sites_firm(thing: Thing, page: Bearings) -> bool:
    """It is on every page, at times with its logo for a heading."""
    if not _is_firm(thing):
        return False
    document = page.document
    links = (document.absolute(one) for key in ("url", "@id") for one in _addresses(thing, key))
    homes = {site_of(link) for link in links if link and not any(steps_of(link))}
    return site_of(document.url) in homes or is_site(_name_of(thing), site_names(document))


def _is_minor(thing: Thing) -> bool:
    return is_of_the_site(thing) or _is(thing, _DETAIL)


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
    value = data.value
    # A build, say, may itself have failed.
    if data.carrier == "feed" or (tells_of_failure(value) and value.keys().isdisjoint(_OF_THINGS)):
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
    plain = [key for key, part in value.items() if isinstance(part, str | int)]
    if mentions(plain, _IDS) and not set(TITLES).isdisjoint(plain):
        return value  # whatever lists it holds
    is_empty_page = [] in value.values() and mentions(value, _OF_PAGES)
    return value if own and not is_empty_page and not _has_list(value) else None


def _has_list(value: Thing) -> bool:
    found = main_list([Data("json", value)])
    return found is not None and len(found.records) > 1
