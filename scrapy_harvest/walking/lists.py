"""A pass through lists: each page gives its rows, its next page, and its links to more lists."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from functools import partial
from typing import Any
from urllib.parse import urljoin

from harvest_core.page.obstacles import Obstacle
from harvest_core.pager.data.paging import paging_from
from harvest_core.pager.data.ways import Way
from harvest_core.pager.statuses import GONE, REFUSALS
from harvest_core.pager.submission import Submission
from harvest_core.rows.lists import ListPage
from scrapy_depta.items.sheet import read_sheet
from scrapy_depta.series import Fault, Memory, SeriesPage, Visit, name_of_request
from scrapy_depta.series.visit import Lead
from scrapy_depta.tables import Table, extract
from scrapy_harvest.recipes.reading import UNLIKELY, ListRead
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.site.addresses import name_of_page, path_of
from scrapy_harvest.site.links import Link
from scrapy_harvest.site.turning import Turned, turn_to
from scrapy_harvest.site.web import Fetched, Miss, way_to
from scrapy_harvest.walking.book import Task
from scrapy_harvest.walking.hubs import hubs_on
from scrapy_harvest.walking.intake import Intake, Rows
from scrapy_harvest.walking.link_lists import facts_on
from scrapy_harvest.walking.sampling import Sampling
from scrapy_harvest.walking.strays import note_stray, note_strays
from scrapy_harvest.walking.walk import AT_ONCE, HUB_PAGES, LIST, LISTS, Pass, Walk

#: Beyond a way's steps, so many pages in a row may have no record that is new to it.
MAX_DETOUR = 4
_COVERED = 0.8
_ON_ANOTHER_PAGE = re.compile(r"~[0-9a-f]{12}$")
_UNREAD = "The page after {} was not read. Run it again."


class Lists:
    def __init__(self, walk: Walk, intake: Intake) -> None:
        self._walk, self._intake, self._shelf = walk, intake, walk.shelf
        self._sampling = Sampling(walk)
        self._memories: dict[str, Memory] = {}

    def add(self, its: Pass, url: str, rank: int = LISTS, **data: Any) -> int:
        """Have a list's first page read. Returns 1 if it is new to the pass."""
        name = f"{its.name} {name_of_page(url, self._walk.bounds.volatile)}"
        data = {"ways": _stored([way_to(url)]), "level": len(its.way.follow)} | data
        return self._shelf.book.add([self._walk.task(LIST, name, rank, its, **data)])

    def is_a_list(self, its: Pass, page: Fetched) -> bool:
        """For a page that was taken for a record's."""
        return its.way.by is By.LISTS and bool(
            self._walk.reader.list_on(page.listed) or len(self._listed(its, page)) > 1
        )

    async def read(self, task: Task) -> None:
        walk, its = self._walk, self._walk.pass_of(task)
        if not self._sampling.admits(its, task):
            return
        memory = self._memories.setdefault(
            its.name, Memory(partial(self._shelf.claim, f"memory {its.name}"))
        )
        awaited, read = task.data.get("awaited", ""), dict[str, ListRead | None]()

        def table_of(page: Fetched) -> Table | None:
            read["list"] = found = walk.reader.list_on(page.listed)
            return (
                found.table
                if found
                else extract(page.listed)
                if page.listed.whole and walk.recipe.pages
                else None
            )

        ways = _ways(task.data["ways"])
        way, got = await turn_to(walk.web, ways, awaited, table_of, memory, renders=its.way.render)
        walk.heed(got)
        if isinstance(got, Miss):
            self._miss(its, task, way, got, memory)
        else:
            self._take(its, task, got, read["list"])

    def _take(self, its: Pass, task: Task, turned: Turned, read: ListRead | None) -> None:
        walk, data, page = self._walk, task.data, turned.fetched
        listed, table = self._listed(its, page), turned.page.table
        if data.get("sorts") is not None and self._is_a_record(page):
            self._sampling.note(its, task, leads_on=False, is_new=False)
            note_stray(walk, self._intake, page.url)
            return
        if self._only_leads_on(its, data["level"], listed, read):
            listed, table = [], None
        links = walk.reader.links_in(table.rows_with_links()) if table else []
        in_rows = {link.partition("#")[0] for link in links if link}
        records = in_rows | {link.url for link in listed}
        is_first = not (data.get("awaited") or data.get("series"))
        is_whole = table and len(table.rows) >= _COVERED * len({link.url for link in listed})
        new: int | None = None
        if is_first and (table or listed) and not self._is_ours(its, task, page):
            pass
        elif data.get("awaited") or (is_whole and is_first):
            new = self._take_table(its, task, turned, read)
            new += self._take_links(its, [link for link in listed if link.url not in in_rows])
        elif listed or not is_first:
            new = self._take_link_list(its, task, turned, listed)
        elif page.obstacle and self._is_a_stand_in(its, page):
            advice = f" {walk.web.no_browser}" if page.obstacle is Obstacle.SHELL else ""
            walk.fail(task, f"{page.url}: it shows {page.obstacle.value}.{advice}".rstrip("."))
        elif self._is_in_another_layout(its, data["level"], page):
            self._shelf.put("unread", page.url)
        note_strays(walk, self._intake, page, records)
        detour = 0 if new else data.get("detour", 0) + is_first
        added, deeper = self._follow_hubs(its, task, page, records, detour)
        if added and new is None and (ways := [w for w in turned.onward if not w.is_guess]):
            self._go_on(its, task, ways[:1], HUB_PAGES, detour=data.get("detour", 0))
        if is_first:
            leads_on = bool(records or table or deeper)
            self._sampling.note(its, task, leads_on=leads_on, is_new=bool(new or deeper))

    def _is_a_record(self, page: Fetched) -> bool:
        """For a page that a step has led to. Its related records are no list."""
        reader = self._walk.reader
        is_like = reader.addresses.fit(page.url) > 0
        return is_like and reader.is_a_record(page.shown, read_sheet(page.shown), UNLIKELY)

    def _only_leads_on(
        self, its: Pass, level: int, listed: Sequence[Link], read: ListRead | None
    ) -> bool:
        """A wiki's links to its sections look just like those to its articles."""
        is_bare = not read or self._walk.recipe.lists[read.layout].is_bare
        steps = its.way.follow[level : level + 1]
        return is_bare and any(link.place == step.place for link in listed[:1] for step in steps)

    def _follow_hubs(
        self, its: Pass, task: Task, page: Fetched, records: set[str], detour: int
    ) -> tuple[int, int]:
        """Returns how many are new to the pass, and how many of those lie a step further."""
        level, levels = task.data["level"], []
        if its.way.follow and not its.view and detour <= len(its.way.follow) + MAX_DETOUR:
            for url, reached, sorts in hubs_on(self._walk, its, page, level, records):
                if self.add(
                    its, url, LISTS - reached + detour, level=reached, detour=detour, sorts=sorts
                ):
                    levels.append(reached)
        return len(levels), sum(reached > level for reached in levels)

    def _is_ours(self, its: Pass, task: Task, page: Fetched) -> bool:
        """The start page's list is a way of its own, and so is any that another pass has read."""
        if its.way.follow and not its.view and not task.data["level"]:
            return False
        name = name_of_page(page.url, self._walk.bounds.volatile)
        owner, by = self._shelf.first("lists", name, [its.name, task.key])
        if by != task.key and (owner == its.name or self._shelf.get("whole", owner)):
            return False
        self._shelf.put(f"lists {its.name}", page.visit.name, page.url)
        return True

    def _take_table(self, its: Pass, task: Task, turned: Turned, read: ListRead | None) -> int:
        page = turned.page
        facts = replace(page.facts(_UNREAD.format(page.visit.name)), views=())
        self._note(its, task, page.visit.key, facts)
        if ways := turned.onward:
            self._go_on(its, task, ways, AT_ONCE, awaited=page.next_name)
        if not (table := page.table):
            return 0
        fresh = [n for n, one in enumerate(page.sightings) if not one.is_repeat]
        rows = table.only(fresh).rows_with_links() if fresh else []
        if not (read and table.mapping) or self._walk.recipe.lists[read.layout].is_bare:
            links = self._walk.reader.links_in(rows)
            return self._intake.take_links(
                its, {"rows": self._allowed(links)}, is_listed=bool(read)
            )
        ids = [self._id_of(facts.series, page.sightings[n].id) for n in fresh]
        shown = Rows(rows, ids, table.mapping, read.layout, turned.fetched.url, table.language)
        return self._intake.take_rows(its, task, shown)[0]

    def _id_of(self, series: str, sighted: str) -> str:
        """Equal rows in one list are several records, and in several lists one."""
        if self._walk.recipe.pages:
            return sighted
        name = _ON_ANOTHER_PAGE.sub("", sighted)
        number = self._intake.number(f"{series} {name}", sighted)
        return name if number == 1 else f"{name}~{number}p"

    def _take_link_list(self, its: Pass, task: Task, turned: Turned, listed: Sequence[Link]) -> int:
        page, data = turned.fetched, task.data
        series, number = data.get("series") or page.visit.awaited, data.get("number", 1)
        keys = list(dict.fromkeys(self._walk.reader.addresses.key(link.url) for link in listed))
        self._shelf.put_all(
            f"in {its.name}", {f"{series} {key}": task.key for key in keys}, keeps_first=True
        )
        own = self._shelf.get_all(f"in {its.name}", [f"{series} {key}" for key in keys]).count(
            task.key
        )
        ways = [way for way in turned.onward if not way.is_guess][: bool(own)]
        facts = ListPage(
            series, page.visit.name, [page.visit.awaited], number, None, len(keys), own, own
        )
        if ways:
            facts = replace(
                facts, next=name_of_request(ways[0].sent), unread=_UNREAD.format(facts.url)
            )
            self._go_on(its, task, ways, AT_ONCE, series=series, number=number + 1)
        elif not listed and turned.page.fault:
            facts = replace(facts, fault=turned.page.fault.text, may_be_the_end=True)
        self._note(its, task, page.visit.key, facts_on(page, listed, facts, goes_on=bool(ways)))
        return self._take_links(its, listed)

    def _take_links(self, its: Pass, links: Sequence[Link]) -> int:
        return (
            self._intake.take_links(its, {"listed": [x.url for x in links]}, is_listed=True)
            if links
            else 0
        )

    def _listed(self, its: Pass, page: Fetched) -> list[Link]:
        walk = self._walk
        placed = [x for x in page.links if x.place in its.way.places and x.url != page.url]
        own = [x for x in placed if walk.reader.addresses.fit(x.url) > 0]
        if 2 * len(own) > len(placed) > len(own):  # a record's name may have a slash in it
            folder, steps = urljoin(own[0].url.rstrip("/"), "."), len(path_of(own[0].url))
            deeper = (x for x in placed if x.url.startswith(folder) and len(path_of(x.url)) > steps)
            own += (x for x in deeper if "/" in x.label and x not in own)
        own = [link for link in own if not link.is_aside]
        allowed = set(self._allowed([link.url for link in own]))
        return [link for link in own if link.url in allowed]

    def _allowed(self, urls: Sequence[str]) -> list[str]:
        walk = self._walk
        if filtered := sum(map(walk.web.is_filtered, urls)):
            self._shelf.count("filtered", filtered)
        return [url for url in urls if walk.web.allows(url) and not walk.bounds.skips(url)]

    def _note(self, its: Pass, task: Task, key: str, facts: ListPage) -> None:
        self._shelf.put(f"facts {its.name}", key, asdict(facts))
        self._sampling.note_size(its, facts)
        if facts.fault and not facts.may_be_the_end:
            self._shelf.put("left", task.key, task)

    def _go_on(self, its: Pass, task: Task, ways: Sequence[Way], rank: int, **data: Any) -> None:
        name = f"{its.name} {data.get('awaited') or name_of_request(ways[0].sent)}"
        data |= {"ways": _stored(ways), "level": task.data["level"]}
        self._shelf.book.add([self._walk.task(LIST, name, rank, its, **data)])

    def _is_a_stand_in(self, its: Pass, page: Fetched) -> bool:
        is_due = self._walk.is_like(its.way, page.url) or not page.has_frame
        return is_due and (page.is_a_shell or page.obstacle in (Obstacle.ERROR, Obstacle.CAPTCHA))

    def _is_in_another_layout(self, its: Pass, level: int, page: Fetched) -> bool:
        """Where records have no pages, no link would show that its rows were passed over."""
        walk = self._walk
        is_due = walk.is_like(its.way, page.url) or 0 < level == len(its.way.follow)
        if walk.recipe.pages or not is_due or not (table := extract(page.listed)):
            return False
        is_beside = [] != path_of(page.url)[:-1] == path_of(its.way.sample)[:-1]
        return bool(table.rows) and (is_beside or walk.reader.has_the_fields(table))

    def _miss(self, its: Pass, task: Task, way: Way, miss: Miss, memory: Memory) -> None:
        sent, walk = way.sent, self._walk
        name = walk.web.clean(sent.url)
        if awaited := task.data.get("awaited"):
            lead = Lead(name_of_request(sent), awaited, way.paging, way.is_guess)
            page = SeriesPage(
                Visit(
                    sent.url,
                    sent.url,
                    name,
                    sent.body,
                    sent.method,
                    sent.content_type,
                    sent.headers,
                    lead,
                ),
                memory,
            )
            fault = Fault(
                f"Cannot fetch {name}: {miss.cause}. Run it again later.", miss.status in GONE
            )
            page.fail(fault, is_refusal=miss.status in REFUSALS)
            self._note(
                its, task, page.visit.key, replace(page.facts(), is_limit=miss.bar == "away")
            )
        elif task.data.get("series"):
            pass  # the page before says that this one is unread
        elif not task.data["level"] and its is walk.passes[0]:
            walk.fail(task, f"{name}: {miss.cause}")
        elif miss.bar == "robots" or (miss.is_refusal and name in walk.recipe.refused):
            self._shelf.put("forbidden", name)
        elif not (miss.is_nothing or (its.view and (miss.is_refusal or miss.status in REFUSALS))):
            walk.fail(task, f"{name}: {miss.cause}")
            return  # which says nothing of the links like it
        self._sampling.note(its, task, leads_on=False, is_new=False)


def _stored(ways: Sequence[Way]) -> list[Any]:
    sents = (astuple(replace(way.sent, body=way.sent.body.decode("latin-1"))) for way in ways)  # type: ignore[arg-type]
    return [[sent, way.paging, way.is_guess] for sent, way in zip(sents, ways, strict=True)]


def _ways(stored: Sequence[Any]) -> list[Way]:
    return [
        Way(
            Submission(method, url, body.encode("latin-1"), kind, tuple(map(tuple, headers))),
            paging_from(paging),
            is_guess,
        )
        for (method, url, body, kind, headers), paging, is_guess in stored
    ]
