"""Keeping a visit's tokens out of the log, the coverage file and `_url`."""

from __future__ import annotations

import logging
import re
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from scrapy import signals

from .forms import without_secrets

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy.crawler import Crawler

MAX_TOKENS = 200
_URL_WITH_PARAMETERS = re.compile(r"https?://[^\s?;'\"<>]*[?;][^\s'\"<>]*[^\s'\"<>),.:]")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.:%-]{16,}")


class Redaction(logging.Filter):
    """Tokens are known by their parameter's name, or as random text in a hidden input or cookie."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__()
        self._tokens: dict[str, None] = {}
        crawler.signals.connect(self._attach, signals.spider_opened)
        crawler.signals.connect(self._detach, signals.engine_stopped)

    def watch(self, values: Iterable[str]) -> None:
        for value in filter(_RANDOM.fullmatch, values):
            self._tokens.update(dict.fromkeys((quote_plus(value), value)))
        self._tokens = dict.fromkeys(list(self._tokens)[-MAX_TOKENS:])

    def clean(self, text: str) -> str:
        text = _URL_WITH_PARAMETERS.sub(_clean_url, text)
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
        return True

    # On the handlers, where only the lines that are written pay for it.
    def _attach(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.addFilter(self)

    def _detach(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.removeFilter(self)


def _clean_url(found: re.Match[str]) -> str:
    try:
        return without_secrets(found[0])
    except ValueError:
        return found[0].partition("?")[0]
