"""The account of a crawl's pages: which responses are pages, which failed, and which were left."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from scrapy import signals
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response, TextResponse, XmlResponse
from scrapy.spidermiddlewares.httperror import HttpError

from harvest_core.cluster import team_of
from harvest_core.crawl import link_filter
from harvest_core.crawl.errors import asked_for, describe_failure
from harvest_core.crawl.pacing import Stopped
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import is_html
from harvest_core.crawl.scope import OutOfScope
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.verdict import RAN_TO_ITS_END, USER_LIMITS
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.pager.statuses import GONE
from harvest_core.phrases import MAX_URL_SHOWN, counted
from harvest_core.rows.coverage import Doubt, Verdict

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure

TRY_AGAIN = "Run it again, more slowly if the site refuses: -s DOWNLOAD_DELAY=2."
LOOK_AT_IT = "Open it to see whether it matters."


class Failed(NamedTuple):
    url: str
    cause: str
    advice: str = TRY_AGAIN


def is_page(response: Response) -> TypeGuard[TextResponse]:
    """Tell whether a response is HTML with something in it, and no error."""
    is_good = response.status < 300 and bool(response.body) and not response.body.isspace()
    return is_good and is_html(response) and not isinstance(response, XmlResponse)


def count(crawler: Crawler, name: str, number: int = 1) -> None:
    """Add to the stat `dipre/NAME`."""
    if crawler.stats and number:
        crawler.stats.inc_value(f"dipre/{name}", number)


class Account:
    def __init__(self, crawler: Crawler) -> None:
        #: The pages that failed in this worker.
        self.lost: set[str] = set()
        #: Those of them that are malformed data, and not yet known to matter.
        self.unreadable: dict[str, Failed] = {}
        self._unanswered: dict[str, None] = {}
        self._crawler, self._team = crawler, team_of(crawler)
        self._redaction = Redaction.of(crawler)
        crawler.signals.connect(self._callback_failed, signals.spider_error)

    @classmethod
    def of(cls, crawler: Crawler) -> Account:
        return one_per_crawler(crawler, cls)

    def stat(self, name: str) -> int:
        assert self._crawler.stats
        return int(self._crawler.stats.get_value(name, 0))

    def fail(self, page: Failed) -> None:
        if page.url not in self.lost or page.url in self.unreadable:
            self.unreadable.pop(page.url, None)
            self.lost.add(page.url)
            count(self._crawler, "pages_failed")
            shown = self.shown(page.url), self._redaction.clean(page.cause), page.advice
            with suppress(ClusterError):
                self._team.note("dipre:failed", page.url, json.dumps(shown))

    def pass_over(self, page: Failed) -> None:
        if page.url not in self.lost:
            self.lost.add(page.url)
            self.unreadable[page.url] = page

    def note(self, failure: Failure) -> bool:
        """Tell whether it may hide pages, unlike a dead link, a file or a forbidden link."""
        error = failure.value
        if isinstance(error, Stopped):  # it is left, for another worker or a later run
            self._team.hand_back(failure.request)  # type: ignore[attr-defined]
            return True
        if isinstance(error, StopDownload):
            count(self._crawler, "pages_skipped")
        elif isinstance(error, HttpError) and error.response.status in GONE:
            count(self._crawler, "links_dead")
        elif isinstance(error, IgnoreRequest) and "robots.txt" in str(error):
            count(self._crawler, "links_forbidden")
        elif not isinstance(error, OutOfScope):
            url = asked_for(failure.request)  # type: ignore[attr-defined]
            cause = describe_failure(failure).partition(": ")[2].replace(url, "it").rstrip(".")
            self.fail(Failed(url, cause))
            return True
        return False

    def watch_downloads(self) -> None:
        """For a user's spider, whose errbacks are its own."""
        connect = self._crawler.signals.connect
        connect(self._asked, signals.request_reached_downloader)
        connect(self._answered, signals.response_downloaded)
        connect(self._received, signals.response_received)

    def failed(self) -> list[Failed]:
        """Those of all workers."""
        for url in self._unanswered:
            self.fail(Failed(url, "no answer"))
        with suppress(ClusterError):
            return sorted(Failed(*json.loads(text)) for text in self._team.notes("dipre:failed"))
        return []

    def shown(self, url: str) -> str:
        return self._redaction.clean_url(url)

    def doubts(
        self, reason: str, left: int, example: Sequence[str], advice: str
    ) -> Iterator[Doubt]:
        """Given the finish reason, the pages that were left, and how to get those."""
        if reason in USER_LIMITS:
            yield self.limited(reason.upper(), left, example)
        elif reason not in RAN_TO_ITS_END:
            yield Doubt(f"The crawl was stopped ({reason}){self._with(left, example)}. {advice}")
        if failed := self.failed():
            ((commonest, _),) = Counter(page.advice for page in failed).most_common(1)
            url, cause, advice = next(page for page in failed if page.advice == commonest)
            text = f"{counted(len(failed), 'page')} failed{_such_as(len(failed), url)} ({cause})."
            yield Doubt(f"{text} {advice}", Verdict.INCOMPLETE)

    def limited(self, limit: str, left: int, example: Sequence[str]) -> Doubt:
        text = f"The crawl reached {limit}{self._with(left, example)}. Raise that limit for more."
        return Doubt(text, is_limit=True)

    def some(self, number: int, urls: Sequence[str], what: str) -> str:
        example = _such_as(number, self.shown(urls[0])) if urls else ""
        return f"{counted(number, 'page')} {what}{example}"

    def assumptions(self) -> Iterator[str]:
        if number := self.stat("dipre/links_dead"):
            yield f"Nothing is behind {counted(number, 'dead link')}."
        if urls := list(self.unreadable):
            yield f"Nothing is wanted of {self.some(len(urls), urls, 'of malformed data')}."
        if number := self.stat("dipre/links_forbidden"):
            yield f"Nothing is wanted of {counted(number, 'page')} that robots.txt forbids."
        if number := self.stat(link_filter.STAT):
            yield f"Nothing is wanted of {counted(number, 'link')} left out by --allow or --deny."

    def _with(self, left: int, example: Sequence[str]) -> str:
        return f" with {self.some(left, example, 'left')}" if left else ""

    def _asked(self, request: Request) -> None:
        if not asked_for(request).endswith("/robots.txt"):
            self._unanswered[asked_for(request)] = None

    def _answered(self, request: Request) -> None:
        self._unanswered.pop(asked_for(request), None)

    def _received(self, response: Response, request: Request) -> None:
        self._answered(request)
        is_error = response.status >= 400 and response.status not in GONE
        if is_error and not asked_for(request).endswith("/robots.txt"):
            self.fail(Failed(asked_for(request), f"HTTP status {response.status}"))

    def _callback_failed(self, failure: Failure, response: Response) -> None:
        if isinstance(response, Response):
            self.fail(Failed(response.url, repr(failure.value), "The log has the traceback."))


def _such_as(number: int, url: str) -> str:
    url = url if len(url) <= MAX_URL_SHOWN else f"{url[:MAX_URL_SHOWN]}…"
    return f", such as {url}" if number > 1 else f": {url}"
