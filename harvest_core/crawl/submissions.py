"""Between Scrapy's requests and the plain values that algorithms take and give."""

from __future__ import annotations

import re
from typing import Any

from scrapy import Request

from harvest_core.pager.submission import Submission

#: Scrapy sets these anew for each download.
_OF_ONE_DOWNLOAD = re.compile(r"(?i)cookie|host|referer|accept-encoding|(content|if|proxy)-.*")


def request_for(sent: Submission, **arguments: Any) -> Request:
    """`arguments` are those of `Request`."""
    headers = dict(sent.headers)
    if sent.content_type:
        headers["Content-Type"] = sent.content_type
    headers |= arguments.pop("headers", None) or {}
    return Request(sent.url, method=sent.method, headers=headers, body=sent.body, **arguments)


def submission_of(request: Request) -> Submission:
    headers = {
        name.decode("latin-1"): b", ".join(values).decode(errors="replace")
        for name, values in request.headers.items()
        if values
    }
    own = tuple(pair for pair in headers.items() if not _OF_ONE_DOWNLOAD.fullmatch(pair[0]))
    return Submission(request.method, request.url, request.body, headers.get("Content-Type"), own)
