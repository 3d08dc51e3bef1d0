"""Which proposal is the page's main list, if any: a weighted sum of named features."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from statistics import fmean, median
from typing import NamedTuple

from scrapy_depta.page.kinds import has_price
from scrapy_depta.page.roles import Role, role_of
from scrapy_depta.page.tree import CELLS, TEXT, Node, likeness
from scrapy_depta.records.cuts import Extent
from scrapy_depta.records.proposals import Proposal, Survey, propose

_SAMPLE = 8


class Features(NamedTuple):
    text: float  # log of the characters, a few huge records counting as ordinary ones
    size: float  # log of the number of records
    pair: float  # only two records
    fields: float  # log of the kinds of element that most records share
    single_field: float
    regularity: float  # how alike the records are
    kept: float  # share of the openers that gave a record
    distinct: float  # share of the records whose text differs
    linked: float
    only_links: float  # share of the records that are nothing but short links, as in a menu
    pictured: float
    priced: float
    cell_of_row: float
    starts_in_text: float
    holds_list: float  # how far each record is only a wrapper for the records of another proposal
    part_of_record: float  # share of its enclosing records that the proposal leaves out
    furniture: float
    aside: float
    hidden: float
    main: float


WEIGHTS = Features(
    text=1.5, size=0.5, pair=-1.0, fields=1.0, single_field=-1.0, regularity=3.0, kept=1.0,
    distinct=1.0, linked=0.5, only_links=-1.5, pictured=0.3, priced=1.0, cell_of_row=-1.0,
    starts_in_text=-1.0, holds_list=-3.0, part_of_record=-1.0, furniture=-3.0, aside=-2.0,
    hidden=-1.0, main=0.5,
)  # fmt: skip


@dataclass(frozen=True)
class Ranked:
    proposal: Proposal
    features: Features
    score: float


def rank(survey: Survey) -> list[Ranked]:
    """The page's proposals, best first."""
    proposals = propose(survey)
    for proposal in proposals:
        sizes = [sum(map(survey.chars, record.children)) for record in proposal.records]
        ceiling = 4 * median(sizes)
        proposal.chars = int(sum(min(size, ceiling) for size in sizes)) + 1
    ranked = []
    for proposal in proposals:
        features = _features(proposal, proposals, survey)
        score = sum(weight * value for weight, value in zip(WEIGHTS, features, strict=True))
        ranked.append(Ranked(proposal, features, score))
    return sorted(ranked, key=lambda entry: -entry.score)


def _features(proposal: Proposal, proposals: list[Proposal], survey: Survey) -> Features:
    records = proposal.records
    sample = records[:: len(records) // _SAMPLE | 1]
    texts = [" ".join([node.text[:300] for node in record.children]) for record in sample]
    media = [[m for node in record.children for m in node.media[:40]] for record in sample]
    links = [[node for node in nodes if node.tag == "a"] for nodes in media]
    openers = sum(map(len, proposal.starts.values()))
    first = records[len(records) // 2].children[0]
    roles = proposal.roles | (0 if first.tag == TEXT else role_of(first.element) & ~Role.MAIN)
    return Features(
        text=log(proposal.chars),
        size=log(min(len(records), 50)),
        pair=len(records) == 2,
        fields=log(min(proposal.core.bit_count(), 30) + 1),
        single_field=fmean([_pieces(record) < 2 for record in sample]),
        regularity=fmean([likeness(record.shape, proposal.core) for record in records[:200]]),
        kept=min(1.0, len(records) / openers),
        distinct=len(set(texts)) / len(texts),
        linked=fmean(map(bool, links)),
        only_links=fmean(
            [
                _only_links(record, found, survey)
                for record, found in zip(sample, links, strict=True)
            ]
        ),
        pictured=fmean([any(node.tag == "img" for node in nodes) for nodes in media]),
        priced=fmean(map(has_price, texts)),
        cell_of_row=proposal.opener.tag in CELLS,
        starts_in_text=proposal.extent is not Extent.NODE and first.tag == TEXT,
        holds_list=max(_wraps(proposal, other) for other in proposals),
        part_of_record=max(_leaves_out(proposal, other) for other in proposals),
        furniture=bool(roles & Role.FURNITURE),
        aside=bool(roles & Role.ASIDE),
        hidden=bool(roles & Role.HIDDEN),
        main=bool(roles & Role.MAIN),
    )


def _pieces(record: Node) -> int:
    return sum([node.end - node.start for node in record.children])


def _only_links(record: Node, links: list[Node], survey: Survey) -> bool:
    linked = sum(map(survey.chars, links))
    return bool(links) and (
        linked >= 0.75 * sum(map(survey.chars, record.children)) and linked < 30 * len(links)
    )


def _lies_in(inner: Proposal, outer: Proposal) -> bool:
    middle = inner.records[len(inner.records) // 2]
    return (
        inner is not outer
        and outer.records[0].start <= middle.start
        and middle.end <= outer.records[-1].end
    )


def _wraps(outer: Proposal, inner: Proposal) -> float:
    if len(inner.records) < 1.4 * len(outer.records) or not _lies_in(inner, outer):
        return 0.0
    if inner.core.bit_count() < 4:
        return 0.0
    shared = (inner.core & outer.core).bit_count() / (outer.core.bit_count() or 1)
    return min(1.0, inner.chars / outer.chars) * shared


def _leaves_out(inner: Proposal, outer: Proposal) -> float:
    if len(outer.records) < 3 or outer.chars <= inner.chars or not _lies_in(inner, outer):
        return 0.0
    shared = (inner.core & outer.core).bit_count()
    if shared < 0.8 * inner.core.bit_count():
        return 0.0
    return 1 - shared / (outer.core.bit_count() or 1)
