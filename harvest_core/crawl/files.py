"""Reading the files that a project is deployed with, and writing the user's."""

from __future__ import annotations

import os
import shutil
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any

from w3lib.url import file_uri_to_path

from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from scrapy.settings import BaseSettings

STDOUT_FEED = "stdout:"
NO_SUCH_FILE = "there is no such file, here or in the project's package"


@dataclass(frozen=True)
class File:
    """A file that a crawl reads and then replaces, as it does a collection's `Document`."""

    path: Path

    @classmethod
    def named(cls, name: str, settings: BaseSettings) -> File:
        """The file at that path, or else in the project's package, or else a new one."""
        path = Path(name).expanduser()
        if not os.path.lexists(path) and not path.is_absolute():
            path = Path(str(_find_in_project(path.as_posix(), settings) or path))
        return cls(path)

    def __str__(self) -> str:
        return str(self.path)

    @property
    def archive(self) -> Path | None:
        """The zipped egg that the path leads through, if it does."""
        return next((p for p in self.path.parents if p.is_file() and zipfile.is_zipfile(p)), None)

    def read(self, max_bytes: int) -> bytes | None:
        """Return the content, or None if there is no file yet. Raises `OSError`."""
        if archive := self.archive:
            try:
                member = zipfile.Path(archive, self.path.relative_to(archive).as_posix())
                if not member.exists():
                    raise OSError("the archive has no such file")
                return _read_at_most(member, max_bytes)
            except zipfile.BadZipFile as error:
                raise OSError(str(error)) from None
        try:
            return _read_at_most(self.path, max_bytes)
        except FileNotFoundError:
            return None

    def write(self, content: bytes) -> None:
        replace_file(self.path.resolve(), content)


def _find_in_project(name: str, settings: BaseSettings) -> Any:
    """Return the file of that name in the project's package, which may be a zipped egg, or None."""
    modules = [*settings.getlist("SPIDER_MODULES"), os.environ.get("SCRAPY_SETTINGS_MODULE", "")]
    for package in dict.fromkeys(module.partition(".")[0] for module in modules if "." in module):
        inner = resources.files(package).joinpath(name.removeprefix(f"{package}/"))
        if inner.is_file():
            return inner
    return None


def read_project_file(name: str, settings: BaseSettings, max_bytes: int) -> bytes:
    """Read the file at that path, or else in the project's package. Raises `OSError`."""
    if (content := File.named(name, settings).read(max_bytes)) is None:
        raise FileNotFoundError(NO_SUCH_FILE)
    return content


def _read_at_most(path: Path | zipfile.Path, max_bytes: int) -> bytes:
    with path.open("rb") as file:
        data: bytes = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise OSError(f"the file is larger than {max_bytes >> 20} MB")
    return data


def replace_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file so that a kill or an error leaves either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            yield file
        with draft.open("ab") as file:  # the writer may have closed it
            os.fsync(file)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def check_writable(name: str) -> None:
    """Refuse an output file now that would fail to open only after the crawl."""
    path = Path(name).absolute()
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest == path and path.is_dir():
        raise HarvestError(f"Cannot write {name}: it is a directory")
    if nearest != path and not nearest.is_dir():
        raise HarvestError(f"Cannot write {name}: {nearest} is not a directory")
    if not os.access(nearest, os.W_OK):
        raise HarvestError(f"Cannot write {name}: no permission to write to {nearest}")


def feed_path(uri: object) -> Path | None:
    """The local file that a key of FEEDS names, if it does."""
    name = str(uri)
    if name.startswith("file:"):
        return Path(file_uri_to_path(name))
    return None if "://" in name or name == STDOUT_FEED else Path(name)


def overwrites(options: Mapping[str, Any]) -> bool:
    """Whether a feed does. Scrapy 2.20 calls the option `mode`."""
    return bool(options.get("overwrite")) or options.get("mode") == "overwrite"


def is_a_feed(path: Path, settings: BaseSettings) -> bool:
    feeds = filter(None, map(feed_path, settings.getdict("FEEDS")))
    return any(feed.resolve() == path.resolve() for feed in feeds)
