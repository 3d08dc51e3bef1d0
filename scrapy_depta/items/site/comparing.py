"""A site's pages as one table, whose columns are the sources that they share.

Comparing gives these cues: "rare"; "varies", and "echoed" where another source has the same values;
"constant", or "constant_fact" if it is labelled or stated; and for a constant, "apart" from the
record, and "sites_own".
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.items.site.aliases import COMPARED_LENGTH, Page, varies
from scrapy_depta.items.site.columns import SURE_PAGES, Columns
from scrapy_depta.items.site.furniture import Furniture
from scrapy_depta.items.site.title import title_source

_CLOSER = 0.2
_OF_ANY_PAGE = ("main_text", "breadcrumb", "in_crumbs", "in_meta", "in_address", "of_page")
_UNIT = re.compile(r"\d ?([^\W\d]{2,})")
_AS_TITLE = Name("title", "class", 1)


class Comparison:
    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        columns = self._columns = Columns(pages)
        self._title = title_source(columns)
        self._furniture = Furniture(columns, self._title)
        self._echoes = Counter(tuple(columns.texts(source).items()) for source in columns.varying)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """With a value a page."""
        sources = filter(self._columns.texts, dict.fromkeys([self._title, *self._columns.sources]))
        return [self.joined(source, range(len(self.pages))) for source in sources]

    @cached_property
    def layout(self) -> list[str]:
        """The sources that tell these pages apart, and that the site's other pages would lack."""
        usual = (s for s in self._columns.usual if s not in ("heading", "page title"))
        return [s for s in usual if not any(self._columns.share(s, cue) for cue in _OF_ANY_PAGE)]

    @property
    def is_one_record(self) -> bool:
        """As the pages of its sizes are. Then what they share is not the site's."""
        texts = self._columns.texts("main text")
        is_alike = not self.layout or (len(texts) > 1 and not varies(texts))
        return is_alike and not varies(self._columns.texts(self._title))

    def joined(self, source: str, rows: Collection[int]) -> Candidate:
        """As these pages have it, one at least, with what all the pages say of it."""
        found = [self.pages[row].get(source) for row in rows]
        cells = list(filter(None, found))
        if len(self.pages) == 1:
            return cells[0]
        labels = self._columns.labels.get(source, Counter())
        counts = Counter(name for cell in cells for name in dict.fromkeys(cell.names)) | labels
        # A word that only some pages have beside the value is another value, or a state.
        names = [name for name, count in counts.items() if 2 * count > len(cells)]
        cues: defaultdict[str, float] = defaultdict(float, self._compared(source))
        for cell in cells:
            for cue, degree in cell.cues.items():
                cues[cue] += degree / len(cells)
        cues["rare"] = max(1 - 2 * len(cells) / len(found), 0.0)
        if any(not name.distance for name in labels):
            cues.update(labelled=1.0, one_of_many=float(self._has_closer_twin(source)))
        if source == self._title != "heading":
            names = [_AS_TITLE, *(name for name in names if name.origin != "label")]
            cues.update(heading=1.0, is_label=0.0, subheading=0.0)
        elif source == "heading" != self._title:
            names, cues["heading"] = [name for name in names if name != _AS_TITLE], 0.0
        if cues["varies"] and not cues["labelled"] and not cues["heading"]:
            names += _shared_units([cell.values[0] for cell in cells])
        values = [cell.values[0] if cell else None for cell in found]
        return Candidate(source, values, cells[0].kind, names, {k: v for k, v in cues.items() if v})

    def _compared(self, source: str) -> dict[str, float]:
        texts, titles = self._columns.texts(source), self._columns.texts(self._title)
        if varies(texts):
            return {"varies": 1.0, "echoed": float(self._echoes[tuple(texts.items())] > 1)}
        records = len({titles.get(row, row) for row in texts})  # each may have several pages
        sureness = min((records - 1) / (SURE_PAGES - 1), 1.0)
        cues = self._furniture.cues(source) if sureness else {}
        return {cue: degree * sureness for cue, degree in cues.items()}

    def _has_closer_twin(self, source: str) -> bool:
        """Of two values with one label, the one further from the title is another record's."""
        labels = {name.text for name in self._columns.labels[source]}
        page, own = self._columns.first(source)
        return any(
            one.cues.get("near_title", 0.0) > own.cues.get("near_title", 0.0) + _CLOSER
            and any(name.text in labels and name.distance < 2 for name in one.names)
            for one in page.own.values()
        )


def _shared_units(values: Sequence[object]) -> list[Name]:
    """The unit that each value gives to several figures names it: "27 mpg city, 36 mpg hwy"."""
    texts = (text if len(text) < COMPARED_LENGTH else "" for text in map(str, values))
    units = (Counter(_UNIT.findall(text)) for text in texts)
    shared = set.intersection(*({unit for unit in its if its[unit] > 1} for its in units))
    return [Name(unit, "label") for unit in sorted(shared)]
