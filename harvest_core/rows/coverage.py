"""The verdict on a crawl, and the evidence for it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

COVERAGE_VERSION = 1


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

    def to_dict(self) -> dict[str, Any]:
        return {"version": COVERAGE_VERSION, **asdict(self), "verdict": self.verdict.value}
