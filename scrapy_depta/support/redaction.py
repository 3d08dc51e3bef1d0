"""Keeping a visit's passwords and tokens out of the log and of exported addresses."""

from __future__ import annotations

import logging
import re
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from scrapy import signals

from scrapy_depta.page.secrets import without_secrets
from scrapy_depta.support.wiring import one_per_crawler

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy.crawler import Crawler

MAX_TOKENS = 200
_URL = re.compile(r"https?://[^\s'\"<>]*[^\s'\"<>),.:]")
_BAD_HOST = re.compile(r"(?<=invalid hostname: )\S*@")  # how Twisted refuses user:password@host
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.:%-]{16,}")


class Redaction(logging.Filter):
    """Tokens are known by their parameter's name, or as random text that is watched for."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__()
        self._tokens: dict[str, None] = {}
        crawler.signals.connect(self._attach, signals.spider_opened)
        crawler.signals.connect(self._detach, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Redaction:
        """Return the crawler's redaction. Call it before the spider opens."""
        return one_per_crawler(crawler, cls)

    def watch(self, values: Iterable[str]) -> None:
        for value in filter(_RANDOM.fullmatch, values):
            self._tokens.update(dict.fromkeys((quote_plus(value), value)))
        self._tokens = dict.fromkeys(list(self._tokens)[-MAX_TOKENS:])

    def clean(self, text: str) -> str:
        text = _URL.sub(lambda found: without_secrets(found[0]), _BAD_HOST.sub("...@", text))
        return self._without_tokens(text)

    def clean_url(self, url: str) -> str:
        return self._without_tokens(without_secrets(url))

    def _without_tokens(self, text: str) -> str:
        for token in self._tokens:
            text = text.replace(token, "...")
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        try:
            message = record.getMessage()
        except (TypeError, ValueError, KeyError):  # the handler reports a malformed record
            return True
        if (cleaned := self.clean(message)) != message:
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
