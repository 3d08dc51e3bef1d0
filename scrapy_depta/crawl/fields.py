"""The user's fields in a crawl: their setting, and how often each was filled."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.wiring import one_per_crawler
from scrapy_depta.fields.schema import FieldsError, schema_of

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from scrapy.crawler import Crawler

    from harvest_core.crawl.output import Row


class CrawlFields:
    """`schema` is None unless HARVEST_FIELDS is set."""

    def __init__(self, crawler: Crawler) -> None:
        try:
            fields = crawler.settings["HARVEST_FIELDS"]
            self.schema = schema_of(fields) if fields else None
        except FieldsError as error:
            raise SettingError(f"Cannot use HARVEST_FIELDS: {error}") from None
        self._filled: Counter[tuple[str, str]] = Counter()
        self._nearest: dict[str, Sequence[str]] = {}

    @classmethod
    def of(cls, crawler: Crawler) -> CrawlFields:
        return one_per_crawler(crawler, cls)

    def note(self, row: Row, sources: Mapping[str, str]) -> None:
        """For each row that is emitted. `sources` says where its values came from, in words."""
        self._filled.update((name, sources[name]) for name in sources if row[name] is not None)

    def note_nearest(self, nearest: Mapping[str, Sequence[str]]) -> None:
        """The sources to suggest for a field, should no row have it."""
        self._nearest.update(nearest)
