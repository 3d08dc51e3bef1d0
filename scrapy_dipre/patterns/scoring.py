"""The one trial that every kind of pattern stands.

Support: it reads enough known items. Agreement: it seldom gives a known name other values.
Specificity: the less holds its values in place, the closer to the pages that taught it it stays,
and the more known items it needs to hold on a whole site. Frequency: it repeats, within a page or
over the site. Shape: what it reads looks like the examples. A pattern that fails on the whole
site is tried under a longer URL prefix, and then apart for each branch of the known items' URLs.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from math import prod
from statistics import fmean
from typing import Literal

from harvest_core.page.urls import route_of
from harvest_core.sequences import shared_length

from .page import Page
from .patterns import NAMED, TAGGED, Pattern, Reading
from .rules import Rule
from .seeds import Lesson, Relation
from .shapes import fit
from .text import Key, is_part_of

SEED_WEIGHT = 0.75
"""The confidence that one fully trusted seed gives a pattern."""
MAX_CONFIDENCE = 0.98
MIN_AGREEMENT = 0.6
MIN_MEAN_FIT = 0.65
MIN_LIST_LENGTH = 2
MAX_EXAMPLES = 10
SITE_WIDE_EVIDENCE = 1.0
"""The specificity times the support that a pattern needs to join unrelated parts of a site."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule, and what its trial showed."""

    rule: Rule
    explained: frozenset[Lesson]
    readings: dict[Page, list[Reading]]
    mean_fit: float


@dataclass(frozen=True)
class Rejection:
    """A pattern that was tried on a site, and the test that it failed."""

    site: str
    kind: str
    test: Literal["support", "specificity", "frequency", "shape"]
    reason: str
    """A clause for the user, such as "it does not repeat under /"."""
    url: str
    """A page on which it was tried."""


def either(confidences: Iterable[float]) -> float:
    """The confidence that independent pieces of evidence give together."""
    return 1 - prod(1 - confidence for confidence in confidences)


def trials(
    pattern: Pattern,
    relation: Relation,
    lessons: Sequence[Lesson],
    sample: Sequence[Page],
    support: int,
) -> list[Candidate | Rejection]:
    """The verdict on a pattern and, if it was too wide, one for each branch of the site."""
    verdict = _judge(pattern, relation, lessons, sample, support)
    if isinstance(verdict, Candidate) or verdict.test not in ("specificity", "shape"):
        return [verdict]
    shared = shared_length(*(route_of(lesson.page.url) for lesson in lessons))
    branches: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        branches[route_of(lesson.page.url)[shared:].partition("/")[0]].append(lesson)
    parts = (
        trial
        for branch in (branches.values() if len(branches) > 1 else ())
        for trial in trials(pattern, relation, branch, sample, support)
    )
    passed: list[Candidate | Rejection] = [part for part in parts if isinstance(part, Candidate)]
    return passed or [verdict]


def _judge(
    pattern: Pattern,
    relation: Relation,
    lessons: Sequence[Lesson],
    sample: Sequence[Page],
    support: int,
) -> Candidate | Rejection:
    readings = {page: list(pattern.read(page)) for page in dict.fromkeys(x.page for x in lessons)}
    read = {
        lesson: reading
        for lesson in lessons
        for reading in readings[lesson.page]
        if reading.key[relation.naming_field] == lesson.seed.key[relation.naming_field]
        and is_part_of(lesson.seed.key, reading.key)
    }
    explained = list(read)
    trust = {lesson.seed.key: lesson.seed.trust for lesson in explained}
    home = (explained or lessons)[0].page
    reject = partial(Rejection, home.site, pattern.kind, url=home.url)
    if len(trust) < support:
        return reject("support", f"it reads {len(trust)} of the {support} known items it needs")
    contradicted = _contradicted(relation.naming_field, lessons, explained, readings)
    agreement = len(trust) / (len(trust) + contradicted)
    if agreement < MIN_AGREEMENT:
        return reject("support", f"it reads {len(trust)} known items right, {contradicted} wrong")

    written = dict.fromkeys(reading.values for reading in read.values())
    given = [seed.values for seed in relation.seeds[:MAX_EXAMPLES]]
    examples = tuple(dict.fromkeys([*list(written)[:MAX_EXAMPLES], *given]))
    # However many seeds back it, a rule is no surer than the surest of them.
    backing = min(either(SEED_WEIGHT * value for value in trust.values()), max(trust.values()))
    confidence = min(backing, MAX_CONFIDENCE) * agreement**0.5
    rule = Rule(pattern, home.site, "", examples, len(trust), confidence)

    stems = {_stem(lesson.page) for lesson in explained}
    stem = min(stems)[: shared_length(*stems)]
    scattered = len(stems) > 1 and stem == "/"
    if scattered and pattern.specificity * len(trust) < SITE_WIDE_EVIDENCE:
        return reject("specificity", "too little marks its values for it to hold on the whole site")

    readings |= {page: list(pattern.read(page)) for page in sample if page not in readings}
    readings = {page: [r for r in found if r.whole] for page, found in readings.items()}
    if not pattern.one_per_page and (twins := _mistakable(list(trust), readings)):
        first, second = (relation.fields[field] for field in twins)
        return reject("specificity", f"no known item tells {first} from {second}")
    for prefix in _url_prefixes(pattern, stem):
        rule = replace(rule, url_prefix=prefix)
        covered = {page: found for page, found in readings.items() if found and rule.covers(page)}
        distinct = {reading.key: reading for found in covered.values() for reading in found}
        fits = [fit(r.values, examples) for key, r in distinct.items() if key not in trust]
        mean_fit = fmean(fits or [1])
        if _repeats(pattern, covered) and mean_fit >= MIN_MEAN_FIT:
            kept = {page: list(rule.fitting(found)) for page, found in covered.items()}
            return Candidate(rule, frozenset(explained), kept, mean_fit)
    if not _repeats(pattern, covered):
        return reject("frequency", f"it does not repeat under {prefix}")
    return reject("shape", "what it reads does not look like the seeds")


def _contradicted(
    naming: int,
    lessons: Sequence[Lesson],
    explained: Sequence[Lesson],
    readings: dict[Page, list[Reading]],
) -> int:
    """How many seeds the pattern reads the name of, but with values that no seed has."""
    known = {lesson.seed.key for lesson in lessons}
    right = {lesson.seed.key for lesson in explained}
    names = {
        page: {
            reading.key[naming] for reading in found if reading.whole and reading.key not in known
        }
        for page, found in readings.items()
    }
    return len({x.seed.key for x in lessons if x.seed.key[naming] in names[x.page]} - right)


def _mistakable(keys: Sequence[Key], readings: dict[Page, list[Reading]]) -> tuple[int, int] | None:
    """Two fields that are equal in every known item but not in others, so may be swapped."""
    for a, b in combinations(range(len(keys[0])), 2):
        if all(key[a] == key[b] for key in keys) and any(
            reading.key[a] != reading.key[b] for found in readings.values() for reading in found
        ):
            return a, b
    return None


def _repeats(pattern: Pattern, readings: dict[Page, list[Reading]]) -> bool:
    if pattern.one_per_page:
        return len(readings) > 1
    return any(len({r.key for r in found}) >= MIN_LIST_LENGTH for found in readings.values())


def _stem(page: Page) -> str:
    """The route without its last number, which is most often a page number."""
    return re.sub(r"\d+\D*$|(?<=.)/$|\.\w+$", "", route_of(page.url))


def _url_prefixes(pattern: Pattern, stem: str) -> Iterator[str]:
    """The site, the pages' folder, and the pages with their numbered sequels: widest first."""
    if pattern.specificity >= NAMED:
        yield "/"
    if pattern.specificity >= TAGGED:
        yield stem[: stem.rfind("/") + 1]
    yield stem
