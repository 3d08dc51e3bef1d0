"""How each form ended, and what that makes of the whole run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harvest_core.rows.coverage import Coverage, Verdict

if TYPE_CHECKING:
    from collections.abc import Sequence

UNREAD = "The crawl stopped before it read the form."
#: The overall verdict gives the reasons of this many forms. The coverage file has them all.
MAX_FORMS_NAMED = 5
_BEST_FIRST = (Verdict.COMPLETE, Verdict.PROBABLY_COMPLETE, Verdict.INCOMPLETE, Verdict.UNKNOWN)
_OF_ONE_FORM = ("cap", "fields", "stuck", "failed", "splits")


@dataclass(frozen=True)
class Outcome:
    form: str
    coverage: Coverage
    requests: int = 0
    is_plan: bool = False
    """Whether a plan was printed, which takes the place of a verdict."""

    @classmethod
    def unknown(cls, form: str, reason: str = UNREAD) -> Outcome:
        return cls(form, Coverage(Verdict.UNKNOWN, (reason,)))

    @classmethod
    def from_dict(cls, form: str, data: dict[str, Any]) -> Outcome:
        parts: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in data.items()}
        parts["verdict"] = Verdict(data["verdict"])
        del parts["version"], parts["requests"]
        return cls(form, Coverage(**parts), data["requests"])

    def to_dict(self) -> dict[str, Any]:
        data = self.coverage.to_dict()
        return {"verdict": None, "rows": None, "requests": self.requests} | data  # these lead


def overall(outcomes: Sequence[Outcome]) -> Coverage:
    """The worst verdict, with the figures summed."""
    if len(outcomes) == 1:
        return outcomes[0].coverage
    worst_first = sorted(outcomes, key=lambda one: -_BEST_FIRST.index(one.coverage.verdict))
    verdict = worst_first[0].coverage.verdict
    short = [one for one in worst_first if not one.coverage.verdict.is_success]
    reasons = [f"Forms complete or probably so: {len(outcomes) - len(short)} of {len(outcomes)}."]
    reasons += (
        f"{one.form} is {one.coverage.verdict.value}: {' '.join(one.coverage.reasons)}"
        for one in short[:MAX_FORMS_NAMED]
    )
    each = [one.coverage for one in outcomes]
    totals = [one.total for one in each if one.total is not None]
    return Coverage(
        verdict,
        tuple(reasons),
        rows=sum(one.rows for one in each),
        total=sum(totals) if len(totals) == len(each) else None,
        queries=sum(one.queries for one in each),
        assumptions=tuple(dict.fromkeys(text for one in each for text in one.assumptions)),
        stuck=tuple({"form": o.form, **query} for o in outcomes for query in o.coverage.stuck),
        failed=tuple({"form": o.form, **query} for o in outcomes for query in o.coverage.failed),
    )


def as_file(outcomes: Sequence[Outcome], requests: int) -> dict[str, Any]:
    """The content of the coverage file."""
    data = Outcome("", overall(outcomes), requests).to_dict()
    if len(outcomes) == 1:
        return data
    summary = {name: value for name, value in data.items() if name not in _OF_ONE_FORM}
    return summary | {"forms": [{"url": one.form, **one.to_dict()} for one in outcomes]}
