"""The one trial that every kind of pattern stands.

Support: it reads enough known items. Agreement: it seldom gives a known name other values.
Specificity: the less holds its values in place, the closer to the pages that taught it it stays.
Frequency: it repeats, within a page or over the site. Shape: what it reads looks like the
examples. A pattern that fails on the whole site is tried again under a longer URL prefix.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from math import prod
from statistics import fmean
from typing import Literal

from .page import Page, route_of
from .patterns import NAMED, TAGGED, Pattern, Reading
from .rules import Rule
from .seeds import Lesson, Relation
from .shapes import fit

SEED_WEIGHT = 0.75
"""The confidence that one fully trusted seed gives a pattern."""
MAX_CONFIDENCE = 0.98
MIN_AGREEMENT = 0.6
MIN_MEAN_FIT = 0.65
MIN_LIST_LENGTH = 2
MAX_EXAMPLES = 10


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
    """A clause for the user, such as "it reads 1 known item and needs 2"."""
    url: str
    """A page on which it was tried."""


def too_few(kind: str, page: Page, count: int, support: int) -> Rejection:
    reason = f"it reads {count} known item{'s' * (count != 1)} and needs {support}"
    return Rejection(page.site, kind, "support", reason, page.url)


def either(confidences: Iterable[float]) -> float:
    """The confidence that independent pieces of evidence give together."""
    return 1 - prod(1 - confidence for confidence in confidences)


def judge(
    pattern: Pattern,
    relation: Relation,
    lessons: Sequence[Lesson],
    sample: Sequence[Page],
    support: int,
) -> Candidate | Rejection:
    readings = {page: list(pattern.read(page)) for page in dict.fromkeys(x.page for x in lessons)}
    by_key = {page: {r.key: r for r in found} for page, found in readings.items()}
    explained = [lesson for lesson in lessons if lesson.seed.key in by_key[lesson.page]]
    trust = {lesson.seed.key: lesson.seed.trust for lesson in explained}
    if len(trust) < support:
        return too_few(pattern.kind, lessons[0].page, len(trust), support)
    home = explained[0].page
    reject = partial(Rejection, home.site, pattern.kind, url=home.url)
    contradicted = _contradicted(relation.naming_field, lessons, explained, readings)
    agreement = len(trust) / (len(trust) + contradicted)
    if agreement < MIN_AGREEMENT:
        return reject("support", f"it reads {len(trust)} known items right, {contradicted} wrong")

    written = dict.fromkeys(by_key[x.page][x.seed.key].values for x in explained)
    given = [seed.values for seed in relation.seeds[:MAX_EXAMPLES]]
    examples = tuple(dict.fromkeys([*list(written)[:MAX_EXAMPLES], *given]))
    # However many seeds back it, a rule is no surer than the surest of them.
    backing = min(either(SEED_WEIGHT * value for value in trust.values()), max(trust.values()))
    confidence = min(backing, MAX_CONFIDENCE) * agreement**0.5
    rule = Rule(pattern, home.site, "", examples, len(trust), confidence)

    readings |= {page: list(pattern.read(page)) for page in sample if page not in readings}
    for prefix in _url_prefixes(pattern, [lesson.page for lesson in explained]):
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
        page: {reading.key[naming] for reading in found if reading.key not in known}
        for page, found in readings.items()
    }
    return len({x.seed.key for x in lessons if x.seed.key[naming] in names[x.page]} - right)


def _repeats(pattern: Pattern, readings: dict[Page, list[Reading]]) -> bool:
    if pattern.one_per_page:
        return len(readings) > 1
    return any(len({r.key for r in found}) >= MIN_LIST_LENGTH for found in readings.values())


def _url_prefixes(pattern: Pattern, pages: Sequence[Page]) -> Iterator[str]:
    """The site, the pages' folder, and the pages with their numbered sequels: widest first."""
    routes = [route_of(page.url) for page in pages]
    # The last number of a route is most often a page number.
    stems = [re.sub(r"\d+\D*$|(?<=.)/$|\.\w+$", "", route) for route in routes]
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*stems, strict=False))
    stem = "".join(column[0] for column in shared)
    if pattern.specificity >= NAMED:
        yield "/"
    if pattern.specificity >= TAGGED:
        yield stem[: stem.rfind("/") + 1]
    yield stem
