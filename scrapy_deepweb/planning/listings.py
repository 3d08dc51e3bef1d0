"""Reading a query's result list, page by page, and no page twice.

A list is cut at the cap in one of three ways: it has no next page, its next page repeats an earlier
one, or its next page is refused. Once two lists were refused at the cap, none is read past it.
A site may also withhold a list altogether and ask for a narrower search. That query overflows too.
Such a site seldom cuts lists, so its longest passes for whole unless its length looks like a cap.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harvest_core.forms.widgets import Option
from harvest_core.rows.records import Total

from .answers import Blank, Cursor, Failure, Page
from .asking import Asking
from .counts import Counts, is_common_cap, looks_like_limit
from .fields import Query
from .lengths import Lengths
from .look_alikes import LookAlikes
from .records import Records, RecordSet, record_set
from .tallies import Tallies, Tally
from .tasks import Promise, Tasks

TRIES_OF_A_DOUBTED_BLANK = 2
REFUSALS_THAT_SHOW_A_CAP = 2


@dataclass
class Listing:
    """What has been read of one query's results."""

    query: Query
    numbers: list[int] = field(default_factory=list)
    total: Total | None = None
    next: Cursor | None = None
    pages: int = 0
    ended: bool = False
    failure: str | None = None
    blank: Blank | None = None
    reading: Promise[None] | None = None
    options: Mapping[str, tuple[Option, ...]] = field(default_factory=dict)
    counts: Mapping[str, Tally] = field(default_factory=dict)
    unsure_end: bool = False
    """Whether reading was given up where the list may have gone on."""
    withheld: bool = False
    """Whether the site refused the query as too broad."""
    below: RecordSet = 0
    """Of a root, the records that narrower queries gave. Their cells may not show it."""
    places: int = 0
    """Its length, if each page but the last were full."""
    last_page: int = 0
    """The number of rows on that."""
    is_recheck: bool = False
    """Whether it was read before, and a blank page is not taken at its word."""
    page_marks: set[int] = field(default_factory=set)
    contents: Counter[str] = field(default_factory=Counter)

    @property
    def records(self) -> RecordSet:
        return record_set(self.numbers)

    def records_after(self, count: int) -> RecordSet:
        """Those that were not among the first `count` records of the crawl."""
        return self.records >> count << count

    @property
    def matches(self) -> bool:
        """Whether the query is known to match records."""
        return bool(self.numbers) or self.withheld

    @property
    def has_more(self) -> bool:
        return not self.ended and self.failure is None


class Listings:
    def __init__(self, tasks: Tasks, records: Records, counts: Counts) -> None:
        self.asking = Asking(tasks)
        self.tallies = Tallies()
        self.offered: defaultdict[str, dict[str, Option]] = defaultdict(dict)
        """By field and value, the options of any page."""
        self.keyed = True
        self.look_alikes = LookAlikes(records)
        self.passing: RecordSet = 0
        """Records that came or went during the crawl, so that a list may rightly lack them."""
        self.presumed_whole: Listing | None = None
        """The longest list, while nothing shows that the site has a cap."""
        self.knows_controls = False
        """Until it is known which options filter, rows cannot contradict a query."""
        self.last_gain = 0
        """The number of answers when a record was last new."""
        self._false_wordings: set[str] = set()
        """Wordings of blank pages that stood where records are known to be."""
        self._refusal: str | None = None
        """The wording that the broadest search got, if it was blank and did not say why."""
        self._tasks, self._records, self._counts = tasks, records, counts
        self._listings: dict[Query, Listing] = {}
        self._lengths = Lengths()
        self._marks_last_page = self._withholds = False
        self._longest_trusted = 0
        self._refusals: Counter[int] = Counter()

    @property
    def page_size(self) -> int:
        return self._lengths.page_size

    def __len__(self) -> int:
        return len(self._listings)

    def __iter__(self) -> Iterator[Listing]:
        return iter(self._listings.values())

    def __contains__(self, query: Query) -> bool:
        return query in self._listings

    def failed(self) -> list[Listing]:
        """A page refused at the cap is no failure."""
        cap = self._counts.cap if len(self._records) > self._counts.cap else None
        return [one for one in self._listings.values() if one.failure and len(one.numbers) != cap]

    def blanks_are_doubtful(self) -> bool:
        """A site has one way to say "nothing", and may have another for a page past the cap."""
        short = (one for one in self._listings.values() if len(one.numbers) < self._counts.cap)
        wordings = {listing.blank.wording for listing in short if listing.blank}
        return len(wordings) > 1 or bool(self._false_wordings) or self._refusal in wordings

    def lengths(self) -> set[int]:
        """Of the lists that were read to their end."""
        return {len(listing.numbers) for listing in self._listings.values() if listing.ended}

    def forget(self, name: str) -> None:
        """Drop the listings that were asked with a wrong idea of this field."""
        self._listings = {q: listing for q, listing in self._listings.items() if not q.fixes(name)}

    def rename(self, meant: Callable[[Query], Query]) -> None:
        """File the listings under the queries that they turned out to be."""
        for listing in self._listings.values():
            listing.query = meant(listing.query)
        self._listings = {listing.query: listing for listing in self._listings.values()}

    def forget_blanks(self) -> None:
        """Before any list had been seen, a page with a row or two could pass for blank."""
        self._listings = {q: listing for q, listing in self._listings.items() if listing.matches}
        self.asking.forget_wordings()

    def note_blank_root(self, root: Query) -> None:
        """If narrower searches have rows, this one was refused, and so may others like it be."""
        if (listing := self._listings.get(root)) and listing.blank and listing.blank.is_unclear:
            self._refusal = listing.blank.wording

    def take_for_withheld(self, root: Query) -> Listing:
        self._listings[root] = Listing(root, pages=1, ended=True, unsure_end=True, withheld=True)
        return self._listings[root]

    async def open(self, query: Query) -> Listing:
        """The query's listing, with at least its first page read."""
        listing = self._listings.setdefault(query, Listing(query))
        if not listing.pages:
            await self.turn_page(listing)
        if listing.blank and not listing.numbers:
            must_match = self.knows_controls and self._records.matching(query) & ~self.passing
            if (must_match or self.asking.is_flaky) and not listing.is_recheck:
                self._listings[query] = Listing(query, is_recheck=True)
                return await self.open(query)
            if must_match:
                self._false_wordings.add(listing.blank.wording)
                listing.failure = "the page has no rows, though records are known to match"
                listing.pages, listing.ended = 0, False
        return listing

    async def open_again(self, query: Query) -> Listing:
        """The query's first page as it is now. What was read before stays as it was."""
        await self.turn_page(listing := Listing(query, is_recheck=True))
        return listing

    async def read(self, query: Query) -> Listing:
        listing = await self.open(query)
        while listing.has_more:
            await self.turn_page(listing)
        return listing

    async def turn_page(self, listing: Listing) -> None:
        if listing.has_more:
            if listing.reading is None or listing.reading.done:
                listing.reading = self._tasks.spawn(self._read_page(listing))
            await listing.reading

    def known(self, listing: Listing) -> RecordSet:
        """The records that its list or a narrower one showed, and those whose cells match."""
        return listing.records | listing.below | self._records.matching(listing.query)

    def gather_below(self, roots: Sequence[Query]) -> None:
        """Credit each root with the records of the lists below it. All fix the same fields."""
        names = {name for name, _ in roots[0].terms}
        for listing in self:
            root = Query(tuple(term for term in listing.query.terms if term[0] in names))
            if len(root.terms) == len(names) and root in self._listings:
                self._listings[root].below |= listing.records

    def is_whole(self, listing: Listing, *, unless_sure: bool = False) -> bool:
        """Whether the list ended by itself, and not at a length that may be a cap, or surely is."""
        length = len(listing.numbers)
        if not self.ended_well(listing):
            return False
        if not length or listing is self.presumed_whole:
            return True
        if length >= self._counts.cap:
            return self._trusts_longest(length)
        is_cut = self._lengths.are_cut if unless_sure else self._lengths.may_be_cut
        return self._counts.exact(listing.total) == length or not is_cut(listing.places)

    def ended_well(self, listing: Listing) -> bool:
        """Whether nothing but its length speaks against the list."""
        length = len(listing.numbers)
        return (
            listing.ended
            and not listing.unsure_end
            and len(set(listing.numbers)) == length  # a shifting order repeats some and skips some
            and not self._counts.promises_more(listing.total, length)
        )

    def looks_uncut(self, listing: Listing) -> bool:
        """For the longest list, where nothing can narrow it: by its length and its total alone."""
        length, total = len(listing.numbers), listing.total
        if length != self._counts.cap or length == self._counts.given_cap:
            return False
        may_be_cap = looks_like_limit(length) or length % self.page_size == 0
        if self._counts.hint(total) == length:
            may_be_cap = is_common_cap(length)
        may_be_cap |= self._is_common_length(length) or bool(total and total.at_least)
        return self.ended_well(listing) and not may_be_cap

    def note_cut(self, listing: Listing) -> None:
        """The list lacks a record that belongs in it."""
        if self.ended_well(listing):
            listing.unsure_end = True
            self._lengths.note_cut(listing.places)

    def trusted_a_cut_list(self) -> bool:
        """Whether the longest list passed for whole before others showed it to be at a cap."""
        cap = self._counts.cap
        return cap == self._longest_trusted > 0 and self._is_common_length(cap)

    def _trusts_longest(self, length: int) -> bool:
        if not self._withholds or self._counts.given_cap or looks_like_limit(length):
            return False
        if self._is_common_length(length):
            return False
        self._longest_trusted = length
        return True

    def _is_common_length(self, length: int) -> bool:
        return len({one.records for one in self if one.ended and len(one.numbers) == length}) > 1

    def _met_cap(self, listing: Listing) -> bool:
        length = len(listing.numbers)
        return 0 < length == self._counts.cap and self._refusals[length] >= REFUSALS_THAT_SHOW_A_CAP

    async def _read_page(self, listing: Listing) -> None:
        if self._met_cap(listing):
            listing.ended = listing.unsure_end = True
            return
        answer = await self.asking.fetch(listing.query, listing.next, recheck=listing.is_recheck)
        if isinstance(answer, Blank) and answer.too_broad:
            listing.withheld, listing.unsure_end = not listing.pages, True
            self._withholds |= listing.withheld and bool(listing.query.terms)
            answer = Page(())
        elif isinstance(answer, Blank):
            answer = await self._explain(listing, answer)
        if isinstance(answer, Failure):
            listing.failure = answer.reason
            self._refusals[len(listing.numbers)] += 1
        await self.asking.note_outcome(failed=isinstance(answer, Failure))
        if isinstance(answer, Failure):
            return
        if not listing.pages:
            listing.total = answer.total or self._count_beside(listing.query)
            listing.options = answer.options
            for name, options in answer.options.items():
                self.offered[name].update((option.value, option) for option in options)
            listing.counts = self.tallies.note(answer.counts, [row.id for row in answer.rows[:3]])
            self._counts.note_stated(listing.total)
        if self._repeats(listing, answer):
            answer = Page(())
        self._take_rows(listing, answer)
        listing.pages += 1
        listing.next, listing.ended = answer.next, answer.next is None
        length = len(listing.numbers)
        if listing.ended:
            listing.page_marks.clear()
            listing.contents.clear()
            if length:
                self._lengths.note_end(
                    listing.query, listing.places, hash(frozenset(listing.numbers))
                )
            if 0 < length < self._counts.cap and not listing.unsure_end:
                self._counts.note_whole_list(listing.total, length)
        self._counts.note_length(length)
        if length > (self._counts.hint(listing.total) or length):
            self._counts.note_found(listing.total, len(set(listing.numbers)))

    def _count_beside(self, query: Query) -> Total | None:
        """What a broader list's page said of this one. It is tested like any other total."""
        for name, term in query.terms:
            broader = self._listings.get(query.without(name))
            counts = broader.counts.get(name, {}) if broader else {}
            if isinstance(term, tuple) and len(term) == 1 and term[0] in counts:
                return Total(counts[term[0]])
        return None

    def _repeats(self, listing: Listing, page: Page) -> bool:
        if page.keyed:  # in a shifting order, the same rows may come in another sequence
            marks = {hash(row.id) for row in page.rows}
            is_repeat = marks <= listing.page_marks
            listing.page_marks |= marks
            return is_repeat
        mark = hash(tuple(sorted(row.id for row in page.rows)))
        if mark not in listing.page_marks:
            listing.page_marks.add(mark)
            return False
        if len(page.rows) < self.page_size or len({r.id for r in page.rows}) > 1:
            return True
        # A full page of look-alikes. A site repeats pages at its cap, or at the end of every list.
        may_repeat = len(listing.numbers) >= self._counts.cap or not self._marks_last_page
        listing.unsure_end = page.next is not None and may_repeat
        return listing.unsure_end

    def _take_rows(self, listing: Listing, page: Page) -> None:
        if page.rows:
            self.asking.known_good = self.asking.known_good or listing.query
            self.keyed &= page.keyed
            self._marks_last_page |= page.next is None
            self._lengths.page_size = max(self.page_size, len(page.rows))
            if listing.last_page:
                self._lengths.note_inner_page(listing.last_page)
            listing.last_page = len(page.rows)
            listing.places = listing.pages * self.page_size + len(page.rows)
        if self.knows_controls:
            self._records.check(listing.query, page.rows, is_full=len(page.rows) == self.page_size)
        before = len(self._records)
        if page.keyed:
            listing.numbers += self._records.add(page.rows)
        else:
            listing.numbers += self.look_alikes.add(page.rows, listing.contents)
        if len(self._records) > before:
            self.last_gain = self.asking.answered

    async def _explain(self, listing: Listing, blank: Blank) -> Page | Failure:
        """Decide whether a blank page is an empty result."""
        is_promised = (
            listing.last_page == self.page_size and len(listing.numbers) < self._counts.cap
        )
        tries = int(is_promised or listing.is_recheck)
        if self.asking.is_flaky:
            listing.is_recheck, tries = not listing.pages, TRIES_OF_A_DOUBTED_BLANK
        answer = await self.asking.explain(listing.query, listing.next, blank, tries)
        if not isinstance(answer, Blank):
            return answer
        listing.blank = answer
        return Page(())
