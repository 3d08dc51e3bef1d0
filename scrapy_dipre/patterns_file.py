"""The files behind DIPRE_PATTERNS and DIPRE_SAVE_PATTERNS."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy_depta.support.files import check_writable, read_project_file, replace_file
from scrapy_depta.support.settings import SettingError

from .bootstrap.plain import PatternError, from_plain, to_plain
from .bootstrap.rulebook import Rulebook
from .sites.routes import SiteRoute

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

MAX_FILE_BYTES = 100 * 2**20


def read_rulebook(settings: BaseSettings) -> tuple[Rulebook, tuple[SiteRoute, ...]] | None:
    if not (name := _file_name(settings, "DIPRE_PATTERNS")):
        return None
    try:
        data = json.loads(read_project_file(name, settings, MAX_FILE_BYTES))
        book = Rulebook.from_dict(data)
        routes = from_plain(tuple[SiteRoute, ...], data.get("routes", []), "routes")
        for n, saved in enumerate(routes):
            if {len(saved.route.sources), *map(len, saved.examples)} != {len(book.fields)}:
                raise PatternError(f"routes[{n}] does not read the {len(book.fields)} fields named")
        return book, routes
    except (OSError, ValueError, RecursionError) as error:
        cause = f"it is not valid JSON: {error}" if type(error) is json.JSONDecodeError else error
        raise SettingError(f"Cannot use the patterns in {name}: {cause}") from None


def saving_path(settings: BaseSettings) -> Path | None:
    if not (name := _file_name(settings, "DIPRE_SAVE_PATTERNS")):
        return None
    path = Path(name).expanduser()
    check_writable(str(path))
    return path.resolve()


def save_rulebook(book: Rulebook, routes: Sequence[SiteRoute], path: Path) -> None:
    data = book.to_dict() | {"routes": to_plain(tuple(routes))}
    text = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    replace_file(path, text.encode(errors="backslashreplace"))


def _file_name(settings: BaseSettings, setting: str) -> str:
    name = settings[setting] or ""
    if not isinstance(name, str | os.PathLike):
        raise SettingError(f"{setting} must be the path of a file, not {name!r}")
    return str(name)
