"""In a command, a feed that overwrites a local file is written beside it, and then replaces it.

So a kill or a full disk leaves the earlier file as it was, and the rows so far in NAME.partial.
"""

from __future__ import annotations

import io
import os
import shutil
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from scrapy.extensions import feedexport
from scrapy.extensions.postprocessing import PostProcessingManager
from scrapy.utils.misc import load_object

from harvest_core.crawl.files import feed_path, overwrites, replacing

if TYPE_CHECKING:
    from scrapy import Spider
    from scrapy.settings import BaseSettings

#: Signal sent with `settle`, to be called with whether the run's lack of rows is its true result.
empty_feed_held = object()

_LOCAL = ("", "file")
_LATE_PLUGINS = "harvest_postprocessing"


def keep_earlier_files(settings: BaseSettings) -> None:
    storages = settings.getwithbase("FEED_STORAGES")
    if any(load_object(storages[x] or object) is not feedexport.FileFeedStorage for x in _LOCAL):
        return  # the user's own storage knows best
    settings["FEED_STORAGES"].update(dict.fromkeys(_LOCAL, FileFeedStorage), "cmdline")
    feeds = settings.getdict("FEEDS")
    for uri, options in feeds.items():
        # A compressor holds rows back, so it gets them at the end.
        if "postprocessing" in options and _is_replaced(feed_path(uri), options):
            options[_LATE_PLUGINS] = options.pop("postprocessing")
    settings.set("FEEDS", feeds, "cmdline")


class PartialFile(io.BufferedWriter):
    """Holds nothing back."""

    def write(self, data: Any) -> int:
        size = super().write(data)
        self.flush()
        return size


class FileFeedStorage(feedexport.FileFeedStorage):
    """Named as Scrapy's, since the stats name the class."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        self.partial: Path | None = None
        self._options = feed_options or {}

    def open(self, spider: Spider) -> IO[bytes]:
        if not _is_replaced(Path(self.path), self._options):
            return super().open(spider)
        self._crawler, self._target = spider.crawler, Path(self.path).resolve()
        self.partial = self._target.with_name(f"{self._target.name}.partial")
        self.partial.parent.mkdir(parents=True, exist_ok=True)
        self.partial.unlink(missing_ok=True)
        file = PartialFile(io.FileIO(str(self.partial), "x"))
        with suppress(OSError, AttributeError):  # no earlier file, or a system without owners
            shutil.copymode(self._target, self.partial)
            os.chown(self.partial, self._target.stat().st_uid, self._target.stat().st_gid)
        return file

    def store(self, file: IO[bytes]) -> None:
        with file:
            if not self.partial:
                return
            os.fsync(file)
        assert self._crawler.stats
        if self._crawler.stats.get_value("item_scraped_count") or not self._target.exists():
            self._settle(replaces=True)
        else:  # the verdict comes after the feeds have closed
            self._crawler.signals.send_catch_log(empty_feed_held, settle=self._settle)

    def _settle(self, replaces: bool) -> None:
        assert self.partial
        if replaces and (plugins := self._options.get(_LATE_PLUGINS)):
            with (
                replacing(self._target) as file,
                closing(PostProcessingManager(plugins, file, self._options)) as processed,
                self.partial.open("rb") as rows,
            ):
                processed.writelines(rows)
        elif replaces:
            shutil.move(self.partial, self._target)  # it copies onto a file that is a mount point
        self.partial.unlink(missing_ok=True)


def describe_loss(storage: object) -> str:
    """What a feed is left as, if it fails."""
    if isinstance(storage, FileFeedStorage) and storage.partial:
        return f"as it was (see {storage.partial.name})"
    return "incomplete"


def _is_replaced(path: Path | None, options: dict[str, Any]) -> bool:
    """Not so a device, a pipe, an open descriptor, or a file whose folder takes no other."""
    if not path or not overwrites(options):
        return False
    if not path.exists():
        return True
    while path.is_symlink() and not _is_descriptor(path):
        path = path.parent / path.readlink()
    return path.is_file() and not _is_descriptor(path) and os.access(path.parent, os.W_OK)


def _is_descriptor(path: Path) -> bool:
    """As /dev/stdout leads to, also where the shell has sent that to a file."""
    return path.name.isdigit() and path.parent.name == "fd"
