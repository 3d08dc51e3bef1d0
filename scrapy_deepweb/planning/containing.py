"""Finding out which option leaves a control open, and which control only sorts.

Both are questions of whether one search holds every record of another. Totals can lie and long
lists are cut, so a record of the second is taken as a witness, and both are narrowed down to it.

- An option that holds the records of all the others is the open one, however it is worded.
- One that does not is an option like the rest, also if it reads "All Saints" or "Newest".
- A control whose options hold each other's records does not filter.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

from harvest_core.forms.widgets import Option

from .evidence import Evidence
from .fields import Choice, Field, Order, Query, Switch
from .listings import Listing
from .narrowing import aimed_at, blind_parts

MAX_NARROWINGS = 6
MAX_PARTS_TRIED = 4
FEW_OPTIONS = 6  # are all tested
#: Of more options, how many are tested to refute the wording, and to overrule it.
TO_REFUTE, TO_OVERRULE = 3, 8
MIN_SHARED = 2
MIN_DISTINCT_ROWS = 20  # before equal rows with no key are taken for one record
TOTAL_DRIFT = 0.02  # by which a live site's total may change between two requests


class ControlTester:
    def __init__(self, evidence: Evidence, sample: Listing) -> None:
        self._evidence, self._sample = evidence, sample
        self._listings, self._records = evidence.listings, evidence.records
        self._counts, self._findings = evidence.counts, evidence.findings

    async def test_all(self) -> bool:
        """Put each control down as what it turns out to be, and say whether any was misread."""
        evidence, filters = self._evidence, self._findings.filters
        tested = [await self._test(control) for control in evidence.fields]
        changed = {
            new.name: new for old, new in zip(evidence.fields, tested, strict=True) if new != old
        }
        evidence.fields = tested
        kept = (changed.get(control.name, control) for control in filters)
        filters[:] = [control for control in kept if not isinstance(control, Order | Switch)]
        return bool(changed)

    async def _test(self, control: Field) -> Field:
        if isinstance(control, Order) and control.default:
            return await self._test_order(control, control.default)
        if not isinstance(control, Choice) or control.name in self._findings.dropped:
            return control
        if control.required:
            return await self._find_open_option(control)
        if control.presumed_open and not self._sample.query.fixes(control.name):
            return await self._test_open_option(control, control.presumed_open)
        return control

    async def _test_order(self, order: Order, default: Option) -> Field:
        for value in _spread(order.values, TO_REFUTE):
            other = await self._listings.open(self._with(order, value))
            if (
                self._totals_differ(other)
                or await self._holds(self._sample.query, other.query) is False
            ):
                options = (default, *(Option(value, value) for value in order.values))
                return await self._as_required(Choice(order.name, options, required=True), default)
        return order

    async def _test_open_option(self, choice: Choice, presumed: Option) -> Field:
        for value in _spread(self._unshown(choice, self._sample), TO_REFUTE):
            if await self._holds(self._sample.query, self._with(choice, value)) is False:
                options = (presumed, *choice.options)
                return await self._as_required(
                    replace(choice, options=options, required=True), presumed
                )
        return await self._unless_it_sorts(choice)

    async def _as_required(self, choice: Choice, sent: Option) -> Field:
        """The option that was sent all along is one among others, of which another may be open."""
        term = (sent.value,)
        self._listings.rename(lambda q: q if q.fixes(choice.name) else q.where(choice.name, term))
        if choice.name in self._records.options and not sent.value:
            del self._records.options[choice.name]  # no cell shows that option
        return await self._find_open_option(choice)

    async def _find_open_option(self, choice: Choice) -> Field:
        listings = self._listings
        is_varied = (
            len(self._sample.numbers) >= MIN_DISTINCT_ROWS and not listings.look_alikes.were_seen
        )
        if len(choice.options) < 2 or not (listings.keyed or is_varied):
            return choice
        values = [option.value for option in choice.options]
        likely = dict.fromkeys((values[0], values[-1], self._sample.query.values(choice)[0]))
        for candidate in likely:
            if await self._holds_all(choice, candidate):
                return await self._as_open(choice, candidate)
        central = await self._most_shared(choice)
        if central is not None and central not in likely and await self._holds_all(choice, central):
            return await self._as_open(choice, central)
        return choice

    async def _most_shared(self, choice: Choice) -> str | None:
        """The one option whose first page shares records with those of the most others."""
        pages = {
            option.value: (await self._listings.open(self._with(choice, option.value))).records
            for option in choice.options
        }
        met = Counter({v: sum(bool(pages[v] & other) for other in pages.values()) for v in pages})
        (best, most), (_, next_most) = met.most_common(2)
        return best if most > next_most else None

    async def _as_open(self, choice: Choice, value: str) -> Field:
        listings, name = self._listings, choice.name
        listings.asking.left_open[name] = value
        listings.rename(lambda q: q.without(name) if (name, (value,)) in q.terms else q)
        self._sample = await listings.open(self._sample.query.without(name))
        options = tuple(option for option in choice.options if option.value != value)
        return await self._unless_it_sorts(Choice(name, options))

    async def _holds_all(self, choice: Choice, candidate: str) -> bool:
        wide, is_shown = self._with(choice, candidate), False
        others = [option.value for option in choice.options if option.value != candidate]
        unshown = self._unshown(choice, await self._listings.open(wide))
        doubted = _spread([value for value in unshown if value != candidate], TO_REFUTE)
        for value in dict.fromkeys((*_spread(others, TO_OVERRULE), *doubted)):
            other = await self._listings.open(self._with(choice, value))
            if other.matches or other.failure:
                if not await self._holds(wide, other.query):
                    return False
                is_shown = True
        return is_shown

    async def _unless_it_sorts(self, choice: Choice) -> Field:
        values = tuple(option.value for option in choice.options)
        if choice.name in self._records.options or len(values) < 2:
            return choice
        for value in values[:2]:
            other = await self._listings.open(self._with(choice, value))
            if self._is_smaller(other) or not await self._holds(other.query, self._sample.query):
                return choice
        return Order(choice.name, values)

    def _unshown(self, choice: Choice, listing: Listing) -> list[str]:
        """The options that no row of the list shows."""
        index = self._records.options.get(choice.name)
        values = (option.value for option in choice.options)
        return [v for v in values if not (index and index.matching([v]) & listing.records)]

    def _with(self, control: Choice | Order, value: str) -> Query:
        return self._sample.query.where(control.name, (value,))

    def _totals_differ(self, other: Listing) -> bool:
        total, stated = self._counts.hint(self._sample.total), self._counts.hint(other.total)
        return bool(total and stated and abs(stated - total) > max(1, TOTAL_DRIFT * total))

    def _is_smaller(self, other: Listing) -> bool:
        """Whether its numbers or its length show that it is not the sample in another order."""
        listings, sample = self._listings, self._sample
        size = len(other.numbers) if listings.is_whole(other) else self._counts.hint(other.total)
        if size is not None and size < (1 - TOTAL_DRIFT) * len(sample.numbers):
            return True
        return (
            self._totals_differ(other)
            or listings.tallies.agree(other.counts, sample.counts) is False
        )

    async def _holds(self, wide: Query, narrow: Query) -> bool | None:
        """Whether `wide` has the records of `narrow`, or None. The two differ in one control."""
        listings = self._listings
        [name] = {name for name, _ in set(wide.terms) ^ set(narrow.terms)}
        outer, inner = await listings.open(wide), await listings.open(narrow)
        for _ in range(MAX_NARROWINGS):
            if not inner.numbers or outer.failure:
                return None
            # A blank search may show a few featured rows, and count only those.
            may_be_featured = not outer.query.terms and listings.is_whole(outer)
            if not may_be_featured and await self._states_more(inner, outer):
                return False
            if (witness := _witness(inner, outer)) is None:
                return await self._holds_to_the_end(outer, inner, name)
            aimed = _like(aimed_at(witness, inner.query, self._records), inner.query, name)
            if not (narrower := aimed if aimed != inner.query else await self._part(inner, name)):
                break
            outer = await listings.open(_like(narrower, wide, name))
            if witness in outer.numbers:
                return True
            inner = await listings.open(narrower)
            if listings.is_whole(outer):
                break
        return await self._compare(await listings.read(outer.query), inner)

    async def _holds_to_the_end(self, outer: Listing, inner: Listing, name: str) -> bool | None:
        """Lists that start alike may part later, as a short radius and a long one do."""
        listings = self._listings
        if self._counts.exact(outer.total) and outer.total == inner.total:
            return True
        if not _start_alike(inner, outer) or listings.tallies.agree(inner.counts, outer.counts):
            return True
        for _ in range(MAX_NARROWINGS):
            if listings.is_whole(inner) or listings.is_whole(outer):
                break
            if not (narrower := await self._part(inner, name)):
                break
            outer = await listings.read(_like(narrower, outer.query, name))
            inner = await listings.read(narrower)
        inner, outer = await listings.read(inner.query), await listings.read(outer.query)
        if inner.records & ~outer.records:
            return False if listings.is_whole(outer) else None
        return listings.is_whole(inner) or None

    async def _compare(self, outer: Listing, inner: Listing) -> bool | None:
        if not inner.numbers or outer.failure:
            return None
        if (witness := _witness(inner, outer)) is None:
            return True
        if self._listings.is_whole(outer) or self._listings.looks_uncut(outer):
            again = await self._listings.open_again(outer.query)  # in case that answer was a slip
            return None if again.failure else witness in again.numbers
        return False if await self._states_more(inner, outer) else None

    async def _states_more(self, inner: Listing, outer: Listing) -> bool:
        counts = self._counts
        size, inner_size = counts.hint(outer.total), counts.hint(inner.total)
        if not (size and inner_size and inner_size > size):
            return False
        if inner_size > (1 + TOTAL_DRIFT) * size + 1:
            return True
        if not (counts.unrounded(outer.total) and counts.unrounded(inner.total)):
            return False
        # A small difference is no drift if both totals still stand.
        again = [(await self._listings.open_again(one.query)).total for one in (outer, inner)]
        return again == [outer.total, inner.total]

    async def _part(self, listing: Listing, name: str) -> Query | None:
        """A narrower query that has rows."""
        filters = [control for control in self._findings.filters if control.name != name]
        for part in blind_parts(listing.query, filters)[:MAX_PARTS_TRIED]:
            if (await self._listings.open(part)).numbers:
                return part
        return None


def _witness(inner: Listing, outer: Listing) -> int | None:
    """A record that `outer` has not shown, unless those only follow where it breaks off."""
    shown = set(outer.numbers)
    rest = list(dropwhile(shown.__contains__, inner.numbers))
    leading = inner.numbers[: len(inner.numbers) - len(rest)]
    is_in_step = leading == [number for number in outer.numbers if number in set(leading)]
    # Rows that head both lists show nothing: a site may pin them to the top of every list.
    interleaved = sum(one != other for one, other in zip(leading, outer.numbers, strict=False))
    if _start_alike(inner, outer) or (
        interleaved >= MIN_SHARED and is_in_step and shown.isdisjoint(rest)
    ):
        return None
    return next(iter(rest), None)


def _start_alike(one: Listing, other: Listing) -> bool:
    length = min(len(one.numbers), len(other.numbers))
    return length > 0 and one.numbers[:length] == other.numbers[:length]


def _like(query: Query, model: Query, name: str) -> Query:
    """The query, with this control as the model has it."""
    term = dict(model.terms).get(name)
    return query.without(name) if term is None else query.where(name, term)


def _spread(values: Sequence[str], count: int) -> Sequence[str]:
    if len(values) <= max(count, FEW_OPTIONS):
        return values
    return [values[(len(values) - 1) * i // (count - 1)] for i in range(count)]
