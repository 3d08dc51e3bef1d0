"""A site's pages as one table, whose columns are the sources that they share.

Comparing gives these cues: "rare"; "varies", and "echoed" where another source has the same values;
"constant", or "constant_fact" if it is labelled or stated; and "sites_own", for a constant that
stands apart from the record, or has the look of something that each record has its own of.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from harvest_core.page.folding import fold
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.items.aliases import MOST, Page, as_compared, look_of, steady_sources, varies
from scrapy_depta.items.outline import Span

MIN_PAGES = 3  # for what most of them have to mean anything

_SURE_PAGES = 5  # so many with one value are no chance
_PROSE = 60
_NEAR_TITLE, _CLOSER = 0.5, 0.2
_OF_ANY_PAGE = ("main_text", "breadcrumb", "in_crumbs", "in_meta", "in_address", "of_page")
_UNIT = re.compile(r"\d ?([^\W\d]{2,})")
_CONTACTS = ("phone", "email", "address")  # a site labels its own as a record does


class Comparison:
    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self._labels = steady_sources(pages) if len(pages) > 1 else {}
        sources = self._labels or [source for page in pages for source in page.own]
        self._texts = {source: self._texts_of(source) for source in sources}
        self._echoes = Counter(tuple(texts.items()) for texts in self._texts.values())
        self._varying = [source for source, texts in self._texts.items() if varies(texts)]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """With a value a page."""
        sources = dict.fromkeys([self._title, *self._texts])
        return [one for s in sources if (one := self.joined(s, range(len(self.pages)))).filled]

    @cached_property
    def usual(self) -> list[str]:
        """The sources that tell most of the pages apart."""
        return [s for s in self._varying if len(self._texts[s]) >= MOST * len(self.pages)]

    @cached_property
    def layout(self) -> list[str]:
        """Those of them that the site's pages of another kind would not have."""
        usual = (source for source in self.usual if source not in ("heading", "page title"))
        return [s for s in usual if not any(self._share(s, cue) for cue in _OF_ANY_PAGE)]

    @property
    def is_one_record(self) -> bool:
        """As the pages of its sizes are. Then what they share is not the site's."""
        texts = self._texts.get("main text", {})
        return not varies(self._titles) and (
            not self.layout or (len(texts) > 1 and not varies(texts))
        )

    def joined(self, source: str, rows: Collection[int]) -> Candidate:
        """As these pages have it, with what all the pages say of it."""
        found = [self.pages[row].get(source) for row in rows]
        cells = list(filter(None, found))
        if len(self.pages) == 1 and cells:
            return cells[0]
        counts = Counter(name for cell in cells for name in dict.fromkeys(cell.names))
        # A word that only some pages have beside the value is another value, or a state.
        counts |= self._labels.get(source, Counter())
        names = [name for name, count in counts.items() if 2 * count > len(cells)]
        cues: defaultdict[str, float] = defaultdict(float)
        for cell in cells:
            for cue, degree in cell.cues.items():
                cues[cue] += degree / len(cells)
        cues["rare"] = max(1 - 2 * len(cells) / len(found), 0.0)
        if any(not name.distance for name in self._labels.get(source, ())):
            cues["labelled"] = 1.0
            cues["one_of_many"] = float(self._has_closer_twin(source))
        if source == self._title != "heading":
            names = [Name("title", "class", 1), *(n for n in names if n.origin != "label")]
            cues = defaultdict(float, cues | {"heading": 1.0, "is_label": 0.0, "subheading": 0.0})
        elif source == "heading" != self._title:
            names = [name for name in names if name != Name("title", "class", 1)]
            cues["heading"] = 0.0
        is_fact = (
            cues["labelled"]
            or cues["stated"]
            or cues["in_crumbs"]
            or any(map(_is_stock, cells[:1]))
        )
        cues |= self._compared(source, bool(is_fact))
        values = [cell.values[0] if cell else None for cell in found]
        if cues["varies"] and not cues["labelled"] and not cues["heading"]:
            names += _shared_words([cell.values[0] for cell in cells])
        kind = cells[0].kind if cells else "text"
        return Candidate(source, values, kind, names, {k: v for k, v in cues.items() if v})

    def _has_closer_twin(self, source: str) -> bool:
        """Of two values with one label, the one further from the title is another record's."""
        labels = {name.text for name in self._labels[source]}
        page = self.pages[min(self._texts[source])]
        own = page.get(source)
        assert own
        return any(
            one.cues.get("near_title", 0.0) > own.cues.get("near_title", 0.0) + _CLOSER
            and any(name.text in labels and name.distance < 2 for name in one.names)
            for one in page.own.values()
        )

    def _texts_of(self, source: str) -> dict[int, str]:
        values = enumerate(page.value(source) for page in self.pages)
        return {row: as_compared(value) for row, value in values if value is not None}

    def _compared(self, source: str, is_fact: bool) -> dict[str, float]:
        texts = self._texts_of(source)
        if varies(texts):
            return {"varies": 1.0, "echoed": float(self._echoes[tuple(texts.items())] > 1)}
        records = len({self._titles.get(row, row) for row in texts})  # each may have several pages
        if records < 2:
            return {}
        sureness = min((records - 1) / (_SURE_PAGES - 1), 1.0)
        return {
            "constant_fact" if is_fact else "constant": sureness,
            "sites_own": sureness * self._is_the_sites(source, is_fact),
        }

    def _is_the_sites(self, source: str, is_fact: bool) -> bool:
        row, text = next(iter(self._texts_of(source).items()))
        page = self.pages[row]
        cell, place = page.get(source), page.place(source)
        assert cell
        is_in_menu = "in_menu" in cell.cues and "in_crumbs" not in cell.cues
        if is_in_menu or cell.kind == "image" or len(text) > _PROSE or text in self._controls:
            return True
        if place and "in_crumbs" not in cell.cues and (changing := self._changing[row]):
            boxes = (sum(box.start <= n < box.end for n in changing) for box in place.boxes)
            record = self._records[row]
            # The first box with anything of the record has all of it, and then some.
            box = next(
                (box for box, count in zip(place.boxes, boxes, strict=True) if count), record
            )
            if box != record and box.start <= record.start and record.end <= box.end:
                return True
        look = look_of(cell)
        return look in self._changing_looks and (look in _CONTACTS or not is_fact)

    @cached_property
    def _controls(self) -> set[str]:
        """The captions of links, such as "more", that stand after several labels."""
        found = self.pages[0].own.values()
        links = {as_compared(n.text) for one in found if one.kind == "link" for n in one.names}
        counts = Counter(as_compared(one.values[0]) for one in found if "labelled" in one.cues)
        return {text for text in links if counts[text] > 2}

    @cached_property
    def _changing(self) -> list[list[int]]:
        """For each page, where the texts that vary start."""
        places = ([page.place(source) for source in self._varying] for page in self.pages)
        return [sorted({one.boxes[0].start for one in its if one}) for its in places]

    @cached_property
    def _records(self) -> list[Span]:
        """For each page, the smallest box around the title that has most of what varies."""
        records = []
        for page, changing in zip(self.pages, self._changing, strict=True):
            place = page.place(self._title)
            boxes = (
                box
                for box in (place.boxes if place else ())
                if sum(box.start <= n < box.end for n in changing) >= MOST * len(changing)
            )
            records.append(next(boxes, Span(-1, -1)))
        return records

    @cached_property
    def _changing_looks(self) -> set[str]:
        cells = (self.pages[min(self._texts[source])].get(source) for source in self._varying)
        near = (cell for cell in cells if cell and cell.cues.get("near_title", 0) > _NEAR_TITLE)
        return set(map(look_of, near)) - {"text", "availability"}

    @cached_property
    def _title(self) -> str:
        """The source of the record's title, which a page by itself may have mistaken."""
        if len(self.pages) < MIN_PAGES:
            return "heading"
        slots = [s for s in self.usual if self.pages[min(self._texts[s])].place(s)]
        if varies(self._texts.get("heading", {})):
            return next(filter(self._is_heading_itself, slots), self._usual_heading)
        signs = {s: self._share(s, "in_page_title") + self._share(s, "subheading") for s in slots}
        titled = [source for source in slots if signs[source] >= MOST]
        return max(titled, key=lambda s: signs[s] + self._share(s, "near_title"), default="heading")

    @cached_property
    def _titles(self) -> dict[int, str]:
        return self._texts_of(self._title)

    @property
    def _usual_heading(self) -> str:
        """Where most pages have it, if the others have that place too, and took another."""
        found = Counter(
            page.aliases["heading"][None] for page in self.pages if page.place("heading")
        )
        for source, count in found.most_common(1):
            is_usual = len(self.pages) > count >= _SURE_PAGES and 2 * count > len(self.pages)
            if is_usual and "." in source and all(page.get(source) for page in self.pages):
                return source
        return "heading"

    def _share(self, source: str, cue: str) -> float:
        cells = (page.get(source) for page in self.pages)
        return sum(cell.cues.get(cue, 0.0) for cell in cells if cell) / len(self.pages)

    def _is_heading_itself(self, source: str) -> bool:
        """Whether it opens the headings, and the rest never changes, or `<title>` lacks it."""
        rests, untitled = [], 0
        for page in self.pages:
            place, heading = page.place(source), page.place("heading")
            if place and heading and place.boxes[0].start == heading.boxes[0].start:
                own, whole, title = (str(page.value(s)) for s in (source, "heading", "page title"))
                rests.append(whole.removeprefix(own))
                untitled += fold(title).startswith(fold(own)) and fold(whole) not in fold(title)
        is_constant = len(set(rests)) == 1 and bool(rests[0])
        return len(rests) >= MOST * len(self.pages) and (is_constant or 2 * untitled > len(rests))


def _is_stock(cell: Candidate) -> bool:
    return look_of(cell) == "availability"


def _shared_words(values: Sequence[object]) -> list[Name]:
    """The unit that each value gives to several figures names it: "27 mpg city, 36 mpg hwy"."""
    units = (Counter(_UNIT.findall(str(value)[:_PROSE])) for value in values)
    shared = set.intersection(*({unit for unit in its if its[unit] > 1} for its in units))
    return [Name(unit, "label") for unit in sorted(shared)]
