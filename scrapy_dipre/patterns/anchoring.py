"""Choosing one anchor a field.

A value may stand on its page a dozen times, and each place can be described in many ways. All
descriptions are tried. The seeds leave those that read them right; other pages of the site then
tell these apart. The best anchor reads a whole text, on every page of the same kind, with no
rival match on the page, and gives values that vary, look right and stand elsewhere too.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, islice, product, takewhile
from math import inf
from statistics import fmean

from harvest_core.page.folding import fold

from . import delimiters
from .anchors import VIEWS, WHOLE_TEXT, Anchor, AnchorPattern, Place, agree
from .landmarks import landmarks
from .leeway import leeway_of
from .page import Page, Span, Step
from .seeds import Lesson, Relation
from .shapes import likeness
from .text import Key

MAX_MATCHES = 200
MAX_SPANS = 36
"""How many of the spans that hold a value on one page are described, shortest first."""
MAX_CONTEXT = 160
"""A value with more text than this around it is a mention in prose."""
MAX_POSITION = 12
MIN_CREDIT = 0.7
"""The share of the best anchor's credit that keeps another in the running."""
MENU_SIZE = 4
MAX_SPARES = 2
MAX_WITNESSES = 3
DOUBT = 0.25
"""A lead in merit that is too small to choose between two places on the word of one seed."""
SHAPE_GAP = 0.15
"""A place whose values look this much less like the seed's is ruled out all the same."""

# What each merit is worth, where reading every seed right is worth 1.
WHOLE = 0.15
COVERAGE = 0.25
STRAY = -0.15
CONFIRMED = 0.15
SHAPE = 0.3
OUTVOTED = -0.6
VARIED = 0.6
EARLY = 0.05
POSITIONAL = -0.2
LABELLED = 0.02
TIE_BREAK = 0.001


def propose(
    relation: Relation, lessons: Sequence[Lesson], sample: Sequence[Page], support: int
) -> AnchorPattern | None:
    """The best anchors that each read at least `support` seeds, if every field has one."""
    naming = relation.naming_field
    chosen: dict[int, Anchor] = {}
    for field in sorted(range(len(relation.fields)), key=lambda f: f != naming):
        filled = [lesson for lesson in lessons if lesson.seed.key[field]]
        blank = {lesson.seed.key for lesson in lessons if not lesson.seed.key[field]}
        credits = _credits(filled, field, max(support - len(blank), 1), on_subject=bool(chosen))
        examples = [lesson.seed.values[field] for lesson in filled]
        pages = list(dict.fromkeys([*(lesson.page for lesson in lessons), *sample]))
        if not credits:
            return None
        doubt = _doubt(filled, field)
        # One seed's page has quirks, so the pages of its kind are better known by their names.
        named = [page for page in pages if chosen and doubt and chosen[naming].pick(page)]
        anchor = _Contest(credits, examples, pages, named).winner(doubt)
        if anchor is None:
            return None
        right = [lesson for lesson in filled if _credit(anchor, lesson, field) > 0]
        if right:
            tried = dict.fromkeys([*(lesson.page for lesson in right), *pages])
            picks = {page: pick for page in tried if (pick := anchor.pick(page))}
            anchor = replace(anchor, leeway=leeway_of(picks, anchor.cut))
        lessons = [
            lesson
            for lesson in lessons
            if lesson in right or lesson not in filled or _has_in_leeway(anchor, lesson, field)
        ]
        spares = tuple(replace(s, several=_takes_several(s, right)) for s in anchor.spares)
        several, in_lists = _takes_several(anchor, right), _takes_lists(anchor, right)
        chosen[field] = replace(anchor, several=several, in_lists=in_lists, spares=spares)
    anchors = tuple(chosen[field] for field in sorted(chosen))
    return AnchorPattern(anchors, landmarks(anchors, naming, pages))


def _has_in_leeway(anchor: Anchor, lesson: Lesson, field: int) -> bool:
    values = () if anchor.pick(lesson.page) else anchor.read_with_leeway(lesson.page)
    return bool(values) and fold(values[0]) == lesson.seed.key[field]


def _doubt(lessons: Sequence[Lesson], field: int) -> float:
    """By how much merit the best anchor must lead for its rivals to be ruled out."""
    keys = {lesson.seed.key for lesson in lessons}
    telling = sum(key.count(key[field]) == 1 for key in keys)
    if not telling:
        # Every seed has the value in another field too, so its places may be either field's.
        return inf
    return DOUBT if telling == 1 else 0


def _describe(lesson: Lesson, field: int) -> Iterator[Anchor]:
    page, folded = lesson.page, lesson.seed.key[field]
    places = islice(page.find(folded), MAX_MATCHES)
    spans = dict.fromkeys(span for place in places for span in page.spans_around(*place))
    value = lesson.seed.values[field]
    short = {s: size for s in spans if (size := len(page.text(s))) <= len(value) + MAX_CONTEXT}
    for span in sorted(short, key=short.__getitem__)[:MAX_SPANS]:
        yield from (
            Anchor(place, cut)
            for place, cut in product(_places(page, span), _cuts(page.text(span), value, folded))
        )


def _places(page: Page, span: Span) -> Iterator[Place]:
    path, tag = page.path(span.element), str(span.element.tag)
    named = _is_named(path[-1])
    for view, write in VIEWS.items():
        for label in dict.fromkeys([page.label(span), ""]):
            if label or view not in ("self", "bare") or (view == "self" and named):
                yield Place(tag, view, write(path), span.whole, label)


def _cuts(text: str, value: str, folded: str) -> list[str]:
    if fold(text) == folded:
        wrapped = (
            WHOLE_TEXT.join(
                re.escape(delimiters.wrapping(edge)) for edge in (text[:start], text[end:])
            )
            for start, end in delimiters.ranges_of(text, value, folded)
        )
        return list(dict.fromkeys([WHOLE_TEXT, *wrapped]))
    cuts: list[str] = []
    for start, end in delimiters.ranges_of(text, value, folded)[:2]:
        lead, rest = text[:start], text[end:]
        leads = [delimiters.literal(lead), delimiters.before(lead)]
        ends = [delimiters.literal(rest), delimiters.after(rest)]
        if rest:
            head = delimiters.head(rest)
            ends.append(delimiters.literal(head + delimiters.head(rest[len(head) :])) + ".*")
            ends.append(f"(?:{delimiters.after(rest)})?")
        cuts += (f"{left}(.+?){right}" for left, right in product(leads, ends))
        if re.fullmatch(delimiters.NUMBER, text[start:end]):
            cuts += (f"{left}({delimiters.NUMBER})(?: .*)?" for left in leads)
    return list(dict.fromkeys(cuts))


def _variants(anchor: Anchor, lesson: Lesson, field: int) -> Iterator[Anchor]:
    """The ways to pick the seed's value from among the anchor's matches."""
    found = anchor.place.matches(lesson.page, anchor.cut)
    right = (i for i, (_, value) in enumerate(found) if fold(value) == lesson.seed.key[field])
    for index in islice(right, 1):
        if index == 0 and agree(lesson.page, found):
            yield anchor
            return
        if index == 0:
            yield replace(anchor, among=None)
        if len(found) <= MAX_POSITION:
            yield replace(anchor, index=index, among=len(found))


def _credit(anchor: Anchor, lesson: Lesson, field: int) -> float:
    """1 for reading the seed's value, 0 for reading nothing, and less for another value."""
    if not (picked := anchor.pick(lesson.page)):
        return 0
    read, wanted = fold(picked[1]), lesson.seed.key[field]
    if read == wanted:
        return 1
    # Another site's shorter form of a value, such as a title without its subtitle, is no reason
    # to cut this site's. The user's own seeds do say where a value ends.
    fuller = anchor.cut == WHOLE_TEXT and not lesson.seed.given and read.startswith(wanted)
    return 0.9 if fuller else -0.5


def _credits(
    lessons: Sequence[Lesson], field: int, support: int, *, on_subject: bool
) -> dict[Anchor, float]:
    """The anchors that read the seeds best, with their share of the best credit."""
    taught: dict[Anchor, list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        for anchor in dict.fromkeys(_describe(lesson, field)):
            taught[anchor].append(lesson)
    anchors = dict.fromkeys(
        variant
        for anchor, teachers in taught.items()
        if len(teachers) >= support or anchor.cut.endswith(")?")
        for lesson in teachers
        for variant in _variants(anchor, lesson, field)
    )
    totals = {}
    for anchor in anchors:
        # A seed counts by its best page: on the others it may be a mere mention.
        credits: dict[Key, float] = {}
        right = set()
        for lesson in lessons:
            credit, key = _credit(anchor, lesson, field), lesson.seed.key
            if credit == 1:
                right.add(key)
            if credit >= 0 or on_subject or lesson.subject:
                credit *= 1 if lesson.subject else 0.5
                credits[key] = max(credits.get(key, credit), credit)
        if len(right) >= support:
            totals[anchor] = sum(credits.values())
    best = max(totals.values(), default=0)
    return {a: total / best for a, total in totals.items() if total >= MIN_CREDIT * best > 0}


class _Contest:
    """The anchors that read the seeds well, compared on pages beyond the seeds'."""

    def __init__(
        self,
        credits: dict[Anchor, float],
        examples: Sequence[str],
        pages: Sequence[Page],
        named: Sequence[Page],
    ) -> None:
        self._credits = credits
        self._examples = examples
        self._picks = {a: {page: pick for page in pages if (pick := a.pick(page))} for a in credits}
        # Pages of the seeds' kind are those that have most of the paths at which seeds stood.
        paths = {replace(a.place, label="") for a in credits if a.place.view in ("tags", "near")}
        votes = {page: sum(bool(path.peers(page)) for path in paths) for page in pages}
        self._kin = {page for page in pages if 2 * votes[page] >= max(votes.values())}
        self._kin.update(named)
        self._lines: dict[Page, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for anchor in filterfalse(self._in_menu, credits):
            found = self._picks[anchor]
            for page, (span, value) in found.items():
                self._lines[page][fold(value)].add(page.runs[span.first].line)

    def winner(self, doubt: float) -> Anchor | None:
        ranked = sorted(filterfalse(self._in_menu, self._credits), key=self._merit, reverse=True)
        if not ranked:
            return None
        best, *others = ranked
        # What the pages so far have in common may be chance, so strict equals are kept in reserve.
        spares = {
            frozenset((page, span.first) for page, (span, _) in self._picks[anchor].items()): anchor
            for anchor in reversed(others)
            if anchor.place.view == "tags"
            and anchor.among == 1
            and anchor.cut in (WHOLE_TEXT, best.cut)
            and not self._is_constant(anchor)
            and self._values(anchor) == self._values(best)
        }
        return replace(
            best,
            spares=tuple(sorted(spares.values(), key=ranked.index)[:MAX_SPARES]),
            witnesses=self._witnesses(ranked, doubt) if doubt else (),
        )

    def _witnesses(self, ranked: Sequence[Anchor], doubt: float) -> tuple[Anchor, ...]:
        """The best anchor of each other place that has about as good a claim to the field."""
        best = ranked[0]
        bar, values = self._merit(best) - doubt, self._values(best)
        places: dict[int, Anchor] = {}
        for anchor in takewhile(lambda anchor: self._merit(anchor) >= bar, ranked):
            span, _ = next(iter(self._picks[anchor].values()))
            places.setdefault(span.first, anchor)
        rivals = [
            anchor
            for anchor in list(places.values())[1:]
            if self._shape(anchor) >= self._shape(best) - SHAPE_GAP
            and not (WHOLE_TEXT in best.cut and _is_open_ended(anchor))
            and (self._is_constant(best) or not self._is_constant(anchor))
        ]
        rivals.sort(key=lambda anchor: self._values(anchor).items() <= values.items())
        return tuple(rivals[:MAX_WITNESSES])

    def _shape(self, anchor: Anchor) -> float:
        return fmean(likeness(value, self._examples) for _, value in self._picks[anchor].values())

    def _values(self, anchor: Anchor) -> dict[Page, str]:
        return {page: fold(value) for page, (_, value) in self._picks[anchor].items()}

    def _merit(self, anchor: Anchor) -> float:
        picks = self._picks[anchor]
        found = {page: value for page, (_, value) in picks.items() if page in self._kin}
        if not found:
            return 0
        return (
            self._credits[anchor]
            + WHOLE * (WHOLE_TEXT in anchor.cut)
            + COVERAGE * len(found) / len(self._kin)
            + STRAY * (1 - len(found) / len(picks))
            + CONFIRMED * fmean(self._backing(page, value) for page, value in found.items())
            + SHAPE * fmean(likeness(value, self._examples) for value in found.values())
            + OUTVOTED * fmean(self._is_outvoted(page, value) for page, value in found.items())
            + VARIED * _variety(list(found.values()))
            + EARLY * fmean(1 - span.first / len(page.runs) for page, (span, _) in picks.items())
            + POSITIONAL * (anchor.among != 1)
            + LABELLED * bool(anchor.place.label) * (1 if self._needs_label(anchor) else -1)
            + TIE_BREAK * _strictness(anchor)
        )

    def _backing(self, page: Page, value: str) -> float:
        """The share of the places that any anchor reads on a page which have this value."""
        lines = self._lines[page]
        return len(lines[fold(value)]) / sum(map(len, lines.values()))

    def _is_outvoted(self, page: Page, value: str) -> bool:
        """Whether more places give another value."""
        lines = self._lines[page]
        return len(lines[fold(value)]) < max(map(len, lines.values()))

    def _needs_label(self, anchor: Anchor) -> bool:
        """What precedes a heading or a named element is chance, and so is a link's text."""
        page, (span, _) = next(iter(self._picks[anchor].items()))
        earlier = range(span.first - 1, max(span.first - 3, -1), -1)
        if _in_link(page, next((run for run in earlier if fold(page.runs[run].text)), span.first)):
            return False
        shared = any(len(anchor.place.peers(other)) > 1 for other in self._picks[anchor])
        return (shared and anchor.place.view != "bare") or not _is_named(page.step(span.element))

    def _is_constant(self, anchor: Anchor) -> bool:
        return len(set(self._values(anchor).values())) == 1

    def _in_menu(self, anchor: Anchor) -> bool:
        """A menu's entry reads the same on every page, whatever the page is about."""
        picks = self._picks[anchor]
        return self._is_constant(anchor) and all(
            len(anchor.place.peers(page)) >= MENU_SIZE and _in_link(page, span.first)
            for page, (span, _) in picks.items()
        )


def _variety(values: Sequence[str]) -> float:
    """1 if half of the values differ from the commonest. A few that do may be misreadings."""
    ((_, commonest),) = Counter(map(fold, values)).most_common(1)
    return min(2 * (1 - commonest / len(values)), 1) ** 3


def _in_link(page: Page, run: int) -> bool:
    return any(holder.tag == "a" for holder in page.holders(run))


def _is_named(step: Step) -> bool:
    return bool(step.classes or step.id) or step.tag in ("title", "h1", "h2", "caption")


def _is_open_ended(anchor: Anchor) -> bool:
    """Whether only what followed a seed says where the value ends."""
    return anchor.cut.endswith((".*", ")?"))


def _strictness(anchor: Anchor) -> float:
    context = len(anchor.cut) / (len(anchor.cut) + 20) - anchor.cut.endswith(")?")
    return 2 * anchor.place.whole + context - list(VIEWS).index(anchor.place.view)


def _takes_lists(anchor: Anchor, lessons: Sequence[Lesson]) -> bool:
    """Only a list that is nothing but one seed's value is known to be the field's own."""
    for lesson in lessons:
        if pick := anchor.pick(lesson.page):
            *_, entry = lesson.page.holders(pick[0].first)
            following = entry.getnext()
            if entry.tag in ("li", "dd") and (following is None or following.tag == "dt"):
                return True
    return False


def _takes_several(anchor: Anchor, lessons: Sequence[Lesson]) -> bool:
    """If more follows every seed's value, as a state follows a city, it is another field."""
    picks = ((lesson.page, anchor.pick(lesson.page)) for lesson in lessons)
    return anchor.cut == WHOLE_TEXT and any(
        pick and not any(anchor.followers(page, pick[0])) for page, pick in picks
    )
