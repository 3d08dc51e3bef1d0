"""Testing what the markup suggested: does each field filter, and which column shows it?"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from decimal import Decimal

from harvest_core.rows.records import Cells
from harvest_core.rows.repeats import digest

from .cell_values import (
    Column,
    OptionColumn,
    RangeColumn,
    TextColumn,
    option_columns,
    range_columns,
)
from .evidence import Evidence
from .fields import Choice, Filter, Query, Range, Span, Term, Text
from .listings import Listing, Listings
from .memory import Probed
from .ranges import blind_cut
from .records import last_place
from .splitting import Split
from .text_boxes import probe_box

MAX_OPTIONS_TRIED = 6
MAX_COLUMNS_TRIED = 8
# Fewer rows than this, or a value more common than this, may agree with a range by chance.
MIN_WITNESSES = 5
COMMON_SHARE = 0.25
BY_LABEL = "label"


class Prober:
    def __init__(self, evidence: Evidence, base: Listing) -> None:
        self._listings, self._records = evidence.listings, evidence.records
        self._counts, self._findings, self._base = evidence.counts, evidence.findings, base
        self._sample = self._cells(base)

    def recall(self, control: Filter, probed: Probed | None) -> bool:
        """Take the last visit's findings in place of probes, if field and rows look the same."""
        if not probed or probed.control != digest(control).hex():
            return False
        name, findings = control.name, self._findings
        if probed.dropped:
            if not isinstance(control, Choice):  # which may hide records, and not only split them
                findings.dropped[name] = probed.dropped
            return name in findings.dropped
        if probed.column is None:  # no row would show that the field has stopped working
            return False
        column = _column(control, probed.column, probed)
        if not any(is_read := [column.read(cells) is not None for cells in self._sample]):
            return False
        findings.columns[name] = column
        if isinstance(control, Text) or not all(is_read):
            findings.leaky.add(name)
        if probed.margins:
            self._listings.asking.margins[name] = probed.margins
            self._listings.forget(name)
        if isinstance(control, Choice):
            findings.filters.append(replace(control, multiple=probed.multiple))
        elif isinstance(control, Range):
            findings.filters.append(replace(control, step=probed.step))
        else:
            findings.filters.append(replace(control, match=probed.match))
        return True

    def found_of(self, control: Filter) -> Probed:
        name, findings = control.name, self._findings
        column, margins = findings.columns.get(name), self._listings.asking.margins.get(name)
        probed = Probed(
            digest(control).hex(),
            findings.dropped.get(name),
            column.name if column else None,
            margins=margins,
        )
        tested = next((one for one in findings.filters if one.name == name), None)
        if isinstance(tested, Choice):
            by_label = isinstance(column, OptionColumn) and column.by_label
            return replace(probed, multiple=tested.multiple, notation=BY_LABEL * by_label)
        if isinstance(tested, Range):
            notation = column.notation if isinstance(column, RangeColumn) else ""
            return replace(probed, step=tested.step, notation=notation)
        return replace(probed, match=tested.match) if tested else probed

    async def probe(self, control: Filter) -> None:
        tested: Filter | str
        if isinstance(control, Choice):
            tested = await self._probe_choice(control)
        elif isinstance(control, Range):
            tested = await self._probe_range(control)
        else:
            tested = await self._probe_text(control)
        if isinstance(tested, str):
            self._findings.dropped[control.name] = tested
        else:
            self._findings.filters.append(tested)

    async def _probe_choice(self, choice: Choice) -> Choice | str:
        shown = Counter(
            column.read(cells)
            for column in option_columns(choice, self._sample)
            for cells in self._sample
        )
        answered: dict[str, Listing] = {}
        likely_first = sorted(choice.options, key=lambda option: -shown[option.value])
        for option in likely_first[:MAX_OPTIONS_TRIED]:
            listing = await self._open(choice.name, (option.value,))
            if listing.numbers:
                answered[option.value] = listing
            if len(answered) == 2:
                break
        if choice.may_lead_away and not (answered or choice.required or self._base.withheld):
            self._listings.forget(choice.name)  # their pages say nothing of how a list is empty
            return "its links lead to no records"
        if len(answered) == 2 and not _same_start(*answered.values()):
            self._findings.effective.add(choice.name)
        elif len(answered) == 2 and not choice.required:
            return "two of its options give the same results"
        self._find_option_column(choice, answered)
        if choice.multiple and answered:
            return await self._probe_ticking_all(choice, list(answered.values()))
        return choice

    def _find_option_column(self, choice: Choice, answered: dict[str, Listing]) -> None:
        rows = [(value, c) for value, listing in answered.items() for c in self._cells(listing)]
        for column in option_columns(_with_open_option(choice), [cells for _, cells in rows]):
            if all(column.read(cells) == value for value, cells in rows):
                self._findings.columns[choice.name] = column
                if any(column.read(cells) is None for cells in self._sample):
                    self._findings.leaky.add(choice.name)
                return

    async def _probe_ticking_all(self, choice: Choice, singles: list[Listing]) -> Choice:
        """Boxes may mean "all of these", and then they cannot be packed into one query."""
        everything = await self._open(choice.name, Query().values(choice))
        if everything.failure or any(self._is_smaller(everything, one) for one in singles):
            return replace(choice, multiple=False)
        if self._is_smaller(everything, self._base):
            self._findings.leaky.add(choice.name)
        return choice

    def _is_smaller(self, one: Listing, other: Listing) -> bool:
        size, other_size = self._counts.hint(one.total), self._counts.hint(other.total)
        if size is not None and other_size is not None:
            return size < other_size
        return self._listings.is_whole(one) and len(one.numbers) < len(other.numbers)

    async def _probe_text(self, box: Text) -> Text | str:
        asked: list[Listing] = []

        async def search(text: str) -> list[Cells]:
            asked.append(await self._open(box.name, text))
            return self._cells(asked[-1])

        found = await probe_box(self._sample, search)
        # Typing letter after letter into a box that is ignored would never end.
        if asked and not any(one.pages and not _same_start(one, self._base) for one in asked):
            return asked[-1].failure or "it gives the same results for any text"
        if not found:
            return "it finds no value of any column"
        match, self._findings.columns[box.name] = found
        # No alphabet or list of values is sure to be whole.
        self._findings.leaky.add(box.name)
        return replace(box, match=match)

    async def _probe_range(self, control: Range) -> Range | str:
        columns = [] if control.stops else list(range_columns(control, self._sample))
        for column in columns[:MAX_COLUMNS_TRIED]:
            values = sorted(v for cells in self._sample if (v := column.read(cells)) is not None)
            step = min(control.step, *map(last_place, values))
            if await self._shows(control.name, column, values[len(values) // 2], step):
                self._findings.columns[control.name] = column
                if len(values) < len(self._sample):
                    self._findings.leaky.add(control.name)
                return replace(control, step=step)
        stops = control.stops
        cut = stops[len(stops) // 2] if stops else blind_cut(control, Span())
        below = await self._open(control.name, Span(None, cut))
        above = await self._open(control.name, Span(cut if stops else cut + control.step, None))
        if failure := below.failure or above.failure:
            return f"it could not be tested: {failure}"
        if not below.matches and not above.matches:
            advice = f" (the kind hint sets a format: '{control.name}=dates %d/%m/%Y')"
            return "it gives no results for any value" + advice * control.dates
        if stops and _same_start(below, above):  # the two share the rows at the cut
            below = await self._open(control.name, Span(None, stops[0]))
            above = await self._open(control.name, Span(stops[-1], None))
        return "two of its ranges give the same results" if _same_start(below, above) else control

    async def _shows(self, name: str, column: RangeColumn, value: Decimal, step: Decimal) -> bool:
        """Whether asking for a value gives rows with just that value in the column."""
        for low, high in ((value, value), (value, value + step), (value - step, value + step)):
            listing = await self._open(name, Span(low, high))
            if listing.failure:
                return False
            if listing.numbers:
                if any(column.read(cells) != value for cells in self._cells(listing)):
                    return False
                # A sample of one value would also pass if the site ignored the range.
                if _same_start(listing, self._base):
                    beyond = await self._open(name, Span(value + 2 * step, None))
                    if beyond.failure or _same_start(listing, beyond):
                        return False
                share = sum(column.read(c) == value for c in self._sample) / len(self._sample)
                by_chance = len(listing.numbers) < MIN_WITNESSES or share > COMMON_SHARE
                if by_chance and not await self._bounds(name, column, value, step):
                    return False
                if high != value:
                    self._listings.asking.margins[name] = value - low, step
                    self._listings.forget(name)
                return True
        return False

    async def _bounds(self, name: str, column: RangeColumn, value: Decimal, step: Decimal) -> bool:
        """Whether the column has other values, and they keep to either side of this one."""
        varies = False
        for span in (Span(None, value - step), Span(value + step, None)):
            listing = await self._open(name, span)
            values = {column.read(cells) for cells in self._cells(listing)}
            if any(found is not None and found not in span for found in values):
                return False
            varies |= listing.withheld or bool(values - {None})
        return varies

    async def _open(self, name: str, term: Term) -> Listing:
        return await self._listings.open(self._base.query.where(name, term))

    def _cells(self, listing: Listing) -> list[Cells]:
        return [self._records.sample[number] for number in listing.numbers]


async def narrows(split: Split, listing: Listing, listings: Listings) -> bool:
    """For a field that only a result page has offered, and may as well set a view or an order."""
    for term, _ in split.parts[:2]:
        part = await listings.open(listing.query.where(split.field.name, term))
        is_as_large = part.total and part.total == listing.total and not part.total.at_least
        if part.numbers and not (is_as_large or _same_start(part, listing)):
            return True
    return False


def _column(control: Filter, name: str, probed: Probed) -> Column:
    if isinstance(control, Choice):
        return OptionColumn(name, _with_open_option(control), probed.notation == BY_LABEL)
    if isinstance(control, Range):
        return RangeColumn(name, probed.notation, control.period)
    return TextColumn(name, probed.match.needs_values)


def _with_open_option(choice: Choice) -> Choice:
    """It may prove to be an option like the others."""
    if choice.presumed_open and choice.presumed_open.value:
        return replace(choice, options=(*choice.options, choice.presumed_open))
    return choice


def _same_start(one: Listing, other: Listing) -> bool:
    length = min(len(one.numbers), len(other.numbers))
    return (
        length > 0 and one.total == other.total and one.numbers[:length] == other.numbers[:length]
    )
