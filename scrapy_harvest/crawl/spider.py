"""The spider: what a user sets and overrides. `Run` does the work."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.settings import BaseSettings

from harvest_core.crawl.login import log_in
from harvest_core.crawl.scheduling import work_alone
from harvest_core.crawl.scope import check_url
from harvest_core.crawl.settings import BETWEEN_URLS, SettingError, read_bool, read_strings
from harvest_core.crawl.wiring import add_component
from harvest_core.errors import HintError
from harvest_core.rendering import RenderMiddleware
from harvest_core.unchanged.middleware import UNCHANGED_PAGES
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.hints import read_example
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.support.scope import SCOPE
from scrapy_depta.tables import Hint
from scrapy_harvest.crawl.guard import GuardMiddleware
from scrapy_harvest.crawl.run import Run
from scrapy_harvest.site.addresses import name_of_page

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Mapping

    from scrapy.crawler import Crawler
    from typing_extensions import Self

    from harvest_core.rows.coverage import Coverage
    from scrapy_depta.fields.schema import Fields

#: Hints for `scrapy records`, which a project may have set for its other spiders.
_OF_LISTINGS = ("DEPTA_EXAMPLE", "DEPTA_CONTAINING", "DEPTA_LIST", "DEPTA_TEMPLATES")


class HarvestSpider(Spider):
    """Gets every record of the sites at `start_urls`, once, in the same columns."""

    #: Names, or an item class, of which the items then are. With none, HARVEST_FIELDS.
    fields: Fields | None = None
    #: Values of one record, by their fields. With none, HARVEST_EXAMPLE.
    example: Mapping[str, object] | str | None = None

    _run: Run

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_component(settings, *SCOPE)
        add_component(settings, *UNCHANGED_PAGES)
        add_component(settings, "DOWNLOADER_MIDDLEWARES", GuardMiddleware, 48)
        add_component(settings, "DOWNLOADER_MIDDLEWARES", RenderMiddleware, 540)
        settings.setdict({**dict.fromkeys(_OF_LISTINGS), "DEPTA_MAX_PAGES": 0}, "spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.spider, settings = spider, crawler.settings  # a shared crawl goes by its name
        if spider.fields is not None:
            settings.set(
                "HARVEST_FIELDS", spider.fields, "cmdline" if "fields" in kwargs else "spider"
            )
        if read_bool(settings, "HARVEST_PLAN", False):  # it must not empty -O, or end a visit
            off = dict.fromkeys(["HARVEST_STATE", "HARVEST_CHANGES", "JOBDIR"])
            settings.setdict({"FEEDS": {}, **off}, "cmdline")
            work_alone(settings)
        spider.start_urls = log_in(crawler, _read_urls(spider))
        example = _read_example(spider, is_argument="example" in kwargs)
        schema = CrawlFields.of(crawler).schema
        if schema and schema.item_class and not settings["HARVEST_ITEM_CLASS"]:
            settings.set("HARVEST_ITEM_CLASS", schema.item_class, "cmdline")
        spider._run = Run(crawler, spider.start_urls, example)
        return spider

    @property
    def coverage(self) -> Coverage | None:
        """The verdict on all the sites, once the spider has closed."""
        return self._run.coverage

    async def start(self) -> AsyncIterator[Any]:
        for item in self._run.begin():
            yield item

    def prepare_request(self, request: Request) -> Request:
        """Change any request before it is sent, as with a header or a proxy's meta."""
        return request


def _read_urls(spider: HarvestSpider) -> list[str]:
    given = BaseSettings({"start_urls": spider.start_urls})
    if not (urls := read_strings(given, "start_urls", separator=BETWEEN_URLS)):
        raise SettingError(f"{type(spider).__name__} needs start_urls: a home page for each site")
    return list({name_of_page(url): url for url in map(check_url, urls)}.values())


def _read_example(spider: HarvestSpider, *, is_argument: bool) -> dict[str, object]:
    """With no fields, the example's names become them."""
    settings, fields = spider.crawler.settings, CrawlFields.of(spider.crawler)
    is_typed = settings.getpriority("HARVEST_EXAMPLE") == 40 and not is_argument
    given = read_example(
        (None if is_typed else spider.example) or settings["HARVEST_EXAMPLE"] or []
    )
    example = {name: value for name, value in given.items() if value not in (None, "", [])}
    try:
        Hint(example=example).check_fields(fields.schema.names if fields.schema else list(given))
    except HintError as error:
        raise SettingError(f"Cannot use the example: {error}") from None
    fields.schema = fields.schema or (schema_of(list(given)) if given else None)
    return example
