"""Reading a query's result list, page by page, and no page twice.

A page without rows is not taken for "no results" on sight. The first time its wording appears, a
query known to have rows is asked again, and then the same query. Only if the first still has its
rows and the second is still blank is that wording the site's way to say "nothing". If the known
query comes back blank too, we are blocked.

A list is cut at the cap in one of three ways: it has no next page, its next page repeats an earlier
one, or its next page is refused. Once two lists were refused at the cap, none is read past it.
A site may also withhold a list altogether and ask for a narrower search. That query overflows too.
Such a site seldom cuts lists, so its longest passes for whole unless its length looks like a cap.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from harvest_core.rows.records import Total

from .answers import Answer, Ask, Blank, Cursor, Failure, Page
from .counts import Counts, looks_like_limit
from .fields import Option, Query, Span
from .look_alikes import LookAlikes
from .records import Records, RecordSet, record_set
from .tasks import Promise, Tasks

MAX_FAILURES_IN_A_ROW = 12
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
    unsure_end: bool = False
    """Whether reading was given up where the list may have gone on."""
    withheld: bool = False
    """Whether the site refused the query as too broad."""
    page_marks: set[int] = field(default_factory=set)
    contents: Counter[str] = field(default_factory=Counter)

    @property
    def records(self) -> RecordSet:
        return record_set(self.numbers)

    @property
    def matches(self) -> bool:
        """Whether the query is known to match records."""
        return bool(self.numbers) or self.withheld

    @property
    def has_more(self) -> bool:
        return not self.ended and self.failure is None


class Listings:
    def __init__(self, tasks: Tasks, records: Records, counts: Counts) -> None:
        self.outbox: dict[str, Ask] = {}
        self.page_size = 1
        self.stopped: str | None = None
        self.keyed = True
        self.look_alikes = LookAlikes(records)
        self._empty_wordings: set[str] = set()
        self._false_wordings: set[str] = set()
        """Wordings of blank pages that stood where records are known to be."""
        self._refusal: str | None = None
        """The wording that the broadest search got, if it was blank and did not say why."""
        self.excluded_maximum: dict[str, Decimal] = {}
        """For ranges that leave out their maximum, the step to add to it."""
        self._tasks, self._records, self._counts = tasks, records, counts
        self._listings: dict[Query, Listing] = {}
        self._awaited: dict[Ask, Promise[Answer]] = {}
        self._trials: dict[str, Promise[Answer]] = {}
        self._known_good: Query | None = None
        self._marks_last_page = self._withholds = False
        self._longest_trusted = 0
        self._refusals: Counter[int] = Counter()
        self._asked = self._failures_in_a_row = 0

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

    def forget_blanks(self) -> None:
        """Before any list had been seen, a page with a row or two could pass for blank."""
        self._listings = {q: listing for q, listing in self._listings.items() if listing.matches}
        self._empty_wordings.clear()

    def note_blank_root(self, root: Query) -> None:
        """If narrower searches have rows, this one was refused, and so may others like it be."""
        if (listing := self._listings.get(root)) and listing.blank and listing.blank.is_unclear:
            self._refusal = listing.blank.wording

    def take_for_withheld(self, root: Query) -> Listing:
        self._listings[root] = Listing(root, pages=1, ended=True, unsure_end=True, withheld=True)
        return self._listings[root]

    def deliver(self, ask: Ask, answer: Answer) -> None:
        self.outbox.pop(ask.key, None)
        self._tasks.keep(self._awaited.pop(ask), answer)

    async def open(self, query: Query) -> Listing:
        """The query's listing, with at least its first page read."""
        listing = self._listings.setdefault(query, Listing(query))
        if not listing.pages:
            await self.turn_page(listing)
        if listing.blank and not listing.numbers and self._records.matching(query):
            self._false_wordings.add(listing.blank.wording)
            listing.failure = "the page has no rows, though records are known to match"
            listing.pages, listing.ended = 0, False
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
        """The records that its list showed, and those whose own cells match its query."""
        return listing.records | self._records.matching(listing.query)

    def is_whole(self, listing: Listing) -> bool:
        """Whether the list ended by itself, and not at the cap."""
        length = len(listing.numbers)
        return (
            listing.ended
            and not listing.unsure_end
            and (length < self._counts.cap or not length or self._trusts_longest(length))
            and len(set(listing.numbers)) == length  # a shifting order repeats some and skips some
            and not self._counts.promises_more(listing.total, length)
        )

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
        answer = await self._fetch(listing.query, listing.next)
        if isinstance(answer, Blank) and answer.too_broad:
            listing.withheld, listing.unsure_end = not listing.pages, True
            self._withholds |= listing.withheld and bool(listing.query.terms)
            answer = Page(())
        elif isinstance(answer, Blank):
            answer = await self._explain(listing, answer)
        if isinstance(answer, Failure):
            listing.failure = answer.reason
            self._refusals[len(listing.numbers)] += 1
            await self._note_failure()
            return
        self._failures_in_a_row = 0
        if not listing.pages:
            listing.total, listing.options = answer.total, answer.options
            self._counts.note_stated(answer.total)
        if self._repeats(listing, answer):
            answer = Page(())
        self._take_rows(listing, answer)
        listing.pages += 1
        listing.next, listing.ended = answer.next, answer.next is None
        length = len(listing.numbers)
        if listing.ended:
            listing.page_marks.clear()
            listing.contents.clear()
            if 0 < length < self._counts.cap and not listing.unsure_end:
                self._counts.note_whole_list(listing.total, length)
        self._counts.note_length(length)
        if length > (self._counts.hint(listing.total) or length):
            self._counts.note_found(listing.total, len(set(listing.numbers)))

    def _repeats(self, listing: Listing, page: Page) -> bool:
        mark = hash(tuple(row.id for row in page.rows))
        if mark not in listing.page_marks:
            listing.page_marks.add(mark)
            return False
        if page.keyed or len(page.rows) < self.page_size or len({r.id for r in page.rows}) > 1:
            return True
        # A full page of look-alikes. A site repeats pages at its cap, or at the end of every list.
        may_repeat = len(listing.numbers) >= self._counts.cap or not self._marks_last_page
        listing.unsure_end = page.next is not None and may_repeat
        return listing.unsure_end

    def _take_rows(self, listing: Listing, page: Page) -> None:
        if page.rows:
            self._known_good = self._known_good or listing.query
            self.keyed &= page.keyed
            self._marks_last_page |= page.next is None
            self.page_size = max(self.page_size, len(page.rows))
        self._records.check(listing.query, page.rows)
        if page.keyed:
            listing.numbers += self._records.add(page.rows)
        else:
            listing.numbers += self.look_alikes.add(page.rows, listing.contents)

    def _fetch(self, query: Query, cursor: Cursor | None, recheck: bool = False) -> Promise[Answer]:
        for name, term in query.terms:
            if isinstance(term, Span) and term.high is not None and name in self.excluded_maximum:
                query = query.where(name, Span(term.low, term.high + self.excluded_maximum[name]))
        self._asked += 1
        ask = Ask(self._asked, query, cursor, recheck)
        self.outbox[ask.key] = ask
        self._awaited[ask] = Promise()
        return self._awaited[ask]

    async def _explain(self, listing: Listing, blank: Blank) -> Page | Failure:
        """Decide whether a blank page is an empty result."""
        wording = blank.wording
        if trial := self._trials.get(wording):
            await trial
        if wording not in self._empty_wordings:
            self._trials[wording] = self._tasks.spawn(self._try_again(listing, blank))
            again = await self._trials[wording]
            if not isinstance(again, Blank):
                return again
        listing.blank = blank
        return Page(())

    async def _try_again(self, listing: Listing, blank: Blank) -> Answer:
        if not await self._site_answers():
            return Failure("blocked")
        again = await self._fetch(listing.query, listing.next, recheck=True)
        if isinstance(again, Blank):
            if again != blank:
                return Failure("the page has no rows, and says something else each time")
            self._empty_wordings.add(blank.wording)
        return again

    async def _note_failure(self) -> None:
        self._failures_in_a_row += 1
        if self._failures_in_a_row == MAX_FAILURES_IN_A_ROW and await self._site_answers():
            self._failures_in_a_row = 0

    async def _site_answers(self) -> bool:
        if self._known_good is None:
            return True
        for _ in range(2):
            if isinstance(await self._fetch(self._known_good, None, recheck=True), Page):
                return True
        self.stopped = "The site stopped answering: a search that had results now has none."
        return False
