"""Hints in a crawl: their settings, and the pages that wait for the one that has the hint."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from harvest_core.crawl.settings import SettingError, read_int
from scrapy_depta.tables import Hint, HintError

if TYPE_CHECKING:
    from scrapy.http import Response
    from scrapy.settings import BaseSettings

    from scrapy_depta.tables import Reading

MAX_HELD_BYTES = 128 * 2**20


def read_hint(settings: BaseSettings) -> Hint:
    containing = settings["DEPTA_CONTAINING"]
    if not isinstance(containing, str | int | None):
        raise SettingError(f"DEPTA_CONTAINING must be text, not {containing!r}")
    example = read_example(settings["DEPTA_EXAMPLE"] or [])
    number = read_int(settings, "DEPTA_LIST", 0, minimum=1)
    try:
        return Hint(str(containing or ""), example, number)
    except HintError as error:
        raise SettingError(f"Cannot use the hint: {error}") from None


def read_example(value: object) -> dict[str, object]:
    """Read a mapping, a JSON object, a name=value pair, or a list of these."""
    example: dict[str, object] = {}
    for part in value if isinstance(value, list | tuple) else [value]:
        for name, cell in _pairs(part):
            if name in example:
                raise SettingError(f"The example gives {name!r} twice")
            example[name] = cell
    return example


def _pairs(part: object) -> list[tuple[str, object]]:
    if isinstance(part, str) and part.lstrip().startswith("{"):
        try:
            part = json.loads(part, parse_float=str)  # 12.50 must keep its zero
        except ValueError as error:
            raise SettingError(f"The example {part} is not valid JSON: {error}") from None
    if isinstance(part, Mapping) and part:
        return list(part.items())
    if isinstance(part, str) and "=" in part:
        name, _, cell = part.partition("=")
        return [(name.strip(), cell)]
    raise SettingError(f"The example must be NAME=VALUE or a JSON object, not {part!r}")


class Limit(NamedTuple):
    """What the verdict says if a page's next is not read, and whether that is the user's wish."""

    unread: str = ""
    is_limit: bool = False


class HeldPage(NamedTuple):
    response: Response  # a copy, without the parsed tree
    url: str
    hint: Hint
    reading: Reading
    limit: Limit
    is_retried: bool = False


class HeldPages:
    """Pages by site and hint, in the order in which they came."""

    def __init__(self) -> None:
        self._pages: dict[tuple[str, str], list[HeldPage]] = {}
        self._size = 0

    def __bool__(self) -> bool:
        return bool(self._pages)

    def add(self, page: HeldPage) -> bool:
        """Hold a page, unless there is no room."""
        if self._size + len(page.response.body) > MAX_HELD_BYTES:
            return False
        self._size += len(page.response.body)
        self._pages.setdefault((page.reading.site, str(page.hint)), []).append(page)
        return True

    def take(self, site: str, hint: Hint, *, retried_too: bool) -> list[HeldPage]:
        """Give up the pages that a template of this site, for this hint, may be able to read."""
        taken = []
        for key in dict.fromkeys([(site, str(hint)), ("", str(hint))]):
            if key in self._pages and (retried_too or not self._pages[key][0].is_retried):
                taken += self._pages.pop(key)
        self._size -= sum(len(page.response.body) for page in taken)
        return taken

    def groups(self) -> list[list[HeldPage]]:
        return list(self._pages.values())
