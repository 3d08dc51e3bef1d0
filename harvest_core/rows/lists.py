"""The verdict on a paged list, from what each of its pages showed.

- A stated total that the distinct records reach exactly settles it, unless a page failed or
  another tab has more. A number that is only guessed to be the total overrules no doubt.
- Otherwise each sign that the list went on is a doubt, and the worst doubt is the verdict.
- A last page with fewer rows than the others is how a list ends. It excuses what a pager does
  after it, but no failed page and no stated total.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from harvest_core.phrases import counted
from harvest_core.rows.counts import Count
from harvest_core.rows.coverage import Coverage, Doubt, Verdict
from harvest_core.rows.outcome import Outcome

#: An estimate such as "about 500 results" may be this much too high.
ESTIMATE_SLACK = 0.1
MAX_REASONS = 3
#: Of the page before. Adverts and pinned records make full pages differ a little.
CLEARLY_SHORT = 0.75
PAST_A_CAP = (
    "If the site has a search form or filters, scrapy deepweb gets past a cap. "
    "Otherwise give the URLs of narrower lists, such as its categories."
)


@dataclass(frozen=True, slots=True)
class ListPage:
    """What one page showed. Each text is a whole message, and is empty if it does not apply."""

    series: str
    url: str
    """Fit to show."""
    names: Sequence[str]
    """Stand for the request that was awaited, and any address that it was redirected to."""
    number: int = 1
    """By its address, or else by the links that led to it."""
    address_number: int | None = None
    shown: int = 0
    new: int = 0
    """Of the rows shown, those that no other page of the list had."""
    fresh: int = 0
    """Of these, the ones that no other list had either."""
    skipped: int = 0
    """The rows that its address puts before it."""
    counts: Sequence[Count] = ()
    """What may be the list's total, best first."""
    views: Sequence[tuple[str, int, str, str]] = ()
    """The label, count, address and name of the tab that is on, and of the others."""
    kin: str = ""
    """Stands for its address less all numbers, if no page linked to it."""
    pages: int = 0
    """How many pages the list has at least, by its words or its pager."""
    next: str = ""
    """Stands for the address of the next page."""
    unread: str = ""
    """Why the next page is not read, if it is not. Empty if there may well be none."""
    is_limit: bool = False
    """Whether the user wished for no page after this one."""
    more: str = ""
    """A sign of further pages, where no next one is read."""
    is_a_gap: bool = False
    """Whether it may have no rows though later pages do, as a page of a cursor may."""
    fault: str = ""
    may_be_the_end: bool = False
    """Whether a page past the end of a list may have such a fault, or its last such a sign."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> ListPage:
        return cls(**{**data, "counts": [Count(*count) for count in data["counts"]]})


def judge_lists(pages: Iterable[ListPage], stop: str = "", is_limit: bool = False) -> list[Outcome]:
    """`stop` says why the crawl ended early, if it did, and `is_limit` that the user wished it."""
    lists = _joined(list(pages))
    read = {name for own in lists for page in own for name in page.names}
    stopped = Doubt(stop, Verdict.INCOMPLETE, is_limit) if stop else None
    return [Outcome(own[0].url, _List(own, read, stopped).judge(), len(own)) for own in lists]


def _joined(pages: Sequence[ListPage]) -> list[list[ListPage]]:
    """Pages that came out of order belong to the list that links to them, or that they are like."""
    series_at = {page.names[0]: page.series for page in pages}
    kin: dict[tuple[str, int], str] = {}
    heads: dict[str, str] = {}

    def head(series: str) -> str:
        while series in heads:
            heads[series] = heads.get(heads[series], heads[series])
            series = heads[series]
        return series

    for page in sorted(pages, key=lambda page: page.url):
        pairs = [(page.series, series_at[page.next])] if page.next in series_at else []
        if page.kin and page.counts and page.counts[0].value > page.shown and not page.next:
            pairs.append(
                (kin.setdefault((page.kin, page.counts[0].value), page.series), page.series)
            )
        for earlier, later in pairs:
            if head(earlier) != head(later):
                heads[head(later)] = head(earlier)
    lists = defaultdict(list)
    for page in sorted(pages, key=lambda p: (p.series in heads, p.number, p.url)):
        lists[head(page.series)].append(page)
    return list(lists.values())


class _List:
    def __init__(self, pages: Sequence[ListPage], read: set[str], stop: Doubt | None) -> None:
        self._pages, self._read, self._stop = pages, read, stop
        self._first = pages[0]
        by_series: Counter[str] = Counter()
        for page in pages:  # two ways into one list may each have counted a record
            by_series[page.series] += page.new
        self._rows = max(*by_series.values(), sum(page.fresh for page in pages))
        self._filled = filled = [page for page in pages if page.new]
        sizes = [page.new for page in filled[:-1]]
        is_clear = len(sizes) > 1 or (sizes and filled[-1].shown < CLEARLY_SHORT * sizes[0])
        self._ends_short = is_clear and len(set(sizes[-2:])) == 1 and filled[-1].shown < sizes[-1]
        counts = [count for page in pages for count in page.counts]
        best = (page.counts[0] for page in pages if page.counts)
        self._totals = {count.value for count in best if not count.guessed_from}
        self._has_changed = len(self._totals) > 1
        counts = [count for count in counts if count.value >= self._rows] or counts
        exact = [c for c in counts if c.value == self._rows and not (c.at_least or c.approximate)]
        self._count = next(iter([c for c in counts if c.first] or exact or counts), None)

    def judge(self) -> Coverage:
        rows, count = self._rows, self._count
        doubts = list(dict.fromkeys(self._doubts()))
        is_exact = count and not (count.at_least or count.approximate or self._has_changed)
        is_reached = count and is_exact and count.value == rows
        is_blocked = any(page.fault and not page.may_be_the_end for page in self._pages)
        if count and is_reached and not (is_blocked or (count.guessed_from and doubts)):
            doubts = []
        doubts += self._other_views()
        if is_reached and not doubts:
            reason = f"All {counted(rows, 'record')} that the site states were found."
            return Coverage(Verdict.COMPLETE, (reason,), rows, total=rows)
        doubts[:0] = self._shortfall(doubts)
        if self._first.skipped:
            text = f"The list was read from {self._first.url} on. Give its first page for all."
            doubts.append(Doubt(text, Verdict.INCOMPLETE, is_limit=True))
        if not doubts:
            reason = "The list ended by itself." if rows else "The page says that it is empty."
            assumptions = (self._assumption(),)
            return Coverage(Verdict.PROBABLY_COMPLETE, (reason,), rows, assumptions=assumptions)
        is_stopped = self._stop and self._stop in doubts and not self._stop.is_limit
        is_known = any(doubt.verdict is Verdict.INCOMPLETE for doubt in doubts) and not is_stopped
        reasons = [doubt.text for doubt in doubts[:MAX_REASONS]]
        if len(doubts) > MAX_REASONS:
            reasons.append(f"And {counted(len(doubts) - MAX_REASONS, 'more doubt')}.")
        return Coverage(
            Verdict.INCOMPLETE if is_known else Verdict.UNKNOWN,
            tuple(reasons),
            rows,
            failed=tuple({"url": p.url, "reason": p.fault} for p in self._pages if p.fault),
            is_limited=all(doubt.is_limit for doubt in doubts),
        )

    def _doubts(self) -> Iterator[Doubt]:
        last = self._filled[-1] if self._filled else None
        by_name = {page.names[at]: page for at in (-1, 0) for page in self._pages}
        for page in self._pages:
            is_excused = self._ends_short and bool(last and page.number >= last.number)
            if page.fault and not (is_excused and page.may_be_the_end):
                yield Doubt(page.fault)
            elif not (page.shown or page.is_a_gap) and last and page.number < last.number:
                text = f"{page.url} has no records, though later pages do. Run it again later."
                yield Doubt(text)
            if page.next and page.unread and page.next not in self._read:
                unread = Doubt(page.unread, Verdict.INCOMPLETE, page.is_limit)
                yield unread if page.is_limit else self._stop or unread
            elif page.more and page is last and page.next not in self._read:
                if not (is_excused and page.may_be_the_end):
                    yield Doubt(page.more, Verdict.UNKNOWN, page.is_limit)
            elif is_excused:
                continue
            elif page.new and page.next in by_name and self._goes_back(page, by_name[page.next]):
                text = f"After {page.url}, the site shows an earlier page again. {PAST_A_CAP}"
                yield Doubt(text)

    def _other_views(self) -> Iterator[Doubt]:
        own, *others = self._first.views or [("", -1, "", "")]
        for label, _, url, name in others if own[1] == self._rows else ():
            if name not in self._read:
                text = f'The list is only the tab "{own[0]}". For "{label}", give {url} too.'
                yield Doubt(text, Verdict.INCOMPLETE)

    def _goes_back(self, page: ListPage, after: ListPage) -> bool:
        """Past its end, a site may show its last page again. If that is the first, who can tell?"""
        if after.new:
            return after is self._first
        return bool(after.shown) and (page is self._first or not after.may_be_the_end)

    def _shortfall(self, doubts: Sequence[Doubt]) -> Iterator[Doubt]:
        """Against what the site states. Where another doubt explains it, that has the advice."""
        is_limit = self._pages[-1].is_limit or (bool(doubts) and all(d.is_limit for d in doubts))
        advice = "" if doubts or is_limit else f" {PAST_A_CAP}"
        found, count = self._rows + self._first.skipped, self._count
        total = min(self._totals) if self._has_changed else count.value if count else 0
        if count and found < total * (1 - ESTIMATE_SLACK * count.approximate) + count.at_least:
            twice = sum(page.shown - page.new for page in self._filled)
            if advice and twice and found + twice == total:
                advice = " Others were shown twice. Run it again, or with another sort order."
            if count.guessed_from:
                text = f'The page says "{count.guessed_from}"; found: {self._rows:,}.'
                yield Doubt(text + advice, Verdict.UNKNOWN, is_limit)
            else:
                bound = "over " if count.at_least else "about " * count.approximate
                text = f"The site states {bound}{counted(total, 'record')}; found: {self._rows:,}"
                text += "." if bound else f", missing: {total - found:,}."
                yield Doubt(text + advice, Verdict.INCOMPLETE, is_limit)
        elif self._filled and not doubts:
            last = self._filled[-1]
            pages = next((page.pages for page in reversed(self._filled) if page.pages), 0)
            if max(last.number, len(self._filled)) < pages and (last.pages or not self._ends_short):
                text = f"The site has {pages:,} pages or more, and the list ended at {last.url}."
                yield Doubt(text + advice, Verdict.INCOMPLETE, is_limit)
            elif gap := self._first_gap():
                text = f"Page {gap:,} of the list was not read. Run it again, or give its URL."
                yield Doubt(text, Verdict.INCOMPLETE)

    def _first_gap(self) -> int | None:
        """In some addresses a "page" counts rows, so a gap shows only beside a step of 1."""
        numbers = sorted({page.address_number or 1 for page in self._pages})
        gaps = [one + 1 for one, other in pairwise(numbers) if other > one + 1]
        return gaps[0] if 0 < len(gaps) < len(numbers) - 1 else None

    def _assumption(self) -> str:
        if not self._rows:
            return "The site does not say so when it fails."
        if self._has_changed:
            return "No record slipped between two pages while the stated total changed."
        if self._count and not self._count.guessed_from:
            return f"The stated total, {self._count.value:,}, is not exact."
        if self._filled == [self._first] and self._first.next:
            return "The first page looks full, yet has no second: none was named or found."
        return "The site's pages show all that it has; it states no total."
