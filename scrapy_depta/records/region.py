"""Where a list's records are on a page, in a form that can be kept for other pages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node, Tree, group
from scrapy_depta.records.cuts import Cut, Extent
from scrapy_depta.records.frames import text_key, without_frames, without_headers
from scrapy_depta.records.headers import header_rows
from scrapy_depta.records.locator import tag_test
from scrapy_depta.records.views import without_carousels, without_clones, without_second_views

_DEEPEST_IN_A_FRAGMENT = 12
_OUTSIDE_MENUS = (
    "[not(ancestor-or-self::*[self::nav or self::aside or self::footer"
    " or contains(@class, 'pagination') or contains(@class, 'pager')])]"
)
_CLASS_TEST = re.compile(
    r"\[contains\(concat\(' ', normalize-space\(@class\), ' '\), ' ([\w-]+) '\)\]"
)
_NAMED_START = re.compile(r"(^|\| )//(?=[\w-]+\[(?:@id=|contains\())")
_TBODY = re.compile(r"(?<!/)/tbody(?:\[1\])?(?=/| \||$)")
_BEFORE_ROW = re.compile(r"(?<!/)(?=/tr(?:[\[/]|$))")


@lru_cache(maxsize=512)
def compiled(xpath: str) -> XPath:
    # A plain search of the attribute rules out most elements at a fraction of the cost.
    xpath = _CLASS_TEST.sub(r"[contains(@class, '\1')]\g<0>", xpath)
    # libxml2 takes "//" before a predicate as two steps, the first of which lists every node.
    xpath = _NAMED_START.sub(r"\1/descendant::", xpath)
    return XPath(xpath, regexp=False, smart_strings=False)


@dataclass(frozen=True)
class Region:
    containers: str  # an XPath
    cut: Cut
    nested: bool = False  # records hold records, as replies do in a thread
    header: str = ""  # the text of a header that is marked up like a record

    def find_containers(self, root: HtmlElement) -> list[HtmlElement]:
        found = compiled(self.containers)(root)
        return [e for e in found if isinstance(e, HtmlElement)] if isinstance(found, list) else []

    def records(self, root: HtmlElement) -> list[Node]:
        """All that might be records, in page order."""
        tree, containers = Tree(), outermost(self.find_containers(root))
        if not self.nested:
            return self.records_in(map(tree.build, containers))
        opener = self.cut.opener
        elements = [
            element
            for container in containers
            for element in container.iterdescendants(opener.tag)
            if not opener.class_name or opener.class_name in element.get("class", "").split()
        ]
        replies = set(elements)
        return [group([tree.build(element, without=replies)]) for element in elements]

    def in_fragments(self) -> Iterator[Region]:
        """A fragment has its records at any depth, in some of their containers or in none."""
        tag = self.cut.opener.tag
        holds = f"[{tag_test(tag)}]" if tag and tag != TEXT else ""
        for depth in range(2, _DEEPEST_IN_A_FRAGMENT):
            yield replace(self, containers="/*" * depth + holds + _OUTSIDE_MENUS)

    def with_other_tbody(self) -> Region:
        """A browser saves a page with the `tbody` elements that its source left out."""
        path = _TBODY.sub("", self.containers)
        if path == self.containers:
            path = _BEFORE_ROW.sub("/tbody", path)
            path = f"({path})/tbody" if self.cut.opener.tag == "tr" else path
        return replace(self, containers=path)

    def records_in(self, containers: Iterable[Node]) -> list[Node]:
        parts = []
        for container in without_second_views(list(containers)):
            found = without_frames(self.cut.records(container))
            if not found:
                continue
            if self.cut.extent is Extent.TURNED and text_key(found[0]) != self.header:
                continue  # its values would land in the wrong columns
            keys = {self.header, *(text_key(group([row])) for row in header_rows(found[:1]))} - {""}
            if found := without_headers(found, keys) if keys else found:
                parts.append((container, found))
        return without_clones([r for _, records in without_carousels(parts) for r in records])


def outermost(elements: Sequence[HtmlElement]) -> Sequence[HtmlElement]:
    if len(elements) < 2:
        return elements
    chosen = set(elements)
    return [element for element in elements if chosen.isdisjoint(element.iterancestors())]
