"""The way to a result's next page."""

from __future__ import annotations

from typing import Any

from harvest_core.pager.markup import next_in_markup
from harvest_core.pager.sending import Form
from harvest_core.pager.submission import Submission

from ..planning import Cursor


def next_cursor(
    response: Any, earlier: tuple[tuple[str, ...], ...], search: Form | None
) -> Cursor | None:
    """`earlier` has the keys of each page so far, this one included."""
    return cursor_of(next_in_markup(response, search.submit({}) if search else None), earlier)


def cursor_of(sent: Submission | None, earlier: tuple[tuple[str, ...], ...]) -> Cursor | None:
    """Without its headers, which may be secret: a cursor is stored."""
    if sent is None:
        return None
    body = sent.body.decode("latin-1") if sent.method == "POST" else None
    return Cursor(sent.url, earlier, body, sent.content_type)
