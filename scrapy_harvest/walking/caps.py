"""Which lists may be capped, and whether other passes have made up for a list that fell short."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from harvest_core.rows.coverage import Verdict
from harvest_core.rows.lists import PAST_A_CAP
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.walking.accounts import Account, ListAccount

#: A list that ends at a multiple of these may be cut there: with no total, and with one.
ROUND, ROUND_TOTAL = 50, 1000
_REFUSED = ("status 400", "status 403", "status 404", "status 422")


def capped_lists(
    accounts: Sequence[Account], records: int
) -> Iterator[tuple[tuple[str, bool], bool]]:
    """Each one's address and whether it needs a browser, and whether its cap is proven."""
    for account in accounts:
        if account.is_sampled or account.its.way.by is not By.LISTS or not account.new:
            continue
        for one in sorted(account.lists, key=lambda one: -one.stated):
            is_proven = _is_cut(one)
            if (is_proven or _is_round(one)) and not is_made_up_for(
                one, account, accounts, records
            ):
                yield (one.url, account.its.way.render), is_proven


def is_made_up_for(
    one: ListAccount | None, own: Account, accounts: Sequence[Account], records: int
) -> bool:
    """By the planner, by reaching the site's total, or by a sound pass that has all and more."""
    if one and one.stated > records:
        return False
    if one and any(a.search and a.has_ended and a.its.way.start == one.url for a in accounts):
        return True
    largest = max((its.stated for account in accounts for its in account.lists), default=0)
    if largest == records and (not one or one.coverage.rows < records):
        return True
    sound = (a for a in accounts if a is not own and a.has_ended and a.its.way.by is not By.LINKS)
    is_short = not one or not one.coverage.verdict.is_success
    return any(
        len(a.records) == records
        and (is_short or records > len(own.records))
        and (a.its.way.by is By.SITEMAP or records > len(own.records))
        for a in sound
    )


def _is_cut(one: ListAccount) -> bool:
    """A page that failed for a while is no cap, but one that the site refuses may be."""
    coverage = one.coverage
    if coverage.verdict.is_success:
        return False
    faults = [fault["reason"] for fault in coverage.failed]
    if faults:
        return any(status in fault for fault in faults for status in _REFUSED) or not any(
            "Cannot fetch" in fault for fault in faults
        )
    return coverage.verdict is Verdict.INCOMPLETE or any(
        PAST_A_CAP in text for text in coverage.reasons
    )


def _is_round(one: ListAccount) -> bool:
    rows, sizes = one.coverage.rows, {page.shown for page in one.pages if page.new}
    return rows > 0 and len(sizes) == 1 and not rows % (ROUND_TOTAL if one.stated else ROUND)
