"""The one SQLite file that holds what a crawl has learnt and found.

It is HARVEST_STATE, else a file under JOBDIR, else temporary. A crawler's components share one
connection; each creates its own tables, named with its prefix, and commits its own work
(`with state.db:`). A commit survives a kill. The file stays locked while the crawl runs.

HARVEST_STATE may name a Scrapy Cloud collection, which then holds a copy of the file between jobs.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy import signals

from harvest_core.cloud.documents import Document
from harvest_core.cloud.state_copy import StateCopy
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.notes import SqliteNotes
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

#: Raise this when any component's tables change.
VERSION = 4
#: Earlier versions lack only tables that are made when needed, and keys that may be left out.
READABLE = (1, 2, 3, 4)
APPLICATION_ID = int.from_bytes(b"HRVS", "big")
NAME_IN_JOBDIR = "harvest.sqlite"
#: How long a visit's pages stay good. Less than a day, so that a daily crawl never builds on them.
RETRY_SECONDS = 12 * 3600

#: Signal sent after the feeds are stored, while the state and Redis can still be written.
stores_closing = object()


class StateError(HarvestError):
    """The state file cannot be used. It is left as it was."""


class State:
    """An open state file. With no path it is temporary: on disk, and gone once closed."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self.db = sqlite3.connect(path or "", timeout=0)
            try:
                self._claim()
            except Exception:
                self.db.close()
                raise
        except (OSError, sqlite3.Error) as error:
            cause = "another crawl is using it" if "is locked" in str(error) else error
            raise StateError(f"Cannot use the state file {path}: {cause}") from None

    @staticmethod
    def of(crawler: Crawler) -> State:
        """Return the crawler's state, which stays open until after `spider_closed`."""
        return one_per_crawler(crawler, _open_for)

    def close(self) -> None:
        with suppress(sqlite3.Error):  # a full disk has been reported where it stopped the crawl
            self.db.commit()
        self.db.close()

    def _claim(self) -> None:
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self.db.execute("BEGIN EXCLUSIVE")
        application = self._number("PRAGMA application_id")
        if not application and not self._number("SELECT count(*) FROM sqlite_master"):
            self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        elif application != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        elif (version := self._number("PRAGMA user_version")) not in READABLE:
            raise sqlite3.DatabaseError(f"it has format {version}; this reads up to {VERSION}")
        elif self.db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("it is damaged")
        if self._number("PRAGMA user_version") != VERSION:
            self.db.execute(f"PRAGMA user_version = {VERSION}")
        self.db.commit()
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = NORMAL")

    def _number(self, query: str) -> int:
        return int(self.db.execute(query).fetchone()[0])


def _clear_unwritten_queues(job_directory: str) -> None:
    """A kill leaves empty files in JOBDIR's queue, and Scrapy fails on every request after that."""
    for path in Path(job_directory, "requests.queue").rglob("*"):
        if path.is_file() and not path.stat().st_size:
            path.unlink()


def state_path(settings: BaseSettings) -> Path | None:
    if named := settings["HARVEST_STATE"]:
        return Path(named).expanduser()
    return Path(settings["JOBDIR"], NAME_IN_JOBDIR) if settings["JOBDIR"] else None


@contextmanager
def state_errors(path: Path | None = None) -> Iterator[None]:
    """Raise SQLite's errors as `StateError`."""
    try:
        yield
    except sqlite3.Error as error:
        name = f"the state file {path}" if path else "the state file"
        raise StateError(f"Cannot use {name}: {error}") from None


def kept_in_state(crawler: Crawler) -> SqliteNotes:
    """Each spider that uses the state has notes of its own there."""
    state = State.of(crawler)
    with state_errors(state.path):
        return SqliteNotes(state.db, "kept", f"{_spider_name(crawler)!a} ")


def _spider_name(crawler: Crawler) -> str:
    return str(getattr(crawler.spider or crawler.spidercls, "name", ""))


def _open_for(crawler: Crawler) -> State:
    path = state_path(crawler.settings)
    document = Document.named("HARVEST_STATE", str(path), f"state-{_spider_name(crawler)}")
    try:
        copy = StateCopy(document) if document else None
    except OSError as error:
        raise StateError(f"Cannot use the state in {document}: {error}") from None
    state = State(copy.path if copy else path)
    if crawler.settings["JOBDIR"]:
        _clear_unwritten_queues(crawler.settings["JOBDIR"])

    def close() -> None:
        crawler.signals.send_catch_log(stores_closing)
        state.close()
        try:
            if copy:
                copy.save()
        except (OSError, sqlite3.Error) as error:
            report_error(crawler, f"Cannot save the state to {document}: {error}")

    crawler.signals.connect(close, signals.engine_stopped, weak=False)
    return state
