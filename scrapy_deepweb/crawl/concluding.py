"""The next thing to try, after each verdict but `complete`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from harvest_core.rows.outcome import Outcome, overall

from ..planning import Coverage, Verdict
from ..sources.scripted.search import ScriptedSearch

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..planning.evidence import Evidence
    from ..sources import Search

CHECK_THE_FORM = "Check the address and the hints; if a script builds the form, add --render."
UNCOUNTED = "What the page itself asked for in the browser came on top of that."
_COUNT = "To be sure, compare the rows with a count from elsewhere."
_RETRY = "Run it again to retry the failed queries; with --state, only they are fetched."
_NARROW = "See with --plan how each control was read, and correct it with --kind or --options."
_INSPECT = (
    "See with --plan how the form was read, and correct it with a hint; "
    "if a script shows the results, add --render."
)


def doubting_scripts(coverage: Coverage, search: Search | None, evidence: Evidence) -> Coverage:
    """A select that result pages fill only once a parent is chosen is rightly empty till then."""
    form = search.form if search else None
    if not form or not coverage.verdict.is_success:
        return coverage
    dependent = {name for listing in evidence.listings for name in listing.options}
    dependent -= set(evidence.base.options if evidence.base else ())
    dependent |= evidence.looked_up
    if not (names := ", ".join(name for name in form.left_to_scripts if name not in dependent)):
        return coverage
    doubt = (
        f"A script may fill {names}, without which the site may show only some of its records. "
        "Add --render, or list the values with --options, or use --kind NAME=ignore."
    )
    return replace(coverage, verdict=Verdict.UNKNOWN, reasons=(doubt,))


def doubting_defaults(coverage: Coverage, search: Search | None) -> Coverage:
    kept = search.kept_filters if isinstance(search, ScriptedSearch) else ()
    if not kept or not coverage.verdict.is_success:
        return coverage
    doubt = (
        f"Every search had {', '.join(kept)}, as the page's own does, since the control for that "
        "could not be learnt. For other values, write a spider with search_request."
    )
    return replace(coverage, verdict=Verdict.UNKNOWN, reasons=(doubt,))


def with_advice(coverage: Coverage, search: Search | None) -> Coverage:
    """For a crawl that came to its end. It names the inputs that a hint could put to use."""
    unused, notes = search.unused if search else (), []
    form = search.form if search else None
    if coverage.stuck:
        split = {one["field"] for one in coverage.splits}
        if unused:
            notes.append(f"Inputs that could not be used: {', '.join(unused)}.")
        if form and (empty := ", ".join(sorted(form.waiting - split))):
            notes.append(f"No options were seen for {empty}; give them as the options hint.")
        notes.append(_NARROW)
    if coverage.verdict is Verdict.PROBABLY_COMPLETE:
        notes.append(_COUNT)
    elif coverage.verdict is not Verdict.COMPLETE and (coverage.failed or not notes):
        notes.append(_RETRY if coverage.failed else _INSPECT)
    fields = (*coverage.fields, *({"name": name, "kind": "unused"} for name in unused))
    return replace(coverage, fields=fields, reasons=(*coverage.reasons, *notes))


def on_all(outcomes: Sequence[Outcome]) -> Coverage:
    coverage = overall(outcomes, "form")
    if coverage.verdict is Verdict.PROBABLY_COMPLETE and _COUNT not in coverage.reasons:
        return replace(coverage, reasons=(*coverage.reasons, _COUNT))
    return coverage


def sentences(*texts: str) -> tuple[str, ...]:
    return tuple(text if text.endswith((".", "?")) else f"{text}." for text in texts)
