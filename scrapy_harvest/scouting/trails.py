"""How each page that the scout has opened is reached from the start page."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from scrapy_harvest.scouting.seen import Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.site.links import Link


class Leg(NamedTuple):
    link: Link
    lane: list[Link]  # on the link's page
    page: Seen


Trail = tuple[Leg, ...]


def trails_in(survey: Survey, records: Collection[Seen]) -> dict[Seen, Trail]:
    """The shortest, by the lane that has most links, and through no record's page or tool."""
    trails: dict[Seen, Trail] = {survey.start: ()}
    for takes_tools in (False, True):
        _extend(trails, survey, records, takes_tools=takes_tools)
    return trails


def is_plain(trail: Trail | None) -> bool:
    """Whether it is the way by which a visitor would come."""
    return trail is not None and not any(leg.link.is_discouraged for leg in trail)


def _extend(
    trails: dict[Seen, Trail], survey: Survey, records: Collection[Seen], *, takes_tools: bool
) -> None:
    waiting = deque(trails)
    while waiting:
        page = waiting.popleft()
        for lane in sorted(page.lanes.values(), key=lambda links: -len(links)):
            for link in (one for one in lane if takes_tools or not one.is_discouraged):
                there = survey.page_at(link.url)
                is_new = there and there not in trails and there not in records
                if there and is_new and survey.may_follow(link, lane, page):
                    trails[there] = (*trails[page], Leg(link, lane, there))
                    waiting.append(there)
