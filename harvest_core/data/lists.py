"""The lists of records in data, and the choice of the main one.

`main_list` chooses on a site's first page. Its `place` can be stored, and `list_at` reads the list
at that place on later pages, where it may have one record or none.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from harvest_core.data.candidates import (
    Candidate,
    candidates_in,
    entries_in,
    group_name,
    whole_of,
)
from harvest_core.data.entries import Record, of_kind, opened, varying
from harvest_core.data.envelopes import envelope_of, tells_of_failure
from harvest_core.data.ranking import (
    is_about_one_thing,
    is_dead_end,
    is_repeated,
    may_name_a_group,
    own_evidence,
    page_evidence,
)
from harvest_core.data.shown import PageText
from harvest_core.data.spots import EACH, Spot, Steps, follow
from harvest_core.data.values import Data, Path
from harvest_core.page.document import Document
from harvest_core.page.words import unique_name

MAX_LISTS = 500
# How many lists are looked for in the page, and the least that one must have of its own for it.
FINALISTS, HOPELESS = 6, -2.0
ABOUT_ONE_THING, REPEATED = -4.0, 1.5
# An error page still carries the site's caches.
_NOT_FOUND = re.compile(r"notfound|^(?:error)?404\b")


@dataclass(frozen=True)
class ListPlace:
    """Where a list stands, in terms that hold for the site's other pages too."""

    carrier: str
    steps: tuple[str, ...]
    """To the entries, with "*" for any position or id."""
    inner: tuple[str, ...] = ()
    """From an entry through its wrappers."""
    keys: tuple[str, ...] = ()
    """Those that most records have, which tell them from entries of other kinds."""
    nth: int | None = None
    """Which of the arrays there, if they answer different queries."""
    has_groups: bool = False


@dataclass(frozen=True, eq=False)
class RecordList:
    data: Data
    path: Path
    """Of the array, or the first of them."""
    records: list[Record]
    """Out of their wrappers, and without what is of another kind."""
    length: int
    """How many entries the site counts in it, which an offset goes by."""
    place: ListPlace
    whole: Spot
    """The array, or what holds all of them."""
    shown: float = 0.0
    """The share of the records that the page shows, if it was chosen with a page."""


class _Scored(NamedTuple):
    score: float
    data: Data
    candidate: Candidate


def lists_in(data: Data) -> Iterator[RecordList]:
    """Outer ones first, up to `MAX_LISTS`."""
    read = (_read(data, one) for one in islice(candidates_in(data.value, []), MAX_LISTS))
    return (listed for listed in read if listed and listed.records)


def list_at(found: Iterable[Data], place: ListPlace) -> RecordList | None:
    """It has no records if the list is empty. None if there is no such place, as in an error."""
    lists = (_list_at(data, place) for data in found if data.carrier == place.carrier)
    return next(filter(None, lists), None)


def main_list(found: Iterable[Data], page: Document | None = None) -> RecordList | None:
    """`page` is what shows the data, if anything does."""
    if page is None:
        return _with_siblings(_best(_ranked(found, [], None)))
    text, objects = PageText(page), list[Record]()
    hopeful = [one for one in _ranked(found, objects, text) if one.score > HOPELESS][:FINALISTS]
    if not hopeful or _NOT_FOUND.search(text.title):
        return None
    doubt = ABOUT_ONE_THING * is_about_one_thing(text, objects)
    finalists = []
    for score, data, one in hopeful:
        elsewhere = [other.candidate for other in hopeful if other.data is not data]
        score += doubt + REPEATED * is_repeated(one, elsewhere)
        finalists.append(_Scored(score + sum(page_evidence(one, text).values()), data, one))
    best = _with_share(_best(finalists), text)
    joined = best and _with_share(_with_siblings(best), text)
    return joined if best and joined and joined.shown >= 0.8 * best.shown else best


def list_showing(found: Iterable[Data], page: Document) -> RecordList | None:
    """The list that holds the records that the page shows. Its `shown` says how well."""
    text = PageText(page)
    finalists = []
    for score, data, one in _ranked(found, [], None)[: 4 * FINALISTS]:
        evidence = page_evidence(one, text)
        if evidence["shown"] * len(one.sample) >= 1.5 * min(2, len(one.sample)):
            finalists.append(_Scored(score / 2 + sum(evidence.values()), data, one))
    return _with_share(_best(finalists), text)


def _best(scored: list[_Scored]) -> RecordList | None:
    best = max(scored, key=attrgetter("score"), default=None)
    return _read(best.data, best.candidate) if best and best.score > 0 else None


def _with_siblings(listed: RecordList | None) -> RecordList | None:
    """Arrays of one kind side by side, such as "upcoming" and "past", are groups of one list."""
    if not (listed and listed.whole.holder) or EACH in listed.place.steps[:-1]:
        return listed
    *outer, name, last = listed.place.steps
    place = replace(listed.place, steps=(*outer, EACH, last), nth=None, has_groups=True)
    joined = _list_at(listed.data, place)
    if not joined or len(joined.records) <= len(listed.records):
        return listed
    beside = listed.whole.holder.value.items()
    groups = {k: part for k, part in beside if type(part) is list and dict in map(type, part[:1])}
    usual = groups.get(name, [{}])[0].keys()
    are_alike = all(len(part[0].keys() & usual) >= 0.8 * len(usual) for part in groups.values())
    size = len({repr(entry) for part in groups.values() for entry in part})
    total, is_paged, _ = envelope_of(listed.whole, len(listed.records), 3)
    are_named = all(map(may_name_a_group, groups))
    are_groups = total.value == size if total else are_named and not is_paged
    return joined if are_alike and are_groups and size == len(joined.records) else listed


def _arrays_at(data: Data, steps: Steps) -> list[Spot]:
    spots = [Spot(data.value, None, 0)]
    for step in steps[:-1]:
        if step == EACH and all(spot.value == [] for spot in spots):
            break  # there are no groups
        spots = follow(spots, step)
    return spots


def _list_at(data: Data, place: ListPlace) -> RecordList | None:
    spots = _arrays_at(data, place.steps)
    if place.nth is not None:
        spots = spots[place.nth : place.nth + 1]
    if not spots:
        return None
    entries = [(spot, one) for spot in spots for one in entries_in(spot, place.steps[-1])]
    kept = [entries[n] for n in of_kind([one for _, one in entries], place.inner, place.keys)]
    if not kept and (entries or not any(map(_is_empty, spots)) or tells_of_failure(data.value)):
        return None
    arrays = list({id(spot): spot for spot, _ in kept}.values()) or spots
    records = [opened(entry, place.inner) for _, entry in kept]
    whole = whole_of(arrays)
    if place.has_groups and kept:
        if len(arrays) == 1:
            whole = [*whole.outwards()][::-1][place.steps.index(EACH)]
        names = {id(spot): group_name(spot, whole) for spot in arrays}
        field = unique_name("group", place.keys)
        for record, (spot, _) in zip(records, kept, strict=True):
            record.setdefault(field, names[id(spot)])
    return RecordList(data, arrays[0].path, records, len(entries), place, whole)


def _ranked(found: Iterable[Data], objects: list[Record], page: PageText | None) -> list[_Scored]:
    is_hopeless = partial(is_dead_end, is_response=page is None)
    scored = [
        _Scored(sum(own_evidence(one, page).values()), data, one)
        for data in found
        for one in candidates_in(data.value, objects, is_hopeless)
        if page is None or len(one.entries) > 1
    ]
    return sorted(scored, key=attrgetter("score"), reverse=True)


def _read(data: Data, one: Candidate) -> RecordList | None:
    nth = None
    if one.is_one_of_several:
        arrays = enumerate(_arrays_at(data, one.steps))
        nth = next((n for n, array in arrays if array.value is one.arrays[0].value), None)
    names = {group_name(array, one.whole) for array in one.arrays}
    has_groups = EACH in one.steps[:-1] and len(names) > 1
    return _list_at(data, ListPlace(data.carrier, one.steps, one.inner, one.keys, nth, has_groups))


def _is_empty(array: Spot) -> bool:
    """Some servers write null for an empty array, and a table may have only its header."""
    if isinstance(array.value, dict):
        return all(column == [] for column in array.value.values())
    rows = array.value
    return rows in (None, []) or (type(rows) is list and len(rows) == 1 and type(rows[0]) is list)


def _with_share(listed: RecordList | None, text: PageText) -> RecordList | None:
    if listed is None or not listed.records:
        return None
    sample = listed.records[:: len(listed.records) // 20 + 1]
    return replace(listed, shown=text.sighting(varying(sample).values(), len(sample)).share)
