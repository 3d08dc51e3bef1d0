"""Stored pages, kept parsed while they are in use."""

from __future__ import annotations

from collections import OrderedDict

from .page import Page
from .store import Store

MAX_PAGES = 128
MAX_CHARACTERS = 16_000_000


class PageCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pages: OrderedDict[int, tuple[Page, int]] = OrderedDict()
        self._characters = 0
        #: The page that has just come. It is not kept, since the spider may change its tree.
        self.arrived: dict[int, Page] = {}

    def load(self, page_id: int, *, keep: bool = True) -> Page:
        if page_id in self.arrived:
            return self.arrived[page_id]
        if page_id in self._pages:
            self._pages.move_to_end(page_id)
            return self._pages[page_id][0]
        page = Page(self._store.parse_page(page_id))
        html = page.document.html
        if keep:
            while self._pages and (
                len(self._pages) >= MAX_PAGES or self._characters + len(html) > MAX_CHARACTERS
            ):
                self._characters -= self._pages.popitem(last=False)[1][1]
            self._pages[page_id] = page, len(html)
            self._characters += len(html)
        return page
