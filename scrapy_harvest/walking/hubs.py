"""Which of a page's links lead on towards a way's lists.

A way's steps name places in pages. All links at such a place are followed, so that a new category
is found. Those that keep leading nowhere, such as a calendar's days or each project's "Wiki" tab,
are given up by their shape or their last word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from scrapy_deepweb.sources.addresses import first_page
from scrapy_harvest.site.addresses import is_below, names_in, path_of, query_of, shape_of
from scrapy_harvest.site.harm import is_a_door, may_act
from scrapy_harvest.site.links import Link, in_lanes
from scrapy_harvest.site.web import Fetched
from scrapy_harvest.walking.walk import Pass, Walk

#: The pages that links with one last word may cost, and those of one shape, while none leads on.
BY_WORD, BY_SHAPE = 3, 20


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
    is_a_dead_end = not records and level == len(way.follow) and bool(path_of(page.url))
    for links in in_lanes(page.links, bounds.volatile).values():
        for link in links:
            url = link.url
            if url in records or first_page(url) != url:
                continue
            names = names_in(url, bounds.volatile)
            later = enumerate(way.follow[max(level - 1, 0) :], max(level, 1))
            reached = next(
                (n for n, step in later if (step.place, step.parameters) == (link.place, names)), 0
            )
            is_like = url.startswith(way.like) and names == way.follow[-1].parameters
            is_child = (
                is_a_dead_end
                and not query_of(url)
                and is_below(url, page.url)
                and not link.is_aside
            )
            if not (reached or is_like or is_child) or (
                not reached and walk.reader.addresses.fit(url) > 1
            ):
                continue
            if _may_follow(walk, link, is_named=is_like) and bounds.admits(
                link, len(links), page.url
            ):
                sorts = [(f"{its.name} {link.place} {shape_of(url, bounds.volatile)}", BY_SHAPE)]
                sorts += (
                    (f"{its.name} {link.place} /{word}", BY_WORD)
                    for word in path_of(url)[-1:]
                    if word not in on_trail and not names
                )
                yield Hub(url, reached or len(way.follow), sorts if url not in way.trail else [])


def _may_follow(walk: Walk, link: Link, *, is_named: bool) -> bool:
    if walk.web.is_filtered(link.url):
        walk.shelf.count("filtered", 1)
    if not walk.web.allows(link.url) or walk.bounds.skips(link.url) or is_a_door(link.url):
        return False
    return not may_act(link.url, "" if is_named else link.label, is_named=is_named)
