"""What a browser has found out about a list, beyond what the page that is read shows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from harvest_core.pager.data.ways import Onward
    from harvest_core.rows.counts import Count
    from harvest_core.rows.lists import ListPage


@dataclass(frozen=True)
class Browsed:
    counts: Sequence[Count]
    """As stated before anything was pressed. Later, a page may count what it has loaded."""
    onward: Onward | None = None
    """How Scrapy can go on. None if what is read tells that itself, as an API's answer does."""
    pages: int = 1
    """How many of the list's pages the response holds."""
    more: str = ""
    """Why the browser did not come to the end."""
    is_limit: bool = False

    @property
    def leads_to_api(self) -> bool:
        return bool(self.onward and any(way.paging for way in self.onward.ways))

    def amend(self, page: ListPage) -> ListPage:
        if self.onward is None:
            return replace(page, counts=[*self.counts, *page.counts])
        return replace(page, counts=self.counts, pages=0, more=self.more, is_limit=self.is_limit)
