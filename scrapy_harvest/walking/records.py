"""Reading a record's own page: for what its row lacks, or to see whether it is a record at all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from harvest_core.page.obstacles import Obstacle
from harvest_core.page.urls import depth_of
from harvest_core.page.words import to_words
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.items.addresses import addresses_of
from scrapy_depta.items.joining import Listed
from scrapy_depta.items.sheet import Sheet, read_sheet
from scrapy_depta.items.site.reading import telling_fields
from scrapy_harvest.recipes.reading import IN_A_ROW, LIKELY, LISTED, UNLIKELY
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.site.turning import RETRIES
from scrapy_harvest.site.web import Fetched, Miss, Rendering, get_built, way_to
from scrapy_harvest.walking.book import Task
from scrapy_harvest.walking.intake import Intake, row_in
from scrapy_harvest.walking.lists import Lists
from scrapy_harvest.walking.strays import note_strays
from scrapy_harvest.walking.walk import LIST, SEARCH, Found, Pass, Walk

#: By how well their addresses fit, the pages that a lane with no record may cost.
PATIENCE = {2: 12, 1: 4, 0: 2, -1: 0}
_PASSING = (Obstacle.ERROR, Obstacle.CAPTCHA)


class Records:
    def __init__(self, walk: Walk, intake: Intake, lists: Lists) -> None:
        self._walk, self._intake, self._lists = walk, intake, lists
        self._shelf, self._reader = walk.shelf, walk.reader
        titles = (one.name for one in walk.reader.schema.fields if meaning_of(one).name == "title")
        self._title = next(titles, "")

    async def read(self, task: Task) -> None:
        data, its = task.data, self._walk.pass_of(task)
        if not data.get("is_sure") and not (
            self._is_worth_it(task) and self._intake.claim(data["key"], task)
        ):
            return
        if (listed := row_in(task)) and data["is_sure"]:
            row, _, layout, _ = listed
            if not self._reader.joins[layout].sought(row):  # other pages have shown that since
                self._give_row(its, task, "")
                return
        for tries in range(RETRIES + 1):
            got = await self._fetch(data["url"], tries)
            if isinstance(got, Miss) or not (shown := self._take(its, task, got)):
                break
            got = Miss(f"it shows {shown.value}", 403 * (shown is Obstacle.CAPTCHA))
            if shown not in _PASSING:
                break
        self._walk.heed(got)
        if isinstance(got, Miss):
            self._miss(its, task, got)

    async def _fetch(self, url: str, tries: int) -> Fetched | Miss:
        web, pages, way = self._walk.web, self._walk.recipe.pages, way_to(url.partition("#")[0])
        render: Rendering = "page" if pages and pages.render else ""
        if tries:
            return await web.again(way, "", render, tries)
        if not render and self._reader.addresses.fit(url) > 0:
            return await web.record(way)
        return await (web.get(way, "", render) if render else get_built(web, way, "page"))

    def _is_worth_it(self, task: Task) -> bool:
        lane = task.data.get("lane")
        is_due = task.data["is_listed"] or task.data.get("is_guess")
        if lane is None or is_due or self._shelf.get("fertile", lane):
            return True
        return (
            self._shelf.count(f"barren {lane}")
            < PATIENCE[self._reader.addresses.fit(task.data["url"])]
        )

    def _take(self, its: Pass, task: Task, page: Fetched) -> Obstacle | None:
        """Returns what the page shows in place of a record, if it is a stand-in."""
        data, reader, key = task.data, self._reader, task.data["key"]
        sheet, listed = read_sheet(page.shown), row_in(task)
        if self._walk.recipe.pages and not self._is_a_record(task, page, sheet):
            self._walk.web.disown(page)
            if self._is_a_stand_in(its, task, page, sheet.obstacle):
                return sheet.obstacle
            if not (listed and data["is_sure"] and self._says_much(listed[0])):
                self._refuse(its, task, page)
                return None
        stated = next(iter(addresses_of(page.shown)), page.url)
        address = stated if reader.addresses.fit(stated) > 0 else page.url
        if listed:
            found, values = self._joined(task, sheet)
        else:
            values, sources, _ = reader.items.read(sheet)
            if not sources or self._is_a_part(values, data) or self._is_given(key, address, data):
                self._walk.web.disown(page)
                self._refuse(its, task, None)
                return None
            assert reader.items.mapping
            record_id = self._walk.web.clean(reader.addresses.bare(address))
            found = Found(
                values, record_id, address, sheet.language, [(reader.items.mapping, sources, True)]
            )
        has_pages = self._walk.recipe.pages
        names = self._intake.names_of(page.url, values, stated) if has_pages else ()
        self._intake.give(its, key, found, names)
        if lane := data.get("lane"):
            self._shelf.put("fertile", lane)
        note_strays(self._walk, self._intake, page, of=str(found.values.get(self._title) or ""))
        return None

    def _is_promised(self, its: Pass, task: Task) -> bool:
        """Whether a list or a sitemap has said that a record is there."""
        data = task.data
        if data["is_listed"] or its.way.by is not By.SITEMAP:
            return bool(data["is_listed"])
        is_alike = self._reader.addresses.fit(data["url"]) == 2
        return is_alike or bool(self._shelf.get("fertile", data["lane"]))

    def _is_a_stand_in(self, its: Pass, task: Task, page: Fetched, shown: Obstacle | None) -> bool:
        is_bare = task.data.get("is_sure") or not page.has_frame
        if shown is Obstacle.CAPTCHA and is_bare:
            return True
        if not (shown and self._is_promised(its, task)) or self._lists.is_a_list(its, page):
            return False
        return shown in _PASSING or bool(is_bare and task.data["is_listed"])

    def _is_a_record(self, task: Task, page: Fetched, sheet: Sheet) -> bool:
        fit, data = self._reader.addresses.fit(page.url), task.data
        if data.get("is_sure"):
            return self._reader.is_a_record(
                page.shown, sheet, LISTED if sheet.obstacle else IN_A_ROW
            )
        is_elsewhere = (
            fit < 0 or not depth_of(page.url) or (not fit and page.visit.asked != page.url)
        )
        least = UNLIKELY if not fit else LISTED if data["is_listed"] else LIKELY
        return not is_elsewhere and self._reader.is_a_record(page.shown, sheet, least)

    def _says_much(self, row: Listed) -> bool:
        """Such a row is a record, whatever its page is like."""
        telling = telling_fields(self._reader.schema)
        return sum(row.values[name] is not None for name in telling) >= min(2, len(telling))

    def _joined(self, task: Task, sheet: Sheet) -> tuple[Found, Mapping[str, Any]]:
        """The record, and the values by which it is known whatever list it came from."""
        listed = row_in(task)
        assert listed
        row, sources, layout, language = listed
        join = self._reader.joins[layout]
        (item,) = join.read([(row, sheet)])
        values, taken, _ = join.join(row, item)
        own = {name: source for name, source in sources.items() if name not in taken}
        mappings = [(row.mapping, own, False), (join.matched, taken, True)]
        return Found(
            values, task.data["id"], task.data["url"], language or sheet.language, mappings
        ), values

    def _is_given(self, key: str, address: str, data: Mapping[str, Any]) -> bool:
        """Whether the page is another address of a record that a list's row gives."""
        other = self._reader.addresses.key(address)
        owner = (self._shelf.get("owner", other) or "") if other != key else ""
        is_a_rows = owner.startswith((LIST, SEARCH)) or owner.endswith(f" {other}")
        return is_a_rows and self._shelf.get("record", other) != ""

    def _is_a_part(self, values: Mapping[str, Any], data: Mapping[str, Any]) -> bool:
        """A variant has the name of the record that links to it, from where no other is linked."""
        whole, title = (to_words(str(x or "")) for x in (data.get("of"), values.get(self._title)))
        is_named_after = bool(whole) and f" {whole} " in f" {title} "
        return is_named_after and not self._shelf.get("fertile", data["lane"])

    def _refuse(self, its: Pass, task: Task, page: Fetched | None) -> None:
        self._shelf.put("record", task.data["key"], "")
        self._shelf.count(f"barren {task.data.get('lane')}", 1)
        if page and self._lists.is_a_list(its, page):
            self._lists.add(its, page.url)
        elif page and task.data["is_listed"]:
            self._shelf.count("unlike", 1)
            self._shelf.first("samples", "unlike", self._walk.web.clean(page.url))

    def _miss(self, its: Pass, task: Task, miss: Miss) -> None:
        data = task.data
        if data.get("is_sure"):
            is_needed = miss.bar not in ("file", "away")
            self._give_row(its, task, miss.cause if is_needed else "")
            if not is_needed:
                return
        elif miss.is_nothing or not (
            self._is_promised(its, task) or self._may_hide_one(task, miss)
        ):
            self._refuse(its, task, None)
            return
        self._walk.fail(task, f"{data['url']}: {miss.cause}")

    def _may_hide_one(self, task: Task, miss: Miss) -> bool:
        """For a stray link, which may rightly lead to what is not public."""
        return (
            not (miss.bar or miss.is_refusal) and self._reader.addresses.fit(task.data["url"]) > 0
        )

    def _give_row(self, its: Pass, task: Task, error: str) -> None:
        listed = row_in(task)
        assert listed
        row, sources, layout, language = listed
        values = self._reader.joins[layout].join(row, None).values
        found = Found(
            values,
            task.data["id"],
            task.data["url"],
            language,
            [(row.mapping, sources, False)],
            error,
        )
        self._intake.give(its, task.data["key"], found)
