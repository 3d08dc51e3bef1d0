"""The files, or Scrapy Cloud collections, behind DIPRE_PATTERNS and DIPRE_SAVE_PATTERNS.

When both name one place, patterns are carried from run to run: a run starts with what is there,
if anything, goes on learning, and saves the lot.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from harvest_core.cloud.documents import Document
from harvest_core.crawl.files import NO_SUCH_FILE, File, check_writable
from harvest_core.crawl.settings import SettingError

from ..patterns.rulebook import Rulebook
from ..patterns.rules import SAVED, PatternError
from ..routes.routes import SiteRoute

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

MAX_FILE_BYTES = 100 * 2**20

Saved = tuple[Rulebook, tuple[SiteRoute, ...]]


@dataclass(frozen=True)
class Destination:
    place: File | Document
    is_carried: bool

    def __str__(self) -> str:
        return str(self.place)


def is_carried(settings: BaseSettings) -> bool:
    """Tell whether a run learns, and saves its patterns where it has read them."""
    has_seeds = settings["DIPRE_SEEDS"] is not None or bool(settings["DIPRE_SEED_FIELDS"])
    source = _place(settings, "DIPRE_PATTERNS")
    return has_seeds and source is not None and source == _place(settings, "DIPRE_SAVE_PATTERNS")


def read_rulebook(settings: BaseSettings) -> Saved | None:
    if not (place := _place(settings, "DIPRE_PATTERNS")):
        return None
    name, is_optional = str(settings["DIPRE_PATTERNS"]), is_carried(settings)
    if isinstance(place, File) and not is_optional:
        place = File.named(name, settings)
    try:
        if (saved := _read(place)) or is_optional:
            return saved
        raise OSError(NO_SUCH_FILE if isinstance(place, File) else "none have been saved there")
    except OSError as error:
        raise SettingError(f"Cannot use the patterns in {name}: {error}") from None


def saving_path(settings: BaseSettings) -> Destination | None:
    """Where to save, which is refused now if it would fail only after the crawl."""
    if not (place := _place(settings, "DIPRE_SAVE_PATTERNS")):
        return None
    carried = is_carried(settings)
    if isinstance(place, File):
        check_writable(str(place))
    elif not carried:
        try:
            place.read(MAX_FILE_BYTES)
        except OSError as error:
            raise SettingError(f"Cannot save the patterns to {place}: {error}") from None
    return Destination(place, carried)


def save_rulebook(book: Rulebook, routes: Sequence[SiteRoute], destination: Destination) -> None:
    """Raises `OSError`."""
    if destination.is_carried and (stored := _read(destination.place)):
        before = _written(*stored)
        book, routes = _with_other_sites(book, routes, stored)
        if _written(book, routes) == before:
            return
    destination.place.write(_written(book, routes))


def _with_other_sites(book: Rulebook, routes: Sequence[SiteRoute], stored: Saved) -> Saved:
    """Keep the sites that this run has not seen, or that another has saved meanwhile."""
    other_book, other_routes = stored
    if other_book.fields != book.fields:
        raise OSError(f"it now has patterns for other fields ({', '.join(other_book.fields)})")
    # A rule is never withdrawn, so the two sets add up. A site's routes are learnt as a whole.
    rules = {json.dumps(rule.to_dict()): rule for rule in (*other_book.rules, *book.rules)}
    routed = {route.site for route in routes}
    kept = (route for route in other_routes if route.site not in routed)
    return replace(book, rules=tuple(rules.values())), (*kept, *routes)


def _read(place: File | Document) -> Saved | None:
    if (content := place.read(MAX_FILE_BYTES)) is None:
        return None
    try:
        data = json.loads(content)
        book = Rulebook.from_dict(data)
        routes = SAVED.load(tuple[SiteRoute, ...], data.get("routes", []), "routes")
        for n, saved in enumerate(routes):
            if {len(saved.route.sources), *map(len, saved.examples)} != {len(book.fields)}:
                raise PatternError(f"routes[{n}] does not read the {len(book.fields)} fields named")
        return book, routes
    except (ValueError, RecursionError) as error:
        cause = f"it is not valid JSON: {error}" if type(error) is json.JSONDecodeError else error
        raise OSError(str(cause)) from None


def _written(book: Rulebook, routes: Sequence[SiteRoute]) -> bytes:
    data = book.to_dict() | {"routes": SAVED.dump(tuple(routes))}
    text = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


def _place(settings: BaseSettings, setting: str) -> File | Document | None:
    if not (name := settings[setting]):
        return None
    if not isinstance(name, str | os.PathLike):
        raise SettingError(f"{setting} must be the path of a file, not {name!r}")
    path = Path(os.path.realpath(Path(name).expanduser()))
    return Document.named(setting, name, "patterns") or File(path)
