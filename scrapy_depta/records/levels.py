"""Where the best proposal is the right part of the page, cut at the wrong level.

The ranking weighs looks. These tests read what the rows say of themselves: labels that come round
again are the fields of records, and column headers that come round again stand over one list.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harvest_core.page.kinds import MAX_LABEL_LENGTH, PROSE, WORDS, has_price, has_words, kind_of
from harvest_core.page.markup import CELLS, HEADINGS, TEXT
from harvest_core.page.tree import Node, group
from scrapy_depta.records.cuts import Extent, Opener, label_of
from scrapy_depta.records.frames import is_header_row
from scrapy_depta.records.grid import rows_of
from scrapy_depta.records.headers import header_names, header_rows
from scrapy_depta.records.proposals import Proposal, core_of
from scrapy_depta.records.ranking import Ranked, rank, weigh
from scrapy_depta.records.second_rows import with_second_rows
from scrapy_depta.records.turned import as_turned

_LEAST_LABELS = 3
_MOST_OWN_PIECES = 4  # of a section: its heading, a count, a sentence
_LONGEST_LETTERS = 3  # "A", "0-9"
_NEARLY_ALL = 0.8


def at_its_level(entry: Ranked) -> Ranked:
    """The list that `entry` stands for. It is no less of a list for being cut anew."""
    for recut in _RECUTS:
        if proposal := recut(entry):
            better = weigh(proposal, entry.survey)
            return replace(better, score=max(better.score, entry.score))
    return entry


def _around_labelled_rows(entry: Ranked) -> Proposal | None:
    """The records whose fields the proposal's are."""
    if entry.features.linked > _NEARLY_ALL or not all(map(_is_pair, entry.sample.records[1:])):
        return None
    proposal = entry.sample.proposal
    pairs = [r for r in proposal.records(proposal.cut()) if r.has_text and _is_pair(r.children)]
    if not pairs or len(header_names(header_rows(pairs))) > 1:
        return None
    kinds = {kind_of(pair.tree.pieces[pair.end - 1].strip()) for pair in pairs}
    if len(kinds) == 1 and not kinds & {WORDS, PROSE}:
        return None  # the same things at other prices, say
    labels = [label_of(pair) for pair in pairs]
    counts = Counter(labels)
    count = max(counts.values())
    usual = [label for label in counts if 2 * counts[label] > count]
    if count < 2 or len(usual) < _LEAST_LABELS - (len(proposal.starts) == count > 2):
        return None
    if sum(counts[label] for label in usual) < 0.6 * len(labels):
        return None
    first = next(label for label in labels if counts[label] == count)
    rounds = _rounds(pairs, labels, first, by_container=len(proposal.starts) >= count)
    if any(len({label_of(pair) for pair in one}) < len(one) for one in rounds):
        return None
    if len({tuple(node.text for p in one for node in p.children) for one in rounds}) < 2:
        return None  # one thing's facts, for two sizes of screen
    for other in rank(entry.survey, every_list=True):
        if _has_one_each(other.sample.proposal, rounds):
            return other.sample.proposal
    opener = Opener(proposal.opener.tag, label=first)
    starts = {
        node: found
        for node in proposal.starts
        if (found := [index for index, child in enumerate(node.children) if opener.fits(child)])
    }
    return replace(proposal, opener=opener, extent=Extent.RUN, starts=starts) if starts else None


def _is_pair(nodes: Sequence[Node]) -> bool:
    """Whether a record is a few plain words and one value."""
    parts = nodes
    while len(parts) == 1 and parts[0].children:
        parts = parts[0].children
    label = label_of(nodes[0])
    return (
        (len(parts) == 2 or label != nodes[0].first_text or parts[0].tag == "dt")
        and len(label) <= MAX_LABEL_LENGTH
        and kind_of(label) == WORDS
        and not parts[0].media
    )


def _rounds(
    pairs: Sequence[Node], labels: Sequence[str], first: str, *, by_container: bool
) -> list[list[Node]]:
    rounds: list[list[Node]] = []
    for pair, label in zip(pairs, labels, strict=True):
        if not rounds or (
            pair.parent is not rounds[-1][0].parent if by_container else label == first
        ):
            rounds.append([])
        rounds[-1].append(pair)
    return rounds


def _has_one_each(proposal: Proposal, rounds: Sequence[Sequence[Node]]) -> bool:
    if not len(rounds) <= proposal.size <= 1.2 * len(rounds) + 1:
        return False
    waiting = [(one[0].start, one[-1].end) for one in reversed(rounds)]
    for record in proposal.records(proposal.cut()):
        if waiting and record.start <= waiting[-1][0] and waiting[-1][1] <= record.end:
            waiting.pop()
    return not waiting


def _around_inner_tables(entry: Ranked) -> Proposal | None:
    """The rows of a table, each of which holds some of the proposal's records in one cell."""
    rows = {_above(node, "tr") for node in entry.sample.proposal.starts}
    bodies = {row and row.parent for row in rows}
    if len(rows) < 2 or len(bodies) > 1 or (body := bodies.pop()) is None:
        return None
    own = [row for row in body.children if row in rows]
    has_headers = len(header_names(header_rows([group(own[:1])]))) > 1
    if not has_headers or any(sum(cell.has_text for cell in row.children) < 2 for row in own):
        return None
    return _of_nodes([row for row in body.children if _is_data_row(row)], entry)


def _above(node: Node | None, tag: str) -> Node | None:
    node = node and node.parent
    while node and node.tag != tag:
        node = node.parent
    return node


def _in_tables_of_sections(entry: Ranked) -> Proposal | None:
    """The rows of tables with the same columns, of which each record has one and little else."""
    if entry.sample.proposal.opener.tag in CELLS or not all(
        map(_tables_in, entry.sample.records[:2])
    ):
        return None
    proposal = entry.sample.proposal
    sections = proposal.records(proposal.cut())
    rows: list[Node] = []
    headers: Counter[tuple[str, ...]] = Counter()
    own = 0
    for section in sections:
        tables = _tables_in(section.children)
        own += section.end - section.start - sum(table.end - table.start for table in tables)
        if has_price("".join(_text_outside(section, tables))):
            return None
        for table in tables:
            found = list(filter(_is_data_row, rows_of(table)))
            names = header_names(header_rows([group([row]) for row in found])) if found else {}
            rows += found
            headers[tuple(names.values())[1:]] += 1  # the first header may name the section
    if own > _MOST_OWN_PIECES * len(sections) or len(rows) <= 1.2 * len(sections):
        return None
    usual, count = headers.most_common(1)[0]
    if count < _NEARLY_ALL * headers.total() or not (usual or _are_one_grid(rows)):
        return None
    if proposal.opener.tag == "tr" and len(header_names(header_rows(sections))) > 1:
        return None
    is_varied = 2 * len({row.first_text for row in rows}) > len(rows)
    return _of_nodes(rows, entry) if is_varied else None


def _tables_in(nodes: Sequence[Node]) -> list[Node]:
    """The innermost ones."""
    tables = []
    for node in nodes:
        if node.children and next(node.element.iter("table"), None) is not None:
            tables += _tables_in(node.children) or [node] * (node.tag == "table")
    return tables


def _text_outside(section: Node, tables: Sequence[Node]) -> Iterator[str]:
    start = section.start
    for table in tables:
        yield from section.tree.pieces[start : table.start]
        start = table.end
    yield from section.tree.pieces[start : section.end]


def _is_data_row(row: Node) -> bool:
    is_in_body = row.parent is not None and row.parent.tag not in ("thead", "tfoot")
    return row.tag == "tr" and is_in_body and len(row.children) > 1 and not is_header_row(row)


def _are_one_grid(rows: Sequence[Node]) -> bool:
    """Without headers: whether each row is built like the next, as those of a layout are not."""
    builds = Counter((row.shape, len(row.children)) for row in rows)
    (_, width), count = builds.most_common(1)[0]
    return width > 2 and count >= _NEARLY_ALL * len(rows)


def _in_groups_of_links(entry: Ranked) -> Proposal | None:
    """The entries of an index, where each record is a letter or a heading over some of them."""
    features, proposal = entry.features, entry.sample.proposal
    by_letter = all(_is_letter(nodes[0].first_text) for nodes in entry.sample.records)
    if features.single_field or features.linked < 1 or not (by_letter or features.only_links == 1):
        return None
    groups, every_link = [], []
    for record in proposal.records(proposal.cut()):
        links = [node for node in record.media if _leads_away(node)]
        if links and (links[0].start == record.start or not (by_letter or _is_headed(record))):
            return None
        groups.append(_entries(links, record))
        every_link += links
    entries = [node for found in groups for node in found]
    if len({node.tag for node in entries}) > 1:  # a paragraph may hold just one of them
        entries = every_link
    is_index = len(set(map(len, groups))) > 1 or by_letter
    if not is_index or len(entries) <= len(groups):
        return None
    is_varied = len({node.text for node in entries}) >= _NEARLY_ALL * len(entries)
    pieces = entry.survey.root.tree.pieces[entry.sample.start : entry.sample.end]
    others = sum(map(has_words, pieces)) - sum(node.end - node.start for node in entries)
    is_whole = others <= _MOST_OWN_PIECES * len(groups)
    return _of_nodes(entries, entry) if is_varied and is_whole else None


def _between_headings(entry: Ranked) -> Proposal | None:
    """The links of an index with no element around an entry, which were cut with their letters."""
    proposal = entry.sample.proposal
    if proposal.extent is not Extent.RUN or not 0 < entry.features.single_field < 1:
        return None
    if not all(
        _leads_away(n) or n.tag in HEADINGS for nodes in entry.sample.records for n in nodes
    ):
        return None
    links = [node for parent in proposal.starts for node in parent.children if _leads_away(node)]
    return _of_nodes(links, entry) if len(links) <= proposal.size + 1 else None


def _is_letter(text: str) -> bool:
    return (len(text) == 1 and not text.isdecimal()) or (
        len(text) <= _LONGEST_LETTERS and text[1:2] in ("-", "–")
    )


def _leads_away(node: Node) -> bool:
    return node.tag == "a" and node.has_text and not node.element.get("href", "").startswith("#")


def _is_headed(record: Node) -> bool:
    while record.tag not in HEADINGS and record.children:
        record = record.children[0]
    return record.tag in HEADINGS


def _entries(links: Sequence[Node], record: Node) -> list[Node]:
    """For each link, its list item, or else itself."""
    entries = []
    for link in links:
        node: Node | None = link
        while node and node.start > record.start and node.tag not in ("li", "dd", "p"):
            node = node.parent
        is_item = node is not None and node.start > record.start
        if node and is_item and (node.tag == "li" or sum(map(_leads_away, node.media)) == 1):
            link = node
        entries.append(link)
    return list(dict.fromkeys(entries))


def _of_nodes(nodes: Sequence[Node], entry: Ranked) -> Proposal | None:
    """A proposal of exactly these records."""
    wanted, offsets = set(nodes), entry.survey.offsets
    if len(nodes) < 2 or nodes[0].tag == TEXT:
        return None
    starts = {
        parent: [index for index, child in enumerate(parent.children) if child in wanted]
        for parent in dict.fromkeys(node.parent for node in nodes)
        if parent
    }
    shape = core_of([node.shape for node in nodes])
    chars = sum(offsets[node.end] - offsets[node.start] for node in nodes)
    roles = entry.sample.proposal.roles
    return Proposal(Opener(nodes[0].tag), Extent.NODE, roles, starts, shape, chars)


_RECUTS = (
    as_turned,
    _around_labelled_rows,
    _around_inner_tables,
    _in_tables_of_sections,
    _in_groups_of_links,
    _between_headings,
    with_second_rows,
)
