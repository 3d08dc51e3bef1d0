"""The lists of a response, whether they stand in its markup or in its data."""

from __future__ import annotations

from collections.abc import Mapping

from harvest_core.data.lists import main_list
from harvest_core.errors import HintError
from harvest_core.page.document import Source
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.data_template import table_of
from scrapy_depta.tables.hints import Hint
from scrapy_depta.tables.mining import all_in_markup, hinted_in_markup, main_in_markup
from scrapy_depta.tables.template import Table


@collector_paused()
def extract(
    source: Source | Content,
    *,
    url: str | None = None,
    containing: str = "",
    example: Mapping[str, object] | None = None,
) -> Table | None:
    """The main list of a page, a JSON response or a feed, or None if it has none.

    `containing` chooses the list that has this text instead. `example`, one record as it stands on
    the page, also chooses and names the columns. If no list has them, `HintError` is raised.
    """
    content = read_content(source, url)
    if hint := Hint(containing, example or {}):
        if table := hinted_in_markup(content, hint):
            return table
        raise HintError(f"no list on the page has {hint}")
    return main_in_markup(content) or _main_in_data(content)


@collector_paused()
def extract_all(source: Source | Content, *, url: str | None = None) -> list[Table]:
    """Every list of the response, best first."""
    content = read_content(source, url)
    if content.document:
        return all_in_markup(content)
    return list(filter(None, [_main_in_data(content)]))


def _main_in_data(content: Content) -> Table | None:
    listed = main_list(content.data, content.document)
    return table_of(listed, content) if listed else None
