"""Choosing how to split an overflowing query.

A field is worth what it still tells about the rows once the path is known: its entropy less its
mutual information with the path, H(F | path) = H(F) - I(F; path). A field that follows from those
already fixed scores nothing, however many options it has.

Among the informative fields, one that can be packed into full queries comes first; then the one
with the fewest options that is informative enough to finish the job; then the most informative.

Options are asked in order of p(option | path), which is p(option) times its pointwise mutual
information with the path, so that a total is reached early and the rest can be skipped. Mutual
information only orders: no option is ever left out for being unlikely.

With no total, nothing is skipped and a wrong guess is dear. The shares then come from fair samples,
the path counts only where it tells more than chance would, and the cheapest field is taken.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil, log2
from typing import Any, NamedTuple, TypeAlias, TypeVar

from harvest_core.forms.widgets import Option

from . import ranges
from .costs import Grain, expected_queries
from .fields import Choice, Filter, Match, Query, Range, Term, Text
from .listings import Listing
from .records import LAST_CHARACTER, Records, RecordSet
from .samples import Samples, evened

FILL = 0.85  # of the cap, when packing; aiming higher overflows too often
HEADROOM = 1.5  # options needed for each capful of rows, since they are never even
PRIOR_WEIGHT = 5.0  # in rows: how much the broader evidence counts beside a node's own
ROWS_PER_CUT = 40
MAX_SHARE = 0.6  # of a query, in one part of its split
MIN_BITS = 0.1
ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789 "  # and whatever else the rows show
MAX_PREFIX_LENGTH = 30

K = TypeVar("K")
Flaws: TypeAlias = tuple[bool, bool, bool, bool]


@dataclass(frozen=True)
class Split:
    field: Filter
    parts: tuple[tuple[Term, float], ...]
    """Each part's term and expected share of the rows, in the order to ask them."""
    entropy: float
    """H(field | path), in bits."""
    mutual_information: float
    """How much of the field's entropy the path took away, in bits."""
    sweep: bool = False
    """Whether the parts leave out what the query's own sorted list has shown."""
    gap: Decimal | None = None
    """The width of the widest interval that lies between two parts of a range."""
    values: Mapping[Any, float] | None = None
    """The share of each value, if the parts are packed from several."""
    size: float | None = None
    """The number of rows in the query, if it was measured."""
    is_untested: bool = False
    """Whether only a result page has offered the field, and without counts."""
    falls_short: bool = False
    """Whether the counts beside its options leave some of the total."""
    is_recalled: bool = False
    """Whether the parts and their shares are the last visit's."""

    @property
    def is_guess(self) -> bool:
        """Whether the parts are only the values that rows happened to show."""
        return isinstance(self.field, Text) and self.field.match.needs_values

    @property
    def grain(self) -> Grain:
        if self.values:
            return Grain(self.values.values(), packs=True)
        return Grain([share for _, share in self.parts], packs=False)


class Basis(NamedTuple):
    """What a field's shares are estimated from."""

    uses_path: bool
    sample: RecordSet = 0
    """If it is empty, all records serve."""


class Splitter:
    def __init__(
        self,
        filters: Sequence[Filter],
        records: Records,
        leaky: set[str],
        use_path: bool,
        needed: str | None,
        declared: Iterable[str],
        offered: Mapping[str, Mapping[str, Option]],
    ) -> None:
        """`needed` is a field without which the site answers no search, so it comes first.

        A result page may offer other fields than those `declared`; `offered` has all their options.
        """
        self.declared = {*declared, *(field.name for field in filters)}
        self._use_path, self._needed, self._offered = use_path, needed, offered
        self._filters, self._records, self._leaky = filters, records, leaky
        self._stated_shares: dict[tuple[str, str], list[float]] = {}
        self.samples = Samples(filters, records)

    def note_share(self, field: Filter, term: Term, share: float) -> None:
        """Learn from totals how common the options are, for fields that no column shows."""
        if isinstance(term, tuple) and field.name not in self._records.options:
            for value in term:
                self._stated_shares.setdefault((field.name, value), []).append(share / len(term))

    def choose(self, listing: Listing, capfuls: float, spent: Collection[str]) -> Split | None:
        """The best split of a query that holds `capfuls` times the cap."""
        splits = self._splits(listing, capfuls, spent, lambda _: Basis(self._use_path))
        return self._best(splits, capfuls)

    def cheapest(self, listing: Listing, capfuls: float, spent: Collection[str]) -> Split | None:
        """The same for a query that states no total."""

        def basis(field: Filter) -> Basis:
            uses_path = self._use_path and self.samples.shows_dependency(field, listing)
            return Basis(uses_path, self.samples.of(field, listing.query))

        splits = self._splits(listing, capfuls, spent, basis)
        costs = expected_queries([split.grain for split in splits], capfuls)

        def rank(split: Split) -> tuple[Flaws, bool, bool, float]:
            is_fine = self._is_fine_range(split, capfuls)
            is_blind = isinstance(split.field, Range) and split.values is None
            return self._flaws(split), not is_fine, is_blind, costs[splits.index(split)]

        return min(splits, key=rank, default=None)

    def for_scouting(self, listing: Listing, capfuls: float) -> Split | None:
        """A split whose shares are fair, to tell the table's size from a part's."""
        query, samples = listing.query, self.samples
        samples.note_list(listing)
        splits = self._splits(listing, capfuls, (), lambda f: Basis(False, samples.of(f, query)))
        return self._best(splits, capfuls)

    def _splits(
        self,
        listing: Listing,
        capfuls: float,
        spent: Collection[str],
        basis: Callable[[Filter], Basis],
    ) -> list[Split]:
        query = listing.query
        late = [Choice(name, ()) for name in listing.options if name not in self.declared]
        filters = (*self._filters, *late)
        fields = [self._as_offered(f, listing) for f in filters if f.name not in spent]
        if self._needed and not query.fixes(self._needed):
            fields = [field for field in fields if field.name == self._needed]
        splits = (
            self._split(f, listing, capfuls, basis(f)) for f in fields if _can_narrow(f, query)
        )
        return [split for split in splits if split.parts]

    def cut_finer(self, query: Query) -> Split | None:
        """The last resort: a range may hold values finer than its step."""
        for field in self._filters:
            if not isinstance(field, Range) or field.name in self._records.ranges:
                continue
            if halves := ranges.cut_finer(field, query.span(field)):
                return Split(field, tuple((half, 0.5) for half in halves), 1.0, 0.0)
        return None

    def _as_offered(self, field: Filter, listing: Listing) -> Filter:
        if isinstance(field, Choice) and not field.options:
            return replace(field, options=listing.options.get(field.name, ()), multiple=False)
        if isinstance(field, Choice) and field.name in listing.options:
            return replace(field, options=self._with_unshown(field, listing))
        return self._records.at_finest(field) if isinstance(field, Range) else field

    def _with_unshown(self, field: Choice, listing: Listing) -> tuple[Option, ...]:
        """A page may show only its commonest options, and leave the others to a link for more."""
        shown = {option.value: option for option in listing.options[field.name]}
        first, later = {option.value: option for option in field.options}, self._offered[field.name]
        known, may_lack = {**first, **later}, listing.total or first.keys() != later.keys()
        is_whole = not (shown and may_lack) or _are_counted(listing, field.name)
        return tuple((shown if is_whole else shown | known).values())

    def _option_shares(self, field: Choice, query: Query, basis: Basis) -> dict[str, float]:
        """p(option | query), leaning on each term's evidence where the query's own is thin."""
        values = query.values(field)
        index = self._records.options.get(field.name)
        if index is None:
            stated = (self._stated_shares.get((field.name, v), [1 / len(values)]) for v in values)
            means = (sum(shares) / len(shares) + 1e-6 for shares in stated)
            return _normalise(dict(zip(values, means, strict=True)))
        sample = basis.sample or self._records.matching(Query())
        members = {value: index.records.get(value, 0) & sample for value in values}

        def given(path: Query, prior: Mapping[str, float]) -> dict[str, float]:
            among = self._records.matching(path)
            return _normalise(
                {v: (members[v] & among).bit_count() + PRIOR_WEIGHT * prior[v] for v in values}
            )

        overall = _normalise({value: members[value].bit_count() + 0.5 for value in values})
        terms = query.without(field.name).terms
        if not terms or not basis.uses_path:
            return overall
        expected = dict(overall)
        for term in terms:
            for value, share in given(Query((term,)), overall).items():
                expected[value] *= share / overall[value]  # 2 ** PMI(option; term)
        return given(query, _normalise(expected))

    def _split(self, field: Filter, listing: Listing, capfuls: float, basis: Basis) -> Split:
        query, listed = listing.query, listing.numbers if basis.uses_path else []
        if isinstance(field, Choice):
            return self._split_choice(field, listing, capfuls, basis)
        if isinstance(field, Range):
            return self._split_range(field, query, listed, capfuls, basis.sample)
        if field.match.needs_values:
            return self._split_by_values(field, listed)
        return self._split_text(field, query, listed)

    def _split_by_values(self, field: Text, listed: Sequence[int]) -> Split:
        """One part for each value, or word, that any row has shown."""
        index = self._records.texts[field.name]
        here = Counter(index.values[number] for number in listed)
        weights: dict[str, float] = {}
        for text, share in _normalise(index.histogram()).items():
            for value in text.split() if field.match is Match.WORD else [text]:
                weights[value] = weights.get(value, 0) + here[text] + PRIOR_WEIGHT * share
        shares = _normalise(weights)
        parts = tuple(sorted(shares.items(), key=lambda part: -part[1]))
        return Split(field, parts, _entropy(shares.values()), 0.0)

    def _split_text(self, field: Text, query: Query, listed: Sequence[int]) -> Split:
        """One part for each character that may come next."""
        prefix, index = query.typed(field), self._records.texts[field.name]
        at = len(prefix)
        anywhere = dict.fromkeys(ALPHABET if prefix[-1:].strip() else ALPHABET.strip(), 0.01)
        for text, count in index.histogram(prefix, prefix + LAST_CHARACTER).items():
            if text[at:]:
                anywhere[text[at]] = anywhere.get(text[at], 0) + count
        overall = _normalise(anywhere)
        here = Counter((index.values[number] or "")[at : at + 1] for number in listed)
        shares = _normalise({c: here[c] + PRIOR_WEIGHT * share for c, share in overall.items()})
        parts = tuple((prefix + c, shares[c]) for c in sorted(shares, key=lambda c: -shares[c]))
        entropy = _entropy(shares.values())
        return Split(field, parts, entropy, max(_entropy(overall.values()) - entropy, 0.0))

    def _split_choice(self, field: Choice, listing: Listing, capfuls: float, basis: Basis) -> Split:
        shares = self._option_shares(field, listing.query, basis)
        if counts := listing.counts.get(field.name):
            shares = _normalise({value: counts.get(value, 0) + 0.01 for value in shares})
        elif offered := {option.value for option in listing.options.get(field.name, ())}:
            shares = _normalise({v: s if v in offered else s / 100 for v, s in shares.items()})
        groups = [[value] for value in sorted(shares, key=lambda value: -shares[value])]
        if field.multiple:
            groups = pack_options(shares, min(FILL / capfuls, MAX_SHARE))
        order = {option.value: position for position, option in enumerate(field.options)}
        parts = tuple(
            (tuple(sorted(group, key=order.__getitem__)), sum(shares[value] for value in group))
            for group in groups
        )
        entropy = _entropy(shares.values())
        overall = _entropy(self._option_shares(field, Query(), basis).values())
        values = shares if field.multiple else None
        return Split(
            field,
            parts,
            entropy,
            max(overall - entropy, 0.0),
            values=values,
            is_untested=field.name not in self.declared and not counts,
            falls_short=bool(counts and listing.total and not _are_counted(listing, field.name)),
        )

    def _split_range(
        self, field: Range, query: Query, listed: Sequence[int], capfuls: float, sample: RecordSet
    ) -> Split:
        span = query.span(field)
        index = self._records.ranges.get(field.name)
        if field.stops:
            spans = ranges.cut_at_stops(field, span, ceil(capfuls / FILL))
            return Split(field, tuple((s, 1 / len(spans)) for s in spans), log2(len(spans)), 0.0)
        if index is None:
            halves = ranges.halve(field, span)
            gap = ranges.widest_gap(halves)
            return Split(field, tuple((half, 0.5) for half in halves), 1.0, 0.0, gap=gap)
        seen = Counter(v for n in listed if (v := index.values[n]) is not None and v in span)
        if overall := evened(self.samples.histogram(field, sample)):
            lacking = PRIOR_WEIGHT  # the list counts only where it is known to differ from the rest
        else:
            overall = _normalise(index.histogram(span.low, span.high))
            # One list is too few rows to place many cuts, so all known values make up for it.
            lacking = max(ROWS_PER_CUT * capfuls - seen.total(), 0.0)
        weights = {value: lacking * share for value, share in overall.items()} if lacking else {}
        shares = _normalise(weights | {v: weights.get(v, 0) + n for v, n in seen.items()})
        target = min(FILL / capfuls, MAX_SHARE)
        entropy = _entropy(shares.values())
        pieces = tuple(ranges.pack(field, span, shares, target))
        told = max(_entropy(overall.values()) - entropy, 0.0)
        gap = ranges.widest_gap(s for s, _ in pieces)
        return Split(field, pieces, entropy, told, gap=gap, values=shares)

    def _best(self, splits: list[Split], capfuls: float) -> Split | None:
        shown_ranges = [s for s in splits if s.field.name in self._records.ranges]
        # A range that is too coarse to finish the job now is kept for last, where it packs well.
        left_to_choices = capfuls / max((2**s.entropy for s in shown_ranges), default=1.0)

        def rank(split: Split) -> tuple[Flaws, int, float]:
            field, kind, order = split.field, 2, -split.entropy
            if isinstance(field, Range):
                if self._is_fine_range(split, capfuls):
                    kind = 0
            elif (
                isinstance(field, Choice)
                and field.multiple
                and split.entropy >= min(1.0, log2(capfuls))
            ):
                kind = 0
            elif 2**split.entropy >= HEADROOM * left_to_choices:
                kind, order = 1, len(split.parts)
            return self._flaws(split), kind, order

        return min(splits, key=rank, default=None)

    def _is_fine_range(self, split: Split, capfuls: float) -> bool:
        """Whether rows show enough of its values to finish the job."""
        return split.field.name in self._records.ranges and 2**split.entropy >= capfuls

    def _flaws(self, split: Split) -> Flaws:
        """Reasons to use a field last, the weightiest first."""
        field = split.field
        # A box that matches inside a text gives each row many times over.
        overlaps = isinstance(field, Text) and field.match in (Match.ANYWHERE, Match.WORD)
        leaks = field.name in self._leaky or split.falls_short
        return split.is_untested, overlaps, split.entropy < MIN_BITS, leaks


def _are_counted(listing: Listing, name: str) -> bool:
    counted = sum(listing.counts.get(name, {}).values())
    return listing.total is not None and counted >= listing.total.value


def _can_narrow(field: Filter, query: Query) -> bool:
    if isinstance(field, Range):
        return ranges.can_cut(field, query.span(field))
    if isinstance(field, Text):
        return len(query.typed(field)) < (1 if field.match.needs_values else MAX_PREFIX_LENGTH)
    return len(query.values(field)) > (1 if query.fixes(field.name) else 0)


def pack_options(shares: Mapping[K, float], target: float) -> list[list[K]]:
    """First-fit packing, the largest first."""
    groups: list[list[K]] = []
    held: list[float] = []
    for value in sorted(shares, key=lambda value: -shares[value]):
        fits = next((i for i, load in enumerate(held) if load + shares[value] <= target), None)
        if fits is None:
            groups.append([value])
            held.append(shares[value])
        else:
            groups[fits].append(value)
            held[fits] += shares[value]
    return groups


def _normalise(weights: Mapping[K, float]) -> dict[K, float]:
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def _entropy(shares: Iterable[float]) -> float:
    return -sum(share * log2(share) for share in shares if share > 0)
