"""Between Scrapy's requests and the plain values that algorithms take and give."""

from __future__ import annotations

from typing import Any

from scrapy import Request

from harvest_core.pager.submission import Submission


def request_for(sent: Submission, **arguments: Any) -> Request:
    """`arguments` are those of `Request`."""
    headers = dict(sent.headers)
    if sent.content_type:
        headers["Content-Type"] = sent.content_type
    headers |= arguments.pop("headers", None) or {}
    return Request(sent.url, method=sent.method, headers=headers, body=sent.body, **arguments)
