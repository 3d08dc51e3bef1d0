"""A list's first stories, set off above it in markup of their own.

Their markup cannot be aligned with the list's, so each value goes to the column that it is like.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.images import image_address
from harvest_core.page.kinds import PRICE, broad_kind, kind_of
from harvest_core.page.markup import TEXT
from harvest_core.page.roles import SIDELINES, role_of
from harvest_core.page.tree import Node, Tree, group
from harvest_core.page.urls import folder_of, site_of
from scrapy_depta.records.columns import Column, without_label
from scrapy_depta.records.fields import ATTRIBUTES, SECTION, Value

_LEVELS = 3
_SIBLINGS = 3
_MOST_LEADS = 4
_MOST_PIECES = 15
_FARTHEST = 2.5  # by `Column.distance`
# A headline's own link, or else the only one beside it, such as "Read on".
_ADDRESS = XPath(
    "string((descendant::a | ancestor::a | parent::*[count(.//a) = 1]//a)/@href)",
    regexp=False,
    smart_strings=False,
)
_TITLED_LINKS = XPath(
    "descendant::*[contains(@class, 'title') or contains(@class, 'headline')][self::a or a]",
    regexp=False,
)

Cells = dict[str, Value]


def leads_of(
    first: Node, columns: Sequence[Column], rows: Sequence[Cells], document: Document
) -> list[tuple[Node, Cells]]:
    """Each lead and its row. `first` is the list's first record."""
    top = first.children[0]
    # A product that is set off is an advertisement, more often than one of the list.
    if top.tag in ("tr", "td", TEXT) or any(column.holds == PRICE for column in columns):
        return []
    boxes = list(_boxes_before(top.element))
    if not 0 < len(boxes) <= _MOST_LEADS or not (
        names := _title_and_link(first, rows[0], document)
    ):
        return []
    title, link = names
    links = {row[link] for row in rows if isinstance(row[link], str)}
    places = {_place(str(address)) for address in links}
    leads = []
    for box, headline in boxes:
        address = document.absolute(_ADDRESS(headline))
        if address and address not in links and _place(address) in places:
            node = Tree().build(box)
            row: Cells = dict.fromkeys(rows[0]) | {
                title: Tree().build(headline).text,
                link: address,
            }
            if _fill(row, node, row[title], columns, rows, document):
                leads.append((group([node]), row))
                links.add(address)
    return leads


def _place(address: str) -> tuple[str, str]:
    return site_of(address), "".join(c for c in folder_of(address) if not c.isdecimal())


def _boxes_before(element: HtmlElement) -> Iterator[tuple[HtmlElement, HtmlElement]]:
    """In page order, what holds each linked headline just above the list."""
    for above in reversed([element, *islice(element.iterancestors(), _LEVELS)]):
        for block in reversed(list(islice(above.itersiblings("*", preceding=True), _SIBLINGS))):
            if not len(block) or role_of(block) & SIDELINES:
                continue
            for headline in _headlines(block):
                around = [e for e in headline.iterancestors() if block in (e, *e.iterancestors())]
                own = [e for e in around if len(_headlines(e)) == 1]
                if own and not any(role_of(e) & SIDELINES for e in around if e.tag != "header"):
                    yield own[-1], headline


def _headlines(element: HtmlElement) -> list[HtmlElement]:
    headings = element.iterdescendants("h1", "h2", "h3", "h4")
    found = list(islice(filter(_ADDRESS, headings), _MOST_LEADS + 1))
    return found or _TITLED_LINKS(element)[: _MOST_LEADS + 1]


def _title_and_link(first: Node, row: Cells, document: Document) -> tuple[str, str] | None:
    """The columns that have the text and the address of the record's longest link."""
    links = [node for node in first.media if node.tag == "a" and node.has_text]
    if not links:
        return None
    main = max(links, key=lambda node: len(node.text))
    address = document.absolute(main.element.get("href", ""))
    title = next(
        (name for name, value in row.items() if value and value in main.text.split("\n")), ""
    )
    link = next((name for name, value in row.items() if value and value == address), "")
    return (title, link) if title and link else None


def _fill(
    row: Cells,
    box: Node,
    title: Value,
    columns: Sequence[Column],
    rows: Sequence[Mapping[str, Value]],
    document: Document,
) -> bool:
    """Give the other columns their values, and tell whether the box has what records have."""
    if box.end - box.start > _MOST_PIECES:
        return False
    parts = [node for node in _values_in(box) if node.text != title]
    open_columns = [c for c in columns if row[c.name] is None and SECTION not in c.sources]
    texts = [c for c in open_columns if c.kind == "text" and c.sources[0].aspect not in ATTRIBUTES]
    pairs = [
        (column.distance([text]), number, place, text)
        for number, column in enumerate(texts)
        for place, part in enumerate(parts)
        if isinstance(text := without_label(part.text, column.label), str)
        and broad_kind(kind_of(text)) == broad_kind(column.holds)
    ]
    used = set()
    for distance, number, place, text in sorted(pairs):
        column = texts[number]
        if distance < _FARTHEST and row[column.name] is None and place not in used:
            row[column.name] = [text] if column.is_list else text
            used.add(place)
    for column in open_columns:
        found = None
        if column.kind == "image":
            images = (image_address(node.element) for node in box.media if node.tag == "img")
            found = next((document.absolute(image) for image in images if image), None)
        elif column.sources[0].aspect == "datetime":
            found = next(iter(box.element.xpath("descendant::*/@datetime")), None)
        if found and found not in row.values():
            row[column.name] = [str(found)] if column.is_list else str(found)
    usual = [c.name for c in texts if all(other[c.name] for other in rows)]
    return 2 * sum(row[name] is not None for name in usual) > len(usual) > 0


def _values_in(node: Node) -> Iterator[Node]:
    """Its lines of running text, and the elements that have one value."""
    is_text = any(child.tag == TEXT and len(child.text) > 4 for child in node.children)
    if node.has_text and (not node.children or (is_text and node.tag == "p")):
        yield node
    else:
        for child in node.children:
            yield from _values_in(child)
