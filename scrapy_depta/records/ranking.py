"""Which proposal is the page's main list, if any: a weighted sum of named features."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from operator import mul

from scrapy_depta.records.features import Features, features_of, take_sample
from scrapy_depta.records.proposals import SIDELINES, Proposal, Survey, propose

WEIGHTS = Features(
    text=1.5, size=0.5, few=-1.0, fields=1.0, single_field=-1.0, regularity=3.0, bulk=-1.0,
    distinct=1.0, linked=0.5, only_links=-1.5, pictured=0.3, priced=1.0,
    starts_in_text=-1.0, starts_midway=-1.0, holds_list=-3.0, part_of_record=-1.0, furniture=-3.0, aside=-2.0,
    hidden=-1.0, main=0.5,
)  # fmt: skip

# Only proposals that could be the main list are looked at closely.
_LEAST_SHARE = 0.1
_CONTENDERS = 8
_MOST_LISTS = 60


@dataclass(frozen=True)
class Ranked:
    proposal: Proposal
    core: int
    features: Features
    score: float


def rank(survey: Survey, *, every_list: bool = False) -> list[Ranked]:
    """The page's proposals, best first."""
    proposals = propose(survey, 0.0 if every_list else _LEAST_SHARE)
    proposals.sort(key=_promise, reverse=True)
    most = _MOST_LISTS if every_list else _CONTENDERS
    samples = [take_sample(proposal, survey) for proposal in proposals[:most]]
    ranked = []
    for sample in samples:
        features = features_of(sample, samples, survey)
        score = sum(map(mul, WEIGHTS, features))
        ranked.append(Ranked(sample.proposal, sample.core, features, score))
    return sorted(ranked, key=lambda entry: -entry.score)


def _promise(proposal: Proposal) -> float:
    """A rough score from what is known without reading any record."""
    size = sum(map(len, proposal.starts.values()))
    return (
        log(proposal.chars + 1)
        + log(min(size, 20))
        + log(min(proposal.shape.bit_count(), 10) + 1)
        - 2 * bool(proposal.roles & SIDELINES)
    )
