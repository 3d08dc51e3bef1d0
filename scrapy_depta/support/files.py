"""Reading the files that a project is deployed with, and writing the user's."""

from __future__ import annotations

import os
import shutil
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from scrapy_depta.support.errors import HarvestError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


def find_in_project(name: str, settings: BaseSettings) -> Any:
    """Return the file of that name in the project's package, which may be a zipped egg, or None."""
    modules = [*settings.getlist("SPIDER_MODULES"), os.environ.get("SCRAPY_SETTINGS_MODULE", "")]
    for package in dict.fromkeys(module.partition(".")[0] for module in modules if "." in module):
        inner = resources.files(package).joinpath(name.removeprefix(f"{package}/"))
        if inner.is_file():
            return inner
    return None


def read_project_file(name: str, settings: BaseSettings, max_bytes: int) -> bytes:
    """Read the file at that path, or else in the project's package. Raises `OSError`."""
    path = Path(name).expanduser()
    if not (found := path if path.exists() else find_in_project(name, settings)):
        raise FileNotFoundError("there is no such file, here or in the project's package")
    with found.open("rb") as file:
        data: bytes = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise OSError(f"the file is larger than {max_bytes >> 20} MB")
    return data


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a kill leaves either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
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
