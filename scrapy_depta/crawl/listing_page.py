"""The item that asks for a page's records."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from harvest_core.crawl.emitting import OurItem
from scrapy_depta.tables import Hint

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.http import Response


@dataclass(init=False, eq=False)
class ListingPage(OurItem):
    """Yield one, and `DeptaPipeline` puts the page's records in its place.

    `url` is the only field. The response is none, so no feed or log can show the page's HTML.
    """

    url: str

    def __init__(self, response: Response, hint: Hint | None = None) -> None:
        self.url = response.url
        self.response = response
        self.hint = hint

    @classmethod
    def from_response(
        cls,
        response: Response,
        *,
        containing: str = "",
        example: Mapping[str, object] | None = None,
    ) -> ListingPage:
        """`containing` and `example` overrule DEPTA_CONTAINING and DEPTA_EXAMPLE."""
        return cls(response, Hint(containing, example or {}))
