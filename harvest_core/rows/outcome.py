"""How each form or list ended, and what that makes of the whole run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harvest_core.rows.coverage import Coverage, Verdict

if TYPE_CHECKING:
    from collections.abc import Sequence

#: The overall verdict gives the reasons of this many sources. The coverage file has them all.
MAX_NAMED = 5
_BEST_FIRST = (Verdict.COMPLETE, Verdict.PROBABLY_COMPLETE, Verdict.INCOMPLETE, Verdict.UNKNOWN)


@dataclass(frozen=True)
class Outcome:
    source: str
    """The address of the form, or of the list's first page."""
    coverage: Coverage
    requests: int = 0
    is_plan: bool = False
    """Whether a plan was printed, which takes the place of a verdict."""

    @classmethod
    def unknown(cls, source: str, reason: str) -> Outcome:
        return cls(source, Coverage(Verdict.UNKNOWN, (reason,)))

    @classmethod
    def from_dict(cls, source: str, data: dict[str, Any]) -> Outcome:
        parts: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in data.items()}
        parts["verdict"] = Verdict(data["verdict"])
        del parts["version"], parts["requests"]
        return cls(source, Coverage(**parts), data["requests"])

    def to_dict(self) -> dict[str, Any]:
        return self.coverage.as_file(self.requests)


def overall(outcomes: Sequence[Outcome], noun: str) -> Coverage:
    """The worst verdict, with the figures summed. `noun` is "form" or "list"."""
    if len(outcomes) == 1:
        return outcomes[0].coverage
    worst_first = sorted(
        outcomes,
        key=lambda one: (not one.coverage.is_failure, -_BEST_FIRST.index(one.coverage.verdict)),
    )
    worst = worst_first[0].coverage
    short = [one for one in worst_first if not one.coverage.verdict.is_success]
    whole = len(outcomes) - len(short)
    reasons = [f"{noun.title()}s complete or probably so: {whole} of {len(outcomes)}."]
    for one in short[:MAX_NAMED]:
        why = " ".join(one.coverage.reasons)
        is_named = why.startswith(f"{one.source} ")
        reasons.append(why if is_named else f"{one.source} is {one.coverage.verdict.value}: {why}")
    each = [one.coverage for one in outcomes]
    totals = [one.total for one in each if one.total is not None]
    return Coverage(
        worst.verdict,
        tuple(reasons),
        rows=sum(one.rows for one in each),
        total=sum(totals) if len(totals) == len(each) else None,
        queries=sum(one.queries for one in each),
        assumptions=tuple(dict.fromkeys(text for one in each for text in one.assumptions)),
        stuck=tuple({noun: o.source, **query} for o in outcomes for query in o.coverage.stuck),
        failed=tuple({noun: o.source, **query} for o in outcomes for query in o.coverage.failed),
        is_limited=worst.is_limited,
    )


def parts_of(outcomes: Sequence[Outcome], noun: str) -> dict[str, Any]:
    """What the coverage file has on each of several sources."""
    if len(outcomes) == 1:
        return {}
    return {f"{noun}s": [{"url": one.source, **one.to_dict()} for one in outcomes]}
