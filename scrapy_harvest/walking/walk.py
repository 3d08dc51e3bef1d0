"""What the tasks of one site share.

A *pass* is one way in, or one view of its lists, taken from its start. The first is walked to its
end. Each later one is only sampled, as a check, unless it shows a record that is new.

The topics in the book, where N is a pass:

- `seen N`: the keys of the links and rows that it has shown.
- `owner`: the task that gives each key's record. `record`: its id, or nothing if it is none.
- `facts N`, `lists N`: what each page showed, and the lists' first pages.
- `parked N`: the tasks that a sample has left. `left`: those that failed, with `fault`.
- `stray`: links to records from anywhere but a list.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from harvest_core.page.urls import depth_of
from harvest_core.phrases import clipped
from harvest_core.secrets import without_secrets
from scrapy_depta.fields.mapping import FieldMap
from scrapy_harvest.recipes.reading import Reader
from scrapy_harvest.recipes.recipe import By, WayIn
from scrapy_harvest.site.bounds import Bounds
from scrapy_harvest.site.harm import is_a_door, may_act
from scrapy_harvest.site.web import Miss, Web
from scrapy_harvest.walking.book import Shelf, Task

LIST, SITEMAP, RECORD, SEARCH = "list", "sitemap", "record", "search"
#: The ranks of tasks. A row that has a list's values must come before a bare link to its record.
AT_ONCE, LISTS, HUB_PAGES, BARE_LINKS = 0, 20, 40, 50
_MAX_SHOWN = 80
_REFUSED = (401, 403, 429, 503)
#: After so many refusals in a row, a site is left alone.
MAX_REFUSALS = 20


class Pass(NamedTuple):
    name: str
    way: WayIn
    view: str = ""

    def in_words(self, lists: int = 0) -> str:
        """`lists` is how many it has, if that is known."""
        way = self.way
        place = _shortened(way.sample)
        if self.view:
            return f"the view ?{self.view}"
        if way.by is By.LISTS:
            return (
                f"the lists like {place}" if way.follow and lists != 1 else f"the list at {place}"
            )
        if way.by in (By.LINKS, By.NUMBERS):
            return "the links between pages" if way.by is By.LINKS else "the records' numbers"
        return f"the {'API' if way.by is By.API else way.by.value} at {place}"


class Found(NamedTuple):
    """A record on its way out."""

    values: dict[str, Any]  # as text
    id: str
    url: str
    language: str
    #: Each mapping that gave values, the sources of these, and whether it is of the record's page.
    sources: list[tuple[FieldMap, dict[str, str], bool]]
    #: Why its page could not be read, if it was needed.
    error: str = ""


@dataclass
class Walk:
    web: Web
    shelf: Shelf
    reader: Reader
    emit: Callable[[Found], None]

    def __post_init__(self) -> None:
        recipe = self.recipe = self.reader.recipe
        self.bounds = Bounds(recipe.part, recipe.skip, recipe.volatile)
        self.passes = [
            Pass(f"{number}{view and f' {view}'}", way, view)
            for number, way in enumerate(recipe.ways)
            for view in ("", *way.views)
        ]
        self.links = next((one for one in self.passes if one.way.by is By.LINKS), None)
        #: What the site has answered so often that nothing more is asked.
        self.block, self._refusals = "", 0

    def pass_of(self, task: Task) -> Pass:
        name = task.data["pass"]
        own = (one for one in self.passes if one.name == name)
        return next(own, None) or search_at(name.removeprefix(f"{SEARCH} "))

    def task(self, job: str, name: str, rank: int, its: Pass, **data: Any) -> Task:
        return Task(job, self.shelf.site, name, rank, {"pass": its.name, **data})

    def is_like(self, way: WayIn, url: str) -> bool:
        """Whether it begins as the way's lists do."""
        return bool(way.like) and without_secrets(url).startswith(way.like)

    def may_open(self, url: str) -> bool:
        """For a link that a list or a sitemap gives as a record's."""
        if may_act(url, is_named=True):
            return False
        if self.reader.addresses.fit(url) == 2 and depth_of(url) > 1:  # one may be called "Login"
            return True
        return not (is_a_door(url) or may_act(urljoin(url.rstrip("/"), ".")))

    def fail(self, task: Task, text: str) -> None:
        """A later run may try it again."""
        self.shelf.put("left", task.key, task)
        self.shelf.put("fault", task.key, [task.job, task.data["pass"], self.web.clean(text)])

    def heed(self, got: object) -> None:
        """For each answer."""
        is_refused = isinstance(got, Miss) and got.status in _REFUSED
        self._refusals = self._refusals + 1 if is_refused else 0
        if isinstance(got, Miss) and self._refusals >= MAX_REFUSALS:
            self.block = f"The site refuses the crawl ({got.cause}). Try later, or more slowly."


def search_at(url: str, *, render: bool = False) -> Pass:
    """The pass that gets past the cap of one list."""
    return Pass(f"{SEARCH} {url}", WayIn(By.SEARCH, url, render=render))


def _shortened(url: str) -> str:
    parts = urlsplit(url)
    text = (parts.path or "/") + (parts.query and f"?{parts.query}")
    return clipped(text, _MAX_SHOWN)
