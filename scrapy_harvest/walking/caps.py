"""Which lists may be capped, and whether other passes have made up for a list that fell short."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from harvest_core.rows.coverage import Verdict
from harvest_core.rows.lists import PAST_A_CAP
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.walking.accounts import Account, ListAccount
from scrapy_harvest.walking.walk import Pass, search_at

#: A list that ends at a multiple of these may be cut there: with no total, and with one.
ROUND, ROUND_TOTAL = 50, 1000
_REFUSED = ("status 400", "status 403", "status 404", "status 422")


def capped_lists(accounts: Sequence[Account], records: int) -> Iterator[tuple[Pass, bool]]:
    """The pass that would get past each one's cap, and whether that is proven."""
    for account in accounts:
        way = account.its.way
        if account.is_sampled or way.by is not By.LISTS or not account.new:
            continue
        for one in sorted(account.lists, key=lambda one: -one.stated):
            is_proven = _is_cut(one)
            if (is_proven or _is_round(one)) and not is_made_up_for(
                one, account, accounts, records
            ):
                yield search_at(way.search or one.url, render=way.render), is_proven


def search_for(one: ListAccount, own: Account, accounts: Sequence[Account]) -> Account | None:
    """The planner's pass over a list, if it has given rows."""
    url = own.its.way.search or one.url
    return next(
        (a for a in accounts if a.search and a.search.rows and a.its.way.start == url), None
    )


def is_made_up_for(
    one: ListAccount | None, own: Account, accounts: Sequence[Account], records: int
) -> bool:
    """By the planner, by reaching the site's total, or by a sound pass that has all the records.

    With no list, it is asked for a pass that has lost some page.
    """
    if one and one.stated > records:
        return False
    if one and (search := search_for(one, own, accounts)) and search.has_ended:
        return True
    largest = max((its.stated for account in accounts for its in account.lists), default=0)
    if largest == records and (not one or one.coverage.rows < records):
        return True
    # Two lists may be cut alike, so another must show more. A sitemap is made otherwise.
    sound = (a for a in accounts if a is not own and a.has_ended and len(a.records) == records)
    has_more = records > len(own.records)
    return any(
        a.its.way.by is By.SITEMAP or (has_more and a.its.way.by is not By.LINKS) for a in sound
    )


def _is_cut(one: ListAccount) -> bool:
    """A page that failed for a while is no cap, but one that the site refuses may be."""
    coverage = one.coverage
    if coverage.verdict.is_success:
        return False
    faults = [fault["reason"] for fault in coverage.failed]
    if faults:
        return any(status in fault for fault in faults for status in _REFUSED)
    return coverage.verdict is Verdict.INCOMPLETE or any(
        PAST_A_CAP in text for text in coverage.reasons
    )


def _is_round(one: ListAccount) -> bool:
    rows, sizes = one.coverage.rows, {page.shown for page in one.pages if page.new}
    return rows > 0 and len(sizes) == 1 and not rows % (ROUND_TOTAL if one.stated else ROUND)
