"""The gap between two records is wider than any gap within one.

Where a stack of blocks falls into groups by its gaps, a rule is put in each wide gap. The search
for records then treats it like a rule that the author wrote.
"""

from __future__ import annotations

from itertools import pairwise

from lxml.html import Element, HtmlElement

from harvest_core.page.boxes import boxed_children

#: Set on an element whose children were parted.
SPACED = "data-depta-spaced"

_LEAST_BLOCKS = 4
_LEAST_STEP = 6  # pixels from the widest narrow gap to the narrowest wide one
_LEAST_RATIO = 1.5


def mark_gaps(root: HtmlElement) -> None:
    for parent in [element for element in root.iter("*") if len(element) >= _LEAST_BLOCKS]:
        if any((child.tail or "").strip() for child in parent):
            continue
        blocks = [
            (child, box)
            for child, box in boxed_children(parent)
            if len(child) or child.tag == "img" or (child.text or "").strip()
        ]
        gaps = [above.gap_to(below) for (_, above), (_, below) in pairwise(blocks)]
        if (wide := _least_wide(gaps)) is not None:
            parent.set(SPACED, str(wide))
            for (block, _), gap in zip(blocks[1:], gaps, strict=True):
                if gap >= wide:
                    block.addprevious(Element("hr"))


def _least_wide(gaps: list[int]) -> int | None:
    """The step in the gaps that gives the most groups of several blocks."""
    ordered = sorted(max(gap, 0) for gap in gaps)
    for index, (narrow, wide) in enumerate(pairwise(ordered), 1):
        is_step = wide - narrow >= _LEAST_STEP and wide >= _LEAST_RATIO * narrow
        if is_step and 2 * index > len(ordered):
            starts = [0, *(i for i, gap in enumerate(gaps, 1) if gap >= wide), len(gaps) + 1]
            sizes = [end - start for start, end in pairwise(starts)]
            if 4 * sizes.count(1) <= len(sizes):
                return wide
    return None
