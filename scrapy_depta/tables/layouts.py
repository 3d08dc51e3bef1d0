"""The templates of a crawl: one for each layout of each site."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from scrapy_depta.page.document import Source, read_document
from scrapy_depta.tables.mining import extract
from scrapy_depta.tables.template import Table, Template


@dataclass(frozen=True)
class Reading:
    table: Table | None
    outcome: Literal["learnt", "reused", "relearnt", "no_list"]


class Layouts:
    def __init__(self) -> None:
        self._by_site: dict[str, list[Template]] = {}

    def read(self, source: Source) -> Reading:
        document = read_document(source)
        templates = self._by_site.setdefault(urlsplit(document.url).netloc, [])
        for index, template in enumerate(templates):
            if table := template.apply(document):
                templates[index] = table.template
                return Reading(table, "reused")
        table = extract(document)
        if table is None:
            return Reading(None, "no_list")
        templates.append(table.template)
        return Reading(table, "relearnt" if len(templates) > 1 else "learnt")
