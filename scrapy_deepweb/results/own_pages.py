"""Reading a record's own page, to which many sites lead a search that has one match.

Such a page is known by its address, which has the shape of the records' links. Its row takes the
values that the page labels with a column's name, and its heading for the first column.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from harvest_core.details import read_page
from harvest_core.page.urls import without_numbers

from ..planning import Cells


def record_shapes(links: Iterable[str], results_url: str) -> list[str]:
    """Without a number, a record's address cannot be told from that of a login or error page."""
    shapes = {shape for link in links if (shape := without_numbers(link)) != link}
    return sorted(shapes - {without_numbers(results_url)})


def read_own_page(response: Any, kinds: Mapping[str, str], link_column: str) -> Cells:
    page = read_page(response)
    labelled = {field.name: field.value for field in reversed(page.fields)}
    first = next((column for column, kind in kinds.items() if kind == "text"), None)
    if first and page.headings:
        labelled.setdefault(first, page.headings[0])
    return {column: labelled.get(column) for column in kinds} | {link_column: response.url}
