"""How a site writes its numbers and dates: the decimal mark, and the order of day and month.

They come from a column's values that can be read only one way, on this page and on earlier ones;
failing those, from the page's language, or else from the site's other columns. Where nothing
decides, or the signs conflict, a value that can be read two ways has no reading.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from harvest_core.page.words import word_set

Kind = Literal["amount", "date"]

ANY = ""  # the convention of a value that needs none
YEAR_FIRST_LANGUAGES = word_set("af eu fa hu ja ko lt mn ne si sv zh")

_COMMA_LANGUAGES = word_set(
    "az be bg bs ca cs da de el es et eu fi fr gl hr hu id is it ka kk lt lv mk nb nl nn no pl pt "
    "ro ru sk sl sq sr sv tr uk vi"
)
_POINT_LANGUAGES = word_set("en he hi ja ko ms th zh")
_POINT_REGIONS = re.compile(
    "(?:de|it)-(?:ch|li)|es-(?:419|do|gt|hn|mx|ni|pa|pe|pr|sv|us)|ar-(?:ae|eg|qa|sa)"
)
_MONTH_FIRST = word_set("en-us en-as en-gu en-mh en-mp en-pr en-um en-vi es-pa es-pr fil tl")
_EITHER_FIRST = word_set("en en-ca en-ph en-se en-za es-us fr-ca")


class Cell(NamedTuple):
    readings: Mapping[str, Any]  # under each convention that can read it
    currency: str | None = None


def cell_of(readings: Mapping[str, Any], currency: str | None = None) -> Cell | None:
    first, *others = [*readings.values()] or [None]
    if others == [first]:
        readings = {ANY: first}
    return Cell(readings, currency) if readings else None


class Conventions:
    """Of one site."""

    def __init__(self) -> None:
        self._seen: defaultdict[str, dict[Hashable, set[str]]] = defaultdict(dict)

    def read(
        self, column: Hashable, kind: Kind, cells: Sequence[Cell | None], language: str
    ) -> list[list[Any]]:
        """For each cell, the readings that are left: one, unless it is in doubt or None."""
        found = [cell for cell in cells if cell]
        seen = self._seen[kind].setdefault(column, set())
        seen.update(*(cell.readings for cell in found if len(cell.readings) == 1))
        seen.discard(ANY)
        if not seen and (doubtful := [cell for cell in found if len(cell.readings) > 1]):
            usual = _usual_mark(language, doubtful) if kind == "amount" else _usual_order(language)
            nearby = set[str]().union(*self._seen[kind].values())
            seen.update(usual or (nearby if len(nearby) == 1 else ()))
        readings = (cell.readings if cell else {} for cell in cells)
        return [[its[way] for way in its if way in seen] or [*its.values()] for its in readings]


def _usual_mark(language: str, doubtful: list[Cell]) -> set[str]:
    base = language.partition("-")[0]
    if _POINT_REGIONS.fullmatch(language) or base in _POINT_LANGUAGES:
        mark = "."
    elif base in _COMMA_LANGUAGES:
        mark = ","
    else:
        return set()
    # A price with three decimals more likely shows that the page's language is misdeclared.
    is_odd = any(c.currency and c.readings[mark] == min(c.readings.values()) for c in doubtful)
    return set() if is_odd else {mark}


def _usual_order(language: str) -> set[str]:
    base = language.partition("-")[0]
    if language in _MONTH_FIRST or base in _MONTH_FIRST:
        return {"MDY"}
    is_known = base in _COMMA_LANGUAGES | _POINT_LANGUAGES | {"ar", "bn", "hy", "sw", "ta", "ur"}
    is_open = language in _EITHER_FIRST or base in YEAR_FIRST_LANGUAGES
    return {"DMY"} if is_known and not is_open else set()
