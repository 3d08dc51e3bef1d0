"""Finding out whether a site keeps the search in the visit, and pages through the latest."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy.http import Response

    from scrapy_deepweb.planning import Page
    from scrapy_deepweb.storage.ledger import Ledger

#: In place of a next page's URL: ask the spider's `search_request` for it.
BY_NUMBER = "page:next"


class PagerWatch:
    """Two different lists give it away, if they have one link to their second page, or if
    redirects lead to them at one address.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        #: Whether a next-page link means "of this visit's latest search".
        self.is_shared = bool(ledger.recall("pager_is_shared"))
        self._links: dict[int, int] = {}
        self._landings: dict[str, int] = {}

    @property
    def is_own(self) -> bool:
        """Whether lists have been seen to have links of their own to their next pages."""
        return len(self._links) > 1 and not self.is_shared

    def note_first_page(self, page: Page, response: Response) -> None:
        if (second := page.next) and second.url != BY_NUMBER:
            link, rows = hash((second.url, second.body)), hash(second.earlier)
            if self._links.setdefault(link, rows) != rows:
                self._share()
        if len(page.rows) > 1 and is_landing(response):
            rows = hash(frozenset(row.id for row in page.rows))
            if self._landings.setdefault(response.url, rows) != rows:
                self._share()

    def _share(self) -> None:
        self.is_shared = True
        self._ledger.note("pager_is_shared", True)


def is_landing(response: Response) -> bool:
    """Whether a redirect led to it, so that only its address and the visit say what it shows."""
    request = response.request
    return bool(request and request.method == "GET" and request.meta.get("redirect_urls"))
