"""The spider: what a user sets and overrides. `Crawl` does the work."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider

from scrapy_depta.rendering import RenderMiddleware
from scrapy_depta.support.scope import check_url
from scrapy_depta.support.settings import SettingError, read_bool
from scrapy_depta.support.wiring import add_component, enforce_scope

from . import pacing
from .crawl import Crawl

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Iterable, Mapping

    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from scrapy.settings import BaseSettings
    from typing_extensions import Self

    from .planning import Coverage
    from .source import Results


class DeepWebSpider(Spider):
    """Gets every record behind the search form at `form_url`, once.

    Hints are attributes too: `form`, `button`, `fixed`, `kinds`, `any_values`, `options`, `cap`,
    `key`, `containing` and `example`.
    """

    form_url: str
    #: For a search with no HTML form: each name's options, or "range", "dates" or "text".
    search_fields: Mapping[str, object] | None = None
    #: The latest response from `form_url`, for a token that `search_request` needs.
    form_page: Response
    #: The verdict, once the spider has closed.
    coverage: Coverage | None = None

    _crawl: Crawl

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        enforce_scope(settings)
        add_component(settings, "DOWNLOADER_MIDDLEWARES", pacing.Pacing, pacing.PRIORITY)
        if read_bool(settings, "DEPTA_RENDER", False):
            add_component(settings, "DOWNLOADER_MIDDLEWARES", RenderMiddleware, 540)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if not getattr(spider, "form_url", None):
            raise SettingError(f"{cls.__name__} needs a form_url: the page with the form")
        spider.form_url = check_url(spider.form_url)
        if read_bool(crawler.settings, "DEEPWEB_PLAN", False):
            crawler.settings.set("FEEDS", {}, "cmdline")  # or -O would be emptied
        spider._crawl = Crawl(spider)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        yield self._crawl.first_request()

    def form_request(self) -> Request:
        """The request for the form's page, at the start and whenever the visit has expired."""
        return Request(self.form_url)

    def prepare_request(self, request: Request) -> Request:
        """Change any request before it is sent, as with a header or Playwright's meta."""
        return request

    if TYPE_CHECKING:  # a subclass may define these

        def search_request(self, values: Mapping[str, Any], page: int) -> Request:
            """The request for a page (from 1) of the search with these values."""

        def parse_results(self, response: Response) -> Results | Iterable[Any] | None:
            """The rows of a result page. None leaves the page to the built-in reader."""
