"""How much of a list in data a page shows, and where."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from html import unescape
from itertools import accumulate
from typing import NamedTuple

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.data.values import Json
from harvest_core.page.document import Document
from harvest_core.page.roles import Role, main_holders, role_of
from harvest_core.page.text import runs_of

_ADDRESSES = XPath("//a/@href | //img/@src", regexp=False, smart_strings=False)
_HAS_FEW_LINKS = XPath("not(descendant::a[5])", regexp=False)
_MAY_HOLD_THE_LIST = XPath("descendant::img[4] or ancestor::main", regexp=False)
_TAG = re.compile(r"<[^<>]*>")
_WORDS = re.compile(r"[^\W\d_]")
_SIDELINES = int(Role.FURNITURE | Role.FRAME | Role.ASIDE)
# Cards cut long texts short, and a short one is found in others by chance.
OPENING, SHORT = 32, 12
MAX_COLUMNS = 12


class Sighting(NamedTuple):
    share: float
    """Of the records, those that the main part of the page shows."""
    sidelined: float
    """Those that only its menus, margins and carousels show."""
    length: float
    """The characters of the page that one record accounts for, on average."""


class PageText:
    """Nothing is read before it is asked for."""

    def __init__(self, page: Document) -> None:
        self._root = page.root
        self._is_aside: dict[HtmlElement, bool] = {}

    @cached_property
    def title(self) -> str:
        return _bare(next((e.text or "" for e in self._root.iter("title")), ""))

    @cached_property
    def length(self) -> int:
        """Of the text outside menus and margins; from a sample."""
        pieces, elements = self._runs
        step = len(pieces) // 60 + 1
        main = (n for n in range(0, len(pieces), step) if not self._is_sidelined(elements[n]))
        return step * sum(len(pieces[n]) for n in main)

    def is_called(self, name: str) -> bool:
        name = _bare(name)
        return len(name) >= max(6, len(self.title) / 6) and name in self.title

    def sighting(self, columns: Iterable[list[Json]], size: int) -> Sighting:
        """`columns` hold the values of `size` records."""
        share = sidelined = length = 0.0
        texts = [list(dict.fromkeys(one)) for one in columns if isinstance(one[0], str)]
        # Phrases first, as the likeliest to be shown.
        texts.sort(key=lambda values: " " not in values[0])
        for values in texts[:MAX_COLUMNS]:
            probes = [_bare(value) for value in values if isinstance(value, str)]
            places = [self._place(probe) for probe in probes[:4]]
            if places.count(None) == len(places) and self._place(probes[-1]) is None:
                continue
            places += map(self._place, probes[4:])
            share = max(share, places.count(True) / size)
            sidelined = max(sidelined, places.count(False) / size)
            found = [len(probe) for probe, at in zip(probes, places, strict=True) if at]
            if len(found) > 1 or size == 1:
                length += sum(min(one, 150) for one in found) / size
        if share + sidelined < 0.5:
            linked = max((self._linked(values) / size for values in texts), default=0)
            share, length = max(share, linked - sidelined), length + linked * SHORT
        return Sighting(share, min(sidelined, 1 - share), length)

    @cached_property
    def _runs(self) -> tuple[list[str], list[HtmlElement]]:
        body = self._root.find("body")
        runs = [] if body is None else runs_of(body)
        return [run.text.replace(" ", "").casefold() for run in runs], [run.element for run in runs]

    @cached_property
    def _text(self) -> tuple[str, list[int], dict[str, list[int]]]:
        pieces = self._runs[0]
        whole: dict[str, list[int]] = {}
        for n, piece in enumerate(pieces):
            whole.setdefault(piece, []).append(n)
        return "".join(pieces), list(accumulate(map(len, pieces))), whole

    @cached_property
    def _addresses(self) -> str:
        return "\n".join(_ADDRESSES(self._root))

    @cached_property
    def _main_holders(self) -> set[HtmlElement]:
        return main_holders(self._root)

    def _place(self, probe: str) -> bool | None:
        """True in the main part, False only beside it, and None if it is not shown."""
        if len(probe) < 2 or not (len(probe) > 4 or _WORDS.search(probe)):
            return None
        text, ends, whole = self._text
        runs = whole.get(probe, [])
        if not runs and len(probe) >= SHORT and (at := text.find(probe[:OPENING])) >= 0:
            runs = [bisect_right(ends, at), bisect_right(ends, text.rfind(probe[:OPENING]))]
        elements = self._runs[1]
        return not all(self._is_sidelined(elements[n]) for n in runs[:8]) if runs else None

    def _linked(self, values: list[Json]) -> int:
        ends = {str(value).partition("?")[0].rstrip("/").rpartition("/")[2] for value in values}
        return sum(len(end) >= 8 and end in self._addresses for end in ends)

    def _is_sidelined(self, element: HtmlElement) -> bool:
        unknown = []
        above: HtmlElement | None = element
        while above is not None and above not in self._is_aside:
            unknown.append(above)
            above = above.getparent()
        is_aside = above is not None and self._is_aside[above]
        for one in reversed(unknown):
            if not is_aside and (role := role_of(one) & _SIDELINES):
                is_aside = not self._is_misnamed(one, role)
            self._is_aside[one] = is_aside
        return is_aside

    def _is_misnamed(self, element: HtmlElement, role: int) -> bool:
        if element in self._main_holders or role_of(element) == Role.MAIN | Role.FURNITURE:
            return True
        if role & Role.FRAME:  # a card has a header of its own
            return role == Role.FRAME and bool(_HAS_FEW_LINKS(element))
        if element.tag in ("nav", "aside") or not _MAY_HOLD_THE_LIST(element):
            return False
        # As "grid with-facets" does, a class may tell what stands beside the list.
        return sum(len(run.text) for run in runs_of(element)) > 0.4 * self._text[1][-1]


def _bare(text: str) -> str:
    text = text[:400]
    if "<" in text or "&" in text:
        text = unescape(_TAG.sub("", text))
    return "".join(text.split()).casefold()
