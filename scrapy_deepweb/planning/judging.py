"""From the evidence of a crawl to its verdict.

`complete` rests on one fact only: the distinct records equal an unfiltered total that proved exact.
`probably_complete` needs every node covered and nothing that casts doubt on the covering.
`incomplete` needs positive evidence of missing rows. Whatever is left is `unknown`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harvest_core.rows.coverage import Coverage, Verdict

from .counts import looks_round
from .evidence import Evidence
from .fields import Choice, Field, Query, Range, Span, Switch, Text, write_end

SMALLEST_CAP = 5
LEAST_AUDIT = 10
RULE_OF_THREE = 3  # none in n trials means fewer than 3 in n, with 95% confidence


def judge(evidence: Evidence, *, finished: bool, doubts: Sequence[str]) -> Coverage:
    total = unfiltered_total(evidence, finished=finished)
    verdict, reasons = _decide(evidence, total, finished, [*doubts, *_doubts(evidence)])
    if not evidence.listings.keyed:
        reasons.append(
            "Rows have no key, so look-alikes were counted in queries that do not overlap, "
            "and the savings that rest on overlap were off."
        )
    counts, proven = evidence.counts, verdict is Verdict.COMPLETE
    return Coverage(
        verdict,
        tuple(reasons),
        rows=len(evidence.records),
        total=total,
        cap=counts.cap if len(evidence.records) > counts.cap else None,
        queries=len(evidence.listings),
        assumptions=() if proven else tuple(_assumptions(evidence)),
        fields=describe_fields(evidence),
        stuck=tuple(
            {
                "query": _describe(evidence, query),
                "shown": len(listing.numbers),
                "total": counts.hint(listing.total),
            }
            for query, listing in evidence.trace.stuck.items()
            if not verdict.is_success
        ),
        failed=tuple(
            {"query": _describe(evidence, one.query), "page": one.pages + 1, "reason": one.failure}
            for one in evidence.listings.failed()
        ),
        splits=tuple(
            {"query": _describe(evidence, query), "field": split.field.name}
            | ({"sweep": True} if split.sweep else _scores(split.entropy, split.mutual_information))
            for query, split in evidence.trace.splits
        ),
    )


def _scores(entropy: float, mutual_information: float) -> dict[str, Any]:
    return {"entropy": round(entropy, 3), "mutual_information": round(mutual_information, 3)}


def unfiltered_total(evidence: Evidence, *, finished: bool) -> int | None:
    base, counts, rows = evidence.base, evidence.counts, len(evidence.records)
    if base is None or base.query.terms or evidence.widened:
        return None
    stated = counts.hint(base.total)
    if stated is None or rows > stated or counts.is_changing:
        return None
    # A total that may be a ceiling is none if the whole tree holds no more than it.
    if finished and (evidence.covered or rows < SMALLEST_CAP) and stated == rows:
        return stated if rows == len(base.numbers) else counts.unrounded(base.total)
    return counts.exact(base.total)


def _decide(
    evidence: Evidence, total: int | None, finished: bool, doubts: list[str]
) -> tuple[Verdict, list[str]]:
    base, counts, rows = evidence.base, evidence.counts, len(evidence.records)
    failed, stuck = evidence.listings.failed(), evidence.trace.stuck.values()
    if not finished:
        return Verdict.UNKNOWN, [
            evidence.listings.asking.stopped or "The crawl stopped before its end."
        ]
    if base is None:
        cause = f"failed: {failed[0].failure}" if failed else "gave no list of results"
        if any(listing.withheld for listing in evidence.listings):
            cause = "was refused as too broad, and no narrower one gave a list"
        return Verdict.UNKNOWN, [f"The broadest search {cause}.", *doubts]
    if total == rows and not evidence.doubts:
        return Verdict.COMPLETE, [f"All {total} records that the site states were found."]

    gaps = []
    if total is not None and rows < total:
        gaps.append(f"{total - rows} of the {total} records that the site states are missing.")
    elif counts.promises_more(base.total, rows):
        gaps.append(f"The site states about {counts.hint(base.total)} records.")
    if not gaps and not failed and not doubts and _is_one_short_list(evidence):
        one_list = "One list holds every record that any search gave."
        return Verdict.PROBABLY_COMPLETE, [one_list, *_describe_audit(evidence)]
    doubts = [*doubts, *_doubts_of_splits(evidence)]
    if evidence.covered and not gaps:
        if doubts:
            return Verdict.UNKNOWN, doubts
        narrowed = "Every query was narrowed until its list ended by itself."
        return Verdict.PROBABLY_COMPLETE, [narrowed, *_describe_audit(evidence)]

    known_missing = bool(gaps) or any(not listing.pages for listing in failed)
    known_missing |= any(counts.promises_more(one.total, counts.cap) for one in stuck)
    if stuck:
        is_cap_seen = known_missing or rows > counts.cap
        fate = "reach the cap" if is_cap_seen else "may be cut short,"
        gaps.append(f"Queries that {fate} and that no field narrows further: {len(stuck)}.")
        gaps += [f"{name} was not used: {why}." for name, why in evidence.findings.dropped.items()]
    if evidence.trace.gave_up:
        gaps.append("The search was given up, as query after query gave no new record.")
    if failed:
        gaps.append(f"Queries that failed: {len(failed)}.")
    reasons = [*gaps, *doubts] or ["Some queries gave fewer records than they stated."]
    return Verdict.INCOMPLETE if known_missing else Verdict.UNKNOWN, reasons


def _describe_audit(evidence: Evidence) -> list[str]:
    if not evidence.audits:
        return []
    seen = min(audit.records for audit in evidence.audits)
    if seen < LEAST_AUDIT:
        return ["The form offers too few other queries to check that with."]
    return [
        f"Queries on other fields gave {seen} records again and no new one, so the share that "
        f"was missed is likely under {RULE_OF_THREE / seen:.1%}."
    ]


def _is_one_short_list(evidence: Evidence) -> bool:
    """Whether no search gave more than the broadest list, and that does not look cut short."""
    base, rows = evidence.base, len(evidence.records)
    if base is None or base.query.terms or not base.ended or base.unsure_end:
        return False
    if len(base.numbers) != rows or evidence.trace.look_alikes_unsure:
        return False
    if base.total and base.total.at_least:
        return False
    if evidence.covered or rows < (evidence.counts.given_cap or 0):
        return True
    if rows >= 10 and (looks_round(rows) or rows % 4 == 0 or rows % 5 == 0):
        return False  # a length that someone may have chosen as a cap
    ends_mid_page = rows % evidence.listings.page_size != 0
    was_narrowed = any(0 < length < rows for length in evidence.listings.lengths())
    is_stated = evidence.counts.hint(base.total) == rows
    return is_stated or ends_mid_page or was_narrowed or rows < SMALLEST_CAP


def _doubts_of_splits(evidence: Evidence) -> list[str]:
    doubts = []
    if leaky := sorted(evidence.findings.leaky & evidence.trace.uncounted):
        doubts.append(
            f"Some records may have no value that can be asked for in {', '.join(leaky)}, "
            "and no exact total shows whether they were all found."
        )
    if not all(map(evidence.counts.is_known_inexact, evidence.trace.unreached_totals)):
        doubts.append("Some totals are a little higher than the records found, and may be exact.")
    for name, gap in evidence.trace.gaps.items():
        index = evidence.records.ranges.get(name)
        if (index and index.finest < gap) or name in evidence.trace.finer:
            doubts.append(f"Some values of {name} lie between the steps it was cut at.")
    return doubts


def _doubts(evidence: Evidence) -> list[str]:
    doubts = list(evidence.doubts)
    if misread := evidence.records.misread:
        doubts.append(f"Some results did not match what was asked for {', '.join(misread)}.")
    if evidence.strays and evidence.covered:
        doubts.append("Some records turned up outside the queries that should have held them.")
    if any(audit.found_new for audit in evidence.audits):
        doubts.append("Queries on other fields kept finding records that the search had missed.")
    if evidence.listings.blanks_are_doubtful():
        doubts.append("Some pages without rows may have been errors, not empty results.")
    if evidence.listings.trusted_a_cut_list():
        doubts.append(f"Lists may be cut at {evidence.counts.cap} rows; if so, give the cap hint.")
    look_alikes = evidence.listings.look_alikes
    # Among equal rows, one that came or went cannot be told from one that was counted wrongly.
    are_changing = look_alikes.were_seen and evidence.is_live
    if evidence.trace.look_alikes_unsure or look_alikes.are_in_doubt or are_changing:
        doubts.append("Records have no link, and some look alike, so they cannot be told apart.")
    return doubts


def _assumptions(evidence: Evidence) -> list[str]:
    trace, listings, counts = evidence.trace, evidence.listings, evidence.counts
    assumptions = ["The data did not change during the crawl."]
    if evidence.is_live:
        assumptions = ["Records that came or went during the crawl are not needed."]
    if len(evidence.records) <= counts.cap:
        assumptions.append(f"The list of {counts.cap} rows was not cut short.")
    elif trace.trusted_lengths:
        assumptions.append(f"A list of fewer than {counts.cap} rows was not cut short.")
    switches = {control.name for control in evidence.fields if isinstance(control, Switch)}
    if uncounted := sorted(trace.uncounted - switches):
        assumptions.append(
            f"Every record has a value that the form offers for {', '.join(uncounted)}."
        )
    assumptions += [f"Results are sorted by {n}." for n in sorted(trace.swept & trace.uncounted)]
    assumptions += [f"The default of {n} hides no records." for n in evidence.unproven_switches]
    if not listings.keyed and trace.uncounted - switches - set(evidence.findings.columns):
        assumptions.append("No record has two values in a field that the rows do not show.")
    return assumptions


def describe_fields(evidence: Evidence) -> tuple[dict[str, Any], ...]:
    return tuple(_describe_field(evidence, control) for control in evidence.fields)


def _describe_field(evidence: Evidence, control: Field) -> dict[str, Any]:
    findings = evidence.findings
    described: dict[str, Any] = {"name": control.name, "kind": type(control).__name__.lower()}
    if isinstance(control, Choice):
        described["options"] = len(control.options)
    for tested in findings.filters:
        if tested.name == control.name and isinstance(tested, Text):
            described["match"] = tested.match.value
    if column := findings.columns.get(control.name):
        described["column"] = column.name
    if reason := findings.dropped.get(control.name):
        described["dropped"] = reason
    return described


def _describe(evidence: Evidence, query: Query) -> dict[str, Any]:
    spans = {f.name: f for f in evidence.fields if isinstance(f, Range)}
    return {
        name: {"min": write_end(spans[name], term.low), "max": write_end(spans[name], term.high)}
        if isinstance(term, Span)
        else term
        if isinstance(term, str)
        else list(term)
        for name, term in query.terms
    }
