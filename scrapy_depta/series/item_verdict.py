"""The verdict on pages that are each about one thing: every one must give its item."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from harvest_core.phrases import counted
from harvest_core.rows.coverage import Coverage, Doubt, Verdict
from harvest_core.rows.lists import MAX_REASONS
from harvest_core.rows.outcome import Outcome


class ItemFacts(NamedTuple):
    url: str  # fit to show
    awaited: str
    fault: str = ""
    is_repeat: bool = False


def with_items(
    lists: Sequence[Outcome], pages: Sequence[ItemFacts], stop: Doubt | None, assumption: str
) -> list[Outcome]:
    """The pages have one outcome. Among them counts any that gave neither a list nor an item."""
    lost = [one for one in lists if not one.coverage.rows]
    if len(lost) < len(lists):  # beside listings, an empty one is no failure
        lost = [one for one in lost if not one.coverage.verdict.is_success]
    failed = [(page.url, Doubt(page.fault)) for page in pages if page.fault]
    failed += [(one.source, _doubt_on(one)) for one in lost]
    doubts = list(dict.fromkeys([*filter(None, [stop]), *(doubt for _, doubt in sorted(failed))]))
    repeats, given = sum(page.is_repeat for page in pages), len(pages) + len(lost)
    items = given - len(failed) - repeats
    reasons = [f"{counted(given, 'page')} gave {counted(items, 'item')}."]
    reasons += [f"{counted(repeats, 'page')} repeated another."] * bool(repeats)
    reasons += [doubt.text for doubt in doubts[:MAX_REASONS]]
    if len(doubts) > MAX_REASONS:
        reasons.append(f"And {len(doubts) - MAX_REASONS:,} more, which the coverage file names.")
    coverage = Coverage(
        Verdict.UNKNOWN if doubts else Verdict.PROBABLY_COMPLETE,
        tuple(reasons),
        items,
        assumptions=(assumption,),
        failed=tuple({"url": url, "reason": doubt.text} for url, doubt in sorted(failed)),
        is_limited=bool(doubts) and all(doubt.is_limit for doubt in doubts),
    )
    own = Outcome(min(page.url for page in pages), coverage, given)
    sources = {one.source for one in lost}
    return [*(one for one in lists if one.source not in sources), own]


def _doubt_on(outcome: Outcome) -> Doubt:
    text = " ".join(outcome.coverage.reasons)
    if outcome.coverage.verdict.is_success:
        text = f"No item from {outcome.source}: it says that nothing was found. Check the address."
    return Doubt(text, is_limit=outcome.coverage.is_limited)
