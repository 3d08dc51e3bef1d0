"""Splitting a query as the last visit did, with parts that cover it on today's form."""

from __future__ import annotations

from dataclasses import replace

from . import ranges
from .evidence import Evidence
from .fields import Choice, Range, Span, Term, Text
from .listings import Listing
from .memory import Branch
from .splitting import Split, Splitter


def recalled_split(
    listing: Listing, spent: frozenset[str], splitter: Splitter, evidence: Evidence
) -> Split | None:
    if not (branch := evidence.earlier.at.get((listing.query, spent))):
        return None
    counts, base = evidence.counts, evidence.base
    is_counted = base and counts.exact(base.total) is not None
    if branch.field in evidence.findings.leaky and not is_counted:
        return None  # another field may do without the doubt
    others = {*splitter.declared, *listing.options} - {branch.field}
    split = splitter.choose(listing, max(branch.size / counts.cap, 1.0), others)
    if not split or not (sizes := _parts(branch, split)):
        return None
    size = max(branch.size, 1)
    parts = tuple((term, rows / size) for term, rows in sizes.items())
    split = replace(split, parts=parts, size=size, is_recalled=True)
    if isinstance(split.field, Range):
        gap = ranges.widest_gap(term for term in sizes if isinstance(term, Span))
        return None if gap and gap > split.field.step else replace(split, gap=gap)
    return replace(split, parts=tuple(sorted(parts, key=lambda part: -part[1])))


def _parts(branch: Branch, fresh: Split) -> dict[Term, int]:
    """Each with its last size. `fresh` has what the form offers now."""
    field, sizes = fresh.field, dict(branch.parts)
    offered = [term for term, _ in fresh.parts]
    if isinstance(field, Range):
        ends = {end for term in sizes if isinstance(term, Span) for end in (term.low, term.high)}
        return {} if field.stops and not ends <= {None, *field.stops} else sizes
    if isinstance(field, Text):
        return dict.fromkeys(offered, 0) | sizes
    if not (isinstance(field, Choice) and field.multiple):
        return {term: sizes.get(term, 0) for term in offered}
    allowed = branch.query.values(field)
    groups = {
        tuple(value for value in allowed if value in term): rows
        for term, rows in sizes.items()
        if isinstance(term, tuple)
    }
    groups.setdefault(tuple(v for v in allowed if not any(v in group for group in groups)), 0)
    kept: dict[Term, int] = {group: rows for group, rows in groups.items() if group}
    return kept if len(kept) > 1 else {}
