"""Parts of data, reached by steps that hold for other responses of the same kind.

A step is a key, or `EACH`. Whatever the same steps lead to is one *bundle*, so the
records of several groups come together, and a walk need see only a sample of them.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeVar

from harvest_core.data.values import Json, Path, parts_of

#: To the members of an array, or of an object that is keyed by id.
EACH = "*"
SAMPLE, SAMPLE_OF_WIDE, WIDE = 40, 6, 16
MAX_STEPS = 40

# Caches put a query's arguments into its key.
_ARGUMENTS = re.compile(r"(?<=\w):?[({?].*|(?<![A-Za-z\d])\d+", re.DOTALL)
_ID = re.compile(r"(?![A-Za-z_]+\d?$)[^({?]*(?:\d[^({?]*|:\{.*)|[A-Z]\w+:\S+|-[\w-]{19}")

T = TypeVar("T")
Steps = tuple[str, ...]


class Spot(NamedTuple):
    value: Json
    holder: Spot | None
    key: str | int

    def outwards(self) -> Iterator[Spot]:
        spot: Spot | None = self
        while spot is not None:
            yield spot
            spot = spot.holder

    @property
    def path(self) -> Path:
        return tuple(spot.key for spot in self.outwards())[-2::-1]


def spread(members: Sequence[T], most: int) -> Sequence[T]:
    """A sample: half from the start, which is what a page shows first, and half from the rest."""
    if len(members) <= most:
        return members
    half = most // 2
    return [*members[:half], *members[half :: (len(members) - half) // half][:half]]


def bundles(top: Spot, is_closed: Callable[[Steps], bool]) -> Iterator[tuple[Steps, list[Spot]]]:
    """Outer ones first. A shared part is opened once."""
    waiting: deque[tuple[Steps, list[Spot]]] = deque([((), [top])])
    opened: set[int] = set()
    while waiting:
        steps, spots = waiting.popleft()
        if len(steps) > MAX_STEPS or is_closed(steps):
            continue
        yield steps, spots
        below: defaultdict[str, list[Spot]] = defaultdict(list)
        for spot in _varied(spots):
            if id(spot.value) not in opened:
                opened.add(id(spot.value))
                _sort_parts(spot, below)
        waiting += [((*steps, step), parts) for step, parts in below.items()]


def follow(spots: list[Spot], step: str) -> list[Spot]:
    below: dict[int, Spot] = {}
    for spot in spots:
        value = spot.value
        if step == EACH:
            parts: Iterable[tuple[str | int, Json]] = parts_of(value)
        elif isinstance(value, dict):
            keys = [key for key in value if _key_step(key) == step] if "#" in step else [step]
            parts = [(key, value[key]) for key in keys if key in value]
        else:
            continue
        for key, part in parts:
            below.setdefault(id(part), Spot(part, spot, key))
    return list(below.values())


def is_keyed(value: dict[str, Json]) -> bool:
    """Whether the keys are data, such as ids or days, and not the names of fields."""
    first = list(islice(value.items(), SAMPLE))
    parts = [(key, part) for key, part in first if isinstance(part, (dict, list))]
    if not parts or len(parts) < 0.7 * len(first):
        return False
    if sum(is_id(key) for key, _ in parts) >= 0.6 * len(first):
        return True
    if len(first) < 3 or len(parts) < len(first):
        return False
    members = [part[0] if isinstance(part, list) else part for _, part in parts if part]
    shapes = Counter(tuple(one) if isinstance(one, dict) else () for one in members)
    shape, count = max(shapes.items(), key=lambda pair: pair[1], default=((), 0))
    return len(shape) > 1 and count >= max(3, 0.7 * len(members))


@lru_cache(maxsize=4096)
def _key_step(key: str) -> str:
    return _ARGUMENTS.sub("#", key)


@lru_cache(maxsize=4096)
def is_id(key: str) -> bool:
    return _ID.fullmatch(key[:100]) is not None


def _sort_parts(spot: Spot, below: defaultdict[str, list[Spot]]) -> None:
    value = spot.value
    parts = [(key, part) for key, part in parts_of(value) if isinstance(part, (dict, list))]
    if isinstance(value, list):
        if parts:
            below[EACH] += [Spot(part, spot, key) for key, part in parts]
    elif parts:
        keyed = len(parts) >= 0.7 * len(value) and is_keyed(value)
        by_id = keyed and any(is_id(str(key)) for key, _ in parts)
        for key, part in parts:
            is_member = keyed and (not by_id or is_id(str(key)))
            below[EACH if is_member else _key_step(key)].append(Spot(part, spot, key))


def _varied(spots: list[Spot]) -> list[Spot]:
    """Some of each shape. What has many fields is a record, and a few tell all about those."""
    if len(spots) <= SAMPLE_OF_WIDE:
        return spots
    taken: defaultdict[object, int] = defaultdict(int)
    sample = []
    for spot in spots:
        keys = tuple(spot.value) if isinstance(spot.value, dict) else ()
        shape, most = (keys, SAMPLE) if len(keys) < WIDE else (keys[:2], SAMPLE_OF_WIDE)
        taken[shape] += 1
        if taken[shape] <= most:
            sample.append(spot)
    return sample
