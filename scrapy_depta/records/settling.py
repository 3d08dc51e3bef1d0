"""From the chosen proposal to the list's exact records, and the region that finds them again.

A proposal may miss records (the lone card of a grid's last row, replies inside comments) and may
hold strangers (a header, an advertisement). Its typical records are aligned first. Then everything
that the region would find on another page is tested against them, just as it will be there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from lxml.html import HtmlElement

from harvest_core.page.roles import SIDELINES
from harvest_core.page.tree import Node, group, likeness
from scrapy_depta.records.alignment import Alignment, align, place
from scrapy_depta.records.bare_cells import row_width
from scrapy_depta.records.cuts import Cut, Extent, Opener
from scrapy_depta.records.frames import looks_like_header, text_key, without_frames
from scrapy_depta.records.headers import captions_of, header_rows, under_headers
from scrapy_depta.records.locator import class_test, locators, tag_test
from scrapy_depta.records.membership import members, required_slots, with_spans_filled
from scrapy_depta.records.proposals import ALIKE, Proposal, resembles
from scrapy_depta.records.region import Region, outermost
from scrapy_depta.records.row_pairs import Pairing, pairing_of
from scrapy_depta.records.survey import Survey, node_of

_LEAST_KINDS_IN_THREAD = 4

_key = attrgetter("start", "media_start")


@dataclass(frozen=True)
class Found:
    region: Region
    records: list[Node]
    alignment: Alignment
    required: tuple[int, ...]
    header: Node | None = None

    @property
    def captions(self) -> dict[int, str]:
        """By slot, the texts of a header outside a table."""
        return captions_of(self.records, self.alignment.root, self.header)


def settle(proposal: Proposal, survey: Survey) -> Found | None:
    pairing = _pairing(proposal)
    if width := 2 if pairing else _width_of_bare_rows(proposal):
        # Any cell may be blank, so rows have no shape in common.
        opener = Opener("tr") if pairing else proposal.opener
        proposal = replace(proposal, opener=opener, extent=Extent.RUN, shape=0)
        region = Region("", Cut(opener, Extent.RUN, width=width, pairing=pairing))
    else:
        region = Region("", proposal.cut())
    if proposal.extent is Extent.TURNED:
        region = replace(region, header=text_key(proposal.records(region.cut)[0]))
    cut = region.records_in(proposal.starts)
    typical = _typical(cut, proposal)
    header = _header(region, typical, proposal)
    if header is not None:
        region = replace(region, header=text_key(header))
        typical = [record for record in typical if text_key(record) != region.header]
    thread = _thread(proposal, region, typical, survey)
    if thread:
        candidates = thread.records(survey.root.element)
        typical = _typical(candidates, proposal)
    if not typical:
        return None
    alignment = align(typical)
    found = Found(thread or region, typical, alignment, required_slots(alignment))
    if thread:
        records = members(candidates, place(candidates, alignment.root), found.required, thread)
    else:
        region, records = _located(found, proposal, survey, len(cut))
    records = with_spans_filled(under_headers(records), alignment.root)
    if not records:
        return None
    if records != typical:
        alignment = align(records)
        found = Found(found.region, records, alignment, required_slots(alignment))
    return replace(found, region=thread or region, header=header)


def _pairing(proposal: Proposal) -> Pairing | None:
    """Unless the proposal has those pairs already, by their markup."""
    if proposal.opener.tag != "tr" or proposal.extent not in (Extent.NODE, Extent.RUN):
        return None
    body = max(proposal.starts, key=lambda node: len(node.children))
    if not (pairing := pairing_of(body)) or proposal.extent is Extent.NODE:
        return pairing
    openers = [body.children[index] for index in proposal.starts[body]]
    is_marked = proposal.opener.class_name or proposal.opener.lead or proposal.opener.cells
    is_right = is_marked and openers == [pair[0] for pair in pairing.pairs(body)]
    return None if is_right or proposal.opener.label else pairing


def _width_of_bare_rows(proposal: Proposal) -> int:
    container, *others = proposal.starts
    if others or proposal.extent is not Extent.NODE or proposal.opener.tag == "tr":
        return 0
    if proposal.opener.tag in ("p", "a") and "grid" not in container.element.get("style", ""):
        return 0
    return (
        row_width(container) if 2 * len(proposal.starts[container]) > len(container.children) else 0
    )


def _typical(records: Sequence[Node], proposal: Proposal) -> list[Node]:
    is_typical = {shape: resembles(shape, proposal.shape) for shape in {r.shape for r in records}}
    return [record for record in records if is_typical[record.shape]]


def _header(region: Region, typical: Sequence[Node], proposal: Proposal) -> Node | None:
    """A header that the region would take for its first record."""
    if region.cut.pairing:
        return None
    if region.cut.extent is Extent.TURNED:
        return proposal.records(region.cut)[0]
    firsts = typical
    if region.cut.extent is Extent.NODE:
        top = next(iter(proposal.starts)).children[:5]
        opener = _without_lead(region.cut).opener
        firsts = [group([node]) for node in top if opener.fits(node)] or firsts
    first = next(iter(without_frames(firsts)), None)
    if first is None or any(row.children[-1].tag == "th" for row in header_rows([first])):
        return None
    others = [record for record in typical[:13] if record.start > first.start]
    return first if looks_like_header(first, others) else None


def _thread(
    proposal: Proposal, region: Region, records: Sequence[Node], survey: Survey
) -> Region | None:
    """The region of a list whose records hold further records."""
    opener = proposal.opener
    if (
        proposal.extent is not Extent.NODE
        or opener.tag in ("tr", "td")
        or not (opener.class_name or opener.tag in ("li", "article"))
        or proposal.shape.bit_count() < _LEAST_KINDS_IN_THREAD
    ):
        return None
    tops = [record.children[0] for record in records]
    largest = sorted(tops, key=lambda top: top.start - top.end)[:3]
    inner = [node for node in _below(largest) if node.tag == opener.tag and opener.fits(node)]
    if not inner or any(
        likeness(node.shape, proposal.shape) < ALIKE or _is_sidelined(node, proposal, survey)
        for node in inner
    ):
        return None
    if opener.class_name:
        xpath = f"//{tag_test(opener.tag)}{class_test(opener.class_name)}/.."
    else:
        xpath = next(locators(outermost([container.element for container in proposal.starts])))
    return replace(region, containers=xpath, nested=True)


def _below(tops: Sequence[Node]) -> list[Node]:
    nodes = [child for top in tops for child in top.children]
    for node in nodes:
        nodes += node.children
    return nodes


def _located(
    found: Found, proposal: Proposal, survey: Survey, cut_count: int
) -> tuple[Region, list[Node]]:
    """The widest region that takes in nothing foreign, and its records."""
    own = {container.element: container for container in proposal.starts}
    known = {_key(record): record for record in found.records}
    is_whole = cut_count == len(known)
    accepted = set(members(found.records, found.alignment, found.required, found.region))
    region, candidates = found.region, found.records
    gained: list[Node] = []
    tops = outermost(list(own))
    for region in _regions(found.region, tops):
        elements = outermost(region.find_containers(survey.root.element))
        if not set(elements).issuperset(tops):
            continue
        if is_whole and len(elements) == len(own) and region.cut == found.region.cut:
            candidates, gained = found.records, []  # nothing more to find, so no need to cut again
            break
        containers = [node for e in elements if (node := own.get(e) or node_of(e, survey.root))]
        candidates = [known.get(_key(r), r) for r in region.records_in(containers)]
        others = [candidate for candidate in candidates if _key(candidate) not in known]
        gained = others and members(
            others, place(others, found.alignment.root), found.required, region
        )
        if all(_belongs(record, proposal, survey) for record in gained):
            break
    accepted.update(gained)
    return region, [candidate for candidate in candidates if candidate in accepted]


def _regions(region: Region, containers: Sequence[HtmlElement]) -> Iterator[Region]:
    cuts = dict.fromkeys([_without_lead(region.cut), region.cut])
    for xpath in locators(containers):
        for cut in cuts:
            yield replace(region, containers=xpath, cut=cut)


def _without_lead(cut: Cut) -> Cut:
    """A row whose first cell is blank begins differently, and is a record all the same."""
    if cut.extent is not Extent.NODE or not cut.opener.lead:
        return cut
    return replace(cut, opener=cut.opener._replace(lead=""))


def _belongs(record: Node, proposal: Proposal, survey: Survey) -> bool:
    node = record.children[0]
    is_alike = likeness(record.shape, proposal.shape) >= ALIKE
    if node.parent in proposal.starts:
        return is_alike or proposal.opener.fits(node)
    return is_alike and not _is_sidelined(node, proposal, survey)


def _is_sidelined(node: Node, proposal: Proposal, survey: Survey) -> bool:
    return bool(survey.roles(node.parent) & SIDELINES & ~proposal.roles)
