"""Which of the pages given to `scrapy records` are read as one thing each, and not for a list."""

from __future__ import annotations

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from harvest_core.crawl.settings import SettingError
from harvest_core.errors import HintError
from harvest_core.page.urls import kind_by_url
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.sheet import read_sheet
from scrapy_depta.items.site.reading import SiteItems
from scrapy_depta.items.telling import (
    evidence_on,
    is_in_doubt,
    is_one_thing,
    leads_down,
    why_no_record,
)
from scrapy_depta.series.data_faults import may_be_a_lists
from scrapy_depta.tables import extract
from scrapy_depta.tables.extracting import chosen_list
from scrapy_depta.tables.lone import stated_lone_record
from scrapy_depta.tables.sites import place_of

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

    from scrapy_depta.series import Memory
    from scrapy_depta.tables import Hint, Layouts
    from scrapy_depta.tables.content import Content

logger = logging.getLogger(__name__)


class PageKinds:
    """Every page is a listing, unless `choose` is called."""

    def __init__(self, layouts: Layouts, memory: Memory) -> None:
        self._layouts, self._memory = layouts, memory
        #: "item" or "list", or empty if each page is told by its evidence.
        self.read_as = "list"
        #: The kinds of address, with their sites, that have surely been items, and listings.
        self._of_items: set[tuple[str, str]] = set()
        self._of_lists: set[tuple[str, str]] = set()
        self._said: set[object] = set()

    def choose(self, settings: BaseSettings) -> None:
        self.read_as, hint = settings["DEPTA_READ_AS"] or "", self._layouts.hint
        if self.read_as not in ("", "item", "list"):
            raise SettingError(f"--as (DEPTA_READ_AS) must be item or list, not {self.read_as!r}")
        if hint.containing or hint.number:
            if self.read_as == "item":
                raise SettingError("--containing and --list choose a list, so leave out --as item")
            self.read_as = "list"

    def is_item(self, content: Content, name: str) -> bool | None:
        """For a page that no pager has led to. `name` is for the log.

        None if it is no listing, but must wait for a page that has the example.
        """
        if self.read_as:
            return self.read_as == "item"
        site = place_of(content)[0]
        kind, hint = (site, kind_by_url(content.url)), self._layouts.hint
        if self._has_known_list(content, kind):
            return False
        table = extract(content)
        if content.document and not table:
            table = stated_lone_record(content.document)
        schema = self._layouts.schema or (schema_of(hint.example) if hint.example else None)
        evidence = evidence_on(content, table, schema, like_items=kind in self._of_items)
        if content.whole and may_be_a_lists(content.whole):
            evidence = evidence._replace(paged=1, like_items=0)
        logger.debug("On %s: %s", name, evidence)
        is_item = is_one_thing(evidence) and not why_no_record(content, content.url)
        if is_item and hint.example and not self._is_example_of_an_item(content, hint):
            return False if table else None
        if is_item or table:
            is_sure = not is_in_doubt(evidence)
            self._say(name, site, is_item=is_item, has_list=bool(table), is_sure=is_sure)
            if is_sure or not table:
                (self._of_items if is_item else self._of_lists).add(kind)
            if kind in self._of_items and kind in self._of_lists and kind not in self._said:
                self._said.add(kind)
                text = "%s is read as %s, unlike pages of its kind. --as reads all in one way"
                logger.warning(text, name, "one item" if is_item else "a listing")
        return is_item

    def _has_known_list(self, content: Content, kind: tuple[str, str]) -> bool:
        """A template that this run has learnt may also fit the related things of an item."""
        for layout in self._layouts.of(kind[0]):
            is_given = layout.is_stored or self._layouts.hint.example
            if layout.pinned:
                return True
            if is_given or kind in self._of_lists:
                fit = layout.template.fit(content)
                if (
                    fit.table
                    and not fit.faults
                    and (is_given or leads_down(fit.table, content.url))
                ):
                    return True
        return False

    def _is_example_of_an_item(self, content: Content, hint: Hint) -> bool:
        """Until some page shows that, it may be of a list that this page has too."""
        if self._memory.first("item example", ""):
            return True
        with suppress(HintError):
            table = chosen_list(content, hint, schema := self._layouts.schema)
            if not (schema and evidence_on(content, table).list_of_facts):  # a fact is no record
                return False
        unfound = SiteItems(schema_of(hint.example)).study([read_sheet(content)], [hint.example])
        is_its = len(unfound) < len(hint.example) or self._layouts.pages_of(place_of(content)[0])
        return bool(is_its and self._memory.first("item example", "", True))

    def _say(self, name: str, site: str, *, is_item: bool, has_list: bool, is_sure: bool) -> None:
        if (case := (site, is_item, has_list, is_sure or (is_item and has_list))) in self._said:
            return
        self._said.add(case)
        if not is_item:
            doubt = "" if is_sure else ", but may be about one thing"
            text = f"%s is read as a listing{doubt}. --as item gives one item for it instead"
        elif has_list:
            text = "%s is about one thing, so it gives one item. --as list gives its list instead"
        else:
            verb = "is" if is_sure else "seems to be"
            text = f"%s {verb} about one thing, so it gives one item (see --as)"
        is_quiet = is_sure and not (is_item and has_list)
        logger.log(logging.INFO if is_quiet else logging.WARNING, text, name)
