"""The pages that the scout has opened, and the leads that they gave."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache
from urllib.parse import urljoin

from harvest_core.pager.data.ways import Way
from harvest_core.pager.submission import Submission
from scrapy_depta.series import name_of_request
from scrapy_harvest.scouting.leads import Choice, Lead, lead_of
from scrapy_harvest.scouting.seen import SITEMAP, Seen
from scrapy_harvest.site.addresses import name_of_page, path_of, query_of
from scrapy_harvest.site.bounds import Bounds
from scrapy_harvest.site.harm import are_names, is_a_door, may_act
from scrapy_harvest.site.likeness import likeness
from scrapy_harvest.site.links import Lane, Link, in_lanes
from scrapy_harvest.site.spreading import spread
from scrapy_harvest.site.web import Fetched, Miss, Rendering, Sitemap, Web, get_built, way_to

AT_ONCE = 4
LEADS_A_LANE = 30
SITEMAPS_READ = 5
#: A page in the browser counts as this many, for its scripts' requests.
RENDERING_COST = 3
#: So many pages may prove to be as blank in the browser.
BLANKS_TRIED = 1
SAME_TYPE = 0.8
_COMPARED = 12


class Survey:
    def __init__(self, web: Web, bounds: Bounds, is_hint: Callable[[Link], bool]) -> None:
        self.web, self.bounds, self._is_hint = web, bounds, is_hint
        self.pages: list[Seen] = []
        self.misses: dict[str, Miss] = {}  # by address
        #: Each lane's links on all pages, by the names of their pages.
        self.members: defaultdict[Lane, dict[str, Link]] = defaultdict(dict)
        self.sitemaps: list[str] = []
        #: Those that are named, and are not there.
        self.dead_sitemaps: list[str] = []
        self.spent = 0
        self._by_name: dict[str, Seen | None] = {}
        self._leads: list[tuple[str, Lead]] = []
        self._choice, self._blank_in_vain = Choice(), 0

    @property
    def start(self) -> Seen:
        return self.pages[0]

    def name(self, url: str) -> str:
        return name_of_page(url, self.bounds.volatile)

    def page_at(self, url: str) -> Seen | None:
        return self._by_name.get(self.name(url))

    def pages_at(self, urls: Iterable[str]) -> list[Seen]:
        return list(dict.fromkeys(filter(None, map(self.page_at, urls))))

    def pages_among(self, names: Container[str]) -> list[Seen]:
        """Those that were asked for by one of these names."""
        found = (page for name, page in self._by_name.items() if page and name in names)
        return list(dict.fromkeys(found))

    def is_tried(self, url: str) -> bool:
        return self.name(url) in self._by_name

    def likeness(self, one: Seen, other: Seen) -> float:
        return likeness(one.traits, other.traits, self.start.traits)

    async def explore(self, bonus: Callable[[Lead], float]) -> bool:
        """Open the best few leads. False if none is left that is worth it."""
        self._leads = [pair for pair in self._leads if pair[0] not in self._by_name]
        leads = self._choice.best([lead for _, lead in self._leads], bonus, AT_ONCE)
        if not leads:
            return False
        got = await self.web.together(self._fetch(way_to(one.link.url)) for one in leads)
        for lead, fetched in zip(leads, got, strict=True):
            known, source = len(self.pages), lead.source
            is_a_tool = lead.link.is_discouraged or bool(source and source.is_a_tool)
            depth = source.depth + 1 if source else 2
            page = self.add(lead.link.url, fetched, depth, is_a_tool=is_a_tool)
            is_new = len(self.pages) > known and page is not None and page.type is page
            self._choice.note(lead, is_new=is_new)
        return True

    async def open(self, urls: Iterable[str], depth: int = 3) -> list[Seen]:
        """Those of the pages that can be had, whether they were opened before or not."""
        allowed = filter(self.web.allows, urls)
        urls = [url for url in allowed if not (may_act(url, is_named=True) or is_a_door(url))]
        new = list({self.name(url): url for url in urls if not self.is_tried(url)}.values())
        got = await self.web.together(self._fetch(way_to(url)) for url in new)
        for url, fetched in zip(new, got, strict=True):
            self.add(url, fetched, depth)
        for page in self.pages_at(urls):
            if page.fetched.is_blank and self._blank_in_vain < BLANKS_TRIED:
                shown = await self.render(page, "page")
                if shown and shown.fetched.obstacle is None:
                    self.replace(page, shown)
                else:
                    self._blank_in_vain += 1
        return self.pages_at(urls)

    async def submit(self, sent: Submission, form: Seen) -> Seen | None:
        """Send a search. If it leads straight to a page that is known, that page is given."""
        if not self.web.allows(sent.url):
            return None
        fetched = await self._fetch(Way(sent))
        address = sent.url if sent.method == "GET" else urljoin(sent.url, name_of_request(sent))
        return self.add(address, fetched, form.depth + 1, form)

    async def read_sitemaps(self) -> None:
        named = await self.web.sitemaps_named()
        waiting = [(url, url) for url in named or [urljoin(self.start.url, "/sitemap.xml")]]
        for _ in range(SITEMAPS_READ + len(waiting[:SITEMAPS_READ])):
            if not waiting:
                break
            top, url = waiting.pop(0)
            self.spent += 1
            if not isinstance(found := await self.web.sitemap(url), Sitemap):
                self.dead_sitemaps += [url] * (found.is_nothing or bool(found.bar))
                continue
            self.sitemaps += [top] * (top not in self.sitemaps)
            if found.is_index:  # one of each series of files first
                series = {re.sub(r"\d+", "", one): one for one in reversed(found.urls)}
                waiting += ((top, one) for one in reversed(series.values()))
                continue
            place = f"{SITEMAP} {re.sub(r'[0-9]+', '', url.rpartition('/')[2])}"
            links = (Link(one, place) for one in found.urls if self._keeps(one))
            self._take_leads(in_lanes(links, self.bounds.volatile), None)
        self.sitemaps += (url for url in named if url not in self.sitemaps)

    def add(
        self,
        url: str,
        fetched: Fetched | Miss,
        depth: int,
        form: Seen | None = None,
        *,
        is_a_tool: bool = False,
    ) -> Seen | None:
        if isinstance(fetched, Miss):
            self._by_name[self.name(url)], self.misses[url] = None, fetched
            return None
        is_posted = fetched.visit.method != "GET" and fetched.listed is fetched.shown
        if is_posted or not (page := self.page_at(fetched.url)):
            page = Seen(fetched, depth, self._keeps, self.bounds.volatile, form)
            page.is_a_tool = is_a_tool
            self._choice.note_page(page.url)
            self.pages.append(page)
            types = (one for one in self.pages if one.type is one)
            page.type = next(one for one in types if self.likeness(one, page) >= SAME_TYPE)
            self._take_leads(page.lanes, page)
            if not is_posted:
                self._by_name[self.name(page.url)] = page
        self._by_name[self.name(url)] = page
        return page

    def add_later(self, fetched: Fetched, first: Seen) -> None:
        """A later page of a list, which gives no leads."""
        page = Seen(fetched, first.depth, self._keeps, self.bounds.volatile)
        page.type, page.is_later = first.type, True
        self.pages.append(page)

    async def render(self, page: Seen, how: Rendering = "first") -> Seen | None:
        """The page as the browser shows it, which the survey does not have until `replace`."""
        if (
            self.web.no_browser
            or page.fetched.rendering in (how, "first")
            or page.fetched.visit.method != "GET"
        ):
            return None
        self.spent += RENDERING_COST
        if isinstance(got := await self.web.get(way_to(page.url), render=how), Miss):
            return None
        return Seen(got, page.depth, self._keeps, self.bounds.volatile, page.form)

    def replace(self, old: Seen, new: Seen) -> None:
        self.pages[self.pages.index(old)] = new
        new.is_refused = old.is_refused
        self._by_name.update((name, new) for name, page in self._by_name.items() if page is old)
        self._take_leads(new.lanes, new)

    async def _fetch(self, way: Way) -> Fetched | Miss:
        self.spent += 1
        is_built = self.start.fetched.is_rendered
        got = await (
            self.web.get(way, "", "page") if is_built else get_built(self.web, way, "page")
        )
        self.spent += RENDERING_COST * (isinstance(got, Fetched) and got.is_rendered)
        return got

    def _keeps(self, url: str) -> bool:
        return self.web.allows(url) and not self.bounds.skips(url)

    def _take_leads(self, lanes: dict[Lane, list[Link]], source: Seen | None) -> None:
        for lane, found in lanes.items():
            links = [link for link in found if _is_harmless(link, found)]
            if source and source.form:  # its links to other orders and pages are of no use
                links = [link for link in links if not _is_like(link.url, source.url)]
            if not links:
                continue
            self.members[lane].update((self.name(link.url), link) for link in links)
            # Most links among a search's results are other searches.
            others = [] if source and source.form else spread(links, LEADS_A_LANE)
            for link in dict.fromkeys([*filter(self._is_hint, links), *others]):
                if not self.is_tried(link.url) and self.may_follow(link, found, source):
                    lead = lead_of(link, lane, source, len(links))
                    self._leads.append((self.name(link.url), lead))

    def may_follow(self, link: Link, lane: Sequence[Link], source: Seen | None) -> bool:
        is_within = self.bounds.admits(link, len(lane), source.url if source else "")
        return is_within and _is_harmless(link, lane)


def _is_harmless(link: Link, lane: Sequence[Link]) -> bool:
    is_named = not link.is_aside and (link.element is None or _are_named(tuple(lane[:_COMPARED])))
    return not (may_act(link.url, link.label, is_named=is_named) or is_a_door(link.url))


@lru_cache(maxsize=1)  # it is asked for each link of a lane in turn
def _are_named(lane: tuple[Link, ...]) -> bool:
    is_one_command = len({(*path_of(x.url)[-1:], *query_of(x.url).values()) for x in lane}) == 1
    return are_names([link.label for link in lane]) and not is_one_command


def _is_like(url: str, search: str) -> bool:
    return path_of(url) == path_of(search) and query_of(url).keys() >= query_of(search).keys()
