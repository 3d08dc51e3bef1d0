"""Which waiting request goes next. No I/O: URLs and counts in, a choice out.

1. Requests wait in *lanes*, one for each kind of page on each site.
2. A lane is worth the new items that its recent pages gave, per page. One that gives none but
   links to one that does, as an index does, is worth a share of that.
3. Until its pages tell, more is hoped of a lane of named links, and more still if some name seeds.
4. The best lane goes next, except that the least tried one does now and then, ever less often.
5. No host gets two turns in a row while another could take one.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from harvest_core.page.urls import kind_by_url, site_of

EXPLORE_EVERY = 5
EXPLORATIONS_PER_STEP = 4
"""After this many, they come one turn further apart."""
LEAST_HOPE = 0.02
"""Items expected of a page of an untried kind."""
LIST_HOPE = 0.1
"""And for each doubling of its named links, since a long list is more likely one of items."""
SEED_HOPE = 0.5
MEMORY = 0.95
"""What remains of a kind's record with each of its pages, so that a spent kind is left."""
INDEX_SHARE = 0.5
MAX_KINDS_PER_SITE = 96
OTHER_KINDS = ""
NAMED = "@"
"""Starts the kind of named links. These have room of their own."""
SEEDS = "!"
"""The kind of the lane for links that name a seed, which goes first."""


class Lane(NamedTuple):
    host: str
    """What must not be hit twice in a row. Several sites may share one."""
    site: str
    kind: str


@dataclass
class _Record:
    named_links: int = 0
    seeds: int = 0
    """Links that name one."""
    turns: int = 0
    recent_pages: float = 0
    recent_items: float = 0
    links: Counter[str] = field(default_factory=Counter)
    """New links on these pages, by the kind that they lead to."""

    @property
    def rate(self) -> float:
        hope = LEAST_HOPE + LIST_HOPE * self.named_links.bit_length() + SEED_HOPE * self.seeds
        return (self.recent_items + hope) / (self.recent_pages + 1)


class Steering:
    def __init__(self, kind_of: Callable[[str], str] = kind_by_url) -> None:
        self._kind_of = kind_of
        self._sites: dict[str, dict[str, _Record]] = defaultdict(lambda: defaultdict(_Record))
        self._last = Lane("", "", "")
        self._kinds_made: Counter[tuple[str, bool]] = Counter()
        self._since_exploring = self._explorations = 0

    def admit(
        self, host: str, url: str, referrer: str | None = None, *, names_a_seed: bool = False
    ) -> Lane:
        """Note a new request, and return its lane."""
        site, kind = self._place(url)
        if referrer and site_of(referrer) == site:
            self._record(*self._place(referrer)).links[kind] += 1
        record = self._record(site, kind)
        record.named_links += kind.startswith(NAMED)
        record.seeds += names_a_seed
        return Lane(host, site, SEEDS if names_a_seed else kind)

    def credit(self, url: str, items: float = 1) -> None:
        """Count what a page gave, which may come to light long after it was fetched."""
        self._record(*self._place(url)).recent_items += items

    def choose(self, priorities: Mapping[Lane, int]) -> Lane:
        """Give the turn to one of the lanes. The priority of a lane's next request beats yield."""
        lanes: Collection[Lane] = priorities
        lanes = [lane for lane in lanes if lane.host != self._last.host] or lanes
        lanes = [lane for lane in lanes if lane.site != self._last.site] or lanes
        merit = self._novelty if self._explores() else self._worth
        self._last = chosen = max(
            lanes, key=lambda lane: (priorities[lane], lane.kind == SEEDS, merit(lane))
        )
        record = self._record(chosen.site, chosen.kind)
        record.turns += 1
        record.recent_pages = record.recent_pages * MEMORY + 1
        record.recent_items *= MEMORY
        return chosen

    def _explores(self) -> bool:
        self._since_exploring += 1
        if self._since_exploring < EXPLORE_EVERY + self._explorations // EXPLORATIONS_PER_STEP:
            return False
        self._since_exploring, self._explorations = 0, self._explorations + 1
        return True

    def _place(self, url: str) -> tuple[str, str]:
        site, kind = site_of(url), self._kind_of(url)
        if kind not in self._sites[site]:
            is_named = kind.startswith(NAMED)
            room = MAX_KINDS_PER_SITE * (2 if is_named else 1)
            if self._kinds_made[site, is_named] < room:
                self._kinds_made[site, is_named] += 1
            else:
                kind = NAMED * is_named + OTHER_KINDS
        self._record(site, kind)
        return site, kind

    def _record(self, site: str, kind: str) -> _Record:
        return self._sites[site][kind]

    def _novelty(self, lane: Lane) -> float:
        return -self._record(lane.site, lane.kind).turns

    def _worth(self, lane: Lane) -> float:
        kinds, record = self._sites[lane.site], self._record(lane.site, lane.kind)
        onward = (
            INDEX_SHARE * kinds[kind].rate * min(links / (record.turns + 1), 1)
            for kind, links in record.links.items()
        )
        return max([record.rate, *onward])
