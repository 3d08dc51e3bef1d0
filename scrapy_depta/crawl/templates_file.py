"""The file, or the record in a Scrapy Cloud collection, behind DEPTA_TEMPLATES.

It is the user's file as much as ours. A save reads it again and touches only the entries that this
crawl has changed and nobody else has, so an edit made meanwhile, or another crawl's site, is kept.
"""

from __future__ import annotations

import logging
import os
import time
import zipfile
from typing import TYPE_CHECKING, NamedTuple

from harvest_core.cloud.documents import Document
from harvest_core.cluster import team_of
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.files import File, is_a_feed
from harvest_core.crawl.runs.documents import KeptDocument
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.state_failure import FINISH_REASON
from harvest_core.errors import HarvestError
from scrapy_depta.tables import TemplateError
from scrapy_depta.tables.catalogue import entry_of, layout_of, read_entries, write_entries

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from scrapy_depta.tables import Layout, Layouts
    from scrapy_depta.tables.layout import PageLayout
    from scrapy_depta.tables.storage import Data

logger = logging.getLogger(__name__)

MAX_BYTES = 256 * 2**20
#: A save that takes longer than this is followed by a pause, so a broad crawl is not held up.
QUICK_SAVE_SECONDS = 0.25
PAUSE_FACTOR = 20
COLLECTION_PAUSE_SECONDS = 300


class _Saved(NamedTuple):
    learnt: object
    entry: Data


class TemplatesFile:
    """Fills `layouts` from the file, and writes their changes back."""

    def __init__(
        self, crawler: Crawler, place: File | Document | KeptDocument, layouts: Layouts
    ) -> None:
        self._crawler = crawler
        self._place = place
        self._layouts = layouts
        self._saved: dict[Layout | PageLayout, _Saved] = {}
        self._next_save = 0.0
        self._has_complained = False
        try:
            for layout, entry in self._read():
                layouts.restore(layout)
                self._saved[layout] = _Saved(layout.learnt, entry)
                asked = layouts.schema.names if layouts.schema and entry.get("pinned") else ()
                if new := [name for name in asked if name not in entry.get("fields", ())]:
                    logger.warning(
                        "HARVEST_FIELDS replaces the columns of the pinned template of %s, "
                        "which has no line yet for %s",
                        layout.site or "saved pages",
                        ", ".join(new),
                    )
        except (OSError, TemplateError) as error:
            what = f"file {place}" if isinstance(place, File) else f"in {place}"
            raise HarvestError(f"Cannot use the templates {what}: {_cause(error)}") from None
        self._revision = layouts.revision

    @classmethod
    def from_crawler(cls, crawler: Crawler, layouts: Layouts) -> TemplatesFile | None:
        name = crawler.settings["DEPTA_TEMPLATES"]
        if not name:
            return None
        if not isinstance(name, str | os.PathLike | zipfile.Path):
            raise SettingError(f"DEPTA_TEMPLATES must be the path of a file, not {name!r}")
        if document := Document.named("DEPTA_TEMPLATES", name, "templates"):
            return cls(crawler, document, layouts)
        file = File.named(str(name), crawler.settings)
        if is_a_feed(file.path, crawler.settings):
            raise SettingError(f"Cannot keep the templates in {file}: the items go there")
        return cls(crawler, file, layouts)

    @classmethod
    def in_state(cls, crawler: Crawler, layouts: Layouts) -> TemplatesFile | None:
        """None if they cannot be read, which stops the crawl."""
        job = str(layouts.hint), layouts.schema and layouts.schema.names
        try:
            return cls(crawler, KeptDocument(team_of(crawler), "templates", ascii(job)), layouts)
        except HarvestError as error:
            report_error(crawler, str(error))
            Emitter.of(crawler).stop(FINISH_REASON)
            return None

    def save_soon(self) -> None:
        if self._revision != self._layouts.revision and time.monotonic() >= self._next_save:
            start = time.monotonic()
            self.save()
            if (spent := time.monotonic() - start) > QUICK_SAVE_SECONDS:
                self._next_save = start + PAUSE_FACTOR * spent
            if isinstance(self._place, Document):
                self._next_save = max(self._next_save, start + COLLECTION_PAUSE_SECONDS)

    def save(self) -> None:
        if self._revision == self._layouts.revision:
            return
        if isinstance(self._place, File) and self._place.archive:
            if not self._has_complained:
                logger.warning("%s is in an archive, so what is learnt is not saved", self._place)
            self._has_complained = True
            return
        try:
            self._merge()
            self._revision = self._layouts.revision
        except (OSError, TemplateError) as error:
            if not self._has_complained:
                message = f"Cannot save the templates to {self._place}: {_cause(error)}"
                report_error(self._crawler, message)
            self._has_complained = True

    def _read(self) -> list[tuple[Layout | PageLayout, Data]]:
        content = self._place.read(MAX_BYTES) or b""
        found = []
        for number, entry in enumerate(read_entries(content), 1):
            try:
                found.append((layout_of(entry), entry))
            except TemplateError as error:
                raise TemplateError(f"template {number}: {error}") from None
        return found

    def _merge(self) -> None:
        before = [entry for _, entry in self._read()]
        entries, saved = list(before), {}
        for layout in self._layouts.entries:
            old = self._saved.get(layout)
            if old and old.learnt is layout.learnt:
                saved[layout] = old
                continue
            saved[layout] = new = _Saved(layout.learnt, entry_of(layout))
            if old and old.entry in entries:
                entries[entries.index(old.entry)] = new.entry
            elif not old and new.entry not in entries:
                entries.append(new.entry)
        kept = [new.entry for new in saved.values()]
        for layout, old in self._saved.items():
            if layout not in saved and old.entry in entries and old.entry not in kept:
                entries.remove(old.entry)
        if entries != before:
            self._place.write(write_entries(entries))
        self._saved = saved


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", None) or error
