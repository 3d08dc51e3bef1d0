"""The records that a form has shown so far, and which of them each new row is.

A record keeps the id that it first got. What is learnt later, of links and of counters, changes
only how it is found again. Records that share a key are variants: they are told apart by the
columns in which one list has shown two of them to differ.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from harvest_core.page.charsets import with_encoded_query
from harvest_core.rows.identity import Identity
from harvest_core.rows.repeats import is_a_counter

from ..planning import Cells, Row
from .counters import MIN_VALUES, Counters, distance, is_small_move
from .link_parts import LinkParts
from .sightings import (
    MIN_WITNESSES,
    Columns,
    Pair,
    Sighting,
    Texts,
    differences,
    is_habit,
    masked,
    texts_of,
    without_counts,
)

#: The first records, on which a guess is tried.
SAMPLE = 1000
#: The first records, which can be found by their text. The probes show these again.
MAX_INDEXED = 20_000
MAX_VARIANTS_COMPARED = 50


class Register:
    def __init__(self, identity: Identity) -> None:
        self.identity = identity
        self.keyed = True
        """Whether every row so far had a key."""
        self._kinds: Mapping[str, str] = {}
        self._columns: list[str] = []
        self._pages = 0
        #: Whether any record has come a second time just as it was.
        self._has_met_again = False
        #: By key; with no key, by their text without the counters.
        self._records: dict[Hashable, list[Sighting]] = {}
        self._by_text: dict[int, Sighting] = {}
        self._sample: list[Sighting] = []
        self._links, self._counters = LinkParts(self._sample), Counters(self._sample)
        self._variant_columns: set[Columns] = set()
        #: By record, the other texts that were taken for it, and where each differs.
        self._guesses: dict[Sighting, dict[Texts, Columns]] = {}
        #: Where rows differed that have one key, and were taken for two records.
        self._splits: set[Columns] = set()
        self._was_conflicting = self._was_unsure = False

    def __contains__(self, name: object) -> bool:
        return name in self._records

    @property
    def conflicting(self) -> bool:
        """Whether rows with one key differ in ways that nothing explains."""
        is_guessed = any(record.key and texts for record, texts in self._guesses.items())
        return self._was_conflicting or is_guessed or not all(map(self._is_variant, self._splits))

    @property
    def is_unsure(self) -> bool:
        """Whether rows that differ in a link or a number alone may have been misjudged."""
        is_guessed = any(not record.key and texts for record, texts in self._guesses.items())
        return self._was_unsure or is_guessed or self._links.are_in_doubt

    def name(self, row: Cells, kinds: Mapping[str, str]) -> Hashable:
        """What a row is found by, in this run."""
        self._note_columns(kinds)
        return self._name(self._sighting(row))

    def id_of_key(self, key: str) -> str:
        return self._records[key][0].id if key in self._records else key

    def restore(
        self,
        rows: Iterable[Row],
        kinds: Mapping[str, str],
        conflicting: bool,
        is_unsure: bool,
        charset: str,
    ) -> None:
        self._note_columns(kinds)
        for row in rows:
            sighting = self._sighting(row.cells)
            is_numbered = not self.keyed and row.id.rpartition("~")[2].isdigit() and "~" in row.id
            if not (is_numbered and self._name(sighting) in self._records):  # the planner's own
                self._note_variants(sighting, self._records.get(self._name(sighting), []))
                self._add(sighting, row.id)
                self._add_as_sent(sighting, charset)
        self._was_conflicting, self._was_unsure = conflicting, is_unsure
        self._has_met_again = bool(self._records)

    def ids(
        self, rows: Sequence[Cells], kinds: Mapping[str, str], earlier: Container[str]
    ) -> list[str]:
        """For a page's rows. `earlier` has the ids on the pages of its list before it."""
        self._note_columns(kinds)
        self._pages += 1
        page = list(map(self._sighting, rows))
        self.keyed &= all(sighting.key for sighting in page)
        self._has_met_again |= any(self._name(sighting) in self._records for sighting in page)
        self._learn_links(page, earlier)
        self._learn_counters(page, earlier)
        taken: set[str] = set()
        for sighting in page:  # first, or a row that has changed could take another's record
            self._take(sighting, self._same(sighting, taken), taken)
        for sighting, row in zip(page, rows, strict=True):
            if not sighting.id:
                record = self._same(sighting, taken) or self._guess(sighting, page, earlier, taken)
                self._take(sighting, record or self._new(sighting, row, earlier, taken), taken)
        self._confirm_counters()
        return [sighting.id for sighting in page]

    def _note_columns(self, kinds: Mapping[str, str]) -> None:
        numbering = self.identity.counters
        self._kinds = kinds
        self._columns = [c for c, kind in kinds.items() if kind == "text" and c not in numbering]
        changing = self.identity.changing
        self._counters.columns = frozenset(n for n, c in enumerate(self._columns) if c in changing)

    def _sighting(self, row: Cells) -> Sighting:
        link = self.identity.cell(row)
        key = self.identity.key_of(link)
        texts = () if key and self.identity.is_given else texts_of(row, self._columns)
        return Sighting(texts, link, link if key == link else key, self._pages)

    def _name(self, sighting: Sighting) -> Hashable:
        return sighting.key or self._steady(sighting)

    def _steady(self, sighting: Sighting) -> Texts:
        return masked(sighting.texts, self._counters.columns)

    def _take(self, sighting: Sighting, record: Sighting | None, taken: set[str]) -> None:
        if record:
            sighting.id = record.id
            taken.add(record.id)

    def _same(self, sighting: Sighting, taken: Container[str]) -> Sighting | None:
        steady = self._steady(sighting)
        same = [r for r in self._records.get(self._name(sighting), ()) if self._steady(r) == steady]
        # A page may show one link twice. Where rows have no key, the planner numbers look-alikes.
        free = [record for record in same if record.id not in taken] or ([] if self.keyed else same)
        if not free:
            return None
        record = min(free, key=lambda r: distance(r.texts, sighting.texts)) if free[1:] else free[0]
        if not record.key and record in self._guesses:  # it has not moved after all
            for columns in self._guesses[record].values():
                self._counters.refute(columns)
        return record

    def _guess(
        self,
        sighting: Sighting,
        page: Sequence[Sighting],
        earlier: Container[str],
        taken: Container[str],
    ) -> Sighting | None:
        """The known record that the row is taken for, though it differs."""
        counters, steady = self._counters, self._steady(sighting)
        if sighting.key:
            family = self._records.get(sighting.key, [])[:MAX_VARIANTS_COMPARED]
            changes = {r: differences(steady, self._steady(r), with_blanks=False) for r in family}
            fitting = [
                record
                for record, columns in changes.items()
                if record.id not in taken
                and not (record.id in earlier and _beside_counts(sighting, columns))
                and not (self._is_variant(columns) or _is_another(sighting, record, columns))
            ]
            record = min(fitting, key=lambda one: len(changes[one]), default=None)
            columns = changes[record] if record else frozenset()
        elif record := self._alike(sighting):
            columns = counters.changes((sighting, record))
            if record.id in taken or record.id in earlier:
                counters.refute(columns)
                return None
            if not (
                is_small_move((sighting, record), columns, is_one_list=False)
                and counters.leave_names(columns, page, of_all=self._has_met_again)
                and counters.may_count(columns, MIN_VALUES)
            ):
                return None
        if record and columns:
            self._guesses.setdefault(record, {})[sighting.texts] = columns
        return record

    def _new(
        self, sighting: Sighting, row: Cells, earlier: Container[str], taken: Container[str]
    ) -> Sighting:
        family = self._records.get(self._name(sighting), [])
        for record in filter(None, [*family, self._alike(sighting)]) if self._guesses else ():
            self._guesses.get(record, {}).pop(sighting.texts, None)
        counts = {c: without_counts(str(row[c])) for c in self.identity.changing if row.get(c)}
        name = sighting.key or self.identity.digest({**row, **counts}, self._kinds)
        if sighting.key and family:
            columns = differences(*map(self._steady, (sighting, family[0])), with_blanks=False)
            if _is_another(sighting, family[0], columns):
                name += f"~{self.identity.digest({**row, **counts}, self._kinds)}"
                self._splits.add(columns)
        self._note_variants(sighting, [r for r in family if r.id in taken or r.id in earlier])
        ids = {record.id for record in family}
        numbered = (f"{name}~{number}" for number in range(2, len(ids) + 2))
        return self._add(
            sighting, next(n for n in numbered if n not in ids) if name in ids else name
        )

    def _add(self, sighting: Sighting, name: str) -> Sighting:
        sighting.id = name
        self._records.setdefault(self._name(sighting), []).append(sighting)
        if len(self._sample) < SAMPLE:
            self._sample.append(sighting)
        if len(self._records) <= MAX_INDEXED:
            self._by_text.update(dict.fromkeys(_signatures(sighting), sighting))
        return sighting

    def _add_as_sent(self, record: Sighting, charset: str) -> None:
        """A stored link may have its query as the page wrote it, and not as it is sent."""
        if record.link and (link := with_encoded_query(record.link, charset)) != record.link:
            alias = replace(record, link=link, key=self.identity.key_of(link))
            self._records.setdefault(self._name(alias), []).append(alias)

    def _note_variants(self, sighting: Sighting, listed: Sequence[Sighting]) -> None:
        for record in listed[-MAX_VARIANTS_COMPARED:]:
            columns = differences(sighting.texts, record.texts, with_blanks=False)
            # Each variant may have its own count of views.
            if columns := _beside_counts(sighting, columns) or columns - self._counters.columns:
                self._variant_columns.add(columns)

    def _is_variant(self, columns: Columns) -> bool:
        return any(telling <= columns for telling in self._variant_columns)

    def _alike(self, sighting: Sighting) -> Sighting | None:
        """A known record that has the same text but for its numbers."""
        found = filter(None, map(self._by_text.get, _signatures(sighting)))
        alike = (record for record in found if bool(record.key) == bool(sighting.key))
        return min(alike, key=lambda r: len(differences(r.texts, sighting.texts)), default=None)

    def _pairs(self, page: Sequence[Sighting]) -> tuple[list[Pair], int]:
        """The page's unknown rows that are like known records, and the number of its known rows."""
        unknown = [one for one in page if one.texts and self._name(one) not in self._records]
        pairs = [(one, record) for one in unknown if (record := self._alike(one))]
        return pairs, len(page) - len(unknown)

    def _learn_links(self, page: Sequence[Sighting], earlier: Container[str]) -> None:
        if not self.identity.is_link or self.identity.is_given:
            return
        pairs, known = self._pairs([sighting for sighting in page if sighting.key])
        pairs = [pair for pair in pairs if self._reads_the_same(pair)]
        identity = self._links.learn(
            self.identity,
            pairs,
            page,
            earlier,
            is_habit=is_habit(len(pairs), known),
            has_met_again=self._has_met_again,
        )
        if identity != self.identity:
            self.identity = identity
            for sighting in (*page, *(r for family in self._records.values() for r in family)):
                sighting.key = identity.key_of(sighting.link)
            self._regroup()

    def _reads_the_same(self, pair: Pair) -> bool:
        columns = self._counters.changes(pair)
        if not columns:
            return True
        is_small = 0 not in columns and is_small_move(pair, columns, is_one_list=False)
        return is_small and self._counters.may_count(columns)

    def _learn_counters(self, page: Sequence[Sighting], earlier: Container[str]) -> None:
        """From a page on which most of the known records have moved."""
        pairs, known = self._pairs([sighting for sighting in page if not sighting.key])
        changes = [self._counters.changes(pair) for pair in pairs]
        if not is_habit(len(pairs), known):
            return
        [(columns, times)] = Counter(changes).most_common(1)
        if not is_habit(times, known) or not self._counters.may_count(columns):
            return
        if self._counters.leave_names(columns, page, of_all=False):
            moved = [pair for pair, one in zip(pairs, changes, strict=True) if one == columns]
            is_one_list = any(record.id in earlier for _, record in moved)
            if 2 * sum(is_small_move(p, columns, is_one_list=is_one_list) for p in moved) > times:
                self._count_in(columns)
            else:
                self._was_unsure |= not is_one_list

    def _confirm_counters(self) -> None:
        """From the guesses so far, if enough of them agree."""
        moved: defaultdict[Columns, set[Sighting]] = defaultdict(set)
        for record, guesses in self._guesses.items():
            for texts, columns in guesses.items():
                if not differences(masked(texts, columns), masked(record.texts, columns)):
                    moved[columns].add(record)
        values = min(MIN_VALUES, len(self._sample) // 2)
        for columns, records in moved.items():
            if len(records) >= MIN_WITNESSES and self._counters.may_count(columns, values):
                has_keys = all(record.key for record in records)
                if has_keys or self._counters.leave_names(columns, (), of_all=True):
                    self._count_in(columns)

    def _count_in(self, columns: Columns) -> None:
        names = {*self.identity.changing, *(self._columns[column] for column in columns)}
        self.identity = replace(self.identity, changing=tuple(sorted(names)))
        self._note_columns(self._kinds)
        self._guesses = {
            record: left
            for record, guesses in self._guesses.items()
            if (left := {t: c for t, c in guesses.items() if not c <= self._counters.columns})
        }
        self._regroup()

    def _regroup(self) -> None:
        families, self._records = self._records.values(), {}
        for family in families:
            joined = self._records.setdefault(self._name(family[0]), [])
            # Two that now look the same, and never stood on one page, may have been one record.
            self._was_unsure |= any(
                record.page != family[0].page and self._steady(record) == self._steady(family[0])
                for record in joined
            )
            joined += family


def _signatures(sighting: Sighting) -> list[int]:
    """One of the first two cells may name the record by a number."""
    words = tuple(map(without_counts, sighting.texts))
    return [hash((words, sighting.texts[:1])), hash((words, 1, sighting.texts[1:2])), hash(words)]


def _is_another(sighting: Sighting, record: Sighting, columns: Columns) -> bool:
    """A few cells may change between searches, as a score or an excerpt do.

    Another record differs in its first cell and one more, or in half of them.
    """
    pairs = enumerate(zip(sighting.texts, record.texts, strict=False))
    filled, columns = [n for n, cells in pairs if all(cells)], _beside_counts(sighting, columns)
    return len(columns) > 1 and (filled[0] in columns or 2 * len(columns) >= len(filled))


def _beside_counts(sighting: Sighting, columns: Columns) -> Columns:
    return frozenset(column for column in columns if not is_a_counter(sighting.texts[column]))
