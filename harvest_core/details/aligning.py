"""Comparing a site's detail pages, to keep what is about each record under steady names.

- A text is constant if most pages of the sample have it. A constant heading or paragraph is the
  site's. So is a constant field in loose text or a sidebar, unless one beside it varies.
- Until there are two pages to compare, what the list's page also has is taken as constant.
- A sentence with a colon is a field only if other pages have its label; within the main text, only
  if most do.
- A page that has none of the usual labels, and nothing of its row, is an error page.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from harvest_core.details.main_text import MainTexts
from harvest_core.details.reading import DetailPage, Field, Paragraph
from harvest_core.details.refusals import speaks_of
from harvest_core.details.repeats import Repeats
from harvest_core.page.folding import fold
from harvest_core.page.kinds import split_label
from harvest_core.page.words import mentions, unique_name, word_set

SAMPLE_PAGES = 200
MOST = 0.8
#: The labels that are remembered, and the columns that every row gets.
MAX_LABELS = 5000
MAX_SHARED_COLUMNS = 200
HEADING, MAIN_TEXT, PREFIX = "heading", "description", "detail_"

_PICTURES = word_set("image img photo thumbnail logo avatar")

Row = Mapping[str, Any]


def link_column(rows: Sequence[Row]) -> str | None:
    """The column that leads to each record's page: `link`, else the one with the most URLs."""
    addresses = defaultdict(set)
    for row in rows:
        for column, value in row.items():
            is_address = isinstance(value, str) and value.startswith(("http://", "https://"))
            if is_address and not column.startswith("_") and not mentions([column], _PICTURES):
                addresses[column].add(value)
    if any("link" in row for row in rows):
        return "link"
    return max(addresses, key=lambda column: len(addresses[column]), default=None)


class Aligner:
    """For one site. Have it `study` some pages before it gives the `fields` of any of them."""

    def __init__(self) -> None:
        self._pages = self._sampled = 0
        self._seen: Counter[int] = Counter()
        self._labels: Counter[str] = Counter()
        self._first_values: dict[str, int] = {}
        self._varying: set[str] = set()
        self._columns: dict[str, str] = {}
        self._repeats = Repeats()
        self._main_texts = MainTexts(self._is_constant)
        self._frame: set[str | tuple[str, str]] = set()

    @property
    def can_compare(self) -> bool:
        return self._pages > 1

    def study_frame(self, page: DetailPage, rows: Sequence[Row]) -> None:
        """Note what a page of the site that is no record's says, apart from these rows."""
        cells = {cell for row in rows for cell in row.values() if isinstance(cell, str)}
        self._frame.update({*page.headings, *(one.text for one in page.paragraphs)} - cells)
        self._frame.update((f.name, f.value) for f in page.fields if f.value not in cells)

    def study(self, page: DetailPage) -> None:
        self._pages += 1
        if self.can_compare:
            self._frame.clear()
        values = _by_name([*page.fields, *_sentences(page.paragraphs)])
        for name, value in values.items():
            if name in self._labels or len(self._labels) < MAX_LABELS:
                self._labels[name] += 1
                digest = hash(tuple(value))
                if self._first_values.setdefault(name, digest) != digest:
                    self._varying.add(name)
        if self._sampled < SAMPLE_PAGES:
            self._sampled += 1
            texts = {*page.headings, *(paragraph.text for paragraph in page.paragraphs)}
            self._seen.update(map(hash, texts))
            self._main_texts.study(page)

    def fields(self, page: DetailPage, row: Row) -> dict[str, Any] | None:
        """What the page says of the row, by label; None if it is no record's page."""
        labelled = [one for one in page.paragraphs if self._labels[one.label] > 1]
        labels = {one.label for one in labelled}
        usual = set(filter(self._is_usual, labels))
        main = self._main_texts.choose(page, labels, usual)
        sentences = _sentences([one for one in labelled if one.label in usual or one not in main])
        fields = [f for f in (*page.fields, *sentences) if (f.name, f.value) not in self._frame]
        live = {f.group for f in fields if f.is_stated or not self._is_fixed(f.name)}
        values = _by_name(
            [f for f in fields if f.group in live and (f.value or self._is_usual(f.name))]
        )
        found: dict[str, Any] = {}
        if heading := next((text for text in page.headings if not self._is_constant(text)), None):
            found[HEADING] = heading
        found |= {name: v if len(v) > 1 else next(iter(v), None) for name, v in values.items()}
        text, stated = "\n".join(one.text for one in main), found.get(MAIN_TEXT)
        if text and (not stated or self._is_fixed(MAIN_TEXT) or _is_part_of(stated, text)):
            found[MAIN_TEXT] = text
        is_own = not all(map(self._is_fixed, found))
        if found and (is_own or speaks_of(page, row)) and not self._is_stray(found, row):
            return found
        return None

    def columns(self, rows: Sequence[Row], found: Sequence[Row]) -> list[dict[str, Any]]:
        """Each row's fields under names that no row uses, with None for those that it lacks."""
        repeats = self._repeats.removed([pair for pair in zip(rows, found, strict=True) if pair[1]])
        found = [{label: one[label] for label in one if label not in repeats} for one in found]
        own = {column for row in rows for column in row}
        names = dict(self._columns)
        for label in dict.fromkeys([*names, *(label for fields in found for label in fields)]):
            if label not in names or names[label] in own:
                taken = own.union(names.values())
                names[label] = unique_name(PREFIX + label, taken) if label in taken else label
        self._columns = dict(list(names.items())[:MAX_SHARED_COLUMNS])
        lists = {label for one in found for label in one if isinstance(one[label], list)}
        for one in found:  # a column has one type
            one.update({k: [v] for k, v in one.items() if k in lists and isinstance(v, str)})
        blanks = dict.fromkeys(self._columns.values())
        return [blanks | {names[label]: value for label, value in one.items()} for one in found]

    def _is_usual(self, name: str) -> bool:
        return self._labels[name] >= max(2, MOST * self._pages)

    def _is_fixed(self, name: str) -> bool:
        return name not in self._varying and self._is_usual(name)

    def _is_constant(self, text: str) -> bool:
        return text in self._frame or self._seen[hash(text)] >= max(2, MOST * self._sampled)

    def _is_stray(self, found: Row, row: Row) -> bool:
        usual = {name for name in self._varying if self._is_usual(name)}
        if not usual or not usual.isdisjoint(found):
            return False
        heading = fold(found.get(HEADING) or "")
        cells = (fold(cell) for cell in row.values() if isinstance(cell, str))
        return not any(
            cell == heading or (len(cell) > 3 and cell in heading) for cell in cells if cell
        )


def _is_part_of(summary: object, text: str) -> bool:
    """Markup often gives a description cut short."""
    return isinstance(summary, str) and fold(summary) in fold(text)


def _sentences(paragraphs: Sequence[Paragraph]) -> list[Field]:
    return [Field(p.label, split_label(p.text)[1], p.group) for p in paragraphs if p.label]


def _by_name(fields: Sequence[Field]) -> dict[str, list[str]]:
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for field in fields:
        values[field.name][field.value] = None
    return {name: list(filter(None, distinct)) for name, distinct in values.items()}
