"""What the commands' spiders share: their sites, their logins, and the links that they follow."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from lxml.etree import XPath
from scrapy import Spider
from scrapy.exceptions import StopDownload
from scrapy.linkextractors import IGNORED_EXTENSIONS
from scrapy.utils.url import strip_url
from w3lib.url import safe_url_string

from harvest_core.crawl.downloads import DownloadWatch
from harvest_core.crawl.errors import describe_failure, report_error
from harvest_core.crawl.link_filter import LinkFilter
from harvest_core.crawl.login import log_in
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.wiring import add_component, one_per_crawler
from harvest_core.page.charsets import charset_of
from harvest_core.page.document import Document, base_of, selector_of
from harvest_core.unchanged.middleware import UNCHANGED_PAGES
from scrapy_depta.support.scope import SCOPE

from ...page_types.outline import is_plain
from ..pages import Account, Failed, count

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import TextResponse
    from scrapy.settings import BaseSettings
    from twisted.python.failure import Failure
    from typing_extensions import Self

_FILE_EXTENSIONS = tuple(f".{extension}" for extension in IGNORED_EXTENSIONS if extension != "rss")
_HREFS = XPath("//a/@href | //area/@href", regexp=False, smart_strings=False)


class LinkSpider(Spider):
    reads_data = False

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_component(settings, *SCOPE)
        add_component(settings, *UNCHANGED_PAGES)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        one_per_crawler(crawler, partial(DownloadWatch, takes_data=cls.reads_data))
        Redaction.of(crawler)
        LinkFilter.of(crawler)
        kwargs["start_urls"] = log_in(crawler, kwargs["start_urls"])
        return super().from_crawler(crawler, *args, **kwargs)

    @cached_property
    def account(self) -> Account:
        return Account.of(self.crawler)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.start_urls, getattr(self, "allowed_domains", None))

    @cached_property
    def link_filter(self) -> LinkFilter:
        return LinkFilter.of(self.crawler)

    def links_on(self, response: TextResponse) -> list[str]:
        """Those to follow. Scrapy's extractor would drop malformed links and files uncounted."""
        root, charset = selector_of(response).root, charset_of(response.text, response.encoding)
        document = Document(root, response.url, base_of(response.url, root.iter("base")), charset)
        return self.targets(document, _HREFS(root))

    def targets(self, document: Document, hrefs: Iterable[str]) -> list[str]:
        links: dict[str, None] = {}
        for href in filter(None, dict.fromkeys(href.partition("#")[0] for href in hrefs)):
            url = _target(document, href)
            if not url or names_a_file(url):
                count(self.crawler, "links_skipped")
            elif self.scope.allows(url):
                links[url] = None
        return list(links)

    def follows(self, url: str) -> bool:
        """Ask once for each link. Scrapy would drop one that is too long, and tell no errback."""
        if not self.link_filter.passes(url):
            return False
        if is_long := 0 < self.settings.getint("URLLENGTH_LIMIT") < len(url):
            advice = "Lift that limit with -s URLLENGTH_LIMIT=0."
            self.account.fail(Failed(url, "its address is longer than URLLENGTH_LIMIT", advice))
        return not is_long

    def start_failed(self, failure: Failure) -> None:
        if isinstance(failure.value, StopDownload):
            self.start_is_no_page(failure.request.url)  # type: ignore[attr-defined]
        else:
            report_error(self.crawler, describe_failure(failure))
            self.account.note(failure)

    def start_is_no_page(self, url: str) -> None:
        report_error(self.crawler, f"Cannot read {url}: it is not an HTML page, or is empty")

    def note_failed_link(self, failure: Failure) -> bool:
        if is_lost := self.account.note(failure):
            self.logger.warning("%s", describe_failure(failure))
        return is_lost


def names_a_file(url: str) -> bool:
    *before, name = url.partition("?")[0].split("/")
    return (
        len(before) > 2
        and "." in name
        and name.partition(";")[0].lower().endswith(_FILE_EXTENSIONS)
    )


def _target(document: Document, href: str) -> str:
    """Without its password, and empty if it is malformed."""
    try:
        url = document.absolute(href) or urljoin(document.base_url, href.strip())
        return url if is_plain(url) else strip_url(safe_url_string(url), strip_default_port=False)
    except ValueError:
        return ""
