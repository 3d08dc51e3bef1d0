"""The user's fields in a crawl: their setting, and how often each was filled."""

from __future__ import annotations

import logging
import re
from collections import Counter
from typing import TYPE_CHECKING

from scrapy import signals

from harvest_core.crawl.settings import SettingError, read_class
from harvest_core.crawl.wiring import one_per_crawler, report_section
from scrapy_depta.fields.schema import FieldsError, Schema, schema_of

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from harvest_core.crawl.output import Row


logger = logging.getLogger(__name__)

MAX_NEAREST = 3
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
        report_section(crawler, "scrapy_depta.crawl.report_section.fields.Fields", self)
        crawler.signals.connect(self._sum_up, signals.spider_closed)

    @classmethod
    def of(cls, crawler: Crawler) -> CrawlFields:
        return one_per_crawler(crawler, cls)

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
            self._nearest[name] = list(dict.fromkeys([*known, *sources]))[: 2 * MAX_NEAREST]

    def nearest(self, name: str) -> list[str]:
        return self._nearest.get(name, [])

    def _sum_up(self) -> None:
        assert self._crawler.stats
        for name, counts in self.sources.items() if self.rows else ():
            if self.schema:
                self._crawler.stats.set_value(f"harvest/fields/{name}", counts.total())
            if not counts:
                nearest = ", ".join(self.nearest(name))
                logger.warning(
                    "No page had the field %r.%s If it is there, --example %s=VALUE shows where",
                    name,
                    nearest and f" The nearest: {nearest}.",
                    name,
                )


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
