"""A job's earlier runs, and what speaks against a run that is unlike them.

A run is held against the last one that did not fail. So a fault stays in view from week to week,
until it is mended or the user accepts it.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from harvest_core.changes.census import Census
from harvest_core.rows.coverage import Coverage

MAX_RUNS = 60
LARGE_FALL = 0.25
#: Fewer rows than these come and go by chance.
MIN_LOST_ROWS = 5
#: How a run has ended. Only runs that ended alike are compared.
FAILED, LIMITED, WHOLE = range(3)


def standing_of(coverage: Coverage) -> int:
    return FAILED if coverage.is_failure else WHOLE if coverage.verdict.is_success else LIMITED


@dataclass
class Run:
    time: float
    verdict: str
    is_failure: bool
    rows: int
    total: int | None
    requests: int
    downloaded: int
    #: How many rows were new, changed and removed, if that was asked for.
    changes: dict[str, int] | None = None


@dataclass
class Standard:
    """The table that the next run should be like."""

    census: Census = field(default_factory=Census)
    standing: int = FAILED
    types: list[dict[str, object]] = field(default_factory=list)
    #: Those that a command was given.
    urls: list[str] = field(default_factory=list)
    #: Whether the user chose its columns.
    has_fields: bool = False

    def doubts(self, now: Census, coverage: Coverage, *, of_fields: bool) -> Iterator[str]:
        """`of_fields`: the columns are the user's choice, so one that is gone was taken away."""
        before = self.census
        for name in before.emptied_in(now):
            if name in now.filled or not (of_fields or self.has_fields):
                yield (
                    f"The field {name!r} is filled in {now.share(name):.0%} of the rows, and was "
                    f"in {before.share(name):.0%}."
                )
        if coverage.is_limited:
            return
        gone = [
            x for x, rows in before.sites.items() if rows >= MIN_LOST_ROWS and x not in now.sites
        ]
        lost = before.rows - now.rows
        if gone and now.rows:
            yield f"No row came from {gone[0] or 'files'}, which gave {before.sites[gone[0]]:,}."
        elif lost >= MIN_LOST_ROWS and lost > LARGE_FALL * before.rows and coverage.total is None:
            yield f"The rows fell from {before.rows:,} to {now.rows:,}, and no total explains it."


@dataclass
class History:
    runs: list[Run] = field(default_factory=list)
    standard: Standard = field(default_factory=Standard)
    #: Which of the two topics holds the rows that changes are told against.
    side: int = 0
    #: The columns that only number those rows.
    ranks: list[str] = field(default_factory=list)

    @classmethod
    def from_text(cls, text: str | None) -> History:
        if not text:
            return cls()
        data = json.loads(text)
        standard = Standard(**data["standard"] | {"census": Census(**data["standard"]["census"])})
        return cls(**data | {"runs": [Run(**run) for run in data["runs"]], "standard": standard})

    def to_text(self) -> str:
        return json.dumps(asdict(self))

    def add(self, run: Run, standard: Standard, *, is_accepted: bool = False) -> None:
        """A standard from a run that failed only keeps the columns steady."""
        self.runs = [*self.runs, run][-MAX_RUNS:]
        is_as_good = standard.standing >= self.standard.standing
        if (
            (is_as_good or is_accepted)
            if standard.standing
            else is_as_good and standard.census.rows
        ):
            self.standard = standard
