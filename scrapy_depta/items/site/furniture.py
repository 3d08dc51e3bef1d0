"""Telling the site's own from what all its records have, such as one brand."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from scrapy_depta.items.shown.outline import Span
from scrapy_depta.items.site.aliases import MOST, Page, as_compared, look_of
from scrapy_depta.items.site.columns import Columns

_PROSE = 60
_NEAR_TITLE = 0.5
_CONTACTS = ("phone", "email", "address")  # a site labels its own as a record does


class Furniture:
    """Ask it of sources that have one value on all pages."""

    def __init__(self, columns: Columns, title: str) -> None:
        self._columns, self._title = columns, title
        self._boxes: dict[Page, tuple[list[int], Span | None]] = {}

    def cues(self, source: str) -> dict[str, float]:
        _, cell = self._columns.first(source)
        cues, look, text = cell.cues, look_of(cell), as_compared(cell.values[0])
        labels = self._columns.labels.get(source, ())
        is_labelled = "labelled" in cues or any(not name.distance for name in labels)
        is_fact = is_labelled or "stated" in cues or "in_crumbs" in cues or look == "availability"
        is_doubted = not is_fact or look in _CONTACTS
        is_apart = "in_crumbs" not in cues and self._is_apart(source)
        is_own = (
            cell.kind == "image"
            or "in_menu" in cues
            or text in self._controls
            or (len(text) > _PROSE and (not is_fact or "in_meta" in cues))
            or ("in_meta" in cues and "shown_too" not in cues and "," in str(cell.values[0]))
            or (is_apart and (is_doubted or look == "date" or "before_title" in cues))
            or (is_doubted and look in self._changing_looks)
        )
        return {
            "constant_fact" if is_fact else "constant": 1.0,
            "apart": float(is_apart),
            "sites_own": float(is_own),
        }

    def _is_apart(self, source: str) -> bool:
        """Whether its first box with anything of the record has all of it, and more."""
        page, _ = self._columns.first(source)
        if page not in self._boxes:
            self._boxes[page] = self._record_on(page)
        (changing, record), place = self._boxes[page], page.place(source)
        if not place or not record:
            return False
        box = next((box for box in place.boxes if _count(changing, box)), record)
        return box != record and box.start <= record.start and record.end <= box.end

    def _record_on(self, page: Page) -> tuple[list[int], Span | None]:
        """Where the texts that vary start, and the smallest box with the title and most of them."""
        places = map(page.place, self._columns.varying)
        changing = sorted({place.boxes[0].start for place in places if place})
        around = title.boxes if (title := page.place(self._title)) else []
        boxes = (box for box in around if _count(changing, box) >= MOST * len(changing))
        return changing, next(boxes, None)

    @cached_property
    def _controls(self) -> set[str]:
        """What stands under several headings, or as a link after several labels: "more"."""
        found = self._columns.pages[0].own.values()
        links = {as_compared(n.text) for one in found if one.kind == "link" for n in one.names}
        pairs = {
            (name.text, as_compared(one.values[0]))
            for one in found
            for name in one.names
            if name.origin == "label" and not name.distance
        }
        counts = Counter(text for _, text in pairs)
        facts = {as_compared(one.values[0]) for one in found if "labelled" in one.cues} - links
        return {text for text, count in counts.items() if count > 2} - facts

    @cached_property
    def _changing_looks(self) -> set[str]:
        """Each record has its own price, say."""
        cells = (self._columns.first(source)[1] for source in self._columns.varying)
        near = (cell for cell in cells if cell.cues.get("near_title", 0.0) > _NEAR_TITLE)
        return set(map(look_of, near)) - {"text", "availability"}


def _count(starts: list[int], box: Span) -> int:
    return sum(box.start <= start < box.end for start in starts)
