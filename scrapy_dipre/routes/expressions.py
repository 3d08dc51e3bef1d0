"""The data graph of fields that are named by regular expressions.

1. Fields are ranked by the first page of the crawl that shows them. A link counts only if it leads
   on to later fields, so links back and across join nothing, and the graph has no cycle.
2. Of a page's links, only those at the place that leads to most pages count, and none to a page
   that most of the site links to.
3. A link to a page that is not stored stands for that page, if links in the same markup count.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby

from harvest_core.page.urls import site_of

from ..patterns.markup import JOINER
from ..patterns.page import Step
from .data_graph import Link, Mark, Pages, Sheet, graph_of
from .routes import later_pages, unseen
from .skeletons import Branch, Fields, Node, Value

MIN_MENU_PAGES = 4
_Place = tuple[tuple[str, tuple[str, ...]], ...]


def expression_graph(pages: Pages, expressions: Sequence[re.Pattern[str]]) -> list[Node]:
    shown: dict[str, Fields] = {}
    ranks: dict[int, int] = {}
    linked: Counter[str | None] = Counter()
    for url in pages.urls():
        sheet = pages.load(url)
        if fields := frozenset(f for m in _matches(sheet, expressions) for f in m.node.fields):
            ranks = dict.fromkeys(fields, len(shown)) | ranks
            shown[url] = fields
            linked.update({pages.resolve(link.url) for link in sheet.links})
    menu_size = max(len(shown) / 2, MIN_MENU_PAGES)

    @cache
    def graph(url: str, wanted: Fields) -> Node | None:
        sheet = pages.load(url)
        marks = [mark for mark in _matches(sheet, expressions) if mark.node.fields <= wanted]
        last = max(ranks[field] for field in shown[url] & wanted)
        later = frozenset(field for field in wanted if ranks[field] > last)
        places: dict[tuple[Step, ...], dict[Link, str]] = defaultdict(dict)
        for link in sheet.links if later else ():
            target = pages.resolve(link.url) or ""
            theirs = shown.get(target, frozenset())
            if theirs & later and not shown[url] <= theirs and linked[target] <= menu_size:
                path = sheet.page.path(link.element)
                places[tuple(Step(step.tag, (), "") for step in path)][link] = target
        best = max(places.values(), key=lambda links: len(set(links.values())), default={})
        targets, onward = set(best.values()), counted[later]
        for link, target in best.items():
            reached.add(target)
            if node := graph(target, later):
                onward.setdefault(_place(sheet, link), set()).update(node.fields)
                if _is_list(node):
                    rest = [x for x in later_pages(pages, target, targets) if x in shown]
                    reached.update(rest)
                    more = (graph(x, later) for x in rest if shown[x] & later)
                    node = Branch((node, *filter(None, more)))
                marks.append(Mark(sheet.order[link.element], link.element, node))
        for link in sheet.links if later else ():
            if site_of(link.url) == sheet.page.site and not pages.resolve(link.url):
                if node := unseen(sorted(onward.get(_place(sheet, link), ()))):
                    marks.append(Mark(sheet.order[link.element], link.element, node))
                else:
                    passed_over.add((later, _place(sheet, link)))
        return graph_of(sheet, marks)

    def read_site() -> list[Node]:
        graph.cache_clear()
        reached.clear()
        roots = {url: graph(url, frozenset(ranks)) for url in tops if url not in reached}
        return [node for url, node in roots.items() if node and url not in reached]

    reached: set[str] = set()
    counted: dict[Fields, dict[_Place, set[int]]] = defaultdict(dict)
    passed_over: set[tuple[Fields, _Place]] = set()
    tops = sorted(shown, key=lambda url: min(ranks[field] for field in shown[url]))
    roots = read_site()
    # A later page may have shown where the links of an earlier one lead.
    return read_site() if any(place in counted[later] for later, place in passed_over) else roots


def _place(sheet: Sheet, link: Link) -> _Place:
    return tuple((step.tag, step.classes) for step in sheet.page.path(link.element))


def _is_list(node: Node) -> bool:
    return isinstance(node, Branch) and any(len(group) > 1 for group in node.groups.values())


def _matches(sheet: Sheet, expressions: Sequence[re.Pattern[str]]) -> Iterator[Mark]:
    runs = sheet.page.runs
    for _, group in groupby(range(len(runs)), lambda index: runs[index].line):
        first, *rest = group
        texts = [runs[first].text, *(" " * runs[i].spaced + runs[i].text for i in rest)]
        line, ends = "".join(texts), list(accumulate(map(len, texts)))
        found = [
            (match.span(match.lastindex or 0), field)
            for field, expression in enumerate(expressions)
            for match in expression.finditer(line)
        ]
        ends_of: dict[int, int] = {}
        for (start, end), field in sorted(found):
            continues = bool(JOINER.fullmatch(line[ends_of.get(field, start) : start].strip()))
            ends_of[field] = end
            if text := line[start:end].strip():
                run = first + bisect_right(ends, start)
                value = Value(field, text, sheet.page.url)
                yield Mark(sheet.run_positions[run], runs[run].element, value, False, continues)
