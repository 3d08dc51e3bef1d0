"""The bootstrap loop: seeds teach rules, rules find items, and the best items become seeds.

1. A new page is read with its site's rules and searched for seeds. A new seed is looked up among
   the stored pages. Either way, a seed on a page where no rule read it is a *lead*.
2. A site's leads are studied each time they or its pages have grown by half, so the work of
   learning is logarithmic in the size of the site.
3. A rule is never withdrawn, so no item is. In mid-crawl only established rules are adopted; the
   others wait for `settle`, when there is nothing more to learn from.
4. A new rule queues its site's stored pages. A few are read with each page that arrives, and the
   rest by `settle`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from scrapy_depta.page import read_document
from scrapy_depta.page.document import ParsedResponse

from .induction import FIRM_SUPPORT, induce, is_established
from .page import Page
from .rules import Sighting, read_page
from .scoring import either
from .seeds import Lesson, Relation, Seed, SeedIndex, stands_on
from .store import Found, Lead, Store
from .text import Key, identity, index_terms, search_terms

MIN_CONFIDENCE = 0.5
SEED_CONFIDENCE = 0.7
MAX_STORED_PAGES = 100_000
GROWTH = 1.5
SAMPLE_SIZE = 32
MAX_LESSONS = 24
LESSONS_PER_SEED = 3
LESSONS_PER_PAGE = 12
BACKLOG_PER_PAGE = 8
MAX_VETTING_ROUNDS = 5


@dataclass
class _Site:
    pages: int = 0
    leads: int = 0
    studied_at: tuple[int, int] = (0, 0)

    @property
    def due(self) -> bool:
        pages, leads = self.studied_at
        grown = self.leads >= GROWTH * leads or self.pages >= GROWTH * pages + FIRM_SUPPORT
        return grown and self.leads >= FIRM_SUPPORT


class Learner:
    def __init__(
        self,
        relation: Relation,
        store: Store,
        *,
        min_confidence: float = MIN_CONFIDENCE,
        max_pages: int = MAX_STORED_PAGES,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._relation = relation
        self._store = store
        self._min_confidence = min_confidence
        self._max_pages = max_pages
        self._given = {seed.key for seed in relation.seeds}
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._unsettled = dict.fromkeys(store.sites_with_leads())
        self._changed: dict[str, None] = {}
        self._load = lru_cache(SAMPLE_SIZE + MAX_LESSONS)(self._parse_stored)
        self._index = SeedIndex()
        for seed in relation.seeds:
            store.add_seed(seed)
        for key in store.seed_keys():
            self._index.add(key)

    def observe(self, response: ParsedResponse) -> None:
        """Take in a page. Raises `PageError`, with nothing changed, for one past a limit."""
        page = Page(read_document(response))
        page_id = self._store.add_page(page, response.text)
        if page_id is None:
            return
        self.counts["pages"] += 1
        self._sites[page.site].pages += 1
        sightings = self._read(page_id, page)
        if not _is_exhausted(sightings):
            self._store.open_page(
                page_id, index_terms([word for run in page.words for word in run])
            )
            read = {value for sighting in sightings for value in sighting.reading.key}
            for key in self._index.on(page, read):
                self._add_lead(page_id, page.site, page.headline, key)
            if self._sites[page.site].leads:
                self._changed[page.site] = self._unsettled[page.site] = None
        self.counts["pages_evicted"] += self._store.evict_pages(self._max_pages)

    def advance(self) -> Iterator[None]:
        """Do a bounded share of the learning that is due.

        Like `settle`, it pauses wherever the store is consistent. If a step raises, a new call
        goes on with the next.
        """
        while self._changed:
            site, _ = self._changed.popitem()
            if self._sites[site].due:
                self._study(site, final=False)
                yield
        for _ in zip(range(BACKLOG_PER_PAGE), self._read_backlog(), strict=False):
            yield

    def settle(self) -> Iterator[None]:
        """Learn all that the pages so far can teach, starting where the evidence is strongest."""
        yield from self._read_backlog()
        while self._unsettled:
            site = max(self._unsettled, key=lambda name: self._sites[name].leads)
            del self._unsettled[site]
            self._study(site, final=True)
            yield
            yield from self._read_backlog()

    def _parse_stored(self, page_id: int) -> Page:
        url, html = self._store.load_page(page_id)
        return Page(read_document(html, url))

    def _read_backlog(self) -> Iterator[None]:
        while (page_id := self._store.next_unread()) is not None:
            if _is_exhausted(self._read(page_id, self._load(page_id))):
                self._store.close_page(page_id)
            yield

    def _read(self, page_id: int, page: Page) -> list[Sighting]:
        sightings = read_page(self._store.rules(page.site), page, self._relation)
        for sighting in sightings:
            reading, item_id = sighting.reading, identity(sighting.reading.values)
            self._store.drop_lead(page_id, reading.key)
            by_site = self._store.add_sighting(item_id, page_id, page, sighting)
            confidence = 1.0 if reading.key in self._given else either(by_site)
            if confidence >= self._min_confidence:
                found = Found(item_id, reading.cells, page.url, confidence)
                self.counts["items"] += self._store.release(found)
            if confidence >= SEED_CONFIDENCE:
                self._promote(Seed(reading.values, confidence, given=False))
        return sightings

    def _promote(self, seed: Seed) -> None:
        if not self._store.add_seed(seed):
            return
        self.counts["seeds_learnt"] += 1
        self._index.add(seed.key)
        terms = [term for value in seed.values for term in search_terms(value)]
        for page in self._store.search(terms, seed.key):
            self._add_lead(page.id, page.site, page.headline, seed.key)

    def _add_lead(self, page_id: int, site: str, headline: str, key: Key) -> None:
        subject = key[self._relation.naming_field] in headline
        self._store.add_lead(site, Lead(page_id, key, subject))
        self._sites[site].leads += 1
        self.counts["leads"] += 1
        self._changed[site] = self._unsettled[site] = None

    def _study(self, site: str, *, final: bool) -> None:
        state = self._sites[site]
        state.studied_at = state.pages, state.leads
        lessons = self._lessons(site)
        if not lessons:
            return
        sample = [self._load(page_id) for page_id in self._store.sample(site, SAMPLE_SIZE)]
        for candidate in induce(self._relation, list(lessons), sample, self._store.rules(site)):
            if not (final or is_established(candidate)):
                break
            self._store.add_rule(candidate.rule)
            self.counts[f"patterns/{candidate.rule.pattern.kind}"] += 1
            for lesson in candidate.explained:
                self._store.drop_lead(lessons[lesson], lesson.seed.key)
            self._unsettled[site] = None

    def _lessons(self, site: str) -> dict[Lesson, int]:
        """The site's best leads that prove true, each with its page's id."""
        lessons: dict[Lesson, int] = {}
        for _ in range(MAX_VETTING_ROUNDS):
            lessons.clear()
            leads = self._store.leads(
                site, limit=MAX_LESSONS, per_seed=LESSONS_PER_SEED, per_page=LESSONS_PER_PAGE
            )
            for lead in leads:
                page = self._load(lead.page)
                if stands_on(page, lead.key):
                    lessons[Lesson(page, self._store.seed(lead.key), lead.subject)] = lead.page
                else:
                    self._store.drop_lead(lead.page, lead.key)
            if len(lessons) == len(leads):
                break
        return lessons


def _is_exhausted(sightings: list[Sighting]) -> bool:
    """A page about one item has nothing more to give once that item is read."""
    return any(sighting.rule.pattern.one_per_page for sighting in sightings)
