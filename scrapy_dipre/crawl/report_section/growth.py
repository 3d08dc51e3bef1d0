"""The number of items against the number of pages read, and its chart."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

MAX_POINTS = 400
MAX_TICKS = 5
WIDTH, HEIGHT = 1000, 250
LEFT, RIGHT, TOP, BOTTOM = 64, 975, 24, 206


class Moment(NamedTuple):
    pages: int
    items: int
    patterns: int


@dataclass(frozen=True)
class Chart:
    line: list[tuple[float, float]]
    #: Where the number of patterns rose.
    marks: list[tuple[float, float, Moment]]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]
    frame: tuple[int, ...] = (WIDTH, HEIGHT, LEFT, RIGHT, BOTTOM)


class Growth:
    """Keeps the last moment of each stretch of pages. The stretches double as the crawl grows."""

    def __init__(self) -> None:
        self._moments: dict[int, Moment] = {}
        self._stretch = 1

    def add(self, moment: Moment) -> None:
        self._moments[moment.pages // self._stretch] = moment
        if len(self._moments) > MAX_POINTS:
            self._stretch *= 2
            self._moments = {one.pages // self._stretch: one for one in self._moments.values()}

    def chart(self) -> Chart:
        moments = sorted(self._moments.values())
        pages, y_ticks = max(moments[-1].pages, 1), _ticks(moments[-1].items)

        def x(page: int) -> float:
            return LEFT + (RIGHT - LEFT) * page / pages

        def y(items: int) -> float:
            return BOTTOM - (BOTTOM - TOP) * items / y_ticks[-1]

        line, marks, before = [(x(0), y(0))], [], Moment(0, 0, 0)
        for now in moments:
            line += (x(now.pages), y(before.items)), (x(now.pages), y(now.items))
            if now.patterns > before.patterns:
                marks.append((*line[-1], now))
            before = now
        x_ticks = [(x(tick), tick) for tick in _ticks(pages) if tick <= pages]
        return Chart(line, marks, x_ticks, [(y(tick), tick) for tick in y_ticks])


def _ticks(highest: int) -> range:
    """Round numbers from 0 to the first that is not below `highest`."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * MAX_TICKS >= highest)
    return range(0, max(highest, 1) + step, step)
