"""Studying a site's leads: when it is due, and the rules that come of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import takewhile

from harvest_core.page.urls import kind_by_url

from .data_induction import induce_in_data
from .excerpts import excerpt
from .induction import FIRM_PAGES, FIRM_SUPPORT, induce, is_established
from .line_breaks import Flow, broken_in, flowed, flows_of
from .page import Page
from .page_cache import PageCache
from .rules import Rule
from .scoring import Candidate, Rejection
from .sections import captions_of, section_of
from .seeds import Lesson, Relation, stands_on
from .store import Progress, Store

GROWTH = 1.5
SAMPLE_SIZE = 32
LATEST_ALIKE = FIRM_PAGES + 4
MAX_LESSONS = 24
LESSONS_PER_SEED = 3
LESSONS_PER_PAGE = 12
MAX_VETTING_ROUNDS = 5


class Student:
    def __init__(
        self, relation: Relation, store: Store, pages: PageCache, counts: Counter[str]
    ) -> None:
        self._relation, self._store, self._pages, self._counts = relation, store, pages, counts

    def study(self, site: str, *, final: bool) -> None:
        progress = self._store.progress(site)
        progress = progress._replace(
            studied_pages=progress.pages, studied_leads=progress.leads, unsettled=not final
        )
        self._store.save_progress(progress)
        lessons = self._lessons(site)
        if not lessons or not (final or _could_establish(lessons, progress)):
            return
        sampled = self._store.sample(site, SAMPLE_SIZE)
        if not final:  # where few pages are like the lessons, the sample has too few to decide
            subjects = {kind_by_url(lesson.page.url) for lesson in lessons if lesson.subject}
            if sum(kind_by_url(url) in subjects for url in sampled.values()) < LATEST_ALIKE:
                sampled |= self._store.latest_like(site, subjects, LATEST_ALIKE)
        shown = {x: page_id for x, page_id in lessons.items() if stands_on(x.page, x.seed.key)}
        is_changed = bool(shown) and self._study_markup(site, shown, sampled, final=final)
        # The markup has the first claim, and may yet prove regular.
        if final or is_changed or not shown:
            is_changed |= self._study_data(site, lessons, sampled, final=final)
        if final and not self._store.rules(site):
            if not shown:
                reason = "no layout of the data holds enough of the known items"
                url = next(iter(lessons)).page.url
                self._store.set_rejections(site, [Rejection(site, "any", "support", reason, url)])
            for lesson in _crowding(lessons) - shown.keys():
                self._store.drop_leads(lessons[lesson], [lesson.seed.key])
                is_changed = True
        if is_changed:
            self._store.save_progress(progress._replace(unsettled=True))

    def _study_markup(
        self, site: str, lessons: dict[Lesson, int], sampled: Iterable[int], *, final: bool
    ) -> bool:
        """Return whether it gave a new rule."""
        lessons, sample = self._shortened(lessons, sampled)
        rules = self._store.rules(site)
        former_prices = any(rule.former_prices for rule in rules) or _need_former_prices(lessons)
        if not former_prices:
            lessons = {replace(x, page=x.page.current): page_id for x, page_id in lessons.items()}
            sample = [page.current for page in sample]
        if broken := broken_in(lessons):
            lessons = {replace(x, page=flowed(x.page, broken)): n for x, n in lessons.items()}
            sample = [flowed(page, broken) for page in sample]
        induction = induce(self._relation, list(lessons), sample, rules)
        self._store.set_rejections(site, induction.rejected)
        has_learnt = False
        for candidate in takewhile(lambda one: final or is_established(one), induction.accepted):
            rule = _with_bounds(candidate, broken, self._relation.naming_field)
            has_learnt |= self._adopt(
                replace(rule, former_prices=former_prices), candidate, lessons
            )
        return has_learnt

    def _study_data(
        self, site: str, lessons: dict[Lesson, int], sampled: Iterable[int], *, final: bool
    ) -> bool:
        if not (in_data := [x for x in lessons if stands_on(x.page.in_data, x.seed.key)]):
            return False
        pages = {page_id: lesson.page for lesson, page_id in lessons.items()}
        sample = [pages.get(page_id) or self._pages.load(page_id) for page_id in sampled]
        found = induce_in_data(self._relation, in_data, sample, self._store.rules(site))
        due = takewhile(lambda one: final or is_established(one), found)
        return sum(self._adopt(one.rule, one, lessons) for one in due) > 0

    def _adopt(self, rule: Rule, candidate: Candidate, lessons: dict[Lesson, int]) -> bool:
        for lesson in candidate.explained:
            self._store.drop_leads(lessons[lesson], [lesson.seed.key])
        if is_new := self._store.add_rule(rule):
            self._counts[f"patterns/{rule.pattern.kind}"] += 1
        return is_new

    def _shortened(
        self, lessons: dict[Lesson, int], sampled: Iterable[int]
    ) -> tuple[dict[Lesson, int], list[Page]]:
        """The lessons and the sample, with an excerpt in place of each very long page."""
        pages = {page_id: lesson.page for lesson, page_id in lessons.items()}

        @cache
        def short(page_id: int) -> Page:
            keys = (lesson.seed.key for lesson, own in lessons.items() if own == page_id)
            return excerpt(pages.get(page_id) or self._pages.load(page_id), keys)

        shortened = {replace(x, page=short(page_id)): page_id for x, page_id in lessons.items()}
        return shortened, list(map(short, sampled))

    def _lessons(self, site: str) -> dict[Lesson, int]:
        """The site's best leads that prove true, each with its page's id."""
        lessons: dict[Lesson, int] = {}
        load = cache(self._pages.load)
        for _ in range(MAX_VETTING_ROUNDS):
            lessons.clear()
            leads = self._store.leads(
                site, limit=MAX_LESSONS, per_seed=LESSONS_PER_SEED, per_page=LESSONS_PER_PAGE
            )
            for lead in leads:
                page = load(lead.page)
                if stands_on(page, lead.key) or stands_on(page.in_data, lead.key):
                    lessons[Lesson(page, self._store.seed(lead.key), lead.subject)] = lead.page
                else:
                    self._store.drop_leads(lead.page, [lead.key])
            if len(lessons) == len(leads):
                break
        return lessons


def _with_bounds(candidate: Candidate, broken: tuple[Flow, ...], naming: int) -> Rule:
    """The rule, with what its seeds show of line breaks and of the lists that are meant."""
    flows = {flow.element: flow for flow in (*flows_of(candidate.explained, naming), *broken)}
    lists = {x.page: candidate.readings.get(x.page, []) for x in candidate.explained}
    rule = replace(candidate.rule, flows=tuple(sorted(flows.values())))
    if rule.pattern.one_per_page:
        return rule
    names = {x.seed.key[naming] for x in candidate.explained}
    seeds = (x for found in lists.values() for x in found if x.key[naming] in names)
    captions = tuple(sorted(captions_of(seeds, naming)))
    return replace(rule, section=section_of(lists), captions=captions)


def _crowding(lessons: Collection[Lesson]) -> set[Lesson]:
    """Those that may keep other leads from being studied."""
    times = Counter(lesson.seed.key for lesson in lessons)
    is_full = len(lessons) >= MAX_LESSONS
    return {x for x in lessons if is_full or times[x.seed.key] >= LESSONS_PER_SEED}


def is_due(site: Progress, *, has_rules: bool) -> bool:
    more_leads = site.leads >= GROWTH * site.studied_leads
    more_pages = site.pages >= GROWTH * site.studied_pages + FIRM_SUPPORT
    more_pages &= site.studied_pages < SAMPLE_SIZE or not has_rules
    enough_pages = site.studied_pages < FIRM_PAGES <= site.pages
    return (more_leads or more_pages or enough_pages) and site.leads >= FIRM_SUPPORT


def _could_establish(lessons: Collection[Lesson], site: Progress) -> bool:
    """Whether a study, which costs as much as a hundred pages, may give a rule in mid-crawl."""
    too_early = site.pages < FIRM_PAGES and all(lesson.subject for lesson in lessons)
    return not too_early and len({lesson.seed.key for lesson in lessons}) >= FIRM_SUPPORT


def _need_former_prices(lessons: Collection[Lesson]) -> bool:
    """Whether a given seed, or most of the learnt ones, has a value that is struck out here."""
    struck = [x for x in lessons if not stands_on(x.page.current, x.seed.key)]
    return any(lesson.seed.given for lesson in struck) or 2 * len(struck) > len(lessons)
