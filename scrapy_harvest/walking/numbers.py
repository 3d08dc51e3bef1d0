"""A pass through the numbers of records that are numbered in a row, as a tracker's are.

A list may hide records with no link or control that shows them. Then the gaps in the numbers do. A
few are tried, and all of them only if one of those is a record.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from scrapy_harvest.site.addresses import series_in
from scrapy_harvest.site.spreading import spread
from scrapy_harvest.walking.intake import Intake
from scrapy_harvest.walking.walk import Pass, Walk

TRIED = 6
#: A series has at least so many records, and they have this share of its numbers.
MIN_RECORDS, MIN_DENSITY = 10, 0.15
#: Past the last known number, so many are tried, and this share of all that numbers have given.
BEYOND, GROWTH = 5, 0.1
_AT_A_TIME = 1000


def try_numbers(walk: Walk, intake: Intake, its: Pass, *, tries_all: bool) -> bool:
    """Whether there is any to try that has not been."""
    urls = (url for url in _gaps(walk, its, tries_all=tries_all) if not walk.bounds.skips(url))
    chosen, new = filter(walk.web.allows, urls if tries_all else spread(list(urls), TRIED)), 0
    while some := list(islice(chosen, _AT_A_TIME)):
        new += intake.take_links(its, {"numbers": some}, is_listed=False, is_guess=True)
    return bool(new)


def _gaps(walk: Walk, its: Pass, *, tries_all: bool) -> Iterator[str]:
    beyond = BEYOND + int(GROWTH * walk.shelf.count(f"new {its.name}"))
    for (start, end), known in series_in(url for _, url in walk.shelf.items("record")).items():
        first = 1 if len(known) >= MIN_DENSITY * max(known) else min(known)
        if len(known) >= max(MIN_RECORDS, MIN_DENSITY * (max(known) - first)):
            numbers = range(first, max(known) + 1 + beyond * tries_all)
            yield from (f"{start}{n}{end}" for n in numbers if tries_all or n not in known)
