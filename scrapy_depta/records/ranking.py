"""Which proposal is the page's main list, if any: a weighted sum of named features."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from operator import mul

from scrapy_depta.records.features import Features, features_of, take_sample
from scrapy_depta.records.proposals import SIDELINES, Proposal, Survey, propose

WEIGHTS = Features(
    text=-0.5,
    share=1.8,
    prose_beside=-1.1,
    size=1.3,
    few=-1.3,
    fields=1.3,
    single_field=-1.5,
    regularity=4.0,
    bulk=-1.8,
    distinct=1.1,
    linked=1.0,
    only_links=-1.3,
    pictured=0.7,
    priced=1.3,
    opens_with_title=0.7,
    starts_midway=-2.8,
    holds_list=-2.5,
    part_of_record=-2.2,
    furniture=-2.3,
    frame=-2.1,
    aside=-2.3,
    hidden=-1.0,
    main=0.3,
)
# Below this score, the best proposal is no main list.
THRESHOLD = 3.7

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
