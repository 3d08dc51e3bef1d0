"""The way to a result's next page."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from harvest_core.page.document import read_document
from harvest_core.page.urls import route_of
from harvest_core.pager.controls.choice import next_in_markup
from harvest_core.pager.onward import next_submission
from harvest_core.pager.sending import Form
from harvest_core.pager.submission import Submission

from ..planning import Cursor
from ..sources import follow


def next_cursor(
    response: Any, cursor: Cursor | None, search: Form | None, sent: Submission | None = None
) -> Cursor | None:
    """`cursor` led to the response, unless it is a query's first page, which `sent` asked for."""
    first = replace(sent, headers=()) if sent else Submission("GET", "")
    sent = follow(cursor) if cursor else search.submit({}) if search else first
    following = next_submission(response, replace(sent, url=response.url))
    if following is None and search and route_of(search.action) != route_of(response.url):
        # After a redirect, a pager may still post to where the search did.
        following = next_in_markup(read_document(response), replace(sent, url=search.action))
    onward = cursor_of(following, ())
    return replace(onward, headers=following.headers) if onward and following else None


def cursor_of(sent: Submission | None, earlier: tuple[tuple[str, ...], ...]) -> Cursor | None:
    """Without its headers, which may be secret: a cursor is stored."""
    if sent is None:
        return None
    body = sent.body.decode("latin-1") if sent.method == "POST" else None
    return Cursor(sent.url, earlier, body, sent.content_type)
