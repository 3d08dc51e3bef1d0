"""Keeping a visit's passwords and tokens out of the log and of exported addresses."""

from __future__ import annotations

import logging
import re
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from scrapy import signals

from harvest_core.crawl.credentials import MAX_TOKENS, RANDOM, Credentials
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.url_secrets import looks_random, without_secrets

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy.crawler import Crawler

HIDDEN = "..."
_URL = re.compile(r"https?://[^\s'\"<>]*[^\s'\"<>),.:]")
_MAY_HOLD_SECRET = re.compile(r"[=@(]")
_STEP = re.compile(r"[^/?#&=;]{12,}")
_BAD_HOST = re.compile(r"(?<=invalid hostname: )\S*@")  # how Twisted refuses user:password@host
_COOKIE_LINE = re.compile(r"(?m)^((?:Set-)?Cookie: ).+")  # of COOKIES_DEBUG

_without_secrets = lru_cache(maxsize=16)(without_secrets)


class Redaction(logging.Filter):
    """Tokens are known by their name, from the crawl's cookies and headers, or from `watch`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__()
        self.credentials = Credentials()
        self._tokens: dict[str, None] = {}
        crawler.signals.connect(self.credentials.watch_request, signals.request_reached_downloader)
        crawler.signals.connect(self.credentials.watch_response, signals.response_downloaded)
        crawler.signals.connect(self._attach, signals.spider_opened)
        crawler.signals.connect(self._detach, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Redaction:
        """Return the crawler's redaction. Call it before the spider opens."""
        return one_per_crawler(crawler, cls)

    def watch(self, values: Iterable[str]) -> None:
        for value in filter(RANDOM.fullmatch, values):
            self._tokens.update(dict.fromkeys((quote_plus(value), value)))
        self._tokens = dict.fromkeys(list(self._tokens)[-MAX_TOKENS:])

    def clean(self, text: str) -> str:
        if "Cookie: " in text:
            text = _COOKIE_LINE.sub(rf"\1{HIDDEN}", text)
        if "@" in text:
            text = _BAD_HOST.sub(f"{HIDDEN}@", text)
        text = _URL.sub(lambda found: _public_address(found[0]), text)
        return self.credentials.hide(self._without_tokens(text), HIDDEN)

    def clean_url(self, url: str) -> str:
        url = self._without_tokens(without_secrets(url, self._is_credential))
        return _STEP.sub(lambda step: HIDDEN if self._is_credential(step[0]) else step[0], url)

    def _is_credential(self, value: str) -> bool:
        """A cookie may also hold the last category, which is a part of the address."""
        return looks_random(value) and value in self.credentials

    def _without_tokens(self, text: str) -> str:
        for token in self._tokens:
            text = text.replace(token, HIDDEN)
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        try:
            message = record.getMessage()
        except (TypeError, ValueError, KeyError):  # the handler reports a malformed record
            return True
        # A debug line, such as an item's, is not formatted a second time.
        if (cleaned := self.clean(message)) != message or record.levelno == logging.DEBUG:
            record.msg, record.args = cleaned, ()
        if record.exc_info:
            record.exc_text = self.clean(logging.Formatter().formatException(record.exc_info))
        return True

    # On the handlers, where only the lines that are written pay for it.
    def _attach(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.addFilter(self)

    def _detach(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.removeFilter(self)


def _public_address(url: str) -> str:
    """Quick for a debug log, which is all plain links and the same page's address again."""
    return _without_secrets(url) if _MAY_HOLD_SECRET.search(url) else url
