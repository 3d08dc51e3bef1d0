"""Which of a page's links lead on towards a way's lists.

A way's steps name places in pages. All links at such a place are followed, so that a new category
is found. Those that keep leading nowhere, such as a calendar's days or each project's "Wiki" tab,
are given up by their shape or their last word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from sys import maxsize
from typing import NamedTuple

from scrapy_deepweb.sources.addresses import first_page
from scrapy_harvest.recipes.recipe import Step, WayIn
from scrapy_harvest.site.addresses import is_below, names_in, path_of, shape_of
from scrapy_harvest.site.harm import is_a_door, may_act
from scrapy_harvest.site.links import Link, in_lanes
from scrapy_harvest.site.web import Fetched
from scrapy_harvest.walking.walk import Pass, Walk

#: The pages that links with one last word may cost, and those of one shape, while none leads on.
BY_WORD, BY_SHAPE = 3, 20
_COMPARED = 9


class Hub(NamedTuple):
    url: str
    level: int  # how many of the way's steps lie behind it
    #: What it has in common with other links, each with the patience for it.
    sorts: list[tuple[str, int]]


def hubs_on(
    walk: Walk, its: Pass, page: Fetched, level: int, records: Collection[str]
) -> Iterator[Hub]:
    """`records` are the page's links to records."""
    way, bounds = its.way, walk.bounds
    on_trail = {word for url in way.trail for word in path_of(url)[-1:]}
    # Where a list was due, there may be links to its parts instead.
    is_due = level == len(way.follow) and (walk.is_like(way, page.url) or not way.like)
    has_parts = is_due and not records and bool(path_of(page.url))
    for links in in_lanes(page.links, bounds.volatile).values():
        for link in (one for one in links if one.url not in records):
            url, names = link.url, names_in(link.url, bounds.volatile)
            reached = step_of(way, level, Step(link.place, names))
            is_like = walk.is_like(way, url) and names == way.follow[-1].parameters
            is_a_part = has_parts and not (names or link.is_aside) and is_below(url, page.url)
            if not (reached or ((is_like or is_a_part) and walk.reader.addresses.fit(url) < 2)):
                continue
            is_within = first_page(url) == url and bounds.admits(link, len(links), page.url)
            if is_within and _may_follow(walk, link, is_like and _is_named(link, links, way)):
                sorts = [(f"{its.name} {link.place} {shape_of(url, bounds.volatile)}", BY_SHAPE)]
                words = (word for word in path_of(url)[-1:] if word not in on_trail and not names)
                sorts += ((f"{its.name} {link.place} /{word}", BY_WORD) for word in words)
                if url in way.trail:
                    sorts = [(sort, maxsize) for sort, _ in sorts]
                yield Hub(url, reached or len(way.follow), sorts)


def step_of(way: WayIn, level: int, step: Step) -> int:
    """The level that such a link leads to: a later one, or this one again. 0 if it is no step."""
    levels = [*range(level + 1, len(way.follow) + 1), level]
    return next((n for n in levels if n and way.follow[n - 1] == step), 0)


def _is_named(link: Link, lane: Sequence[Link], way: WayIn) -> bool:
    """Below a category, a word may name a part of it, or be one of a row of commands."""
    if len(path_of(link.url)) <= len(path_of(way.sample)):
        return True
    others = lane[:_COMPARED]
    return 2 * sum(may_act(one.url, one.label) for one in others) < len(others)


def _may_follow(walk: Walk, link: Link, is_named: bool) -> bool:
    if walk.web.is_filtered(link.url):
        walk.shelf.count("filtered", 1)
    if not walk.web.allows(link.url) or walk.bounds.skips(link.url) or is_a_door(link.url):
        return False
    return not may_act(link.url, "" if is_named else link.label, is_named=is_named)
