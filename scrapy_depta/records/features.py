"""What speaks for and against a proposal being the page's main list."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from harvest_core.page.kinds import PROSE, has_price, kind_of, split_label
from harvest_core.page.markup import HEADINGS, TEXT
from harvest_core.page.roles import Role, role_of
from harvest_core.page.tree import Node, likeness
from scrapy_depta.records.cuts import Extent
from scrapy_depta.records.nesting import leaves_out, wraps
from scrapy_depta.records.samples import Sample, end_of_last
from scrapy_depta.records.survey import Survey

_OWN_ROLES = int(Role.FURNITURE | Role.ASIDE | Role.HIDDEN)
_EXTRA = re.compile(
    r"^\W*(?:related|similar|recommended|you m(?:ay|ight)|customers|people also|more (?:from|like)"
    r"|see also|further reading|references|frequently|faqs?\b|recently viewed|popular|trending"
    r"|sponsored|specifications|(?:key )?features|ähnliche|das könnte|vous aimerez|también)",
    re.IGNORECASE,
)
_CHAPTER_PROSE = 200
_TITLE_TAGS = HEADINGS | {"a", "b", "strong", "dt", "img"}


class Features(NamedTuple):
    share: float  # log of its share of the page's text, huge records counting as usual ones
    prose_beside: float  # how much of the page's running text lies outside the list
    text_before: float  # log of the text between the page's title and the list
    size: float  # log of the number of records
    few: float  # 1 for two records, 0 from five on
    fields: float  # log of the kinds of element that most records share
    regularity: float  # how alike neighbouring records are
    # These take a closer look. Until then, each has its most favourable value.
    uneven: float = 0  # how much the records differ in length, as an article's sections do
    chapters: float = 0  # share of the records that are a plain heading over running text
    properties: float = 0  # share of the records that are a label and a value, as on a detail page
    introduced_as_extra: float = 0  # under a heading such as "Related" or "Reviews"
    single_field: float = 0
    bulk: float = 0  # log of the pieces of text for each kind of element: high for a section
    distinct: float = 1  # share of the records whose text differs
    linked: float = 1
    only_links: float = 0  # share of the records that are nothing but short links, as in a menu
    pictured: float = 1
    priced: float = 1
    opens_with_title: float = 1  # each record starts with a link, a heading or bold text
    starts_midway: float = 0  # a part of the first record stands before its opener
    holds_list: float = 0  # how far each record only wraps the records of another proposal
    part_of_record: float = 0  # how much of its enclosing records the proposal leaves out
    furniture: float = 0
    frame: float = 0
    aside: float = 0
    hidden: float = 0
    main: float = 1


def at_first_sight(sample: Sample, survey: Survey) -> Features:
    """The best that a proposal can turn out to be, from its size, its place and its shapes."""
    offsets, shapes = survey.offsets, sample.shapes
    beside = survey.prose[-1] - survey.prose[sample.end] + survey.prose[sample.start]
    return Features(
        share=log(sample.chars / (offsets[-1] - sample.excess + 1)),
        prose_beside=beside / (beside + sample.chars),
        text_before=log(1 + max(0, offsets[sample.start] - offsets[survey.title]) / 300),
        size=log(min(sample.total, 50)),
        few=max(0, 5 - sample.total) / 3,
        fields=log(min(sample.core.bit_count(), 30) + 1),
        regularity=sum(map(likeness, shapes, shapes[1:])) / max(1, len(shapes) - 1),
    )


def on_closer_look(
    features: Features, sample: Sample, rivals: Sequence[Sample], survey: Survey
) -> Features:
    proposal, records = sample.proposal, sample.records
    count = len(records)
    pieces, media, offsets = survey.root.tree.pieces, survey.root.tree.media, survey.offsets
    texts = set()
    single = linked = only_links = pictured = priced = total_pieces = 0
    for nodes in records:
        own: list[str] = []
        held: list[Node] = []
        for node in nodes:
            own += pieces[node.start : node.end]
            held += media[node.media_start : node.media_end]
        text = "".join(own)
        links = [offsets[link.end] - offsets[link.start] for link in held if link.tag == "a"]
        texts.add(text)
        total_pieces += len(own)
        single += len(own) < 2
        linked += bool(links)
        only_links += bool(links) and 0.75 * len(text) <= sum(links) < 30 * len(links)
        pictured += len(held) > len(links)
        priced += has_price(text)
    kinds = sample.core.bit_count()
    first = records[-1][0]
    roles = proposal.roles | (0 if first.tag == TEXT else role_of(first.element) & _OWN_ROLES)
    others = [
        other
        for other in rivals
        if other is not sample and other.start <= sample.end and sample.start <= other.end
    ]
    return features._replace(
        uneven=sample.spread * (1 - linked / count / 2),
        chapters=sum([_is_chapter(nodes, survey) for nodes in records]) / count,
        properties=_properties(records),
        introduced_as_extra=_is_introduced_as_extra(
            pieces[max(0, sample.start - 3) : sample.start]
        ),
        single_field=single / count,
        bulk=max(0.0, log((total_pieces / count + 1) / (kinds + 1))),
        distinct=len(texts) / count,
        linked=linked / count,
        only_links=only_links / count,
        pictured=pictured / count,
        priced=priced / count,
        opens_with_title=_is_title(first),
        starts_midway=_starts_midway(sample),
        holds_list=max([0.0, *[wraps(sample, other) for other in others]]),
        part_of_record=max([0.0, *[leaves_out(sample, other) for other in others]]),
        furniture=bool(roles & Role.FURNITURE.value),
        frame=bool(roles & Role.FRAME.value),
        aside=bool(roles & Role.ASIDE.value),
        hidden=bool(roles & Role.HIDDEN.value),
        main=bool(roles & Role.MAIN.value),
    )


def _is_chapter(nodes: Sequence[Node], survey: Survey) -> bool:
    node = nodes[0]
    if survey.prose[nodes[-1].end] - survey.prose[node.start] < _CHAPTER_PROSE:
        return False
    while node.tag not in HEADINGS and node.children:
        node = node.children[0]
    leads_away = any(not link.element.get("href", "#").startswith("#") for link in node.media)
    return node.tag in HEADINGS and not leads_away


def _properties(records: Sequence[Sequence[Node]]) -> float:
    """Labels differ from each other, and end in a colon or stand before values of mixed kinds."""
    pairs = [n for n in records if n[-1].end - n[0].start <= 3 and len(n[0].first_text) < 40]
    labels = {nodes[0].first_text for nodes in pairs if split_label(nodes[0].first_text)[0]}
    headed = [nodes for nodes in pairs if _has_caption(nodes[0])]
    if headed:
        pieces = headed[0][0].tree.pieces
        kinds = Counter([kind_of(pieces[nodes[-1].end - 1].strip()) for nodes in headed])
        del kinds[PROSE]
        if headed[0][0].tag == "tr" or len(kinds) > 1:
            return len(headed) / len(records)
    share = len({split_label(label)[0] for label in labels}) / len(records)
    return share if share > 0.6 else 0.0  # fewer are titles with subtitles


def _has_caption(node: Node) -> bool:
    if node.tag == "tr" and len(node.children) == 2:
        node = node.children[0]
    return node.tag in ("th", "dt") and not node.media


def _is_introduced_as_extra(pieces: Sequence[str]) -> bool:
    return any(len(piece) < 50 and _EXTRA.search(piece) for piece in pieces)


def _is_title(node: Node) -> bool:
    while node.tag not in _TITLE_TAGS and node.children:
        node = next((child for child in node.children if child.has_content), node.children[0])
    return node.tag in _TITLE_TAGS


def _starts_midway(sample: Sample) -> float:
    """Half for a run's end before the first opener, and half for the last run lacking its end."""
    if sample.proposal.extent is Extent.NODE:
        return 0.0
    container, starts = max(sample.proposal.starts.items(), key=lambda entry: len(entry[1]))
    if len(starts) < 2:
        return 0.0
    children = container.children
    end = children[starts[(len(starts) + 1) // 2] - 1]

    def is_end(node: Node) -> bool:
        return node.markup.key == end.markup.key and likeness(node.shape, end.shape) >= 0.5

    last_run = children[starts[-1] : end_of_last(starts)]
    return (
        (starts[0] > 0 and is_end(children[starts[0] - 1])) + (not any(map(is_end, last_run)))
    ) / 2
