"""Bringing the next records into an open page, by pressing or by scrolling."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lxml.etree import strip_attributes
from lxml.html import document_fromstring, tostring

from harvest_core.page.boxes import BOX, box_of
from harvest_core.page.charsets import with_charset
from harvest_core.pager.controls.in_browser import (
    Control,
    Ground,
    asks_for_a_page,
    controls_of,
    endpoint_of,
)
from harvest_core.pager.statuses import GONE
from harvest_core.rendering import scripts
from harvest_core.rows.identity import Identity
from scrapy_depta.series.faults import records_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from lxml.html import HtmlElement

    from harvest_core.page import Document
    from harvest_core.pager.exchange import Exchange
    from harvest_core.pager.submission import Submission
    from harvest_core.rendering import Tab
    from scrapy_depta.tables import Table

_QUIET = 0.2  # seconds
_PATIENCE = 1.5  # for a script that waits before it fetches or draws
#: A list that keeps only what is in view must be scrolled gently, or it would skip records.
_GENTLY, _FAR = 0, 12  # screens beyond the last record


@dataclass(frozen=True)
class Turn:
    """The page after an act that brought new records."""

    page: Document
    table: Table
    new: Table
    exchanges: list[Exchange]

    def as_page(self) -> Document:
        """With nothing but the new records."""
        root = document_fromstring("<body></body>")
        root[0].extend(map(deepcopy, records_of(self.new)))
        return replace(self.page, root=root)


class Turner:
    def __init__(self, tab: Tab, first: Turn) -> None:
        self._tab = tab
        self.first = self.last = first
        #: How many pages have been shown, and how many screens have only been scrolled to.
        self.pages, self.screens = 1, 0
        #: The list's request that failed, if the latest turn brought nothing because of one.
        self.failure: Exchange | None = None
        #: Where a control leads that is a link in all but its markup.
        self.departure: Submission | None = None
        self.endpoints: set[str] = set()
        self._identity = Identity.learn(first.table.rows, first.table.identifying_kinds, ())
        self._seen = set(self._keys(first.table))
        self._later: list[tuple[int, HtmlElement]] = []
        self._was_pressed = False

    async def turn(self) -> Turn | None:
        """None at the end of the list, and after a failure that a second try did not mend."""
        for _ in range(2):
            self.failure = None
            for way in self._ways():
                if (turn := await self._try(way)) or self.departure:
                    return turn
            if not self.failure:
                break
        return None

    async def follow(self, url: str) -> Turn | None:
        """Press the link to the next page, which a script may take over."""
        page = self.last.page
        links = (a for a in page.root.iter("a") if page.absolute(a.get("href", "")) == url)
        link = next(links, None)
        return None if link is None else await self._try(Control(Ground.PAGER, link))

    async def markup(self, pages: int, *, is_alive: bool = True) -> str | None:
        """One page with all the records of so many. None if the first had them at once."""
        if is_alive and pages == self.pages and len(self.last.table.rows) >= len(self._seen):
            return await self._tab.markup()
        if not (later := [element for number, element in self._later if number <= pages]):
            return None
        place = records_of(self.first.table)[-1]
        for element in reversed(later):
            place.addnext(element)
        root = self.first.page.root
        strip_attributes(root, BOX, scripts.NODE)  # the tree has been corrected by its boxes
        return with_charset(tostring(root, encoding="unicode"), self.first.page.charset)

    def _ways(self) -> Iterator[Control | int]:
        controls = controls_of(self.last.page, records_of(self.last.table), self.pages)
        yield from (control for control in controls if control.ground < Ground.PLACE)
        guesses = [control for control in controls if control.ground is Ground.PLACE]
        yield from guesses if self._was_pressed else ()
        yield from (_GENTLY, _FAR)
        yield from () if self._was_pressed else guesses

    async def _try(self, way: Control | int) -> Turn | None:
        tab, is_press = self._tab, isinstance(way, Control)
        if isinstance(way, Control):
            with tab.sending_only(lambda sent: way.may_send(sent, self.endpoints)):
                exchanges = await tab.click(way.element, _QUIET)
            if (sent := tab.departure) and way.ground < Ground.PLACE:
                is_here = urlsplit(sent.url)[:3] == urlsplit(tab.url)[:3]
                self.departure = sent if is_here or asks_for_a_page(sent) else None
                return None
            is_likely = way.ground < Ground.PLACE or self._was_pressed
        else:
            lowest = max(reversed(records_of(self.last.table)), key=_bottom)
            exchanges = await tab.run(lowest, scripts.SCROLL, way, _QUIET)
            is_likely = way == _FAR and not self._was_pressed
        # A press may only unhide records.
        turn = await self._look(exchanges) if is_press or await tab.has_changed() else None
        if turn is None and is_likely:
            exchanges += await tab.wait(_PATIENCE)
            turn = await self._look(exchanges)
        if turn is None:
            self.failure = self.failure or next(filter(self._is_a_failure, exchanges), None)
            return None
        self.failure, self._was_pressed = None, is_press
        self.pages += bool(is_press or exchanges)
        self.screens += not (is_press or exchanges)
        self._later += ((self.pages, deepcopy(element)) for element in records_of(turn.new))
        return turn

    async def _look(self, exchanges: list[Exchange]) -> Turn | None:
        page = await self._tab.snapshot()
        if not (table := self.last.table.template.apply(page)):
            return None
        keys = self._keys(table)
        if not (fresh := [at for at, key in enumerate(keys) if key not in self._seen]):
            return None
        self._seen.update(keys)
        self.last = Turn(page, table, table.only(fresh), exchanges)
        return self.last

    def _keys(self, table: Table) -> list[str]:
        """Not the rows themselves: a picture may load late, and the template may gain columns."""
        texts = ("".join(top.text_content() for top in tops) for tops in table.elements)
        keys = map(self._identity.key, table.rows)
        return [key or text for key, text in zip(keys, texts, strict=True)]

    def _is_a_failure(self, exchange: Exchange) -> bool:
        if 200 <= exchange.status < 400:
            return False
        is_short = len(self.last.new.rows) < len(self.first.table.rows)
        if exchange.status in GONE and is_short:  # some sites answer so past the end
            return False
        sent = exchange.sent
        return endpoint_of(sent) in self.endpoints if self.endpoints else asks_for_a_page(sent)


def _bottom(element: HtmlElement) -> int:
    return box.bottom if (box := box_of(element)) else 0
