"""A query tree of any size in a picture of one size.

Each query is a box, with its parts in the column to its right. A box is as high as the leaves below
it are many, and stuck and failed leaves count for more, so that one among thousands can be read.
Boxes too thin to see merge with siblings in the same state, so a stuck one is never hidden in
another colour. Where the tree is deeper than the picture, the last column shows the leaves.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

from .query_tree import TROUBLES, Branch, State

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

WIDTH = 1000
MAX_HEIGHT = 620
MAX_COLUMNS = 6
#: In pixels; a capital is wider.
LETTER, CAPITAL = 6.5, 8.3
LINE = 19
MIN_LABELLED = 13
THINNEST = 4
#: The most of the height that stuck and failed leaves get by being enlarged.
TROUBLE_SHARE = 0.5


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    state: State
    label: str
    rows: int | None
    states: Counter[State]

    @property
    def is_labelled(self) -> bool:
        return self.height >= MIN_LABELLED

    def letters_in(self, room: float) -> int:
        """About how much of the label fits."""
        widths = accumulate(CAPITAL if letter.isupper() else LETTER for letter in self.label)
        return max(1, sum(width <= room for width in widths))


class TreePicture:
    width = WIDTH

    def __init__(self, root: Branch) -> None:
        self.states = root.states - Counter(["split"] * (not root.label))
        self.boxes: list[Box] = []
        tops = [root] if root.label else root.children
        troubles = sum(root.states[state] for state in TROUBLES)
        others = max(root.states.total() - root.states["split"] - troubles, 1)
        self.height = min(MAX_HEIGHT, LINE * (others + troubles))
        share = min(TROUBLE_SHARE, troubles * LINE / self.height)
        self._trouble_weight = max(1, others * share / (1 - share) / max(troubles, 1))
        self._scale = self.height / (sum(map(self._weight, tops)) or 1)
        self._columns = min(MAX_COLUMNS, max(map(_depth, tops), default=1))
        self._place(tops, 0, 0)

    def _weight(self, branch: Branch) -> float:
        troubles = sum(branch.states[state] for state in TROUBLES)
        others = branch.states.total() - branch.states["split"] - troubles
        return others + troubles * self._trouble_weight

    def _place(self, siblings: Sequence[Branch], column: int, y: float) -> None:
        x, width = WIDTH * column / self._columns, WIDTH / self._columns
        if column + 1 == self._columns:
            siblings = [leaf for branch in siblings for leaf in _leaves(branch)]
        for run, height in self._runs(siblings):
            states = sum((branch.states for branch in run), Counter[State]())
            state, label, rows = run[0].state, run[0].label, run[0].rows
            if len(run) > 1:
                label, rows = f"{len(run):,} small queries", None
            self.boxes.append(Box(x, y, width, height, state, label, rows, states))
            if children := [child for branch in run for child in branch.children]:
                self._place(children, column + 1, y)
            y += height

    def _runs(self, siblings: Sequence[Branch]) -> Iterator[tuple[list[Branch], float]]:
        """In the order asked if all can be read, else the highest first and the merged last."""
        if any(self._weight(branch) * self._scale < MIN_LABELLED for branch in siblings):
            siblings = sorted(siblings, key=self._weight, reverse=True)
        thin: dict[State, list[Branch]] = {}
        for branch in siblings:
            if (height := self._weight(branch) * self._scale) >= THINNEST:
                yield [branch], height
            else:
                thin.setdefault(branch.state, []).append(branch)
        for run in thin.values():
            yield run, sum(map(self._weight, run)) * self._scale


def _depth(branch: Branch) -> int:
    return 1 + max(map(_depth, branch.children), default=0)


def _leaves(branch: Branch, skipped: str = "") -> Iterator[Branch]:
    if branch.state != "split":
        yield Branch(skipped + branch.label, branch.state, branch.rows)
    for child in branch.children:
        yield from _leaves(child, "… ")
