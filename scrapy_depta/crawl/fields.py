"""The user's fields in a crawl: their setting, their types, and how often each was filled."""

from __future__ import annotations

import logging
import re
from collections import Counter
from datetime import timedelta
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING

from scrapy import signals

from harvest_core.crawl.settings import SettingError, read_bool, read_class
from harvest_core.crawl.wiring import one_per_crawler, report_section
from harvest_core.phrases import counted
from harvest_core.rows.column_types import ColumnTypes
from scrapy_depta.fields.schema import FieldsError, Schema, schema_of
from scrapy_depta.tables.converting import Converter, Failure

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from harvest_core.crawl.output import Row


logger = logging.getLogger(__name__)

MAX_SITES = 1000
MAX_NEAREST = 6
#: For each field. A broad crawl has as many as it has sites.
MAX_SOURCES = 20
OTHER_SOURCES = "other places"
_CLASS_PATH = re.compile(r"\w+(?:\.\w+)+")


class CrawlFields:
    """`schema` is None unless HARVEST_FIELDS is set."""

    def __init__(self, crawler: Crawler) -> None:
        self.schema = _read_schema(crawler.settings)
        self.rows = 0
        #: For each field, how many values came from each source.
        self.sources: dict[str, Counter[str]] = {
            name: Counter() for name in (self.schema.names if self.schema else ())
        }
        self._crawler = crawler
        self._nearest: dict[str, list[str]] = {}
        types_all = read_bool(crawler.settings, "DEPTA_TYPED", False)
        self._converter = lru_cache(MAX_SITES)(lambda _, its: Converter(its, types_all=types_all))
        self._types = ColumnTypes()
        self._unconverted: dict[str, Failure] = {}
        report_section(crawler, "scrapy_depta.crawl.report_section.fields.Fields", self)
        crawler.signals.connect(self._sum_up, signals.spider_closed)

    @classmethod
    def of(cls, crawler: Crawler) -> CrawlFields:
        return one_per_crawler(crawler, cls)

    def convert(self, rows: Sequence[Row], site: str, schema: Schema, language: str) -> list[Row]:
        """In types that every exporter can write. A field stays a text, or a list, all crawl."""
        converter = self._converter(site, schema)
        converted = converter.rows(rows, language)
        while converter.failures:
            name, new = converter.failures.popitem()
            times, example = self._unconverted.get(name, (0, new.example))
            self._unconverted[name] = Failure(times + new.times, example)
        for name in {name for row in converted for name in row if isinstance(row[name], list)}:
            for row in (row for row in converted if not isinstance(row[name], list | None)):
                row[name] = [row[name]]
        conformed = map(self._types.conform, converted)
        return [{name: _plain(row[name]) for name in schema.names} for row in conformed]

    def note(self, row: Row, sources: Mapping[str, str]) -> None:
        """For each row that is emitted. `sources` says where its values came from, in words."""
        self.rows += 1
        for name, source in sources.items():
            if row.get(name) is not None:
                counts = self.sources.setdefault(name, Counter())
                is_listed = source in counts or len(counts) < MAX_SOURCES
                counts[source if is_listed else OTHER_SOURCES] += 1

    def note_nearest(self, nearest: Mapping[str, Sequence[str]]) -> None:
        """The sources to suggest for a field, should no row have it."""
        for name, sources in nearest.items():
            self.sources.setdefault(name, Counter())
            known = self._nearest.get(name, [])
            self._nearest[name] = list(dict.fromkeys([*known, *sources]))[:MAX_NEAREST]

    def nearest(self, name: str) -> list[str]:
        return self._nearest.get(name, [])

    def _sum_up(self) -> None:
        assert self._crawler.stats
        for name, (times, example) in self._unconverted.items():
            logger.warning(
                "The field %r is None in %s where the page's value is not of its type, as %.80r",
                name,
                counted(times, "row"),
                example,
            )
        for name, counts in self.sources.items() if self.rows else ():
            if self.schema:
                self._crawler.stats.set_value(f"harvest/fields/{name}", counts.total())
            if not counts and name not in self._unconverted:
                nearest = ", ".join(self.nearest(name))
                logger.warning(
                    "No page had the field %r.%s If it is there, --example %s=VALUE shows where",
                    name,
                    nearest and f" The nearest: {nearest}.",
                    name,
                )


def _plain(value: object) -> object:
    """Scrapy cannot write these two as JSON. A validating item class takes them in this form."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        parts = zip((*divmod(minutes, 60), seconds), "HMS", strict=True)
        return "PT" + ("".join(f"{number}{unit}" for number, unit in parts if number) or "0S")
    return value.value if isinstance(value, Enum) else value


def _read_schema(settings: BaseSettings) -> Schema | None:
    fields = settings["HARVEST_FIELDS"]
    if fields is None or fields == "":
        return None
    if isinstance(fields, str) and _CLASS_PATH.fullmatch(fields):
        fields = read_class(settings, "HARVEST_FIELDS", dict)
    try:
        return schema_of(fields)
    except FieldsError as error:
        raise SettingError(f"Cannot use the fields: {error}") from None
