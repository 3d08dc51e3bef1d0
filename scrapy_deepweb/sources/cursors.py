"""A query's place in its pages, as a request."""

from __future__ import annotations

from harvest_core.pager.submission import Submission

from ..planning import Cursor


def follow(cursor: Cursor) -> Submission:
    """The request for a query's next page."""
    if cursor.body is None:
        return Submission("GET", cursor.url)
    return Submission("POST", cursor.url, cursor.body.encode("latin-1"), cursor.content_type)
