"""All that one page says of its subject, as candidates with one value each."""

from __future__ import annotations

from dataclasses import dataclass

from harvest_core.page.document import Source
from harvest_core.page.text import language_of
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.items.shown import shown_on
from scrapy_depta.items.stated import stated_in
from scrapy_depta.tables.content import Content, read_content


@dataclass(frozen=True, eq=False)
class Sheet:
    """It holds no part of the parsed page. Like pages of a site have the same sources."""

    url: str
    language: str
    candidates: list[Candidate]  # no two have the same source


def read_sheet(source: Source | Content, url: str | None = None) -> Sheet:
    """Raises `PageError`."""
    content = read_content(source, url)
    if (document := content.document) is None:
        return Sheet(content.url, "", stated_in(content))
    candidates = [*shown_on(document), *stated_in(content)]
    return Sheet(content.url, language_of(document.root), candidates)
