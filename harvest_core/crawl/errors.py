"""How a running crawl reports its errors."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from scrapy.spidermiddlewares.httperror import HttpError

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure

logger = logging.getLogger(__name__)

#: Signal sent by `report_error`, with no arguments.
error_reported = object()


def report_error(crawler: Crawler, message: str) -> None:
    """Log and count an error that makes the result wrong or short. A command then exits 1."""
    logger.error("%s", message)
    if crawler.stats:
        crawler.stats.inc_value("harvest/errors")
    crawler.signals.send_catch_log(error_reported)


def describe_failure(failure: Failure) -> str:
    """Say in one line which URL could not be fetched and why, given an errback's argument."""
    error = failure.value
    if isinstance(error, HttpError):
        cause = f"HTTP status {error.response.status}"
    else:
        cause = " ".join(str(error).split()) or type(error).__name__
    return f"Cannot fetch {asked_for(failure.request)}: {cause}"  # type: ignore[attr-defined]


def asked_for(request: Request) -> str:
    """Its address before any redirect."""
    return str(request.meta.get("redirect_urls", [request.url])[0])
