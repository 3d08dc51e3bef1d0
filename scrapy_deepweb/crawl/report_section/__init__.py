"""The report's section on forms: for each, its verdict, its query tree and its rows."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from heapq import nlargest
from itertools import islice
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.reporting import Section, harmless
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.phrases import counted
from harvest_core.report import Figure, Finding, Grade, Tally
from scrapy_deepweb.planning import Coverage, Planner, Verdict

from .query_tree import QueryTree
from .tree_picture import TreePicture

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from scrapy.crawler import Crawler

#: Of the forms, the worst are listed, and the very worst are shown in full.
MAX_LISTED = 100
MAX_IN_FULL = 8
MAX_QUERIES_NAMED = 10
MAX_REASONS = 10
MAX_FIELDS = 40
GRADES = {
    Verdict.COMPLETE: Grade.GOOD,
    Verdict.PROBABLY_COMPLETE: Grade.GOOD,
    Verdict.UNKNOWN: Grade.BAD,
    Verdict.INCOMPLETE: Grade.BAD,
}


@dataclass
class Details:
    tally: Tally
    figures: list[Figure]
    picture: TreePicture | None = None
    #: Each with the rows known to be found, and those that it stated.
    stuck: list[tuple[str, int, int | None]] = field(default_factory=list)
    #: Each with its cause.
    failed: list[tuple[str, str | None]] = field(default_factory=list)


@dataclass
class Outcome:
    url: str
    coverage: Coverage
    requests: int
    details: Details | None

    @property
    def grade(self) -> Grade:
        return GRADES[self.coverage.verdict]

    @property
    def verdict(self) -> str:
        return _in_words(self.coverage.verdict)


class _Forms(Section):
    title = "Forms"
    template = f"{__name__}/forms.html"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.outcomes: list[Outcome] = []
        self.verdicts: Counter[Verdict] = Counter()

    def add(self, outcome: Outcome) -> None:
        self.verdicts[outcome.coverage.verdict] += 1
        self.outcomes = sorted([*self.outcomes, outcome], key=lambda one: -one.grade)[:MAX_LISTED]
        for listed in self.outcomes[MAX_IN_FULL:]:
            listed.details = None

    def findings(self) -> Iterator[Finding]:
        forms = self.verdicts.total()
        if not forms and self.has_rows_elsewhere:
            yield Finding(Grade.GOOD, "Other workers crawled the forms.")
        elif not forms:
            yield Finding(Grade.DOUBTFUL, "No form was crawled to a verdict.")
        elif forms == 1:
            rows = counted(self.outcomes[0].coverage.rows, "row")
            yield Finding(Grade.GOOD, f"{rows} from the form.", "forms")
        else:
            for verdict, count in self.verdicts.items():
                text = f"Verdict on {count:,} of {forms:,} forms: {_in_words(verdict)}."
                yield Finding(GRADES[verdict], text, "forms")


class Forms:
    """The section that a crawl's forms share."""

    def __init__(self, crawler: Crawler) -> None:
        self.section = one_per_crawler(crawler, _Forms)


class Form(Forms):
    """Gathers for one form while it is crawled."""

    def __init__(self, crawler: Crawler, url: str) -> None:
        super().__init__(crawler)
        self._url = url
        self._tally = Tally(self.section.scrubber)

    @harmless
    def add_row(self, row: Mapping[str, Any]) -> None:
        self._tally.add(row)

    @harmless
    def conclude(self, coverage: Coverage, requests: int, planner: Planner | None) -> None:
        details = Details(self._tally, list(_figures(coverage, requests)))
        self._tally = Tally(self.section.scrubber)  # the section alone decides what is kept
        brief = replace(
            coverage,
            reasons=tuple(map(self.section.scrubber.clean, coverage.reasons[:MAX_REASONS])),
            assumptions=coverage.assumptions[:MAX_REASONS],
            fields=coverage.fields[:MAX_FIELDS],
            stuck=(),
            failed=(),
            splits=(),
        )
        self.section.add(Outcome(self._url, brief, requests, details))
        if planner:
            _add_queries(details, QueryTree(planner.evidence, is_whole=coverage.verdict.is_success))


def _add_queries(details: Details, tree: QueryTree) -> None:
    details.picture = TreePicture(tree.root)
    stuck = ((tree.describe(x.query), tree.found(x), tree.stated(x)) for x in tree.stuck.values())
    details.stuck = nlargest(MAX_QUERIES_NAMED, stuck, key=lambda one: (one[2] or 0) - one[1])
    failed = islice(tree.failed.values(), MAX_QUERIES_NAMED)
    details.failed = [(tree.describe(one.query), one.failure) for one in failed]


def _figures(coverage: Coverage, requests: int) -> Iterator[Figure]:
    yield Figure("Rows", coverage.rows)
    if coverage.total is not None:
        yield Figure("Site's total", coverage.total)
    if coverage.cap:
        yield Figure("Cap", coverage.cap)
    yield Figure("Queries", coverage.queries)
    yield Figure("Requests", requests)
    if coverage.stuck:
        yield Figure("Stuck", len(coverage.stuck), Grade.DOUBTFUL)
    if coverage.failed:
        yield Figure("Failed", len(coverage.failed), Grade.BAD)


def _in_words(verdict: Verdict) -> str:
    return verdict.value.replace("_", " ")
