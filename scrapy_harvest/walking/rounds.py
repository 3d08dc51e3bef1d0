"""The order of a site's work. Each round begins when no task is open.

1. The passes, one after another. One that was sampled goes on if its sample had a new record.
2. The planner, on each list that may be capped, unless the other passes have made up for it.
3. The stray links, and gaps in the records' numbers. If one leads to a new record, all passes
   that were only sampled go on.
"""

from __future__ import annotations

from urllib.parse import parse_qsl

from scrapy_deepweb.sources.addresses import with_values
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.walking.accounts import accounts_of
from scrapy_harvest.walking.book import Task
from scrapy_harvest.walking.caps import capped_lists
from scrapy_harvest.walking.intake import Intake
from scrapy_harvest.walking.lists import Lists
from scrapy_harvest.walking.numbers import try_numbers
from scrapy_harvest.walking.records import Records
from scrapy_harvest.walking.sampling import Sampling
from scrapy_harvest.walking.sitemaps import ask_for_dates, read_sitemap, sitemap_task
from scrapy_harvest.walking.strays import follow_strays
from scrapy_harvest.walking.walk import LIST, LISTS, RECORD, SEARCH, Pass, Walk


class Rounds:
    def __init__(self, walk: Walk) -> None:
        self.walk, self._shelf = walk, walk.shelf
        self.intake = Intake(walk)
        self._lists = Lists(walk, self.intake)
        self._records = Records(walk, self.intake, self._lists)
        self._sampling = Sampling(walk)

    async def run(self, task: Task) -> None:
        """Any task but a search, which takes the planner."""
        if task.job == LIST:
            await self._lists.read(task)
        elif task.job == RECORD:
            await self._records.read(task)
        else:
            await read_sitemap(self.walk, self.intake, task)

    def advance(self) -> bool:
        """Begin the next round. False if there is none."""
        walk, shelf = self.walk, self._shelf
        if ask_for_dates(walk):
            return True
        passes = [its for its in walk.passes if its.way.by not in (By.LINKS, By.NUMBERS)]
        for its in passes:
            if not shelf.get("begun", its.name):
                self._begin(its)
                return True
            if self._resume(its):
                return True
        for its, is_proven in capped_lists(accounts_of(walk), shelf.count("records")):
            if not shelf.get("begun", its.name):
                self._begin(its, is_proven=is_proven)
                return True
        if walk.links and not shelf.get("begun", walk.links.name):
            self._begin(walk.links)
            return True
        for its in (one for one in walk.passes if one.way.by is By.NUMBERS):
            if not shelf.get("begun", its.name):
                self._begin(its)
                return True
        if any(shelf.count(f"new {its.name}") for its in walk.passes if its not in passes):
            shelf.put_all("free", {its.name: True for its in passes})
            if any(map(self._resume, passes)):
                return True
        fertile = (x for x in walk.passes if x.way.by is By.NUMBERS and self._sampling.is_free(x))
        return any(try_numbers(walk, self.intake, its, tries_all=True) for its in fertile)

    def _begin(self, its: Pass, *, is_proven: bool = True) -> None:
        walk, way = self.walk, its.way
        if its.view:
            changes = dict(parse_qsl(its.view, keep_blank_values=True))
            lists = (url for _, url in self._shelf.items(f"lists {its.name.partition(' ')[0]}"))
            for url in sorted(lists, key=lambda url: url != way.sample):
                self._lists.add(its, with_values(url, changes))
        elif way.by is By.SITEMAP:
            self._shelf.book.add([sitemap_task(walk, its, way.start)])
        elif way.by is By.SEARCH:
            data = {"render": way.render, "is_proven": is_proven}
            self._shelf.book.add([walk.task(SEARCH, its.name, LISTS, its, **data)])
        elif way.by is By.LINKS:
            if not self._shelf.count("records"):
                self.intake.take_links(its, {"start": [way.start]}, is_listed=False)
            follow_strays(walk, self.intake)
        elif way.by is By.NUMBERS:
            try_numbers(walk, self.intake, its, tries_all=False)
        else:
            self._lists.add(its, way.start, level=0)
        self._shelf.put("begun", its.name)

    def _resume(self, its: Pass) -> bool:
        shelf, topic = self._shelf, f"parked {its.name}"
        if not shelf.has(topic):
            shelf.put("whole", its.name)
            return False
        if not self._sampling.is_free(its) or self._sampling.is_dry(its):
            return False
        parked = dict(shelf.items(topic))
        shelf.book.add((Task(*task) for task in parked.values()), again=True)
        shelf.remove(topic, list(parked))
        return True
