"""A query's place in its pages, as a request."""

from __future__ import annotations

from harvest_core.pager.submission import Submission

from ..planning import Cursor


def follow(cursor: Cursor) -> Submission:
    """The request for a query's next page."""
    if cursor.body is None:
        return Submission("GET", cursor.url, headers=cursor.headers)
    body = cursor.body.encode("latin-1")
    return Submission("POST", cursor.url, body, cursor.content_type, cursor.headers)
