"""One schema over a list and its records' own pages: which rows need their page, and what for.

- A row has a gap where a field is blank, cut short or a guess. A sample of the rows with gaps shows
  which fields the pages give, and then every row with a gap in one of those needs its page.
- Where the sample gave nothing, one more page is tried for each new kind of row, and each time
  that the rows have grown by half. No sample rules out a field that few records have by nature.
- A field that is `fixed` in the pages' mapping comes from the page even where the list has a
  value: the example or the user said so, the list cuts it with no sign, or only guessed at it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scrapy_depta.fields.examples import carvings
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.names.affinity import affinity
from scrapy_depta.fields.names.meanings import meaning_of, names_meaning
from scrapy_depta.fields.parts import trimmed
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.values.shapes import is_same_value
from scrapy_depta.items.cuts import cut_among, goes_on, is_prose, stem_of
from scrapy_depta.items.sheet import Sheet
from scrapy_depta.items.site.examples import Example
from scrapy_depta.items.site.reading import SAMPLE_PAGES, Item, SiteItems

#: So many pages that lack a field show that the site's pages do not give it.
ENOUGH_MISSES = SAMPLE_PAGES // 2
MAX_KINDS_OF_ROW = 20
_WITH_VALUE = 3  # rows in a sample that show where a field stands, if the list has it at times
_CLEAR = 0.9  # the affinity from which a page names a field
_OCCASIONAL = frozenset({"old_price", "discount"})
_SHORT_BY_NATURE = frozenset({"title", "subtitle", "summary"})


class Listed(NamedTuple):
    """A row's fields as the list has them."""

    values: dict[str, Any]
    cut: frozenset[str]
    kind: frozenset[str]  # the list's columns that it fills
    mapping: FieldMap


def listed_in(rows: Sequence[Mapping[str, Any]], mapping: FieldMap) -> list[Listed]:
    values = list(map(mapping.read, rows))
    cut = {name: cut_among(its[name] for its in values) for name in mapping.picks}
    return [
        Listed(
            its,
            frozenset(n for n, value in its.items() if isinstance(value, str) and value in cut[n]),
            frozenset(column for column, cell in row.items() if cell is not None),
            mapping,
        )
        for row, its in zip(rows, values, strict=True)
    ]


class SiteJoin:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._items = schema, SiteItems(schema)
        #: The fields in which pages fill gaps. Those that outrank the list's are among them.
        self.given: set[str] = set()
        self.outranking: set[str] = set()
        self._forbidden: set[str] = set()  # by the user
        self._disputed: set[str] = set()  # the list has other values than the pages
        #: For each field, the places on pages that had the list's own values.
        self._agreed: defaultdict[str, set[str]] = defaultdict(set)
        self._misses: Counter[str] = Counter()
        self._untried: set[str] = set(schema.names)  # by an earlier run or another worker
        self._occasional = names_meaning(schema, *_OCCASIONAL)
        self._kinds: set[frozenset[str]] = set()
        self._rows, self._next_probe = 0, 0

    @property
    def mapping(self) -> FieldMap:
        """To store. It has the fields that were looked for, with no pick if pages add nothing."""
        known = self._picks()
        picks = {
            name: known[name] if name in self.given else ()
            for name in self._schema.names
            if name in self.given or self._misses[name] >= ENOUGH_MISSES
        }
        return FieldMap(picks, frozenset(self.outranking | self._forbidden))

    @property
    def matched(self) -> FieldMap:
        """Where the pages have each field, whether the list needs it or not."""
        return self._items.mapping or FieldMap({})

    def adopt(self, stored: FieldMap) -> None:
        """Take over what an earlier run or another worker has found."""
        picks = {name: its for name, its in stored.picks.items() if name in self._schema.names}
        for name, its in picks.items():
            if its:
                self.given.add(name)
                self._agreed[name].update(pick.source for pick in its)
            elif self._misses[name] < ENOUGH_MISSES:
                self._misses[name] = ENOUGH_MISSES
                self._untried.discard(name)
            if name in stored.fixed:
                (self.outranking if its else self._forbidden).add(name)
        self._set({name: its for name, its in picks.items() if its})

    def gaps(self, row: Listed) -> set[str]:
        blank = {name for name, value in row.values.items() if value is None}
        unchecked = {n for n in row.mapping.guessed - self.given if self._misses[n] < ENOUGH_MISSES}
        outranked = self.outranking - row.mapping.settled
        return (blank | row.cut | unchecked | outranked) - self._forbidden

    def sought(self, row: Listed) -> set[str]:
        """The fields for which the row needs its page."""
        return {
            name
            for name in self.gaps(row)
            if name in self.given
            or self._misses[name] < ENOUGH_MISSES
            or (name in self._occasional and not row.mapping.picks[name])
        }

    def sample(self, rows: Sequence[Listed]) -> list[int]:
        """The rows whose pages to `read` before asking what the others have `sought`."""
        self._rows += len(rows)
        gaps = [self.gaps(row) - self.given for row in rows]
        chosen: list[int] = []
        for name in sorted(self._unknown(rows)):
            lacking = [n for n, its in enumerate(gaps) if name in its]
            chosen += _topped_up(chosen, lacking, rows, SAMPLE_PAGES)
            if any(rows[n].values[name] is None for n in lacking):
                having = [n for n, its in enumerate(gaps) if name not in its]
                chosen += _topped_up(chosen, having, rows, _WITH_VALUE)
        self._kinds.update(rows[n].kind for n in chosen)
        untried = [n for n, its in enumerate(gaps) if its & self._untried and n not in chosen]
        for n in reversed(untried):  # the last is the least like those that have been tried
            is_new = rows[n].kind not in self._kinds and len(self._kinds) < MAX_KINDS_OF_ROW
            if is_new or (not chosen and self._rows >= self._next_probe):
                self._kinds.add(rows[n].kind)
                chosen.append(n)
        if chosen:
            self._next_probe = self._rows + self._rows // 2
        return sorted(chosen)

    def read(
        self, pages: Sequence[tuple[Listed, Sheet]], example: Example | None = None
    ) -> list[Item]:
        """Learn from the pages. `example` has values of the first, which outrank the list's."""
        if example:  # it overrules what was stored, too
            self.outranking -= example.keys()
            self._forbidden -= example.keys()
            self._set(dict.fromkeys(example, ()))
            self.outranking.update(example)
        rows, sheets = zip(*pages, strict=True)
        if example or self._items.mapping is None or self._unknown(rows):
            examples = list(map(self.known, rows))
            examples[0] |= example or {}
            unfound = self._items.study(sheets, examples)
            for name in (example or {}).keys() & unfound:
                self._carve(name, examples[0][name], sheets)
            items = list(map(self._items.read, sheets))
            for wanted in self._schema.fields:
                if wanted.name not in self.given | self.outranking | self._forbidden:
                    self._compare(wanted, list(zip(rows, sheets, items, strict=True)))
            self.given |= self.outranking
        items = list(map(self._items.read, sheets))
        for row, item in zip(rows, items, strict=True):
            for name, source in item.sources.items():
                if _agree(row.values[name], item.values[name]):
                    self._agreed[name].add(source)
        for row, item in zip(rows, items, strict=True):
            self.given.update(n for n in self.gaps(row) if self._is_better(n, row, item))
            self.miss(row)
        return items

    def miss(self, row: Listed) -> None:
        """The row's page has been seen, and may have been no web page."""
        self._misses.update(self.gaps(row) - self.given)

    def _unknown(self, rows: Sequence[Listed]) -> set[str]:
        lacking = {name for row in rows for name in self.gaps(row)} - self.given
        return {name for name in lacking if self._misses[name] < ENOUGH_MISSES}

    def join(self, row: Listed, item: Item | None) -> Item:
        """The row's values. Its sources are those of the values that the page has given."""
        values, sources = dict(row.values), {}
        for name, value in row.values.items():
            if item and name not in self._forbidden and self._is_better(name, row, item):
                values[name], sources[name] = item.values[name], item.sources.get(name, "")
            elif name in self.outranking - row.mapping.settled - row.cut and not is_prose(value):
                values[name] = None  # the list's was something else
        return Item(values, sources)

    def _is_better(self, name: str, row: Listed, item: Item) -> bool:
        own, found = row.values[name], item.values.get(name)
        if found is None:
            return False
        if name in self.outranking - row.mapping.settled:
            return True
        if own is None:
            # Where the list shows that a record has none, a page's second best is something else.
            agreed = self._agreed[name] if row.mapping.picks[name] else ()
            if row.mapping.picks[name] and _repeats_another(found, row):
                return False
            return name not in self._disputed and (not agreed or item.sources[name] in agreed)
        if name not in row.cut:
            return isinstance(own, list) and goes_on(own, found, is_cut=False)
        if list(item.values.values()).count(found) > 1:  # asked for beside the whole text
            return False
        # An excerpt may be worded otherwise than the text.
        is_longer = is_prose(own) and isinstance(found, str) and len(found) > 2 * len(own)
        return (is_longer and name not in self._disputed) or goes_on(own, found, is_cut=True)

    def known(self, row: Listed) -> dict[str, object]:
        """What the list tells of a page. Prose may be cut with no sign."""
        doubtful = self.gaps(row) | row.mapping.guessed
        titles = names_meaning(self._schema, "title")
        return {
            name: value
            for name, value in row.values.items()
            if name not in doubtful and value is not None
            if name in titles or not (is_prose(value) or isinstance(value, list))
        }

    def _carve(self, name: str, value: object, sheets: Sequence[Sheet]) -> None:
        """For a value that the first page has within a text, in the way that fits most pages."""
        pages = [{one.source: one.values[0] for one in sheet.candidates} for sheet in sheets]

        def fit(pick: Pick) -> int:
            texts = [page.get(pick.source) for page in pages]
            return sum(trimmed(text, pick.trim) not in (None, text) for text in texts)

        if best := max(carvings(value, sheets[0].candidates), key=fit, default=None):
            self._set({name: (best,)})

    def _compare(self, wanted: Wanted, pages: Sequence[tuple[Listed, Sheet, Item]]) -> None:
        """Settle what the pages' values are to the list's: the same, their rest, or others."""
        name = wanted.name
        both = [page for page in pages if page[0].values[name] is not None]
        if not both or self._finds_rest(wanted, both):
            return
        pairs = [(row, item) for row, _, item in both if name not in row.cut]
        found = [(r.values[name], i.values[name]) for r, i in pairs if i.values[name] is not None]
        if 2 * sum(not _agree(*pair) for pair in found) <= len(found):
            return
        is_clear = 2 * sum(_is_clear(wanted, sheet, item) for _, sheet, item in both) > len(both)
        if is_clear and name in both[0][0].mapping.guessed:
            self.outranking.add(name)
        elif not any(name in row.cut for row, _, _ in both):
            self._disputed.add(name)

    def _finds_rest(self, wanted: Wanted, pages: Sequence[tuple[Listed, Sheet, Item]]) -> bool:
        """Whether the pages go on from the list's texts. If so, the field is picked there."""
        name = wanted.name
        cut = [page for page in pages if name in page[0].cut]
        may_be_unmarked = meaning_of(wanted).name not in _SHORT_BY_NATURE
        rests: list[str] = []
        for row, sheet, item in cut or (pages if may_be_unmarked else ()):
            own, others = row.values[name], [v for n, v in item.values.items() if n != name]
            texts = {
                one.source: text
                for one in sheet.candidates
                if one.kind == "text" and isinstance(text := one.values[0], str)
                if text not in others and not stem_of(text) and goes_on(own, text, is_cut=bool(cut))
            }
            if goes_on(own, item.values[name], is_cut=bool(cut)) and not stem_of(item.values[name]):
                rests.append("")  # where the field is picked already
            elif texts:
                rests.append((max if is_prose(own) else min)(texts, key=lambda s: len(texts[s])))
        is_a_list = any(isinstance(item.values[name], list) for _, _, item in pages)
        if not rests or (not (cut or is_a_list) and 2 * len(rests) < len(pages)):
            return False
        if source := Counter(rests).most_common(1)[0][0]:
            self._set({name: (Pick(source), *self._picks()[name])})
        if not cut and isinstance(pages[0][0].values[name], str):
            self.outranking.add(name)
        return True

    def _picks(self) -> dict[str, tuple[Pick, ...]]:
        return {name: self.matched.picks.get(name, ()) for name in self._schema.names}

    def _set(self, picks: Mapping[str, tuple[Pick, ...]]) -> None:
        if any(self._picks()[name] != its for name, its in picks.items()):
            fixed = frozenset(self.outranking | self._forbidden)
            self._items = SiteItems(self._schema, FieldMap(self._picks() | dict(picks), fixed))


def _repeats_another(found: Any, row: Listed) -> bool:
    """Where a value is missing, the next one on the page moves into its place."""
    value = found[0] if isinstance(found, list) and len(found) == 1 else found
    return isinstance(value, str) and value in row.values.values()


def _agree(own: Any, found: Any) -> bool:
    return is_same_value(own, found) or is_same_value(found, own)


def _is_clear(wanted: Wanted, sheet: Sheet, item: Item) -> bool:
    """Whether the page names the field's value so, or has it where such values stand."""
    source = item.sources.get(wanted.name, "")
    return any(
        any(affinity(wanted, name) >= _CLEAR and not name.distance for name in one.names)
        or any(one.cues.get(cue, 0) >= _CLEAR for cue in meaning_of(wanted).cues)
        for one in sheet.candidates
        if one.source == source
    )


def _topped_up(
    chosen: Sequence[int], among: Sequence[int], rows: Sequence[Listed], size: int
) -> list[int]:
    """Further rows, so that `size` are `among` those: one of each kind, then from all over."""
    free = [n for n in among if n not in chosen]
    kinds = {rows[n].kind: n for n in reversed(free)}
    order = dict.fromkeys([*kinds.values(), *free[:: len(free) // size + 1], *free])
    return list(order)[: max(size - (len(among) - len(free)), 0)]
