"""The order of a page's proposals: a weighted sum of named features."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf, log
from operator import mul

from harvest_core.page.boxes import Box
from harvest_core.page.roles import SIDELINES
from scrapy_depta.records.features import Features, at_first_sight, on_closer_look
from scrapy_depta.records.proposals import Proposal, propose
from scrapy_depta.records.samples import Sample, take_sample
from scrapy_depta.records.sight import sights_of
from scrapy_depta.records.survey import Survey

WEIGHTS = Features(
    share=1.7,
    prose_beside=-1.2,
    text_before=-0.6,
    uneven=-0.8,
    chapters=-2.6,
    properties=-2.4,
    introduced_as_extra=-2.7,
    size=1.0,
    few=-1.3,
    fields=1.1,
    single_field=-1.4,
    regularity=3.8,
    bulk=-1.7,
    distinct=1.1,
    linked=1.1,
    only_links=-1.4,
    pictured=0.5,
    priced=1.5,
    opens_with_title=1.1,
    starts_midway=-3.2,
    holds_list=-2.7,
    part_of_record=-2.3,
    furniture=-2.3,
    frame=-2.3,
    aside=-2.4,
    hidden=-1.0,
    main=0.6,
)

# Only proposals that could be the main list are looked at closely.
_LEAST_SHARE = 0.1
_CONTENDERS = 8
_MOST_LISTS = 60


@dataclass(frozen=True)
class Ranked:
    sample: Sample
    features: Features
    score: float
    survey: Survey

    @property
    def proposal(self) -> Proposal:
        return replace(self.sample.proposal, shape=self.sample.core)


def rank(survey: Survey, *, every_list: bool = False) -> list[Ranked]:
    """The page's proposals, best first. Unless `every_list`, some that cannot win are left out."""
    least_share, most = _LEAST_SHARE, _CONTENDERS
    if every_list:
        least_share, most = 0.0, _MOST_LISTS
    elif survey.window:  # a list with little of the text may yet fill the screen
        least_share, most = _LEAST_SHARE / 5, 2 * _CONTENDERS
    proposals = propose(survey, least_share)
    proposals.sort(key=_promise, reverse=True)
    samples = [take_sample(proposal, survey) for proposal in proposals[:most]]
    ranked = []
    to_beat = -inf
    for sample in samples:
        features = at_first_sight(sample, survey)
        if _score(features) < to_beat:
            continue
        features = on_closer_look(features, sample, samples, survey)
        ranked.append(Ranked(sample, features, _score(features), survey))
        if not every_list and not survey.window:
            to_beat = max(to_beat, ranked[-1].score)
    if survey.window:
        return _by_sight(ranked, survey.window)
    return sorted(ranked, key=lambda entry: -entry.score)


def weigh(proposal: Proposal, survey: Survey) -> Ranked:
    """A proposal by itself, with no rival."""
    sample = take_sample(proposal, survey)
    features = on_closer_look(at_first_sight(sample, survey), sample, (), survey)
    return Ranked(sample, features, _score(features), survey)


def _score(features: Features) -> float:
    score: float = sum(map(mul, WEIGHTS, features))
    return score


def _by_sight(ranked: list[Ranked], window: Box) -> list[Ranked]:
    """Prominence only orders the lists: a page's one list is no worse for being small."""
    sights = sights_of([entry.sample for entry in ranked], window)
    seen = [
        (replace(entry, score=entry.score + sight.merit), sight.prominence)
        for entry, sight in zip(ranked, sights, strict=True)
    ]
    return [entry for entry, _ in sorted(seen, key=lambda pair: -pair[0].score - pair[1])]


def _promise(proposal: Proposal) -> float:
    """A rough score from what is known without reading any record."""
    return (
        log(proposal.chars + 1)
        + log(min(proposal.size, 20))
        + log(min(proposal.shape.bit_count(), 10) + 1)
        - 2 * bool(proposal.roles & SIDELINES)
    )
