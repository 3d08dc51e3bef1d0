"""Where a browser drew each element, as it is stamped on a rendered page."""

from __future__ import annotations

from typing import NamedTuple

from lxml.html import HtmlElement

#: Holds the numbers of a `Box`, or `HIDDEN`. The root's box is as wide as the window.
BOX = "data-depta-box"
HIDDEN = "hidden"


class Box(NamedTuple):
    """In pixels from the top left of the page."""

    left: int
    top: int
    right: int
    bottom: int
    padding_top: int = 0
    padding_bottom: int = 0
    is_placed: int = 0  # positioned absolutely, so its place in the markup says little

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def holds(self, other: Box) -> bool:
        """Whether `other` is smaller and mostly inside: a badge may overhang its card."""
        x, y = other.centre
        return (
            other.area < self.area and self.left <= x < self.right and self.top <= y < self.bottom
        )

    def is_level_with(self, other: Box) -> bool:
        return self.top < other.bottom and other.top < self.bottom

    def is_beside(self, other: Box) -> bool:
        is_apart = self.right <= other.left + 1 or other.right <= self.left + 1
        return is_apart and self.is_level_with(other)

    def gap_to(self, below: Box) -> int:
        """The blank space between the contents of two boxes."""
        return below.top + below.padding_top - self.bottom + self.padding_bottom

    def stamp(self) -> str:
        return " ".join(map(str, self))


def box_of(element: HtmlElement) -> Box | None:
    """None for an element that takes no space, and on a page that was not rendered."""
    try:
        box = Box(*map(int, element.get(BOX, "").split()))
    except (TypeError, ValueError):
        return None
    return box if box.width > 0 or box.height > 0 else None


def around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms, *_ = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def boxed_children(parent: HtmlElement) -> list[tuple[HtmlElement, Box]]:
    return [(child, box) for child in parent.iterchildren("*") if (box := box_of(child))]
