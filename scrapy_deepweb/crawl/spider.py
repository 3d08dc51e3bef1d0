"""The spider: what a user sets and overrides. `Run` does the work."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.settings import BaseSettings

from harvest_core.crawl.credentials import Credentials
from harvest_core.crawl.scheduling import work_alone
from harvest_core.crawl.scope import check_url
from harvest_core.crawl.settings import BETWEEN_URLS, SettingError, read_bool, read_strings
from harvest_core.crawl.wiring import add_component
from harvest_core.rendering import RenderMiddleware
from harvest_core.unchanged.middleware import UNCHANGED_PAGES
from scrapy_depta.support.scope import SCOPE

from ..sources import HINT_NAMES, HintError, Hints
from .fetching.hooks import Hooks
from .run import Run

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Iterable, Mapping, Sequence

    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from typing_extensions import Self

    from ..planning import Coverage
    from .fetching.hooks import Results


class DeepWebSpider(Spider):
    """Gets every record behind the search form at `form_url`, or at each of `form_urls`, once.

    Hints are attributes too: `form`, `button`, `fixed`, `kinds`, `any_values`, `options`, `cap`,
    `key`, `containing` and `example`.
    """

    #: With several forms, the one being crawled.
    form_url: str
    form_urls: Sequence[str] = ()
    #: For a search with no HTML form: each name's options, or "range", "dates" or "text".
    search_fields: Mapping[str, object] | None = None
    #: The latest response from `form_url`, for a token that `search_request` needs.
    form_page: Response
    #: The verdict on all the forms, once the spider has closed.
    coverage: Coverage | None = None

    _run: Run

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_component(settings, *SCOPE)
        add_component(settings, *UNCHANGED_PAGES)
        if read_bool(settings, "DEPTA_RENDER", False):
            add_component(settings, "DOWNLOADER_MIDDLEWARES", RenderMiddleware, 540)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.form_urls = _read_urls(spider, kwargs)
        spider.form_url = spider.form_urls[0]
        Credentials.of(crawler).give_to(spider.form_urls)
        if read_bool(crawler.settings, "DEEPWEB_PLAN", False):
            crawler.settings.set("FEEDS", {}, "cmdline")  # or -O would be emptied
            work_alone(crawler.settings)
        crawler.spider = spider  # sooner than Scrapy does: a shared crawl goes by its name
        try:
            hints = Hints.read(**{name: getattr(spider, name, None) for name in HINT_NAMES})
            spider._turn_to(spider.form_url).declared_fields(hints)
        except HintError as error:
            raise SettingError(str(error)) from None
        conclude = partial(setattr, spider, "coverage")
        spider._run = Run(crawler, spider.form_urls, hints, spider._turn_to, conclude)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        if request := self._run.next_request():
            yield request

    def form_request(self) -> Request:
        """The request for the form's page, at the start and whenever the visit has expired."""
        return Request(self.form_url)

    def prepare_request(self, request: Request) -> Request:
        """Change any request before it is sent, as with a header or Playwright's meta."""
        return request

    def _turn_to(self, url: str) -> Hooks:
        self.form_url = url
        return Hooks(
            self.form_request,
            self.prepare_request,
            getattr(self, "search_request", None),
            getattr(self, "parse_results", None),
            self.search_fields,
            getattr(self, "allowed_domains", None),
            partial(setattr, self, "form_page"),
        )

    if TYPE_CHECKING:  # a subclass may define these

        def search_request(self, values: Mapping[str, Any], page: int) -> Request:
            """The request for a page (from 1) of the search with these values."""

        def parse_results(self, response: Response) -> Results | Iterable[Any] | None:
            """The rows of a result page. None leaves the page to the built-in reader."""


def _read_urls(spider: DeepWebSpider, arguments: Mapping[str, Any]) -> list[str]:
    """Either name, given as an argument, overrides both attributes."""
    names = ("form_url", "form_urls")
    given = {name: arguments[name] for name in names if arguments.get(name)}
    given = given or {name: value for name in names if (value := getattr(spider, name, None))}
    if len(given) > 1:
        raise SettingError("Give form_url or form_urls, not both")
    if "form_url" in given:
        return [check_url(given["form_url"])]
    if urls := read_strings(BaseSettings(given), "form_urls", separator=BETWEEN_URLS):
        return [check_url(url) for url in urls]
    raise SettingError(f"{type(spider).__name__} needs a form_url: the page with the form")
