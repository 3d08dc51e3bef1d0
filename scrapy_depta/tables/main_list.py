"""Whether the list that a template has read is the one that its page is about."""

from __future__ import annotations

from lxml.etree import XPath

from scrapy_depta.records.consolation import is_consolation
from scrapy_depta.tables.content import Content
from scrapy_depta.tables.extracting import extract
from scrapy_depta.tables.layout import Layout
from scrapy_depta.tables.sources import holds
from scrapy_depta.tables.template import Table

_NEARLY_ALL = 0.8
_COUNT_ELEMENTS = XPath("count(descendant-or-self::*)", regexp=False)


def surroundings_of(table: Table, content: Content) -> int:
    if table.listed or not content.document:
        return 0
    sample = table.elements[:: len(table.elements) // 3 + 1]
    sizes = [_COUNT_ELEMENTS(element) for elements in sample for element in elements]
    return int(
        _COUNT_ELEMENTS(content.document.root) - sum(sizes) * len(table.elements) / len(sample)
    )


def only_consoles(table: Table, content: Content) -> bool:
    document = None if table.listed else content.document
    return bool(document and is_consolation(table.elements, document))


def has_other_list(layout: Layout, table: Table, content: Content) -> bool:
    """Whether the template's list is only a side dish here, as subcategories above products are."""
    surroundings = surroundings_of(table, content)
    if surroundings < 1.3 * layout.surroundings + 20:
        return False
    main = extract(content)
    if main is not None and not overlap(main, table):
        return True
    layout.surroundings = surroundings
    return False


def is_chance(table: Table, content: Content) -> bool:
    """Whether a template that may be another site's has only caught scraps of this page."""
    main = None if table.listed else extract(content)
    if main is None:
        return False
    if "@" not in table.template.place:  # bare tags, which any site may have
        return main.elements != table.elements
    return overlap(main, table) and len(table.rows) < _NEARLY_ALL * len(main.rows)


def is_beside_markup(table: Table, content: Content) -> bool:
    """Whether these records in data are not those of the page's main list."""
    main = extract(content) if content.document else None
    return bool(main and not overlap(main, table))


def is_same_list(one: Table, other: Table) -> bool:
    if one.listed and other.listed:
        return one.listed.records == other.listed.records
    return one.elements == other.elements


def overlap(one: Table, other: Table) -> bool:
    if one.listed and other.listed:
        return is_same_list(one, other)
    if listed := one.listed or other.listed:
        return holds(listed.records, other if one.listed else one)
    first, second = (
        {element for row in table.elements for element in row} for table in (one, other)
    )
    return any(
        not others.isdisjoint([element, *element.iterancestors()])
        for elements, others in ((first, second), (second, first))
        for element in elements
    )
