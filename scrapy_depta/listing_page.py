"""The item that asks for a page's records."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrapy_depta.support.emitting import OurItem

if TYPE_CHECKING:
    from scrapy.http import Response


@dataclass(init=False, eq=False)
class ListingPage(OurItem):
    """Yield one, and `DeptaPipeline` puts the page's records in its place.

    `url` is the only field. The response is none, so no feed or log can show the page's HTML.
    """

    url: str

    def __init__(self, response: Response) -> None:
        self.url = response.url
        self.response = response

    @classmethod
    def from_response(cls, response: Response) -> ListingPage:
        return cls(response)
