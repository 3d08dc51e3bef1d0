"""The files behind DIPRE_PATTERNS and DIPRE_SAVE_PATTERNS."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy_depta.support.files import check_writable, read_project_file, replace_file
from scrapy_depta.support.settings import SettingError

from .bootstrap.rulebook import Rulebook

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

MAX_FILE_BYTES = 100 * 2**20


def read_rulebook(settings: BaseSettings) -> Rulebook | None:
    if not (name := _file_name(settings, "DIPRE_PATTERNS")):
        return None
    try:
        return Rulebook.from_dict(json.loads(read_project_file(name, settings, MAX_FILE_BYTES)))
    except (OSError, ValueError, RecursionError) as error:
        cause = f"it is not valid JSON: {error}" if type(error) is json.JSONDecodeError else error
        raise SettingError(f"Cannot use the patterns in {name}: {cause}") from None


def saving_path(settings: BaseSettings) -> Path | None:
    if not (name := _file_name(settings, "DIPRE_SAVE_PATTERNS")):
        return None
    path = Path(name).expanduser()
    check_writable(str(path))
    return path.resolve()


def save_rulebook(book: Rulebook, path: Path) -> None:
    text = json.dumps(book.to_dict(), indent=2, ensure_ascii=False) + "\n"
    replace_file(path, text.encode(errors="backslashreplace"))


def _file_name(settings: BaseSettings, setting: str) -> str:
    name = settings[setting] or ""
    if not isinstance(name, str | os.PathLike):
        raise SettingError(f"{setting} must be the path of a file, not {name!r}")
    return str(name)
