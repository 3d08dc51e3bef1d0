"""Noticing a page of results that broke off, on a site whose pages may also just omit end tags."""

from __future__ import annotations

from typing import Literal

from harvest_core.page import PageError
from harvest_core.page.cut_short import has_its_end, is_cut_short, is_unclosed
from scrapy_depta.tables import Table


class Breaks:
    def __init__(self, form_html: str | None) -> None:
        self.closes: Literal["page", "blocks", "nothing"] | None = None
        """What the site's pages of results have end tags for, once one has been read."""
        self.has_lost_rows = False
        self._form_has_end = bool(form_html and has_its_end(form_html))

    def is_suspected(self, html: str) -> bool:
        if self.closes == "page" or (self.closes is None and self._form_has_end):
            return is_cut_short(html, others_have_ends=True)
        return is_cut_short(html, others_have_ends=False if self.closes == "nothing" else None)

    def whole_rows(self, table: Table | None, html: str) -> Table | None:
        """For a page that will not be asked for again. Raises `PageError`."""
        if table is None:
            if self.closes == "page" and self.is_suspected(html) and _has_open_blocks(html):
                raise PageError("the page breaks off before its list")
            return None
        for last in table.elements[-1][-1:] if self.is_suspected(html) else ():
            if self.closes == "page":  # with a link after the list, its pager is there
                is_broken = not last.xpath("following::a")
            else:
                is_broken = _has_open_blocks(html) and not last.xpath("following::*")
            if is_broken:
                self.has_lost_rows = True
                return table.only(range(len(table.rows) - is_unclosed(last, html)))
        if has_its_end(html):
            self.closes = "page"
        elif self.closes != "page":
            self.closes = "nothing" if _has_open_blocks(html) else self.closes or "blocks"
        return table


def _has_open_blocks(html: str) -> bool:
    return is_cut_short(html, others_have_ends=None)
