"""Choosing the search that a start page offers."""

from __future__ import annotations

from collections.abc import Collection

from harvest_core.page.document import ParsedResponse

from .hints import Hints
from .search import Search
from .search_form import choose_search_form


def choose_search(
    response: ParsedResponse, hints: Hints, resumed: Collection[str] | None = None
) -> Search:
    """`resumed` names the fields of the crawl that is resumed. Raises `FormError`, `HintError`."""
    return choose_search_form(response, hints)
