"""The pages that should have given items and gave none. No I/O.

A page that gave none is compared with its *peers*: pages with its shape of address that gave some.

1. It is *unread* if it has text of its own in most of the places where a peer has. So it is, in any
   markup, if it is listed among the pages of single items, or is a full page of a numbered list.
2. An *index*, which leads on to such pages as its peers don't, is not expected to give any. Nor is
   a page of the site's menu, unless it is built like a list that gave some.
3. A login, a captcha or an apology is *in the way* only where items or an index were expected.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache
from itertools import islice
from typing import Protocol

from harvest_core.page import Document
from harvest_core.page.folding import fold
from harvest_core.page.obstacles import (
    PASSWORD_BOX,
    Obstacle,
    obstacle_on,
    reads_like_a_challenge,
    says_it_is_empty,
)
from harvest_core.page.roles import is_menu_name
from harvest_core.page.text import text_of
from harvest_core.page.urls import kind_by_url, site_of, without_numbers
from harvest_core.pager.links.choice import next_link

from ..patterns.data_values import data_in, texts_in
from ..patterns.page import Page
from .outline import read_links

PEERS = 3
MAX_EXAMINED = 1000
"""Of the pages that gave items, and of those that have no peers."""
MIN_ENTRIES = 3
FLAT = "/*"
"""The shape of `/about` and of `/emma`, which tells nothing."""

Shape = tuple[str, str]
Way = tuple[str, Shape]
"""The place of a link in its page, and the shape of its address."""


class Gave(Enum):
    NOTHING, ONE_ITEM, LIST = range(3)


class Yields(Protocol):
    def pages(self) -> Iterator[tuple[str, Gave]]:
        """The stored pages, those that gave most first."""

    def gave(self, link: str) -> Gave: ...

    def load(self, url: str) -> Document: ...

    def gave_from_data(self, site: str) -> bool: ...

    def origins(self, url: str) -> list[str]:
        """The addresses that were redirected to a page."""

    def is_accounted_for(self, page: Document) -> bool:
        """Whether another page gave the item that this one is about."""


@dataclass(frozen=True)
class Misses:
    unread: tuple[str, ...] = ()
    blocked: Mapping[str, Obstacle] = field(default_factory=dict)
    """By the address that was asked for."""
    unexamined: int = 0


@lru_cache(maxsize=4096)
def shape_of(url: str) -> Shape:
    return site_of(url), kind_by_url(url)


class _Look:
    def __init__(self, document: Document, with_data: bool) -> None:
        self.document, self._with_data = document, with_data

    @cached_property
    def ways(self) -> dict[Way, list[str]]:
        ways: dict[Way, list[str]] = {}
        for place, links in read_links(self.document).items():
            for link in links:
                ways.setdefault((place, shape_of(link)), []).append(link)
        return ways

    @cached_property
    def texts(self) -> set[tuple[object, str]]:
        """Each with its place. Any page has a headline, so that tells nothing."""
        page = Page(self.document)
        runs = (run for run in page.runs if run.element.tag not in ("title", "h1"))
        return {(page.path(run.element)[-2:], run.text) for run in runs} | {
            (tuple(step for step in path if isinstance(step, str))[-1:], text)
            for data in (data_in(self.document) if self._with_data else ())
            for path, text in texts_in(data)
        }

    def own_places(self, other: _Look) -> Counter[object]:
        return Counter(place for place, _ in self.texts - other.texts)


class Survey:
    """`barren_starts` are the start pages of sites that gave nothing."""

    def __init__(self, yields: Yields, barren_starts: Collection[str] = ()) -> None:
        self._yields, self._barren_starts = yields, barren_starts
        self._look = lru_cache(8 * PEERS)(
            lambda url: _Look(yields.load(url), yields.gave_from_data(site_of(url)))
        )
        self._peers: dict[Shape, dict[Gave, list[str]]] = {}
        self._before: dict[str, str] = {}
        """For the next page of a list or an index, the page that leads to it."""
        self._series: set[str] = set()
        self._index_shapes: set[Shape] = set()
        self._item_ways: set[Way] = set()
        self._ways_to: dict[str, set[Way]] = {}
        self._menu: set[str] = set()
        self._interstitials: set[str] = set()
        """Noted at the first look, so that few pages must be loaded for a second."""

    def misses(self) -> Misses:
        barren, unexamined = self._choose()
        if not barren:
            return Misses(unexamined=unexamined)
        addresses = {url: [*self._yields.origins(url), url] for url in barren}
        self._ways_to = {address: set() for own in addresses.values() for address in own}
        self._study_peers()
        unread: list[str] = []
        blocked: dict[str, Obstacle] = {}
        for url in [url for url in barren if not self._is_index(url)]:
            if obstacles := self._blocked(url, addresses[url]):
                blocked |= obstacles
            elif self._is_unread(url, addresses[url]):
                unread.append(url)
        return Misses(tuple(unread), blocked, unexamined)

    def _choose(self) -> tuple[list[str], int]:
        """The pages to examine, and the number of those left out."""
        chosen: dict[bool, list[str]] = {True: [], False: []}
        unexamined = 0
        for url, gave in self._yields.pages():
            shape = shape_of(url)
            if gave is Gave.NOTHING:
                if (has_peers := shape in self._peers) or len(chosen[False]) < MAX_EXAMINED:
                    chosen[has_peers].append(url)
                else:
                    unexamined += 1
            elif shape in self._peers or len(self._peers) * PEERS < MAX_EXAMINED:
                peers = self._peers.setdefault(shape, {}).setdefault(gave, [])
                peers += [url] * (len(peers) < PEERS)
        return chosen[True] + chosen[False], unexamined

    def _peers_of(self, url: str) -> list[tuple[str, Gave]]:
        by_yield = self._peers.get(shape_of(url), {})
        peers = [(peer, gave) for gave, some in by_yield.items() for peer in some]
        before = self._before.get(url)
        if before and self._yields.gave(before) is Gave.LIST:
            peers.append((before, Gave.LIST))
        return peers

    def _study_peers(self) -> None:
        """A link that most of them have is in the menu."""
        pages: Counter[str] = Counter()
        linked: Counter[str] = Counter()
        for (site, _), by_yield in self._peers.items():
            for gave, peers in by_yield.items():
                for look in map(self._look, peers):
                    pages[site] += 1
                    linked.update(self._note_links(look))
                    if gave is Gave.LIST:
                        self._note_series(look)
        self._menu |= {link for link, n in linked.items() if n > max(pages[site_of(link)] / 2, 1)}

    def _note_links(self, look: _Look) -> set[str]:
        """Return those that lead to a page that gave nothing."""
        found = set()
        for way, links in look.ways.items():
            singles = (link for link in links if self._yields.gave(link) is Gave.ONE_ITEM)
            if way[1] in self._peers and len(list(islice(singles, 2))) > 1:
                self._item_ways.add(way)
            for link in filter(self._ways_to.__contains__, links):
                found.add(link)
                self._ways_to[link].add(way)
                if is_menu_name(way[0].replace(".", " ")):
                    self._menu.add(link)
        return found

    def _note_series(self, look: _Look) -> None:
        url = look.document.url
        if without_numbers(url) != url:
            self._series.add(without_numbers(url))
        if following := next_link(look.document):
            self._before[following] = url

    def _is_index(self, url: str) -> bool:
        look = self._look(url)
        self._note_links(look)
        root = look.document.root
        if root.find(".//a") is None and reads_like_a_challenge(text_of(root)):
            self._interstitials.add(url)
        usual = [self._look(peer).ways for peer, _ in self._peers_of(url)]
        onward = (
            [link for link in links if link not in self._menu]
            for way, links in look.ways.items()
            if way[1] in self._peers and not is_menu_name(way[0].replace(".", " "))
            if not any(way in ways for ways in usual)
        )
        if is_index := any(len(links) > 1 for links in onward):
            self._index_shapes.add(shape_of(url))
            self._note_series(look)
        return is_index

    def _is_listed(self, address: str) -> bool:
        """Whether it is linked as the pages of single items are."""
        ways = self._ways_to[address] & self._item_ways
        is_told = any(kind != FLAT or "." in place for place, (_, kind) in ways)
        return is_told and address not in self._menu

    def _continues_a_list(self, address: str) -> bool:
        return address in self._before or without_numbers(address) in self._series

    def _is_expected(self, address: str) -> bool:
        shape, peers = shape_of(address), self._peers.get(shape_of(address), {})
        is_usual = Gave.LIST in peers or shape in self._index_shapes
        is_usual |= bool(peers) and not self._ways_to[address]
        is_usual &= shape[1] != FLAT and address not in self._menu
        return is_usual or self._is_listed(address) or self._continues_a_list(address)

    def _blocked(self, url: str, addresses: list[str]) -> dict[str, Obstacle]:
        is_start = any(address in self._barren_starts for address in addresses)
        is_interstitial = url in self._interstitials
        blocked = [x for x in addresses if is_start or is_interstitial or self._is_expected(x)]
        if not blocked:
            return {}
        root = self._look(url).document.root
        text = fold(text_of(root))
        obstacle = obstacle_on(root) or (None if text else Obstacle.SHELL)
        if obstacle is None or (obstacle is Obstacle.LOGIN and self._has_login_box(url)):
            return {}
        # So may a list look that is empty, or past its end.
        if obstacle is Obstacle.ERROR and (says_it_is_empty(root) or "notfound" in text):
            return {}
        if obstacle is Obstacle.SHELL and not is_start:
            blocked = list(filter(self._is_listed, blocked))
        return dict.fromkeys([origin for origin in blocked if origin != url] or blocked, obstacle)

    def _has_login_box(self, url: str) -> bool:
        """Whether it is a part of the frame, which its peers have too."""
        roots = (self._look(peer).document.root for peer, _ in self._peers_of(url))
        return any(root.xpath(PASSWORD_BOX) for root in roots)

    def _is_unread(self, url: str, addresses: list[str]) -> bool:
        if not self._peers_of(url):
            return False
        look, in_menu = self._look(url), url in self._menu
        votes: dict[Gave, list[bool]] = defaultdict(list)
        for peer, gave in self._peers_of(url):
            theirs, own = self._look(peer).own_places(look), look.own_places(self._look(peer))
            if gave is Gave.ONE_ITEM:
                is_alike = 2 * len(theirs.keys() & own) > len(theirs) and not in_menu
                votes[gave].append(is_alike or any(map(self._is_listed, addresses)))
                continue
            entries = Counter({place: n for place, n in theirs.items() if n > 1})
            is_alike = (
                2 * sum(n for place, n in entries.items() if own[place] > 1) > entries.total()
            )
            is_alike &= not (in_menu and shape_of(url)[1] == FLAT)
            others = [n for place, n in own.items() if n >= MIN_ENTRIES and place not in theirs]
            is_full = len(others) > 1 and 2 * sum(others) >= entries.total() > 0  # prose has one
            votes[gave].append(is_alike or (is_full and self._continues_a_list(url)))
        is_like = any(2 * sum(some) > len(some) for some in votes.values())
        return is_like and not self._yields.is_accounted_for(look.document)
