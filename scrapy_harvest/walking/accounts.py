"""What each pass has given, as the book has it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from harvest_core.rows.coverage import Coverage
from harvest_core.rows.lists import ListPage, judge_lists
from harvest_core.rows.outcome import Outcome
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.walking.book import Shelf
from scrapy_harvest.walking.sampling import Sampling
from scrapy_harvest.walking.walk import RECORD, SEARCH, Pass, Walk, search_at

_AT_A_TIME = 1000


@dataclass(frozen=True)
class ListAccount:
    url: str
    coverage: Coverage
    pages: list[ListPage]

    @cached_property
    def stated(self) -> int:
        """The number of records that it firmly states, if any."""
        counts = (page.counts[0] for page in self.pages if page.counts)
        firm = (c.value for c in counts if not (c.guessed_from or c.approximate or c.at_least))
        return min(firm, default=0)


@dataclass
class Account:
    its: Pass
    shelf: Shelf
    #: The records that no earlier pass had.
    new: int = 0
    is_begun: bool = False
    is_sampled: bool = False
    is_cut: bool = False
    lists: list[ListAccount] = field(default_factory=list)
    #: The planner's verdict, in a pass through a search.
    search: Coverage | None = None
    #: The pages that could not be had, other than those of lists and of records.
    faults: list[str] = field(default_factory=list)

    @cached_property
    def records(self) -> set[int]:
        """The hashes of the ids of all that it has shown."""
        keys, found = (key for key, _ in self.shelf.items(f"seen {self.its.name}")), set[int]()
        while some := list(islice(keys, _AT_A_TIME)):
            found.update(map(hash, filter(None, self.shelf.get_all("record", some))))
        return found

    @property
    def name(self) -> str:
        return self.its.in_words(0 if self.is_sampled else len(self.lists))

    @property
    def extent(self) -> str:
        if not self.is_begun:
            return "no"
        return "a sample" if self.is_sampled else "all" if self.has_ended else "a part"

    @property
    def has_ended(self) -> bool:
        """Whether all of it was read, with nothing to doubt."""
        verdicts = [one.coverage for one in self.lists] + [self.search] * bool(self.search)
        is_sound = all(one and one.verdict.is_success for one in verdicts) and not self.faults
        return self.is_begun and is_sound and not (self.is_sampled or self.is_cut)


def accounts_of(walk: Walk, stop: str = "", is_limit: bool = False) -> list[Account]:
    """`stop` and `is_limit` are as for `judge_lists`."""
    shelf, sampling = walk.shelf, Sampling(walk)
    begun = dict(shelf.items("begun"))
    searches = [search_at(name.partition(" ")[2]) for name in begun if name.startswith(SEARCH)]
    faults = defaultdict(list)
    for _, (job, name, text) in shelf.items("fault"):
        if job != RECORD:
            faults[name].append(text)
    accounts = []
    for its in (*walk.passes, *sorted(searches, key=lambda one: one.name)):
        account = Account(its, shelf, shelf.count(f"new {its.name}"), its.name in begun)
        if shelf.has(f"parked {its.name}"):
            account.is_cut = sampling.is_free(its) and sampling.is_dry(its)
            account.is_sampled = not account.is_cut
        account.is_sampled |= its.way.by is By.NUMBERS and not account.new
        pages = [ListPage.from_dict(data) for _, data in shelf.items(f"facts {its.name}")]
        by_series = defaultdict(list)
        for page in sorted(pages, key=lambda one: one.number):
            by_series[page.series].append(page)
        series = {page.url: page.series for page in sorted(pages, key=lambda one: -one.number)}
        for one in judge_lists(pages, stop, is_limit):
            url = shelf.get(f"lists {its.name}", one.source) or one.source
            account.lists.append(ListAccount(url, one.coverage, by_series[series[one.source]]))
        if stored := shelf.get("searched", its.name):
            account.search = Outcome.from_dict("", stored).coverage
        account.faults = sorted(faults[its.name])
        accounts.append(account)
    return accounts
