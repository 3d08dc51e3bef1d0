"""Learning a route from seeds whose values stand on linked pages.

1. A seed's *trails* are the shortest chains of linked pages that show all of its values.
2. Trails with their links at the same places vote on where each field stands. A value on a page
   with links counts only if, of all at its place, it is the one that belongs to the link taken.
3. A route is kept only if its overlays give the seeds back, and some of them with no rival row.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from harvest_core.page.folding import fold
from harvest_core.page.urls import depth_of

from ..patterns.markup import shared_ancestors
from ..patterns.seeds import Seed, stands_on
from ..patterns.text import is_part_of
from .data_graph import Link, Pages, Sheet, rows_of
from .places import Form, Occurrence, Path, Place, occurrences
from .routes import Route, Source, parts_of, route_graph
from .skeletons import best_skeleton

MAX_STOPS = 3
MAX_SEEDS = 10
MAX_STARTS = 25
"""Pages tried as the start of a seed's trail."""
MAX_TRAILS = 40
MAX_ROUTES = 16
MIN_SUPPORT = 2


class Trail(NamedTuple):
    seed: Seed
    sheets: tuple[Sheet, ...]
    links: tuple[Link, ...]


class Score(NamedTuple):
    alone: int
    """Seeds given back with a value that no other row has."""
    found: int
    seeds: frozenset[Seed]


class Learnt(NamedTuple):
    route: Route
    support: float
    """The share of the seeds with a trail that the route gives back."""
    seeds: frozenset[Seed]


def learn_route(pages: Pages, seeds: Sequence[Seed], *, last_resort: bool) -> Learnt | None:
    """But as a last resort, a route must explain more seeds than stand whole on one page."""
    shown = {seed: _fields_shown(pages, seed) for seed in seeds[:MAX_SEEDS]}
    whole = 0 if last_resort else sum(_stands_whole(pages, *entry) for entry in shown.items())
    needed = max(MIN_SUPPORT, whole + 1)
    if 2 * whole > len(shown):
        return None
    for stops in range(2, MAX_STOPS + 1):
        kinds: dict[object, list[Trail]] = defaultdict(list)
        for seed, fields in shown.items():
            for trail in _trails(pages, seed, fields, stops):
                steps = zip(trail.sheets, trail.links, strict=False)
                kind = tuple(tuple(s.tag for s in x.page.path(a.element)) for x, a in steps)
                kinds[kind].append(trail)
        ranked = sorted(kinds.values(), key=_seed_count, reverse=True)[:MAX_ROUTES]
        scored = [
            _with_governors(pages, route, trails)
            for trails in ranked
            if _seed_count(trails) >= needed and (route := _route(trails))
        ]
        if sound := [(score, x) for score, x in scored if score.alone and score.found >= needed]:
            score, best = max(sound, key=lambda entry: entry[0][:2])
            return Learnt(best, score.found / _seed_count(ranked[0]), score.seeds)
    return None


def _seed_count(trails: Sequence[Trail]) -> int:
    return len({trail.seed for trail in trails})


def _filled(seed: Seed) -> set[int]:
    return {field for field, folded in enumerate(seed.key) if folded}


def _fields_shown(pages: Pages, seed: Seed) -> dict[str, set[int]]:
    shown: dict[str, set[int]] = defaultdict(set)
    for field in _filled(seed):
        for url in pages.showing(seed.values[field]):
            shown[url].add(field)
    return dict(shown)


def _stands_whole(pages: Pages, seed: Seed, shown: dict[str, set[int]]) -> bool:
    urls = [url for url, fields in shown.items() if fields == _filled(seed)][:MAX_STARTS]
    return any(stands_on(pages.load(url).page, seed.key) for url in urls)


def _trails(pages: Pages, seed: Seed, shown: dict[str, set[int]], stops: int) -> list[Trail]:
    offers = {frozenset(fields) for fields in shown.values()}

    def can_finish(lacking: set[int], left: int) -> bool:
        return not lacking or (left > 0 and any(can_finish(lacking - x, left - 1) for x in offers))

    def extend(urls: list[str], links: list[Link], lacking: set[int]) -> Iterator[Trail]:
        if len(urls) == stops:
            yield Trail(seed, tuple(map(pages.load, urls)), tuple(links))
            return
        for link in pages.load(urls[-1]).links:
            if (url := pages.resolve(link.url)) in shown and url and url not in urls:
                rest = lacking - shown[url]
                if can_finish(rest, stops - len(urls) - 1):
                    yield from extend([*urls, url], [*links, link], rest)

    filled = _filled(seed)
    counts = {field: sum(field in fields for fields in shown.values()) for field in filled}
    starts = [url for url in shown if can_finish(filled - shown[url], stops - 1)]
    # Pages with the rarest values come first, and each kind of page gets its turn.
    turns: dict[frozenset[int], int] = defaultdict(int)
    ranks = {}
    for url in starts:
        turns[kind := frozenset(shown[url])] += 1
        ranks[url] = turns[kind], min(counts[field] for field in kind)
    return [
        trail
        for url in sorted(starts, key=ranks.__getitem__)[:MAX_STARTS]
        for trail, _ in zip(extend([url], [], filled - shown[url]), range(MAX_TRAILS), strict=False)
    ]


def _route(trails: list[Trail]) -> Route | None:
    sources = []
    for field in range(len(trails[0].seed.values)):
        if not (found := _source(trails, field)):
            return None
        sources.append(found[0])
        trails = found[1]
    stops = len(trails[0].sheets)
    if not {0, stops - 1} <= {source.stop for source in sources}:
        return None
    links = (
        Path.shared_by([x.sheets[stop].page.path(x.links[stop].element) for x in trails])
        for stop in range(stops - 1)
    )
    return Route(tuple(links), tuple(sources), min(depth_of(x.sheets[0].page.url) for x in trails))


def _source(trails: list[Trail], field: int) -> tuple[Source, list[Trail]] | None:
    """The best place for a field, and the trails that agree with it."""
    votes: dict[tuple[int, Form], dict[Seed, Occurrence]] = defaultdict(dict)
    filled = [trail for trail in trails if trail.seed.key[field]]
    for trail in filled:
        for stop, sheet in enumerate(trail.sheets):
            found = list(occurrences(sheet.page, trail.seed.values[field]))
            if stop < len(trail.links):
                link = trail.links[stop].element
                found.sort(key=lambda x: -shared_ancestors(x.span.element, link))
            for occurrence in found:
                votes[stop, occurrence.form].setdefault(trail.seed, occurrence)
    options = []
    for (stop, form), by_seed in votes.items():
        if len(by_seed) < min(MIN_SUPPORT, _seed_count(filled)):
            continue
        place = Place.shared_by(list(by_seed.values()))
        rivals = {x: count for x in filled if (count := _rivals(x, stop, place, field))}
        if rivals:
            last, most = stop == len(trails[0].links), max(rivals.values())
            agreeing = [x for x in trails if x in rivals or not x.seed.key[field]]
            bare = not (form.prefix or form.suffix)
            rank = _seed_count(agreeing), most == 1 or not last, bare, -stop, form.whole, -most
            options.append((rank, Source(stop, place, last and most == 1), agreeing))
    return max(options, key=lambda option: option[0])[1:] if options else None


def _rivals(trail: Trail, stop: int, place: Place, field: int) -> int:
    """How many values at a place could be the record's; 0 if the seed's is not the one."""
    sheet, wanted = trail.sheets[stop], trail.seed.key[field]
    read = list(place.read(sheet.page))
    if stop == len(trail.links):
        taken = trail.links[-1]
        parts = parts_of(sheet, [x for x in trail.sheets[-2].links if x.url == taken.url])
        start, end = parts.get(taken.fragment, (0, math.inf))
        read = [x for x in read if start <= sheet.run_positions[x[0].first] < end] or read
        return len(read) if any(fold(text) == wanted for _, text in read) else 0
    link = trail.links[stop].element
    line = {element: height for height, element in enumerate([link, *link.iterancestors()])}
    heights = [
        next(line[x] for x in [span.element, *span.element.iterancestors()] if x in line)
        for span, _ in read
    ]
    lowest = min(heights, default=0)
    nearest = [entry for entry, height in zip(read, heights, strict=True) if height == lowest]
    before = [x for x in nearest if sheet.run_positions[x[0].first] <= sheet.order[link]]
    candidates = before[-1:] + nearest[len(before) :][:1]
    return len(nearest) if any(fold(text) == wanted for _, text in candidates) else 0


def _with_governors(pages: Pages, route: Route, trails: list[Trail]) -> tuple[Score, Route]:
    """Let a field go to several records wherever that gives more of the seeds back."""
    best = _given_back(pages, route, trails)
    for field, source in enumerate(route.sources):
        if best.found < _seed_count(trails) and not source.single:
            sources = list(route.sources)
            sources[field] = replace(source, governs=True)
            other = replace(route, sources=tuple(sources))
            if (score := _given_back(pages, other, trails)).found > best.found:
                best, route = score, other
    return best, route


def _given_back(pages: Pages, route: Route, trails: list[Trail]) -> Score:
    roots = route_graph(pages, route, dict.fromkeys(x.sheets[0].page.url for x in trails))
    rows = rows_of(best_skeleton(roots), roots, len(route.sources))
    keys = [tuple(map(fold, row.values)) for row in rows]
    found = [
        seed
        for seed in {trail.seed for trail in trails}
        if any(is_part_of(seed.key, key) for key in keys)
    ]
    uses = Counter(entry for key in keys for entry in enumerate(key) if entry[1])
    alone = sum(any(uses[entry] == 1 for entry in enumerate(seed.key)) for seed in found)
    return Score(alone, len(found), frozenset(found))
