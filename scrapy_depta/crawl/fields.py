"""The user's fields in a crawl: their setting, their types, and how often each was filled."""

from __future__ import annotations

import logging
import re
import shlex
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING

from itemadapter import ItemAdapter
from scrapy import signals

from harvest_core.cluster import team_of
from harvest_core.crawl.settings import (
    SettingError,
    read_bool,
    read_class,
    read_strings,
    wants_changes,
)
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.wiring import one_per_crawler, report_section
from harvest_core.phrases import counted
from harvest_core.rows.column_types import ColumnTypes
from scrapy_depta.fields.schema import FieldsError, Schema, schema_of
from scrapy_depta.tables.converting import Converter, Failure
from scrapy_depta.tables.template import is_spare

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from harvest_core.crawl.output import Row
    from scrapy_depta.fields.mapping import FieldMap, Pick

logger = logging.getLogger(__name__)

MAX_SITES = 1000
MAX_NEAREST = 4
#: A longer one is a path through the markup, and its value says more.
MAX_SOURCE_SHOWN = 30
#: For each field. A broad crawl has as many as it has sites.
MAX_SOURCES = 20
OTHER_SOURCES = "other places"
_FOUND = "fields:found"
_CLASS_PATH = re.compile(r"\w+(?:\.\w+)+")


class CrawlFields:
    """`schema` is None unless HARVEST_FIELDS is set."""

    def __init__(self, crawler: Crawler) -> None:
        self.schema = _read_schema(crawler.settings)
        if self.schema and wants_changes(crawler.settings):
            self.schema = _without_change(self.schema)
        self.rows = 0
        #: For each field, how many values came from each source.
        self.sources: dict[str, Counter[str]] = {
            name: Counter() for name in (self.schema.names if self.schema else ())
        }
        #: For each field, the rows that lack it and whose own pages were not read.
        self.unread: Counter[str] = Counter()
        self._crawler, self._team = crawler, team_of(crawler)
        self._nearest: dict[str, dict[str, str]] = {}
        self._settled: set[tuple[str, str]] = set()  # fields, with where they are to come from
        self._found: set[tuple[str, str]] = set()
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
                self._note_found(name, "")
                is_listed = source in counts or len(counts) < MAX_SOURCES
                counts[source if is_listed else OTHER_SOURCES] += 1

    def note_reading(
        self, mapping: FieldMap, records: Sequence[Mapping[str, str]], place: str = ""
    ) -> list[dict[str, str]]:
        """`records` have the source of each field that they gave. Returns those in words."""
        for name, values in mapping.nearest.items():
            self.sources.setdefault(name, Counter())
            known = self._nearest.setdefault(name, {})
            for source in list(values)[: MAX_NEAREST - len(known)]:
                where = f" in {source}" * (len(source) <= MAX_SOURCE_SHOWN) + place
                known.setdefault(source + place, f"{values[source]!r}{where}")
        for name in mapping.settled if records else ():
            where = " or ".join(map(_in_words, mapping.picks[name])) + place
            self._settled.add((name, where))
            if any(name in record for record in records):
                self._note_found(name, where)
        words = {
            (name, pick.source): _in_words(pick) + place
            for name, picks in mapping.picks.items()
            for pick in reversed(picks)
        }
        return [{n: words.get((n, s), s + place) for n, s in one.items()} for one in records]

    def _note_found(self, name: str, where: str) -> None:
        """Another worker's share of the rows may not have it."""
        if (name, where) not in self._found:
            self._found.add((name, where))
            with suppress(ClusterError):
                self._team.note(_FOUND, text := repr((name, where)), text)

    def advice(self, name: str) -> str:
        """For a field that no row has, as sentences."""
        sentences = []
        if nearest := self._nearest.get(name):
            sentences.append(f"The nearest: {'; '.join(nearest.values())}")
        if unread := self.unread[name]:
            sentences.append(f"The own pages of {counted(unread, 'row')} need --details to be read")
        example = shlex.quote(f"{name}=VALUE")
        return ". ".join([*sentences, f"If it is there, --example {example} shows where"])

    def _sum_up(self) -> None:
        assert self._crawler.stats
        for name, (times, example) in self._unconverted.items():
            logger.warning(
                "The field %r is None in %s where the page's value is not of its type, as %.80r",
                name,
                counted(times, "row"),
                example,
            )
        found = set(map(repr, self._found))
        with suppress(ClusterError):
            found.update(self._team.notes(_FOUND) if self.sources else ())
        unmet = sorted(pair for pair in self._settled if repr(pair) not in found)
        for name, where in unmet:
            logger.warning(
                "The field %r is to come from %s, which no page had. Mend or delete its line in "
                "the templates file",
                name,
                where,
            )
        for name, counts in self.sources.items() if self.rows else ():
            if self.schema:
                self._crawler.stats.set_value(f"harvest/fields/{name}", counts.total())
            if repr((name, "")) not in found and name not in self._unconverted | dict(unmet):
                logger.warning("No page had the field %r. %s", name, self.advice(name))


def _in_words(pick: Pick) -> str:
    source = f"{pick.source} (in no column)" if is_spare(pick.source) else pick.source
    return f"{source}: {pick.trim}" if pick.trim else source


def _plain(value: object) -> object:
    """Scrapy cannot write these two as JSON. A validating item class takes them in this form."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        parts = zip((*divmod(minutes, 60), seconds), "HMS", strict=True)
        return "PT" + ("".join(f"{number}{unit}" for number, unit in parts if number) or "0S")
    return value.value if isinstance(value, Enum) else value


def _without_change(schema: Schema) -> Schema:
    """The fields of an item class that take `_change` and `_old` are not looked for in pages."""
    declared = schema.item_class and ItemAdapter.get_field_names_from_class(schema.item_class)
    ours = {"change", "old"} if declared and "_change" not in declared else set()
    return replace(schema, fields=tuple(one for one in schema.fields if one.name not in ours))


def _read_schema(settings: BaseSettings) -> Schema | None:
    fields = settings["HARVEST_FIELDS"]
    if fields is None or fields == "":
        return None
    if isinstance(fields, str) and fields.startswith("["):
        fields = read_strings(settings, "HARVEST_FIELDS")
    elif isinstance(fields, str) and _CLASS_PATH.fullmatch(fields):
        try:
            fields = read_class(settings, "HARVEST_FIELDS", dict)
        except SettingError as error:
            raise SettingError(f"{error}. If it is a field's name, put a comma after it") from None
    try:
        return schema_of(fields)
    except FieldsError as error:
        raise SettingError(f"Cannot use the fields: {error}") from None
