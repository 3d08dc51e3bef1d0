"""From the seeds seen on one site to that site's rules.

Patterns compete for the seeds: the best takes those that it explains, and the next needs support
of its own from what is left. So a coincidence or a wrong seed seldom makes a rule.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import category

from . import anchoring, sequencing, table_patterns
from .anchors import AnchorPattern
from .gaps import gaps_in, names_in
from .page import Page, Step
from .patterns import Pattern
from .rules import Rule
from .scoring import Candidate, Rejection, trials
from .seeds import Lesson, Relation
from .sequences import SequencePattern
from .text import Key

MIN_SUPPORT = 2
FIRM_SUPPORT = 3
FIRM_PAGES = 16
"""On how many pages a pattern must have been tried before it is used in mid-crawl."""
FIRM_LIST_LENGTH = 10
FIRM_ENTRIES = 16
"""How many entries of shorter lists do as well."""
COLUMNS_MARGIN = 1.05
"""Columns also read entries that are laid out oddly, so a few more rows do not make them better."""
TYPED_SHARE = 0.9
"""A typed wildcard is preferred if it holds for this share of what an open one reads."""
SIGN_MARGIN = 1.25
"""A pattern that leaves out the seeds' currency sign must read this many times the rows."""
MAX_DISPUTED_SHARE = 0.3
FIT_GAP = 0.1


@dataclass(frozen=True)
class Induction:
    accepted: tuple[Candidate, ...]
    """Best first."""
    rejected: tuple[Rejection, ...]


def induce(
    relation: Relation, lessons: Sequence[Lesson], sample: Sequence[Page], rules: Sequence[Rule]
) -> Induction:
    """The new rules that the lessons support, given the rules already in use."""
    support = support_needed(relation, lessons, rules)
    rejected: list[Rejection] = []
    subjects = [lesson for lesson in lessons if lesson.subject]
    details = list(_detail_rules(relation, subjects, sample, support, rejected))

    read = {
        x.page for x in lessons for c in details if x in c.explained or c.rule.reads_whole(x.page)
    }
    lessons = [lesson for lesson in lessons if lesson.page not in read]

    listed: set[Page] = set()

    def passing(patterns: Iterable[Pattern]) -> list[Candidate]:
        passed = []
        for pattern in patterns:
            for verdict in trials(pattern, relation, lessons, sample, support):
                if isinstance(verdict, Candidate):
                    passed.append(verdict)
                    continue
                rejected.append(verdict)
                if verdict.test == "specificity":
                    listed.update(x.page for x in lessons if len(list(pattern.read(x.page))) > 1)
        return passed

    exact = passing(sequencing.propose(lessons, support, plain=False))
    exact += passing(table_patterns.propose(lessons, support))
    plain = passing(sequencing.propose(lessons, support, plain=True))

    # The first entries of two lists would pass for two pages about one item each.
    listed |= {lesson.page for candidate in (*exact, *plain) for lesson in candidate.explained}
    pages = {lesson.page for lesson in lessons} - listed
    listed |= {page for page in pages if any(rule.reads_whole(page) for rule in rules)}
    alone = [lesson for lesson in lessons if lesson.page not in listed]
    if not all(lesson.subject for lesson in alone):
        details += _detail_rules(relation, alone, sample, support, rejected)

    known = [rule.pattern for rule in (*rules, *(candidate.rule for candidate in details))]
    anchored = [pattern for pattern in known if isinstance(pattern, AnchorPattern)]
    lists: list[Candidate] = []
    for rivals in (exact, plain):
        main = [c for c in rivals if not _is_side_box(c, anchored, relation.naming_field)]
        for candidate in cover(main, lists, support):
            if candidate.rule.support == 1 and _is_disputed(candidate, main, relation.naming_field):
                page, kind = next(iter(candidate.explained)).page, candidate.rule.pattern.kind
                reason = "one seed fits two layouts that give different items"
                rejected.append(Rejection(page.site, kind, "specificity", reason, page.url))
                return Induction(tuple(details), tuple(dict.fromkeys(rejected)))
            lists.append(candidate)
    lists += _fillers(lists, exact, relation.naming_field)
    if lessons and not (details or lists or rejected):
        reason = f"no layout holds {support} of the known items on the site"
        rejected.append(
            Rejection(lessons[0].page.site, "any", "support", reason, lessons[0].page.url)
        )
    return Induction((*details, *lists), tuple(dict.fromkeys(rejected)))


def support_needed(relation: Relation, lessons: Sequence[Lesson], rules: Sequence[Rule]) -> int:
    lone = len(relation.seeds) == 1 and any(lesson.seed.given for lesson in lessons) and not rules
    return 1 if lone else MIN_SUPPORT


def _detail_rules(
    relation: Relation,
    lessons: Sequence[Lesson],
    sample: Sequence[Page],
    support: int,
    rejected: list[Rejection],
) -> Iterator[Candidate]:
    """One rule for each template that the site has for pages about one item."""
    while pattern := anchoring.propose(relation, lessons, sample, support):
        verdicts = trials(pattern, relation, lessons, sample, support)
        rejected.extend(verdict for verdict in verdicts if isinstance(verdict, Rejection))
        passed = [verdict for verdict in verdicts if isinstance(verdict, Candidate)]
        if not passed:
            return
        yield from passed
        done = {page for c in passed for page in (*c.readings, *(x.page for x in c.explained))}
        lessons = [lesson for lesson in lessons if lesson.page not in done]
        sample = [page for page in sample if page not in done]


def _is_side_box(candidate: Candidate, anchored: Sequence[AnchorPattern], naming: int) -> bool:
    """Whether a list was seen only on pages about one item, be it an item that lacks a field."""
    taught = {lesson.page for lesson in candidate.explained}
    return any(
        all(pattern.anchors[naming].pick(page) for page in taught)
        and any(reading.whole for page in candidate.readings for reading in pattern.read(page))
        for pattern in anchored
    )


def _fillers(
    chosen: Sequence[Candidate], rivals: Sequence[Candidate], naming: int
) -> list[Candidate]:
    """The columns that read most of the entries which the chosen leave, and nothing else.

    An entry of one line is left unread: markup within it may have cut a value in two.
    """
    read = {r.key for candidate in chosen for found in candidate.readings.values() for r in found}
    pages = {page for candidate in chosen for page in candidate.readings}
    more = {
        rival: {r.key for page in pages for r in rival.readings.get(page, ())} - read
        for rival in rivals
        if isinstance(rival.rule.pattern, table_patterns.ColumnPattern)
    }
    if not any(more.values()):
        return []
    unread = {
        name
        for candidate in chosen
        for page, found in candidate.readings.items()
        if any(len(reading.lines) > 1 for reading in found)
        for entry in gaps_in(page, found)
        for name in names_in(entry)
    }
    unread -= {key[naming] for key in read}
    sound = [x for x, keys in more.items() if keys and all(key[naming] in unread for key in keys)]
    sound = [rival for rival in sound if _keeps_its_places(rival, more[rival])]
    return sorted(sound, key=lambda rival: -len(more[rival]))[:1]


def _keeps_its_places(candidate: Candidate, odd: set[Key]) -> bool:
    """Whether these entries' values have the usual markup. A column may take in another field."""

    def steps(page: Page, value: str) -> set[Step]:
        return {page.step(page.runs[first].element) for first, _ in page.find(value)}

    for page, found in candidate.readings.items():
        usual = [reading.key for reading in found if reading.key not in odd][:FIRM_SUPPORT]
        for key in odd.intersection(reading.key for reading in found):
            for value, *known in zip(key, *usual, strict=True):
                if known and not any(steps(page, value) & steps(page, x) for x in known):
                    return False
    return True


def _is_disputed(candidate: Candidate, rivals: Sequence[Candidate], naming: int) -> bool:
    """Whether a rival that fits as well gives many of the same names with other values."""
    own = {reading.key for found in candidate.readings.values() for reading in found}
    names = {key[naming] for key in own}
    for rival in rivals:
        keys = {reading.key for found in rival.readings.values() for reading in found}
        others = {key[naming] for key in keys - own} & names
        plausible = rival.mean_fit >= candidate.mean_fit - FIT_GAP
        if plausible and len(others) > MAX_DISPUTED_SHARE * len(names):
            return True
    return False


def cover(
    candidates: Sequence[Candidate], chosen: Sequence[Candidate], support: int
) -> Iterator[Candidate]:
    explained = {lesson for candidate in chosen for lesson in candidate.explained}
    signless = set(filter(_drops_the_sign, candidates))

    def rank(candidate: Candidate) -> tuple[int, float, float]:
        seeds = {lesson.seed.key for lesson in candidate.explained - explained}
        taught = {lesson.page for lesson in candidate.explained}
        rows = sum(len(candidate.readings[page]) for page in taught)
        pattern = candidate.rule.pattern
        margin = COLUMNS_MARGIN if isinstance(pattern, table_patterns.ColumnPattern) else 1
        if isinstance(pattern, SequencePattern) and pattern.is_typed:
            margin = TYPED_SHARE
        if candidate in signless:
            margin *= SIGN_MARGIN
        return len(seeds), rows * candidate.mean_fit**2 / margin, pattern.specificity

    while candidates and rank(best := max(candidates, key=rank))[0] >= support:
        yield best
        explained |= best.explained


def _drops_the_sign(candidate: Candidate) -> bool:
    """Folding ignores a currency sign, which may have an element of its own beside the figure."""

    def has_sign(values: Iterable[str]) -> bool:
        return any(category(character) == "Sc" for value in values for character in value)

    return any(
        has_sign(lesson.seed.values)
        and not any(has_sign(reading.values) for reading in candidate.readings[lesson.page])
        for lesson in candidate.explained
    )


def is_established(candidate: Candidate) -> bool:
    """Whether more pages are unlikely to change the choice, so that it need not wait for them."""
    readings = [reading for found in candidate.readings.values() for reading in found]
    # A field that has not varied yet may be read from a menu.
    varied = all(len(set(values)) > 1 for values in zip(*(r.key for r in readings), strict=True))
    if candidate.rule.support < FIRM_SUPPORT or not varied:
        return False
    if candidate.rule.pattern.one_per_page:
        return len(candidate.readings) >= FIRM_PAGES and any(x.subject for x in candidate.explained)
    longest, entries = max(map(len, candidate.readings.values())), len({r.key for r in readings})
    return longest >= FIRM_LIST_LENGTH or entries >= FIRM_ENTRIES
