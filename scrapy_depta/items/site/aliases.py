"""The sources that find the same value on each page of a site.

Where like texts stand side by side, a count would shift when one of them is missing. So such a text
goes by the label that the site puts beside it, `li after "Venue"`, or by its look, `li with date`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from harvest_core.page.folding import fold
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.items.sheet import Sheet
from scrapy_depta.items.shown.places import Neighbour, Place

MOST = 0.8
COMPARED_LENGTH = 200
TELLING_SHAPES = (
    "price", "date", "time", "phone", "email", "url", "duration", "address", "availability",
)  # fmt: skip

_CLOSE = 3  # other texts in the box that a label shares with its value


class Page:
    """A sheet's candidates, under every source that finds them. Other pages have no part in it."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.own = {one.source: one for one in sheet.candidates}

    def get(self, source: str) -> Candidate | None:
        return self.own.get(source) or self._by_alias.get(source)

    def value(self, source: str) -> Any:
        return one.values[0] if (one := self.get(source)) else None

    def place(self, source: str) -> Place | None:
        return self.sheet.places.get(one.source) if (one := self.get(source)) else None

    @cached_property
    def aliases(self) -> dict[str, dict[Neighbour | None, str]]:
        """For each placed source, what it is called by each neighbour, and by its look."""
        counts: Counter[str] = Counter()

        def numbered(alias: str) -> str:
            counts[alias] += 1
            return alias if counts[alias] == 1 else f"{alias} ({counts[alias]})"

        return {
            source: {
                None: numbered(f"{place.path} with {look_of(self.own[source])}"),
                **{n: numbered(f'{place.path} {n.side} "{n.text}"') for n in place.neighbours},
            }
            for source, place in self.sheet.places.items()
        }

    @cached_property
    def neighbours(self) -> dict[str, list[Neighbour]]:
        """Those that may be labels: a value is none, and a label has none."""
        values = {str(one.values[0]) for one in self.own.values() if "labelled" in one.cues}
        return {
            source: [one for one in place.neighbours if one.text not in values]
            if "with_label" not in self.own[source].cues
            else []
            for source, place in self.sheet.places.items()
        }

    @cached_property
    def _by_alias(self) -> dict[str, Candidate]:
        return {a: self.own[source] for source, its in self.aliases.items() for a in its.values()}


def steady_sources(pages: Sequence[Page]) -> dict[str, Counter[Name]]:
    """The steadiest for each candidate of each page, with the labels that comparing finds."""
    counts = Counter(source for page in pages for source in page.own)
    paths = (Counter(place.path for place in page.sheet.places.values()) for page in pages)
    crowded = {path for its in paths for path, count in its.items() if count > 1}
    labels, chosen, passed = _Labels(pages), Counter[str](), Counter[str]()
    names: defaultdict[str, Counter[Name]] = defaultdict(Counter)
    for page in pages:
        for source, one in page.own.items():
            place = page.sheet.places.get(source)
            if place is None or source == "heading":
                chosen[source] += 1
                continue
            aliases, label = page.aliases[source], labels.of(page, source)
            is_labelled = "labelled" in one.cues
            if is_labelled and (counts[source] > 1 or not label):
                passed[aliases[None]] += counts[source] > 1
            else:
                source = aliases[label] if is_labelled or place.path in crowded else source
                if label:
                    passed[aliases[None]] += 1
                    names[source][Name(label.text, "label", labels.doubt(place, label))] += 1
            chosen[source] += 1
    # A count that mostly lands on labelled values would give each page another field.
    return {source: names[source] for source, count in chosen.items() if count >= passed[source]}


class _Labels:
    """A text that stays beside one that changes is its label.

    So are the texts with the same markup, though they or their values may be on some pages only.
    """

    def __init__(self, pages: Sequence[Page]) -> None:
        self._values: defaultdict[str, dict[int, str]] = defaultdict(dict)
        on_pages: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for row, page in enumerate(pages):
            for source, neighbours in page.neighbours.items():
                for one in neighbours:
                    self._values[page.aliases[source][one]][row] = as_compared(page.value(source))
                    on_pages[one.path, one.text].add(row)
        self._proven: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
        for page in pages:
            for source, place in page.sheet.places.items():
                for one in page.neighbours[source]:
                    is_constant = len(on_pages[one.path, one.text]) >= MOST * len(pages)
                    if is_constant and varies(self._values[page.aliases[source][one]]):
                        self._proven[place.path, one.side, one.path].add(one.text)
                        break
        self._terms = {text for texts in self._proven.values() for text in texts}

    def of(self, page: Page, source: str) -> Neighbour | None:
        place, value = page.sheet.places[source], page.value(source)
        for one in () if str(value) in self._terms else page.neighbours[source]:
            proven = self._proven[place.path, one.side, one.path]
            values = self._values[page.aliases[source][one]]
            if one.side == "before" and len(proven) < 2 and str(value)[:1].isalpha():
                continue  # by itself, only a figure has its label after it, as a unit
            if varies(values):
                is_styled = bool(proven) and one.path != place.path
                if one.text in proven or is_styled or len(proven) > 1:
                    return one
            elif len(proven) > 1 and len(values) > 1:
                return one
        return None

    def doubt(self, place: Place, label: Neighbour) -> int:
        """A heading or a menu comes before something too."""
        is_one_of_several = len(self._proven[place.path, label.side, label.path]) > 1
        return 0 if is_one_of_several or label.box < _CLOSE else 1 + (label.side != "after")


def as_compared(value: object) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return fold(text[:COMPARED_LENGTH]) or text


def varies(texts: Mapping[int, str]) -> bool:
    return len(set(texts.values())) > 1


def look_of(candidate: Candidate) -> str:
    return next((shape for shape in TELLING_SHAPES if candidate.shapes.get(shape) == 1), "text")
