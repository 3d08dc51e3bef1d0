"""A site's types as a graph: on a ring, with the arrows inside it."""

from __future__ import annotations

from cmath import phase, rect
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from math import pi, sqrt
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scrapy_dipre.page_types.site_model import PageType

MAX_NODES = 16
WIDTH = 1000
RING_WIDTH = 250
RING_HEIGHT_PER_NODE = 14
MARGIN = 72
SMALLEST, LARGEST = 15, 32
HEAD_LENGTH, HEAD_HALF_WIDTH = 9, 3.5
#: How far an arrow bends to the ring's middle, and to one side, clear of the arrow back.
INWARD, ASIDE = 0.3, 0.06
#: A type that this share of the others link to, and at least so many, is in a menu.
COMMON_SHARE, COMMON_LINKS = 0.8, 4


@dataclass(frozen=True)
class Arrow:
    """Points are complex numbers: x + yj."""

    start: complex
    bend: complex
    end: complex
    head: tuple[complex, ...]
    #: Of the source's pages, those that have such a link.
    share: float
    is_common: bool


@dataclass(frozen=True)
class Node:
    kind: PageType
    centre: complex
    radius: float
    label: complex
    align: str
    arrows: list[Arrow]


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    height: float
    width: int = WIDTH


def targets(kind: PageType) -> dict[str, float]:
    """The types that its rule links to, each with the share of its pages that do."""
    shares: dict[str, float] = {}
    for link in kind.links:
        if link.in_rule:
            shares[link.to] = max(shares.get(link.to, 0), link.pages / kind.count)
    return shares


def draw_types(types: Sequence[PageType]) -> Graph:
    ring = _untangled(list(types[:MAX_NODES]))
    half = RING_HEIGHT_PER_NODE * len(ring) + 40 if len(ring) > 2 else 0
    middle, most = complex(WIDTH / 2, half + MARGIN), max(kind.count for kind in ring)
    ways = {kind.name: rect(1, pi + 2 * pi * n / len(ring)) for n, kind in enumerate(ring)}
    centres = {n: middle + complex(w.real * RING_WIDTH, w.imag * half) for n, w in ways.items()}
    radii = {k.name: SMALLEST + (LARGEST - SMALLEST) * sqrt(k.count / most) for k in ring}
    linked = Counter(to for kind in ring for to in targets(kind) if to != kind.name)

    def arrow(source: str, to: str, share: float) -> Arrow:
        a, b = centres[source], centres[to]
        bend = (a + b) / 2 * (1 - INWARD) + middle * INWARD + (b - a) * ASIDE * 1j
        back = rect(1, phase(bend - b))
        tip = b + back * (radii[to] + 2)
        end, wing = tip + back * HEAD_LENGTH, back * HEAD_HALF_WIDTH * 1j
        start = a + rect(radii[source], phase(bend - a))
        is_common = linked[to] >= max(COMMON_LINKS, COMMON_SHARE * (len(ring) - 1))
        return Arrow(start, bend, end, (tip, end + wing, end - wing), share, is_common)

    nodes = []
    for kind in ring:
        way, centre, radius = ways[kind.name], centres[kind.name], radii[kind.name]
        arrows = [
            arrow(kind.name, to, share)
            for to, share in targets(kind).items()
            if to in centres and to != kind.name
        ]
        align = "middle" if abs(way.real) < 0.1 else "start" if way.real > 0 else "end"
        label = centre + way * (radius + 8) + 14j * way.imag
        nodes.append(Node(kind, centre, radius, label, align, arrows))
    return Graph(nodes, 2 * middle.imag)


def _untangled(ring: list[PageType]) -> list[PageType]:
    """Swap types while that brings linked ones closer."""
    links = [(kind.name, to) for kind in ring for to in targets(kind)]

    def length(order: list[PageType]) -> int:
        places = {kind.name: n for n, kind in enumerate(order)}
        gaps = (abs(places[a] - places[b]) for a, b in links if b in places)
        return sum(min(gap, len(order) - gap) for gap in gaps)

    while True:
        swaps = []
        for a, b in combinations(range(len(ring)), 2):
            swaps.append(swapped := ring.copy())
            swapped[a], swapped[b] = ring[b], ring[a]
        if (best := min([ring, *swaps], key=length)) is ring:
            return ring
        ring = best
