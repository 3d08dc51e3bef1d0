"""A site's pages as one table, whose columns are the sources that they share.

Where like texts stand side by side, a count would shift when one of them is missing. So such a text
goes by the label that the site puts beside it, `li after "Venue"`, or by its look, `li with date`.

Comparing gives these cues: "varies"; "constant", or "constant_fact" if it is labelled or stated;
"rare"; and "echoed", where another source has the same changing values.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

from harvest_core.page.folding import fold
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.items.places import Neighbour, Place
from scrapy_depta.items.sheet import Sheet

MOST = 0.8
_TELLING_SHAPES = ("price", "date", "time", "phone", "email", "url", "duration", "address")
_CLOSE = 3  # texts in the box that a label shares with its value
_COMPARED_LENGTH = 200


class Page:
    """A sheet's candidates, under every source that finds them. Other pages have no part in it."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.own = {one.source: one for one in sheet.candidates}

    def get(self, source: str) -> Candidate | None:
        return self.own.get(source) or self._by_alias.get(source)

    def value(self, source: str) -> Any:
        return one.values[0] if (one := self.get(source)) else None

    @cached_property
    def aliases(self) -> dict[str, dict[Neighbour | None, str]]:
        """For each placed source, what it is called by each neighbour, and by its look."""
        counts: Counter[str] = Counter()

        def numbered(alias: str) -> str:
            counts[alias] += 1
            return alias if counts[alias] == 1 else f"{alias} ({counts[alias]})"

        return {
            source: {
                None: numbered(f"{path} with {_look(self.own[source])}"),
                **{one: numbered(f'{path} {one.side} "{one.text}"') for one in neighbours},
            }
            for source, (path, neighbours) in self.sheet.places.items()
        }

    @cached_property
    def _by_alias(self) -> dict[str, Candidate]:
        return {a: self.own[source] for source, its in self.aliases.items() for a in its.values()}


class Comparison:
    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self._labels: defaultdict[str, Counter[Name]] = defaultdict(Counter)
        self._texts: defaultdict[str, dict[int, str]] = defaultdict(dict)  # by source and page
        for source in self._sources() if len(pages) > 1 else pages[0].own:
            for row, page in enumerate(pages):
                if (value := page.value(source)) is not None:
                    self._texts[source][row] = as_compared(value)
        self._echoes = Counter(tuple(texts.items()) for texts in self._texts.values())

    @cached_property
    def candidates(self) -> list[Candidate]:
        """With a value a page."""
        return [self.joined(source, range(len(self.pages))) for source in self._texts]

    @cached_property
    def usual(self) -> list[str]:
        """The sources that tell most of the pages apart."""
        size = MOST * len(self.pages)
        return [s for s, texts in self._texts.items() if len(texts) >= size and _varies(texts)]

    def joined(self, source: str, rows: Collection[int]) -> Candidate:
        """As these pages have it, with what all the pages say of it."""
        found = [self.pages[row].get(source) for row in rows]
        cells = list(filter(None, found))
        if not cells:
            return Candidate(source, found)
        counts = Counter(name for cell in cells for name in dict.fromkeys(cell.names))
        # A word that only some pages have beside the value is another value, or a state.
        names = [name for name, count in counts.items() if 2 * count > len(cells)]
        names += [n for n, count in self._labels[source].items() if 2 * count > len(cells)]
        cues: defaultdict[str, float] = defaultdict(float)
        for cell in cells:
            for cue, degree in cell.cues.items():
                cues[cue] += degree / len(cells)
        if any(name.origin == "label" and not name.distance for name in self._labels[source]):
            cues["labelled"] = 1.0
        cues |= self._compared(source, bool(cues.get("labelled") or cues.get("stated")))
        cues["rare"] = 1 - len(cells) / len(found)
        values = [cell.values[0] if cell else None for cell in found]
        return Candidate(source, values, cells[0].kind, names, {k: v for k, v in cues.items() if v})

    def _compared(self, source: str, is_fact: bool) -> dict[str, float]:
        texts = self._texts.get(source, {})
        if _varies(texts):
            return {"varies": 1.0, "echoed": float(self._echoes[tuple(texts.items())] > 1)}
        is_prose = any(len(text) > _COMPARED_LENGTH // 3 for text in texts.values())
        sureness = min(max(len(texts) - 1, 0) / 4, 1.0)
        return {"constant_fact" if is_fact and not is_prose else "constant": sureness}

    def _sources(self) -> Iterable[str]:
        """The steadiest for each candidate of each page."""
        pages = self.pages
        counts = Counter(source for page in pages for source in page.own)
        crowded = {
            path
            for page in pages
            for path, count in Counter(one.path for one in page.sheet.places.values()).items()
            if count > 1
        }
        labels, chosen, passed = _Labels(pages), Counter[str](), Counter[str]()
        for page in pages:
            for source, one in page.own.items():
                if (place := page.sheet.places.get(source)) is None:
                    chosen[source] += 1
                    continue
                by_look, label = page.aliases[source][None], labels.of(page, source)
                if one.cues.get("labelled") and (counts[source] > 1 or not label):
                    chosen[source] += 1
                    passed[by_look] += counts[source] > 1
                    continue
                if place.path in crowded or one.cues.get("labelled"):
                    source = page.aliases[source][label]
                chosen[source] += 1
                if label:
                    passed[by_look] += 1
                    self._labels[source][Name(label.text, "label", labels.doubt(place, label))] += 1
        return [source for source, count in chosen.items() if count >= passed[source]]


class _Labels:
    """A text that stays beside one that changes is its label.

    So are the texts with the same markup, though they or their values may be on some pages only.
    """

    def __init__(self, pages: Sequence[Page]) -> None:
        self._values: defaultdict[str, dict[int, str]] = defaultdict(dict)
        on_pages: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for row, page in enumerate(pages):
            for source, place in page.sheet.places.items():
                text = as_compared(page.value(source))
                for one in place.neighbours:
                    self._values[page.aliases[source][one]][row] = text
                    on_pages[one.path, one.text].add(row)
        size = max(2, MOST * len(pages))
        self._constant = {key for key, rows in on_pages.items() if len(rows) >= size}
        self._proven: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
        for page in pages:
            for source, place in page.sheet.places.items():
                for one in place.neighbours:
                    if (one.path, one.text) in self._constant and self._is_changing(
                        page, source, one
                    ):
                        self._proven[place.path, one.side, one.path].add(one.text)
                        break
        self._terms = {text for texts in self._proven.values() for text in texts}

    def _is_changing(self, page: Page, source: str, neighbour: Neighbour) -> bool:
        return _varies(self._values[page.aliases[source][neighbour]])

    def of(self, page: Page, source: str) -> Neighbour | None:
        place, value = page.sheet.places[source], page.value(source)
        if isinstance(value, str) and value in self._terms:
            return None
        for one in place.neighbours:
            proven = self._proven.get((place.path, one.side, one.path), ())
            is_shared = len(self._values[page.aliases[source][one]]) > 1
            if one.text in proven or (len(proven) > 1 and is_shared):
                return one
        return None

    def doubt(self, place: Place, label: Neighbour) -> int:
        """A heading or a menu comes before something too."""
        is_one_of_several = len(self._proven[place.path, label.side, label.path]) > 1
        return 0 if is_one_of_several or label.box < _CLOSE else 1 + (label.side != "after")


def as_compared(value: object) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return fold(text[:_COMPARED_LENGTH]) or text


def _varies(texts: dict[int, str]) -> bool:
    return len(set(texts.values())) > 1


def _look(candidate: Candidate) -> str:
    return next((shape for shape in _TELLING_SHAPES if candidate.shapes.get(shape) == 1), "text")
