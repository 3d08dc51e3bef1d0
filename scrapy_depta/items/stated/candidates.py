"""The candidates among what a response states.

Its cues, besides those of meanings: `in_meta`, `in_data` and `in_address` say where a value stands.
`of_page` is said of the page and not of its subject, and `of_another` of a person or firm that the
subject names. `shown` values are in the page's text too, and `unshown` ones would be, but are not.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from harvest_core.data.values import objects_in
from harvest_core.details.marked import Thing, kinds_of, listed, unwrapped
from harvest_core.page.folding import fold
from harvest_core.page.prices import MAYBE_FORMER_WORDS
from harvest_core.page.words import mentions, word_set, words_of
from scrapy_depta.data.kinds import IMAGE_WORDS, LINK_WORDS, is_address
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.items.stated.bearings import Bearings
from scrapy_depta.items.stated.meta import in_address, in_meta_tags
from scrapy_depta.items.stated.objects import in_object, in_page_data
from scrapy_depta.items.stated.subject import by_id, described, lone_object
from scrapy_depta.items.stated.things import Properties
from scrapy_depta.items.statements import Statement, is_placeholder, with_moments
from scrapy_depta.tables.content import Content

#: An answer is all subject, and nothing but what it states is shown.
_OF_AN_ANSWER = {"stated": 1.0, "shown_too": 1.0, "near_title": 1.0}
_OF_ANY_PAGE = word_set("inLanguage url name about")
_OF_THE_OFFER = word_set("name description url image category")
_OWN_PARTS = re.compile(r"(?i).*(?:location|address|geo|salary|size|engine|instance)")
#: Written otherwise for machines than for readers: dates, durations, addresses and terms.
_CODED = re.compile(r"\d{4}-\d\d-\d\d.*|P[T\d][\dA-Z.]+|\S*//\S+|[A-Z_]+|(?:[A-Z][a-z]+){2,}")


def stated_in(content: Content) -> list[Candidate]:
    if content.document is None:
        answered = (one._replace(cues={**one.cues, **_OF_AN_ANSWER}) for one in _in_answer(content))
        return _candidates(answered, content, None)
    page = Bearings(content.document)
    statements = [*_in_things(page), *in_meta_tags(page), *in_page_data(page), *in_address(page)]
    return _candidates(statements, content, page)


def _in_answer(content: Content) -> Iterator[Statement]:
    if content.whole and (thing := lone_object(content.whole)):
        if "@context" in thing and kinds_of(thing):
            yield from _of_thing(unwrapped(thing), Properties({}, content.url), {})
        else:
            yield from in_object(thing)


def _in_things(page: Bearings) -> Iterator[Statement]:
    found = described(page)
    properties = Properties(by_id(found.every), page.document.url)
    for thing in found.subjects:
        yield from _of_thing(thing, properties, {})
    for thing in found.pages:
        own = {key: value for key, value in thing.items() if key not in _OF_ANY_PAGE}
        if not page.is_about(str(listed(own.get("description"))[:1])):
            own.pop("description", None)
        yield from _of_thing(own | {"@id": None}, properties, {"of_page": 1})
    lists = [*found.every, *(one for thing in found.pages for one in _crumbs_of(thing))]
    for crumbs in (thing for thing in lists if "BreadcrumbList" in kinds_of(thing)):
        trail = [name for name in properties.trail(crumbs)[1:] if page.naming(name) < 0.6]
        yield Statement("schema breadcrumb", trail, [Name("breadcrumb", "schema")])
        names = [Name("category", "schema", 1)]
        yield Statement("schema breadcrumb.last", trail[-1:], names, {"breadcrumb": 1})


def _crumbs_of(thing: Thing) -> list[Thing]:
    return objects_in(thing.get("breadcrumb"))


def _of_thing(thing: Thing, properties: Properties, cues: dict[str, float]) -> Iterator[Statement]:
    found = properties.of(thing)
    for path, texts in found.items():
        name = ".".join(path)
        names = [Name(name, "schema")]
        if path[0] in ("additionalProperty", "identifier") and len(path) > 1:
            names = [Name(path[-1], "label")]
        elif path == ("location",) and texts != found.get((*path, "address")):
            names.append(Name("venue", "schema"))
        its = dict(cues)
        has_owner = path[:-1] in found and not any(map(_OWN_PARTS.fullmatch, path[:-1]))
        if has_owner or (path[0] == "offers" and path[-1] in _OF_THE_OFFER):
            its["of_another"] = 1
        values = texts if "ngredient" in name else list(dict.fromkeys(texts))
        yield Statement(f"schema {name}", values, names, its)


def _candidates(
    statements: Iterable[Statement], content: Content, page: Bearings | None
) -> list[Candidate]:
    """Of several with one source, the first that has a value."""
    found: dict[str, Candidate] = {}
    for source, stated, names, cues, kind in with_moments(statements):
        name = names[0].text
        values = [value for value in stated if not is_placeholder(value, name)]
        if source in found or not values:
            continue
        if (kind := kind or _kind(name, values[0])) != "text":
            values = list(filter(None, map(content.resolver(kind), values)))
            if page and values and page.is_here(values[0]):
                cues = {**cues, "main_link": 1}
        elif page and not isinstance(values[0], bool) and not _CODED.fullmatch(str(values[0])):
            cues = {**cues, "shown" if page.shows(values[0]) else "unshown": 1}
        if values:
            value = values if len(values) > 1 else values[0]
            found[source] = Candidate(source, [value], kind, names, cues)
    return _with_old_prices_told(list(found.values()))


def _with_old_prices_told(found: list[Candidate]) -> list[Candidate]:
    """They are as good as struck out. Where nothing is reduced, shops fill them with the price."""
    prices = {
        one: fold(str(one.values[0])) for one in found if "price" in words_of(one.names[0].text)
    }
    old = {one for one in prices if mentions([one.names[0].text], MAYBE_FORMER_WORDS | {"list"})}
    current = {price for one, price in prices.items() if one not in old}
    return [
        replace(one, cues={**one.cues, "struck": 1}) if one in old else one
        for one in found
        if one not in old or prices[one] not in current
    ]


def _kind(name: str, value: Any) -> str:
    last = name.rpartition(".")[2]
    is_absolute = value.startswith(("http://", "https://")) and " " not in value
    if mentions([last], IMAGE_WORDS) and is_address(value):
        return "image"
    return "link" if is_absolute or (mentions([last], LINK_WORDS) and is_address(value)) else "text"
