"""The item that asks for a page's records."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from harvest_core.crawl.emitting import OurItem
from harvest_core.crawl.settings import SettingError, read_patterns
from harvest_core.crawl.wiring import is_listed
from scrapy_depta.tables import Hint

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.http import Response
    from scrapy.settings import BaseSettings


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


def require_for_urls(settings: BaseSettings, setting: str, component: str) -> None:
    """DEPTA_URLS takes two components, and with one of them would silently give no records."""
    if read_patterns(settings, "DEPTA_URLS") and not is_listed(settings, setting, component):
        raise SettingError(
            f"DEPTA_URLS needs scrapy_depta.Addon in ADDONS, or {component} in {setting}"
        )
