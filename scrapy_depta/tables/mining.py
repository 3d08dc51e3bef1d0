"""From a page to its tables: rank the proposals, then align the chosen ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scrapy_depta.page.document import Document, Source, read_document
from scrapy_depta.page.tree import Node, Tree, likeness
from scrapy_depta.records.alignment import Alignment, align, place
from scrapy_depta.records.cuts import Extent
from scrapy_depta.records.headers import (
    header_names,
    header_rows,
    is_frame,
    looks_like_header,
    text_key,
)  # fmt: skip
from scrapy_depta.records.locator import class_test, locators, tag_test
from scrapy_depta.records.proposals import Proposal, resembles
from scrapy_depta.records.ranking import THRESHOLD, Ranked, rank
from scrapy_depta.records.region import Region, outermost
from scrapy_depta.records.sections import find_heading
from scrapy_depta.records.survey import SIDELINES, Survey, node_of
from scrapy_depta.tables.template import Table, Template

_REQUIRED_SHARE = 0.75


def extract(source: Source, *, url: str | None = None) -> Table | None:
    """The page's main list, or None if it has none."""
    document = read_document(source, url)
    ranked = _ranked(document)
    return table_of(ranked[0], document) if ranked and ranked[0].score >= THRESHOLD else None


def extract_all(source: Source, *, url: str | None = None) -> list[Table]:
    """Every list on the page, best first. No two share a record."""
    return list(_tables(read_document(source, url)))


def _ranked(document: Document) -> list[Ranked]:
    return rank(Survey(Tree().build(document.root, menus=False)))


def _tables(document: Document) -> Iterator[Table]:
    used: set[int] = set()
    for entry in _ranked(document):
        records = entry.proposal.records(entry.proposal.cut())
        pieces = {i for r in records for node in r.children for i in range(node.start, node.end)}
        if used.isdisjoint(pieces) and (table := table_of(entry, document)):
            used |= pieces
            yield table


def table_of(ranked: Ranked, document: Document) -> Table | None:
    proposal = replace(ranked.proposal, shape=ranked.core)
    region = Region("", proposal.cut())
    records = [
        record
        for record in proposal.records(region.cut)
        if resembles(record.shape, proposal.shape) and not is_frame(record)
    ]
    if records and looks_like_header(records[0], records[1:]):
        region = replace(region, header=text_key(records[0]))
        records = [record for record in records if text_key(record) != region.header]
    if not records:
        return None
    if thread := _thread(proposal, region, records):
        region, records = thread, thread.records(document.root)
    alignment = align(records)
    template = Template(region, alignment.root, _required(alignment))
    if thread:
        chosen = template.fitting(records, alignment)
    else:
        template, chosen = _located(template, proposal, records, alignment, ranked.survey)
    if not chosen:
        return None
    if chosen != records:
        alignment = align(chosen)
    template = replace(
        template,
        root=alignment.root,
        required=_required(alignment),
        headers=header_names(header_rows(chosen)),
        heading=find_heading(chosen),
    )
    table = template.tabulate(chosen, alignment, document)
    return table if table.rows else None


def _required(alignment: Alignment) -> frozenset[int]:
    enough = _REQUIRED_SHARE * len(alignment.instances[0].rows)
    common = [
        slot
        for slot in alignment.root.walk()
        if slot.number in alignment.instances
        and len(set(alignment.instances[slot.number].rows)) >= enough
    ]
    numbers = {slot.number for slot in common}
    return frozenset(
        slot.number for slot in common if not any(c.number in numbers for c in slot.children)
    )


def _thread(proposal: Proposal, region: Region, records: Sequence[Node]) -> Region | None:
    """The region of a list whose records hold further records."""
    opener = proposal.opener
    if (
        proposal.extent is not Extent.NODE
        or opener.tag in ("tr", "td")
        or not (opener.class_name or opener.tag in ("li", "article"))
    ):
        return None
    core = proposal.shape
    if core.bit_count() < 4:
        return None
    for record in records:
        top = record.children[0]
        if next(top.element.iterdescendants(opener.tag), None) is None:
            continue
        alike = [likeness(node.shape, core) >= 0.5 for node in _below(top) if opener.fits(node)]
        if alike and not all(alike):  # the class is one that any box may have
            return None
        if alike:
            break
    else:
        return None
    if opener.class_name:
        every = f"//{tag_test(opener.tag)}{class_test(opener.class_name)}/.."
        return replace(region, containers=every, nested=True)
    containers = outermost([container.element for container in proposal.starts])
    return replace(region, containers=next(locators(containers)), nested=True)


def _below(node: Node) -> Iterator[Node]:
    stack = list(node.children)
    while stack:
        node = stack.pop()
        yield node
        stack += node.children


def _located(
    template: Template,
    proposal: Proposal,
    records: list[Node],
    alignment: Alignment,
    survey: Survey,
) -> tuple[Template, list[Node]]:
    """The template with the widest locator that takes in nothing foreign, and its records."""
    own = {container.element: container for container in proposal.starts}
    known = {_key(record): record for record in records}
    accepted = set(template.fitting(records, alignment))
    region, candidates, gained = template.region, [], []
    for xpath in locators(outermost(list(own))):
        region = replace(template.region, containers=xpath)
        elements = outermost(region.find_containers(survey.root.element))
        if not set(outermost(list(own))) <= set(elements):
            continue
        containers = [n for e in elements if (n := own.get(e) or node_of(e, survey.root))]
        candidates = [known.get(_key(r), r) for r in region.records_in(containers)]
        others = [candidate for candidate in candidates if _key(candidate) not in known]
        gained = template.fitting(others, place(others, template.root)) if others else []
        if all(_belongs(record, proposal, survey) for record in gained):
            break
    accepted.update(gained)
    return replace(template, region=region), [c for c in candidates if c in accepted]


def _key(record: Node) -> tuple[int, int]:
    return record.start, record.media_start


def _belongs(record: Node, proposal: Proposal, survey: Survey) -> bool:
    node = record.children[0]
    container = node.parent
    if container is None or container in proposal.starts:
        return True
    sidelines = survey.roles(container) & SIDELINES
    return likeness(record.shape, proposal.shape) >= 0.5 and not sidelines & ~proposal.roles
