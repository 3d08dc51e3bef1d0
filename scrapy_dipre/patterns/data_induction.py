"""From the seeds that stand in a site's data to rules for it, where the markup does not do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from operator import getitem

from harvest_core.data.values import Data, Path
from harvest_core.page.folding import fold
from harvest_core.page.urls import route_of
from harvest_core.sequences import shared_length

from .data_patterns import EACH, FEED, UP, DataItemPattern, DataListPattern, Steps
from .data_values import data_in, texts_in
from .induction import MAX_DISPUTED_SHARE, cover, support_needed
from .page import Page
from .rules import Rule, read_page
from .scoring import Candidate, trials
from .seeds import Lesson, Relation
from .text import Key, is_part_of

MAX_PLACES = 8
MAX_PROPOSALS = 12
_LABELS, _LABELLED = ("name", "key", "label", "code"), ("value", "values", "content")

#: The carrier, the steps to a record, and its fields: None for those that a seed leaves blank.
_Layout = tuple[str, Steps, tuple[Steps | None, ...]]


def induce_in_data(
    relation: Relation, lessons: Sequence[Lesson], sample: Sequence[Page], rules: Sequence[Rule]
) -> list[Candidate]:
    """The new rules that read items which those in use do not.

    One that would give second forms of their items gets no confidence.
    """
    support = support_needed(relation, lessons, rules)
    passed = []
    for pattern in _propose(lessons, relation.naming_field):
        # All feeds are built alike, whatever they list, so each must earn a rule of its own.
        routes = {route_of(x.page.url) for x in lessons} if pattern.carrier == FEED else {""}
        for route in sorted(routes):
            own = [x for x in lessons if route_of(x.page.url).startswith(route)]
            pages = [page for page in sample if route_of(page.url).startswith(route)]
            passed += [
                replace(one, rule=replace(one.rule, url_prefix=route or one.rule.url_prefix))
                for one in trials(pattern, relation, own, pages, support)
                if isinstance(one, Candidate)
            ]
    read = {
        page: {one.reading.key for one in read_page(rules, page, relation).sightings}
        for page in ({*sample, *(lesson.page for lesson in lessons)} if passed else ())
    }
    naming = relation.naming_field
    known = {key[naming]: key for some in read.values() for key in some}
    agreeing, disputed = [], []
    for candidate in passed:
        keys = [(page, one.key) for page, found in candidate.readings.items() for one in found]
        verdicts = [
            key in read[page] or is_part_of(known[key[naming]], key)
            for page, key in keys
            if key[naming] in known
        ]
        if candidate.rule.pattern.one_per_page and any(len(read[page]) > 1 for page, _ in keys):
            continue  # it would take lists for pages about one item
        if len(verdicts) == len(keys):
            continue
        if verdicts.count(False) <= MAX_DISPUTED_SHARE * len(verdicts):
            agreeing.append(candidate)
        elif all(rule.pattern != candidate.rule.pattern for rule in rules):
            disputed.append(replace(candidate, rule=replace(candidate.rule, confidence=0.0)))
    chosen = list(cover(agreeing, [], support))
    return [*chosen, *cover(disputed, chosen, support)]


def _propose(lessons: Sequence[Lesson], naming: int) -> Iterator[DataListPattern]:
    votes: Counter[_Layout] = Counter()
    for page in dict.fromkeys(lesson.page for lesson in lessons):
        keys = [lesson.seed.key for lesson in lessons if lesson.page is page]
        wanted = {value for key in keys for value in key if value}
        for data in data_in(page.document):
            places: dict[str, list[Path]] = defaultdict(list)
            for path, text in texts_in(data):
                if (folded := fold(text)) in wanted:
                    places[folded].append(path)
            for key in keys:
                if all(value in places for value in key if value):
                    names = places.get(key[naming], ())[:MAX_PLACES]
                    votes.update(_layout(data, key, naming, name, places) for name in names)
    # Where the seeds stand under different keys, those are ids.
    alike: dict[object, list[_Layout]] = defaultdict(list)
    for layout in votes:
        alike[layout[0], len(layout[1]), layout[2]].append(layout)
    for group in (group for group in alike.values() if len(group) > 1):
        by_depth = zip(*(steps for _, steps, _ in group), strict=True)
        steps = tuple(some[0] if len(set(some)) == 1 else EACH for some in by_depth)
        votes[group[0][0], steps, group[0][2]] = sum(votes[layout] for layout in group)
    for (carrier, steps, fields), _ in votes.most_common(MAX_PROPOSALS):
        if len(known := tuple(one for one in fields if one is not None)) == len(fields):
            yield DataListPattern(carrier, steps, known)
            yield DataItemPattern(carrier, steps, known)


def _layout(
    data: Data, key: Key, naming: int, name: Path, places: dict[str, list[Path]]
) -> _Layout:
    """Of the places of each other value, that nearest to the name is taken."""
    paths = {naming: name}
    for field, value in enumerate(key):
        if value and field != naming:
            free = [path for path in places[value] if path not in paths.values()] or places[value]
            paths[field] = min(free, key=lambda path: (-shared_length(path, name), len(path)))
    depth = max((shared_length(name[:-1], p) for f, p in paths.items() if f != naming), default=0)
    # The other values may be those of a group, and the name that of a member.
    members = (n + 1 for n, step in enumerate(name[:-1]) if isinstance(step, int))
    depth = max([depth, *(n for n in members if name[n] not in _LABELLED)])
    fields = (
        _field(data, paths[field], name[:depth], value) if field in paths else None
        for field, value in enumerate(key)
    )
    steps = tuple(EACH if isinstance(step, int) else step for step in name[:depth])
    return data.carrier, steps, tuple(fields)


def _field(data: Data, path: Path, record: Path, folded: str) -> Steps:
    shared = shared_length(path, record)
    _, *parts = accumulate(path, getitem, initial=data.value)
    steps = [UP] * (len(record) - shared)
    for n in range(shared, len(path)):
        is_pair = isinstance(path[n], int) and n + 1 < len(path) and path[n + 1] in _LABELLED
        labels = [key for key in _LABELS if is_pair and isinstance(parts[n].get(key), str)]
        if labels:
            steps.append(f"{labels[0]}={parts[n][labels[0]]}")
        # The first of several authors stands for all. In a row, a position is a column.
        elif path[n] != 0 or n == shared or not any(map(str.isalpha, folded)):
            steps.append(str(path[n]))
    return tuple(steps)
