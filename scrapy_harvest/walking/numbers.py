"""A pass through the numbers of records that are numbered in a row, as a tracker's are.

A list may hide records with no link or control that shows them. Then the gaps in the numbers do. A
few are tried, and all of them only if one of those is a record.
"""

from __future__ import annotations

from scrapy_harvest.site.addresses import series_in
from scrapy_harvest.site.spreading import spread
from scrapy_harvest.walking.intake import Intake
from scrapy_harvest.walking.walk import Pass, Walk

TRIED = 6
#: A series has at least so many records, and they have this share of its numbers.
MIN_RECORDS, MIN_DENSITY = 10, 0.15
#: So many numbers past the last known one are tried too.
BEYOND = 5


def try_numbers(walk: Walk, intake: Intake, its: Pass, *, tries_all: bool) -> bool:
    """Whether there is any to try that has not been."""
    gaps: list[str] = []
    for (start, end), known in series_in(url for _, url in walk.shelf.items("record")).items():
        first = 1 if len(known) >= MIN_DENSITY * max(known) else min(known)
        if len(known) >= max(MIN_RECORDS, MIN_DENSITY * (max(known) - first)):
            numbers = range(first, max(known) + 1 + BEYOND * tries_all)
            gaps += (f"{start}{n}{end}" for n in numbers if tries_all or n not in known)
    urls = [url for url in gaps if walk.web.allows(url) and not walk.bounds.skips(url)]
    chosen = urls if tries_all else spread(urls, TRIED)
    return bool(intake.take_links(its, {"numbers": chosen}, is_listed=False, is_guess=True))
