"""What the commands' spiders share: their sites, their logins, and what a failed link means."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Spider
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.spidermiddlewares.httperror import HttpError

from harvest_core.crawl.downloads import DownloadWatch
from harvest_core.crawl.errors import describe_failure, report_error
from harvest_core.crawl.login import log_in
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.wiring import add_component, one_per_crawler
from scrapy_depta.support.scope import SCOPE

from ..counting import count

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings
    from twisted.python.failure import Failure
    from typing_extensions import Self

GONE = (404, 410)


class LinkSpider(Spider):
    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_component(settings, *SCOPE)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        one_per_crawler(crawler, DownloadWatch)
        Redaction.of(crawler)
        kwargs["start_urls"] = log_in(crawler, kwargs["start_urls"])
        return super().from_crawler(crawler, *args, **kwargs)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.start_urls, getattr(self, "allowed_domains", None))

    def start_failed(self, failure: Failure) -> None:
        if isinstance(failure.value, StopDownload):
            self.start_is_no_page(failure.request.url)  # type: ignore[attr-defined]
        else:
            report_error(self.crawler, describe_failure(failure))

    def start_is_no_page(self, url: str) -> None:
        report_error(self.crawler, f"Cannot read {url}: it is not an HTML page, or is empty")

    def note_failed_link(self, failure: Failure) -> bool:
        """Tell whether it may hide pages, unlike a dead link, a file or a forbidden link."""
        error = failure.value
        if isinstance(error, StopDownload):
            count(self.crawler, "pages_skipped")
        elif isinstance(error, HttpError) and error.response.status in GONE:
            count(self.crawler, "links_dead")
        elif isinstance(error, HttpError) or not isinstance(error, IgnoreRequest):
            self.logger.warning("%s", describe_failure(failure))
            count(self.crawler, "pages_failed")
            return True
        return False
