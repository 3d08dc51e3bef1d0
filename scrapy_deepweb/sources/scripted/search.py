"""The search that was learnt from a page's scripts, or that an API's own address offers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from harvest_core.data.facets import counted_in, counts_of, facets_beside
from harvest_core.data.lists import RecordList
from harvest_core.data.responses import data_of
from harvest_core.data.totals import total_of
from harvest_core.data.values import Json
from harvest_core.errors import HintError, check_names
from harvest_core.page.document import ParsedResponse
from harvest_core.pager.submission import Submission
from harvest_core.secrets import without_secrets

from ...planning import Choice, Field, Option, Page, Query, Range
from ...planning.counts import looks_like_limit
from ..declared import QueryValue, build_fields, query_values
from ..hints import Hints
from .blanks import filled, with_blanks
from .calls import Call
from .merging import Joint, merge, replaced
from .paging import Paging
from .unfolding import PAIRS, fold, unfold

#: Which ends a range's request has.
LOW, HIGH, BOTH = "low", "high", "both"
_WIDEST = {False: ("0", "999999999"), True: ("1900-01-01", "2099-12-31")}


@dataclass(frozen=True)
class Writing:
    """How one field is written into the request."""

    asks: Field
    blank: Json = None
    """The request with a blank for any value."""
    requests: Mapping[str, Json] = field(default_factory=dict)
    """Those for single options. A range has one with blanks for each set of ends."""

    def write(self, value: QueryValue) -> Json:
        if isinstance(self.asks, Range):
            low, high = (value, value) if isinstance(value, str) else value
            ends = BOTH if low and high else LOW if low else HIGH if high else ""
            least, most = _WIDEST[self.asks.dates]
            request = ends and self.requests.get(ends, self.requests[BOTH])
            return filled(request, [low or least, high or most]) or None
        if value in self.requests:
            return self.requests[str(value)]
        if self.blank is None:
            raise HintError(f"{self.asks.name} has no option {value!r}")
        return filled(self.blank, [str(value)])


@dataclass(frozen=True)
class ScriptedSearch:
    base: Call
    """What the page asks with every control as it was."""
    writings: tuple[Writing, ...] = ()
    joints: tuple[Joint, ...] = ()
    paging: Paging | None = None
    """Only where the answers alone do not lead to the next page."""
    larger: Json = field(default=None, repr=False)
    newer: Json = field(default=None, repr=False)
    """Versions of the base that hold for every search: with a larger page, and newer tokens."""
    unused: Sequence[str] = ()
    gaps: Sequence[str] = ()
    """Why records may be out of its reach."""
    kept_filters: Sequence[str] = ()
    """What every request has, though it may hide records even from the total."""
    hints: Hints = field(default_factory=Hints)

    form = None
    opens_with_results = True
    captions = ""

    @cached_property
    def fields(self) -> list[Field]:
        """Raises `HintError`."""
        learnt = {one.asks.name: one.asks for one in self.writings}
        check_names("fixed", self.hints.fixed, learnt, "field")  # no other can be written
        return build_fields(learnt, self.hints)

    @property
    def method(self) -> str:
        return str(self.base.request["method"])

    @property
    def action(self) -> str:
        return without_secrets(self.base.url.partition("?")[0])

    @property
    def parameters(self) -> set[str]:
        return set(self.base.request["query"][PAIRS])

    @property
    def notes(self) -> dict[str, str]:
        return dict.fromkeys(self.unused, "not used: what it sends could not be learnt")

    @cached_property
    def _counted(self) -> int:
        return counted_in(self.base.listed, self.base.facets) if self.base.listed else 0

    @cached_property
    def _ceiling(self) -> int | None:
        """A total that the counts by value show to be only the cap."""
        total = total_of(self.base.listed) if self.base.listed else None
        return total if total and looks_like_limit(total) and total < self._counted else None

    def doubts(self, found: int) -> list[str]:
        counted = 0 if self.hints.fixed else self._counted
        short = f"The site's counts by value add up to {counted} records, and {found} were found."
        return [*self.gaps, *[short] * (counted > found)]

    def fill(self, query: Query, page: Json = None) -> Submission:
        """`page` is a version of the base that asks for a later page."""
        values = query_values(self.fields, query, self.hints)
        written = (w.write(values[w.asks.name]) for w in self.writings if w.asks.name in values)
        request = merge(self.base.request, list(filter(None, written)), self.joints)
        versions = filter(None, (page, request, self.larger, self.newer))
        return fold(merge(self.base.request, list(versions)), self.base.headers)

    def following(
        self, query: Query, pages: int, rows: int, response: ParsedResponse
    ) -> Submission | None:
        """The request after so many pages and rows, of which `response` had the last."""
        data = data_of(response)
        page = self.paging and self.paging.after(pages, rows, data and data.value)
        return self.fill(query, page) if page else None

    def annotated(self, page: Page, response: ParsedResponse, query: Query) -> Page:
        if page.total and page.total.value == self._ceiling:
            page = replace(page, total=replace(page.total, at_least=True))
        if query.terms or self.hints.fixed:  # the counts of such a search may ignore its filters
            return page
        options = {f.name: Query().values(f) for f in self.fields if isinstance(f, Choice)}
        counts = {name: counts_of(values, self.base.facets) for name, values in options.items()}
        return replace(page, counts={name: dict(its) for name, its in counts.items() if its})

    def refreshed(self, response: ParsedResponse) -> ScriptedSearch:
        return self

    def renewed(self, fresh: Call) -> ScriptedSearch:
        """With the tokens of the request that the page makes now."""
        return replace(self, base=replace(self.base, headers=fresh.headers), newer=fresh.request)


def search_of_api(sent: Submission, listed: RecordList) -> ScriptedSearch:
    """With no page to watch, a facet is guessed to be a parameter. The planner tests that."""
    base = Call(unfold(sent), listed=listed, facets=tuple(facets_beside(listed)))
    return ScriptedSearch(base, tuple({w.asks.name: w for w in _guesses(base, listed)}.values()))


def _guesses(base: Call, listed: RecordList) -> Iterator[Writing]:
    given = base.request["query"][PAIRS]
    for facet in base.facets:
        if (name := facet.column_in(listed)) and not any(given.get(name, ())):
            tried = replaced(base.request, ("query", PAIRS), {**given, name: ["value"]})
            options = tuple(Option(value, value) for value in facet.counts)
            blank = with_blanks(tried, base.request, ["value"], typed=False)
            yield Writing(Choice(name, options), blank)
