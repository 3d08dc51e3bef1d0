"""What the algorithms ask of the web, and what they get."""

from __future__ import annotations

from collections.abc import Awaitable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from harvest_core.page.obstacles import Obstacle, obstacle_on
from harvest_core.pager.data.ways import Way
from harvest_core.pager.statuses import GONE
from harvest_core.pager.submission import Submission
from scrapy_depta.series import Visit
from scrapy_depta.series.browsed import Browsed
from scrapy_depta.tables.content import Content
from scrapy_harvest.site.links import Link, links_on

T = TypeVar("T")
#: A page with fewer links lacks the site's frame, as an error page or an empty shell does.
FRAME_LINKS = 6
#: How a page is opened in the browser: not at all, to be read, or to have its list turned too.
Rendering = Literal["", "page", "first", "later"]


@dataclass(frozen=True, eq=False)
class Fetched:
    visit: Visit
    shown: Content
    #: Where its list is read: the page itself, or the answer of the page's own API.
    listed: Content
    response: Any  # with `url`, `text` and `selector`, for reading its forms
    headers: Mapping[str, str]
    browsed: Browsed | None = None
    rendering: Rendering = ""

    @property
    def is_rendered(self) -> bool:
        return bool(self.rendering)

    @property
    def url(self) -> str:
        return self.shown.url

    @cached_property
    def links(self) -> list[Link]:
        return links_on(self.shown.document) if self.shown.document else []

    @cached_property
    def obstacle(self) -> Obstacle | None:
        return obstacle_on(self.shown.document.root) if self.shown.document else None

    @property
    def is_blank(self) -> bool:
        """Whether it has nothing but the site's frame, and scripts that may fill that."""
        return not self.is_rendered and self.has_scripts and self.obstacle is Obstacle.SHELL

    @property
    def has_frame(self) -> bool:
        return len(self.links) >= FRAME_LINKS

    @property
    def is_a_shell(self) -> bool:
        return not self.has_frame and self.is_blank

    @property
    def has_scripts(self) -> bool:
        document = self.shown.document
        running = "//script[not(@type) or @type='module' or contains(@type, 'javascript')]"
        return bool(document and document.root.xpath(running))


class Miss(NamedTuple):
    """Why there is no page."""

    cause: str
    status: int = 0
    #: "robots", "door" (it leads to a login), "away" (out of bounds), or "file" (it is no page).
    bar: str = ""
    #: What came with a refusal.
    page: Fetched | None = None

    @property
    def is_nothing(self) -> bool:
        """Whether a link has proved to lead to no page, and not to one that could not be had."""
        return self.status in GONE or self.bar in ("door", "away", "file")

    @property
    def is_refusal(self) -> bool:
        return self.status in (401, 403)


class Sitemap(NamedTuple):
    is_index: bool
    urls: list[str]
    #: By address, each `lastmod` as it is written.
    dates: Mapping[str, str] = {}


class Web(Protocol):
    """One site. A request raises `Halted` if the crawl may send no more."""

    @property
    def no_browser(self) -> str:
        """Why no page can be opened in a browser, as a sentence. Empty if one can."""

    @property
    def heeds_dates(self) -> bool:
        """Whether a record's page may be spared, if a sitemap that dates it was read first."""

    async def get(self, way: Way, awaited: str = "", render: Rendering = "") -> Fetched | Miss:
        """`awaited` is the name by which the page before has announced it."""

    async def record(self, way: Way) -> Fetched | Miss:
        """As `get_built`, for the page of one record."""

    def disown(self, page: Fetched) -> None:
        """What `record` has given is no record, so a later run must fetch it again."""

    async def again(self, way: Way, awaited: str, render: Rendering, tries: int) -> Fetched | Miss:
        """As `get`, after a pause and past any cache. `tries` have been made."""

    async def sitemap(self, url: str, *, is_early: bool = False) -> Sitemap | Miss:
        """One that `is_early` will be asked for again."""

    async def sitemaps_named(self) -> list[str]:
        """By robots.txt."""

    async def together(self, jobs: Iterable[Awaitable[T]]) -> list[T]: ...

    def allows(self, url: str) -> bool:
        """Whether a link is to a page on the site, and passes the user's filters."""

    def is_filtered(self, url: str) -> bool:
        """Whether only the user's filters keep a link out."""

    def clean(self, text: str) -> str:
        """Without the visit's secrets."""


def way_to(url: str) -> Way:
    return Way(Submission("GET", url))


async def get_built(web: Web, way: Way, render: Rendering, awaited: str = "") -> Fetched | Miss:
    """The page, from a browser only if it needs one."""
    got = await web.get(way, awaited)
    if isinstance(got, Fetched) and got.is_a_shell and not web.no_browser:
        return await web.get(way, awaited, render)
    return got
