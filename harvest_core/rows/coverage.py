"""The verdict on a crawl, and the evidence for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import Enum
from typing import Any, ClassVar, NamedTuple

from harvest_core.phrases import printable

COVERAGE_VERSION = 1
_OF_ONE_SOURCE = ("cap", "fields", "stuck", "failed", "splits")


class Verdict(str, Enum):
    COMPLETE = "complete"
    PROBABLY_COMPLETE = "probably_complete"
    INCOMPLETE = "incomplete"
    UNKNOWN = "unknown"

    @property
    def is_success(self) -> bool:
        return self in (Verdict.COMPLETE, Verdict.PROBABLY_COMPLETE)


@dataclass(frozen=True)
class Coverage:
    unit: ClassVar[str] = "rows"
    verdict: Verdict
    reasons: tuple[str, ...]
    rows: int = 0
    total: int | None = None
    """The site's unfiltered total, if it proved exact."""
    cap: int | None = None
    queries: int = 0
    assumptions: tuple[str, ...] = ()
    fields: tuple[dict[str, Any], ...] = ()
    stuck: tuple[dict[str, Any], ...] = ()
    failed: tuple[dict[str, Any], ...] = ()
    splits: tuple[dict[str, Any], ...] = ()
    is_limited: bool = False
    """Whether nothing but a limit that the user set kept records back."""

    @property
    def is_failure(self) -> bool:
        return not (self.verdict.is_success or self.is_limited)

    def to_dict(self) -> dict[str, Any]:
        parts = {name: value for name, value in asdict(self).items() if name != "is_limited"}
        return {"version": COVERAGE_VERSION, **parts, "verdict": self.verdict.value}

    def as_file(self, requests: int, parts: Mapping[str, Any] = {}) -> dict[str, Any]:
        """The content of the coverage file. `parts` takes the place of one source's evidence."""
        data = {"verdict": None, "rows": None, "requests": requests} | self.to_dict()  # these lead
        return {n: v for n, v in data.items() if not (parts and n in _OF_ONE_SOURCE)} | dict(parts)

    def describe(self, requests: int) -> str:
        words = list(self.reasons)
        if self.verdict.is_success and self.assumptions:
            words += ["Assumed:", *self.assumptions]
        figures = f"{self.unit}: {self.rows}, requests: {requests}"
        return printable(f"Verdict: {self.verdict.value} ({figures}). {' '.join(words)}")


class Doubt(NamedTuple):
    """Something that speaks against a crawl being whole, and the next thing to try."""

    text: str
    verdict: Verdict = Verdict.UNKNOWN
    is_limit: bool = False


def judged(doubts: Sequence[Doubt], whole: Coverage) -> Coverage:
    """`whole` is the verdict if there is no doubt. Otherwise the first doubt names it."""
    if not doubts:
        return whole
    reasons, is_limited = tuple(x.text for x in doubts), all(x.is_limit for x in doubts)
    return replace(whole, verdict=doubts[0].verdict, reasons=reasons, is_limited=is_limited)
