"""Every list of records that data may hold, and the records at a list's place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from harvest_core.data.entries import Record, kinds_among, of_kind, opened, varying
from harvest_core.data.envelopes import envelope_of
from harvest_core.data.grids import grid_records, grid_step
from harvest_core.data.spots import EACH, Spot, Steps, bundles, is_keyed, spread
from harvest_core.data.values import Json, parts_of

SAMPLE = 10
NAME_KEYS = ("title", "name", "headline", "displayName", "Title", "Name")
_GROUP_KEYS = (*NAME_KEYS, "label", "heading", "category", "date", "day")


@dataclass(eq=False)
class Candidate:
    """A list as far as the walk has seen it, which in many groups is a sample."""

    steps: Steps
    inner: Steps
    keys: Steps
    held: list[tuple[Spot, list[Record]]]
    """Each array with its entries."""
    outer: Candidate | None
    """The list in whose entries it stands."""
    is_one_of_several: bool = False

    def __post_init__(self) -> None:
        self.arrays = [array for array, _ in self.held]
        self.entries = [entry for _, entries in self.held for entry in entries]
        self.whole = whole_of(self.arrays)

    @cached_property
    def sample(self) -> list[Record]:
        return [opened(entry, self.inner) for entry in spread(self.entries, SAMPLE)]

    @cached_property
    def columns(self) -> dict[Steps, list[Json]]:
        return varying(self.sample)


def candidates_in(
    value: Json,
    objects: list[Record],
    is_dead_end: Callable[[Steps, Candidate | None], bool] = lambda *_: False,
) -> Iterator[Candidate]:
    """The objects met on the way are added to `objects`.

    `is_dead_end` is asked of each place, with the list whose entries stand there.
    """
    lists: dict[Steps, Candidate] = {}
    for steps, spots in bundles(Spot(value, None, 0), lambda at: is_dead_end(at, lists.get(at))):
        objects += [spot.value for spot in spots[:40] if type(spot.value) is dict]
        if last := _last_step(spots):
            outer = next(
                filter(None, (lists.get(steps[:n]) for n in range(len(steps), 0, -1))), None
            )
            for found in _in_arrays((*steps, last), spots, outer):
                lists.setdefault(found.steps, found)
                yield found


def entries_in(array: Spot, last: str) -> list[Json]:
    if last != EACH:
        return grid_records(array, last)
    if isinstance(array.value, list):
        return array.value
    return [_with_key(str(key), part) for key, part in parts_of(array.value) if type(part) is dict]


def whole_of(arrays: list[Spot]) -> Spot:
    """The innermost part that holds them all, beside which their total would stand."""
    around_last = {id(spot) for spot in arrays[-1].outwards()}
    return next((spot for spot in arrays[0].outwards() if id(spot) in around_last), arrays[0])


def group_name(array: Spot, whole: Spot | None = None) -> str | None:
    """What the nearest group around the array is called."""
    for spot in array.outwards():
        if spot is whole or spot.holder is None:
            break
        if spot is not array and isinstance(spot.value, dict):
            heads = [spot.value, *(one for one in spot.value.values() if isinstance(one, dict))]
            names = (head.get(key) for head in heads for key in _GROUP_KEYS)
            if name := next((one for one in names if one and isinstance(one, str)), None):
                return name
        if spot.holder is whole and isinstance(spot.key, str):
            return spot.key
    return None


def _with_key(key: str, entry: Record) -> Record:
    if "key" in entry:
        return entry
    own = (str(value) for value in entry.values() if isinstance(value, str | int))
    return entry if key.rpartition(":")[2] in own else {"key": key, **entry}


def _last_step(spots: list[Spot]) -> str | None:
    for spot in spread(spots, 8):
        value = spot.value
        if type(value) is list and value:
            if step := grid_step(spot):
                return step
            if value[0] != "$" and dict in map(type, value[:20]):
                return EACH
        elif type(value) is dict and len(value) > 1:
            kinds = list(map(type, value.values()))
            if kinds.count(dict) > len(kinds) / 2 and is_keyed(value):
                return EACH
            if kinds.count(list) > len(kinds) / 2 and (step := grid_step(spot)):
                return step
    return None


def _in_arrays(steps: Steps, spots: list[Spot], outer: Candidate | None) -> Iterator[Candidate]:
    contents = [(spot, entries_in(spot, steps[-1])) for spot in spots[:60]]
    for inner, keys in kinds_among([one for _, entries in contents for one in entries]):
        if len(keys) < 2 and outer:
            continue
        held = [
            (spot, [entries[n] for n in kept])
            for spot, whole in contents
            if (kept := of_kind(entries := spread(whole, 200), inner, keys))
        ]
        if held and _are_apart(found := Candidate(steps, inner, keys, held, outer)):
            longest = sorted(held, key=lambda one: -len(one[1]))[:3]
            yield from (replace(found, held=[one], is_one_of_several=True) for one in longest)
        elif held:
            yield found


def _are_apart(one: Candidate) -> bool:
    """Whether arrays at one place answer different queries, and are not groups of one answer."""
    if len(one.entries) == len(one.arrays) > 2:
        return False
    if EACH not in one.steps[:-1]:
        return len(one.arrays) > 1
    if group_name(one.arrays[0], one.whole if len(one.arrays) > 1 else None):
        return False
    levels = one.steps[-2::-1].index(EACH)
    return "queries" in one.steps or envelope_of(one.arrays[0], 1, levels).is_paged
