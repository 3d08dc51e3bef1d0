"""The bootstrap loop: seeds teach rules, rules find items, and the best items become seeds.

1. A new page is read with its site's rules and searched for seeds. A new seed is looked up among
   the stored pages. Either way, a seed on a page where no rule read it is a *lead*.
2. A site's leads are studied each time they have grown by half, or its pages have while the
   sample is small or it has no rule, so the work of learning is logarithmic in the site's size.
3. A rule is never withdrawn, so no item is. In mid-crawl only established rules are adopted; the
   others wait for `settle`, when there is nothing more to learn from.
4. A new rule queues its site's stored pages. A few are read with each page that arrives, and the
   rest by `settle`.
5. An item that lacks a field waits for `settle`, and is dropped if a fuller one has its values.
   One with a sign, as `S24+`, waits too: an item without it has the first claim to their id.
6. All progress is in the store, so a new learner on the same store goes on where the last ended.
   Memory holds only bounded caches and the best seeds.
7. A page may come with the *scan* of another learner. If that had the same rules, the page is
   taken in without being read, and with the same result.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from harvest_core.page import read_document
from harvest_core.page.document import ParsedResponse, text_to_keep
from harvest_core.page.urls import site_of

from .diagnosis import Diagnosis, SeedWatch
from .gaps import PARTS
from .identities import has_signs, release, signed_id
from .page import Page
from .page_cache import PageCache
from .patterns import Reading
from .rules import Outcome, Rule, read_page
from .scans import Basis, Scan
from .scoring import either
from .sections import MAX_SECTIONS
from .seeds import MIN_VALUES, Relation, Seed, SeedIndex
from .store import Found, Lead, Origin, Store
from .studying import SAMPLE_SIZE, Student, is_due
from .text import Key, is_part_of, search_terms

MIN_CONFIDENCE = 0.5
SEED_CONFIDENCE = 0.7
MAX_STORED_PAGES = 100_000
MAX_STORED_BYTES = 2 * 1024**3
MAX_INDEXED_SEEDS = 150_000
"""New pages are searched for this many seeds. At the limit, the better half is kept."""
MAX_TAUGHT_EXAMPLES = 10
BACKLOG_PER_PAGE = 8
MAX_PAGES_APART = 1000
LONG_LIST = 1000
TERMS_PER_SEARCH = 5
"""Loading this many stored terms costs far less than a search among them."""


class Learner:
    """`on_read` is told a page's URL and its number of new items, each time that it is read.

    `rules` are adopted as they are. Without `learning` they are all there is, and only the pages
    of `kept_sites` are stored.
    """

    def __init__(
        self,
        relation: Relation,
        store: Store,
        *,
        min_confidence: float = MIN_CONFIDENCE,
        max_pages: int = MAX_STORED_PAGES,
        max_bytes: int = MAX_STORED_BYTES,
        rules: Iterable[Rule] = (),
        learning: bool = True,
        kept_sites: Collection[str] = (),
        on_read: Callable[[str, int], None] | None = None,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.apart: dict[str, None] = {}
        """The pages that list other things in the seeds' markup."""
        self._store = store
        self._min_confidence = min_confidence
        self._bounds = max_pages, max_bytes
        self._learning = learning
        self._kept_sites = kept_sites
        self._on_read = on_read
        self._given = {seed.key for seed in relation.seeds}
        self._watch = SeedWatch(relation, store)
        self._changed: dict[str, None] = {}
        self._pages = PageCache(store)
        self._signs: dict[object, set[str]] = defaultdict(set)
        for seed in relation.seeds:
            if any(seed.key):
                store.add_seed(seed, Origin.USER)
        for rule in rules:
            store.add_rule(rule)
        taught = store.first_seeds(Origin.SPIDER, max(MAX_TAUGHT_EXAMPLES - len(self._given), 0))
        self.relation = Relation(relation.fields, (*relation.seeds, *taught))
        self._index_best(MAX_INDEXED_SEEDS)

    def add_seed(self, item: Mapping[str, str]) -> bool:
        """Take one of the spider's items as a seed, and return whether it is a new one."""
        fields = self.relation.fields
        seed = Seed(tuple(item.get(field, "") for field in fields))
        if sum(map(bool, seed.key)) < MIN_VALUES:
            return False
        self._store.mark_taught(signed_id(seed.values))
        examples = self.relation.seeds
        if len(examples) < MAX_TAUGHT_EXAMPLES and all(x.key != seed.key for x in examples):
            self.relation = Relation(fields, (*examples, seed))
        if not (self._learning and self._store.add_seed(seed, Origin.SPIDER)):
            return False
        self.counts["seeds_taught"] += 1
        self._look_for(seed)
        return True

    def seeds_to_search(self, site: str, limit: int) -> list[Seed]:
        """The best seeds not yet read on a site. Each is handed out once for that site."""
        return self._store.take_unsearched(site, limit)

    def rules(self) -> list[Rule]:
        return self._store.all_rules()

    def diagnose(self) -> Diagnosis:
        return self._watch.diagnose()

    def basis(self, url: str) -> Basis:
        site = site_of(url)
        return Basis(self._store.rules(site), self._schema(site).naming_field)

    def scan(self, response: ParsedResponse) -> Scan:
        """Read a page, and change nothing. Raises `PageError` for one past a limit."""
        return self._scan(Page(read_document(response)))

    def observe(self, response: ParsedResponse, scan: Scan | None = None) -> None:
        """Take in a page. Raises `PageError`, with nothing changed, for one past a limit."""
        self._pages.arrived.clear()
        url, site = response.url, site_of(response.url)
        if not scan or scan.basis != self.basis(url):
            scan = self.scan(response)
        if self._widen(url, scan.outcome):
            scan = self.scan(response)
        page = scan.source if isinstance(scan.source, Page) else None
        is_new = self._store.visit(url)
        self.counts["pages" if page else "pages_from_others"] += is_new
        self._take(url, scan)
        if not self._learning:
            if site in self._kept_sites:
                self._store.add_page(url, text_to_keep(response))
                self.counts["pages_evicted"] += self._store.evict_pages(*self._bounds)
            return
        read = {value for sighting in scan.outcome.sightings for value in sighting.reading.key}
        wording = None if scan.outcome.is_exhaustive else scan.wording
        page_id = None
        if wording or self._store.would_sample(url, SAMPLE_SIZE):
            page_id = self._store.add_page(url, text_to_keep(response))
        if wording and page_id is not None:
            self._store.open_page(page_id, wording)
            for text in (wording.shown, wording.in_data):
                for key in self._index.on(text, read):
                    self._add_lead(page_id, site, wording.headline, key)
        self._watch.look(url, wording.has if wording else read.__contains__)
        progress = self._store.progress(site)
        if wording and progress.leads:
            progress = progress._replace(unsettled=True)
            self._changed[site] = None
        self._store.save_progress(progress._replace(pages=progress.pages + is_new))
        if page_id is not None:
            self._pages.arrived |= {page_id: page} if page else {}
            self.counts["pages_evicted"] += self._store.evict_pages(*self._bounds)

    def advance(self) -> Iterator[None]:
        """Do a bounded share of the learning that is due.

        Like `settle`, it pauses wherever the store is consistent. If a step raises, a new call
        goes on with the next.
        """
        while self._changed:
            site, _ = self._changed.popitem()
            if is_due(self._store.progress(site), has_rules=bool(self._store.rules(site))):
                self._study(site, final=False)
                yield
        for _ in zip(range(BACKLOG_PER_PAGE), self._read_backlog(), strict=False):
            yield
        self._pages.arrived.clear()

    def settle(self) -> Iterator[None]:
        """Learn all that the pages so far can teach, starting where the evidence is strongest."""
        yield from self._read_backlog()
        while (site := self._store.next_unsettled()) is not None:
            self._study(site, final=True)
            yield
            yield from self._read_backlog()
        while found := self._store.next_held():
            self._release_unless_covered(found)
            yield

    def _release_unless_covered(self, found: Found) -> None:
        key, naming = Reading(found.cells).key, self._schema(site_of(found.url)).naming_field
        for other in self._store.keys_named(key[naming]):
            if other != key and is_part_of(key, other):
                return
        self._credit(found.url, release(self._store, found, naming) is not None)

    def _credit(self, url: str, new_items: int) -> None:
        self.counts["items"] += new_items
        if self._on_read:
            self._on_read(url, int(new_items))

    def _read_backlog(self) -> Iterator[None]:
        while (page_id := self._store.next_unread()) is not None:
            scan = self._scan(page := self._pages.load(page_id, keep=False))
            if self._widen(page.url, scan.outcome):
                scan = self._scan(page)
            self._take(page.url, scan)
            if scan.outcome.is_exhaustive:
                self._store.close_page(page_id)
            else:
                self._store.drop_leads(page_id, (x.reading.key for x in scan.outcome.sightings))
            yield

    def _scan(self, page: Page) -> Scan:
        basis = self.basis(page.url)
        return Scan(basis, read_page(basis.rules, page, self._schema(page.site)), page)

    def _take(self, url: str, scan: Scan) -> None:
        outcome, naming = scan.outcome, scan.basis.naming_field
        sightings, gaps, new_items = outcome.sightings, list(outcome.gaps), 0
        elsewhere = None
        self._store.expect(long_list=(is_long := len(sightings) >= LONG_LIST))
        if self._learning and is_long:
            elsewhere = self._store.terms_beside(url, TERMS_PER_SEARCH * len(sightings))
        for sighting in sightings:
            reading, item_id = sighting.reading, signed_id(sighting.reading.values)
            by_site = self._store.add_sighting(item_id, url, sighting)
            confidence = 1.0 if reading.key in self._given else either(by_site)
            if confidence >= self._min_confidence:
                found = Found(item_id, reading.cells, url, confidence)
                if reading.whole and not has_signs(reading.values):
                    new_items += bool(release(self._store, found, naming, reading))
                else:
                    self._store.hold(found)
            elif self._min_confidence <= MIN_CONFIDENCE:  # a higher bar is the user's own choice
                gaps.append(PARTS.join(filter(None, reading.values)))
            if self._learning and confidence >= SEED_CONFIDENCE and reading.whole:
                seed = Seed(reading.values, confidence, given=False)
                if self._store.add_seed(seed, Origin.LEARNT, len(by_site)):
                    self.counts["seeds_learnt"] += 1
                    self._look_for(seed, elsewhere)
        self._store.set_gaps(url, gaps)
        self._credit(url, new_items)
        self.apart.pop(url, None)
        if outcome.apart and len(self.apart) < MAX_PAGES_APART:
            self.apart[url] = None

    def _widen(self, url: str, outcome: Outcome) -> bool:
        """Read the lists set apart, if they are many or one proves to be more of the same."""
        if not self._learning:
            return False
        wider = [
            replace(rule, section=None)
            for rule in dict.fromkeys(sighting.rule for sighting in outcome.sightings)
            if rule.section and rule.section.difference(url)
        ]
        for rule, sign in outcome.apart.items():
            (known := self._signs[rule.site, rule.section, rule.captions]).add(sign)
            if len(known) > MAX_SECTIONS:
                wider.append(replace(rule, section=None, captions=()))
        return sum(map(self._store.add_rule, wider)) > 0

    def _schema(self, site: str) -> Relation:
        """Where there are no seeds, a rule's examples tell which field names an item."""
        if self.relation.seeds or not (rules := self._store.rules(site)):
            return self.relation
        return Relation(self.relation.fields, tuple(map(Seed, rules[0].examples)))

    def _index_best(self, limit: int) -> None:
        self._index = SeedIndex()
        for key in self._store.best_seed_keys(limit):
            if self._index.size >= limit:
                break
            self._index.add(key)

    def _look_for(self, seed: Seed, stored_terms: set[str] | None = None) -> None:
        """Search the stored pages for a new seed, and from now on each page that arrives."""
        if self._index.size >= MAX_INDEXED_SEEDS:
            self._index_best(MAX_INDEXED_SEEDS // 2)
        self._index.add(seed.key)
        if stored_terms == set():
            return
        filled = (value for value, folded in zip(seed.values, seed.key, strict=True) if folded)
        terms: list[str] = []
        for value in filled:
            terms += search_terms(value)
            if stored_terms is not None and not stored_terms.issuperset(terms):
                return
        for page in self._store.search(terms, seed.key):
            self._add_lead(page.id, page.site, page.headline, seed.key)

    def _add_lead(self, page_id: int, site: str, headline: str, key: Key) -> None:
        name = key[self.relation.naming_field]
        if self._store.add_lead(site, Lead(page_id, key, bool(name) and name in headline)):
            progress = self._store.progress(site)
            self._store.save_progress(progress._replace(leads=progress.leads + 1, unsettled=True))
            self.counts["leads"] += 1
            self._changed[site] = None

    def _study(self, site: str, *, final: bool) -> None:
        Student(self.relation, self._store, self._pages, self.counts).study(site, final=final)
