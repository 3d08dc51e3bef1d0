"""The items that ask for a page's records, or for the one thing that it is about."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from harvest_core.crawl.emitting import OurItem
from harvest_core.crawl.settings import SettingError, read_patterns
from harvest_core.crawl.wiring import is_listed
from scrapy_depta.fields.schema import Fields, Schema, schema_of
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


@dataclass(init=False, eq=False)
class ItemPage(OurItem):
    """Yield one for a page about one thing, and `DeptaPipeline` puts that thing in its place."""

    url: str

    def __init__(self, response: Response, schema: Schema | None, hint: Hint) -> None:
        self.url = response.url
        self.response = response
        self.schema = schema
        self.example = hint.example

    @classmethod
    def from_response(
        cls,
        response: Response,
        *,
        fields: Fields | None = None,
        example: Mapping[str, object] | None = None,
    ) -> ItemPage:
        """`fields` and `example` overrule HARVEST_FIELDS and DEPTA_EXAMPLE."""
        return cls(response, None if fields is None else schema_of(fields), Hint("", example or {}))


def require_for_urls(settings: BaseSettings, setting: str, component: str) -> None:
    """The patterns take two components, and with one of them would silently give no records."""
    for name in ("DEPTA_URLS", "DEPTA_ITEM_URLS"):
        if read_patterns(settings, name) and not is_listed(settings, setting, component):
            raise SettingError(
                f"{name} needs scrapy_depta.Addon in ADDONS, or {component} in {setting}"
            )
