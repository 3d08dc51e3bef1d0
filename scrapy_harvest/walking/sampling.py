"""How far a pass through lists is followed."""

from __future__ import annotations

from harvest_core.rows.lists import ListPage
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.walking.book import Task
from scrapy_harvest.walking.walk import Pass, Walk

#: The pages of a check: of lists, with one more for so many records; of a view; of a feed or API.
OF_LISTS, RECORDS_A_PAGE, MOST_OF_LISTS, OF_A_VIEW, OF_DATA = 5, 200, 100, 2, 1
#: A pass is cut off after so many lists in a row with nothing new, and more for each good one.
MAX_DRY = 150


class Sampling:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._shelf = walk, walk.shelf

    def admits(self, its: Pass, task: Task) -> bool:
        """A task that is not admitted is parked, unless links of its sort lead nowhere."""
        shelf = self._shelf
        for sort, patience in task.data.get("sorts", ()):
            if shelf.count(f"barren {sort}") >= patience and not shelf.get("fertile", sort):
                return False
        is_cut = "sorts" in task.data and self.is_dry(its)
        if not is_cut and (
            self.is_free(its) or shelf.count(f"pages {its.name}", 1) <= self._pages(its)
        ):
            return True
        shelf.put(f"parked {its.name}", task.key, task)
        return False

    def is_free(self, its: Pass) -> bool:
        """Whether it is to be walked to its end."""
        shelf = self._shelf
        return bool(
            its is self._walk.passes[0]
            or shelf.count(f"new {its.name}")
            or shelf.get("free", its.name)
        )

    def is_dry(self, its: Pass) -> bool:
        shelf = self._shelf
        return shelf.count(f"dry {its.name}") > MAX_DRY + 2 * shelf.count(f"good {its.name}")

    def note(self, its: Pass, task: Task, *, leads_on: bool, is_new: bool) -> None:
        """For a page that is no later one of a list."""
        shelf = self._shelf
        for sort, _ in task.data.get("sorts", ()):
            if leads_on:
                shelf.put("fertile", sort)
            else:
                shelf.count(f"barren {sort}", 1)
        if is_new:
            shelf.count(f"good {its.name}", 1)
            shelf.put("counts", f"dry {its.name}", 0)
        else:
            shelf.count(f"dry {its.name}", 1)

    def note_size(self, its: Pass, page: ListPage) -> None:
        """A list that is longer than all records so far has new ones, wherever they stand."""
        firm = [count.value for count in page.counts if not count.guessed_from]
        size = firm[0] if firm else (page.pages - 1) * page.shown
        if size > self._shelf.count("records"):
            self._shelf.put("free", its.name)

    def _pages(self, its: Pass) -> int:
        if its.view:
            return OF_A_VIEW
        if its.way.by is not By.LISTS:
            return OF_DATA
        own = OF_LISTS + self._shelf.count("records") // RECORDS_A_PAGE
        return len(its.way.follow) + min(own, MOST_OF_LISTS)
