"""The verdict on a site.

- A total that a list states, and that the distinct records reach exactly, settles it.
- Otherwise a pass that gave records must have ended by itself, or another must make up for it.
- Two passes that overlap, and of which each has records that the other lacks, have likely both
  missed some: as many as the product of these, over the overlap. So have all passes, if links
  between pages lead to a record that none of them has.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from harvest_core.phrases import counted
from harvest_core.rows.coverage import Coverage, Doubt, Verdict, judged
from harvest_core.rows.lists import MAX_REASONS, PAST_A_CAP
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.walking.accounts import Account, ListAccount
from scrapy_harvest.walking.caps import is_made_up_for, search_for
from scrapy_harvest.walking.walk import RECORD, Walk

#: If more of the listed pages are no records, the test of a record is in doubt.
MOST_UNLIKE = 0.2
#: A check with fewer records is not worth naming.
MIN_CHECKED = 5
_PAST_A_CAP = "No search or filter of the site gets past that. Give the URLs of narrower lists."
_AGAIN = "Run it again later; with --state, only what failed is fetched."
_UNCHECKED = "The site has no second way to check that by."


def judge(
    walk: Walk, accounts: Sequence[Account], doubts: Sequence[Doubt], *, is_stopped: bool
) -> Coverage:
    """`doubts` are those from outside the walk, such as its stop."""
    rows = walk.shelf.count("records")
    teller = _teller(accounts, rows)
    found = [*doubts, *_on_records(walk, rows)]
    if not (teller or is_stopped):
        short = [*_on_passes(accounts, rows), *_on_layouts(walk), *_on_overlaps(accounts, rows)]
        has_failed = walk.shelf.has("left")
        if short and walk.shelf.count("filtered") and not has_failed:
            short = [
                Doubt("--allow or --deny left out some of the site.", Verdict.INCOMPLETE, True)
            ]
        found += short
    if not rows and not found:
        found.append(Doubt("No record was found. Look at the ways with --plan."))
    if len(found := list(dict.fromkeys(found))) > MAX_REASONS:
        text = f"And {counted(len(found) - MAX_REASONS, 'more doubt')}."
        found[MAX_REASONS:] = [Doubt(text, is_limit=all(x.is_limit for x in found[MAX_REASONS:]))]
    checks = _checks([account for account in accounts if account is not teller])
    if teller:
        reason = f"All {counted(rows, 'record')} that are stated by {teller.name} were found."
        return judged(found, Coverage(Verdict.COMPLETE, (reason, *checks), rows, rows))
    reasons, assumed = (
        (_how_it_ended(accounts), *(checks or [_UNCHECKED])),
        _assumed(walk, accounts),
    )
    return judged(found, Coverage(Verdict.PROBABLY_COMPLETE, reasons, rows, assumptions=assumed))


def _teller(accounts: Sequence[Account], rows: int) -> Account | None:
    """The pass that states the largest total, if the records reach just that."""
    totals = [(one.stated, a) for a in accounts for one in a.lists]
    totals += ((a.search.total or 0, a) for a in accounts if a.search)
    total, teller = max(totals, key=lambda pair: pair[0], default=(0, None))
    # One category's total is not the site's, if other lists or views could not be read.
    lists = (one for a in accounts for one in a.lists if a.its.view or a is teller)
    has_lost = any(one.coverage.failed and one.stated != total for one in lists)
    has_lost |= any(a.faults for a in accounts if a.its.view or a is teller)
    return (
        teller if rows == total > 0 and all(a.is_begun for a in accounts) and not has_lost else None
    )


def _on_records(walk: Walk, rows: int) -> Iterator[Doubt]:
    shelf = walk.shelf
    if lost := sorted(text for _, (job, _, text) in shelf.items("fault") if job == RECORD):
        pages = "page of 1 record" if len(lost) == 1 else f"pages of {len(lost):,} records"
        yield Doubt(
            f"The {pages} could not be read, as {lost[0]}. Rows or their fields are missing. "
            f"{_AGAIN}"
        )
    if (unlike := shelf.count("unlike")) > max(2, MOST_UNLIKE * (rows + unlike)):
        yield Doubt(
            f"The lists link to {counted(unlike, 'page')} unlike the records', as "
            f"{shelf.get('samples', 'unlike')}. If those are wanted, give one as the --example."
        )


def _on_layouts(walk: Walk) -> Iterator[Doubt]:
    if unread := [url for url, _ in walk.shelf.items("unread")]:
        yield Doubt(
            f"{counted(len(unread), 'list')} in another layout may have more, as {unread[0]}. "
            "Give each as a URL of its own."
        )


def _on_passes(accounts: Sequence[Account], rows: int) -> Iterator[Doubt]:
    for account in accounts:
        for one in account.lists:
            if _falls_short(one, account, accounts, rows):
                yield _on_list(one, search_for(one, account, accounts), rows)
        search = account.search
        if search and (search.verdict.is_success or not (account.new or account is accounts[0])):
            search = None
        if not (search or account.faults or account.is_cut) or is_made_up_for(
            None, account, accounts, rows
        ):
            continue
        if search:
            yield _on_search(account)
        if faults := account.faults:
            yield Doubt(
                f"Cannot read {counted(len(faults), 'page')} of {account.name}, as {faults[0]}. "
                f"{_AGAIN}"
            )
        if account.is_cut:
            yield Doubt(
                f"The links of {account.name} go on with no new records, and were left. "
                "--deny can keep out those that never end."
            )


def _falls_short(one: ListAccount, own: Account, accounts: Sequence[Account], rows: int) -> bool:
    """A check need not end well, unless a page that failed may have had records."""
    is_relied_on = (own.new or own is accounts[0]) and not own.is_sampled
    has_lost = one.coverage.failed and own.its.way.by is By.LISTS
    is_short = not one.coverage.verdict.is_success and (is_relied_on or has_lost)
    return bool(is_short or one.stated > rows) and not is_made_up_for(one, own, accounts, rows)


def _on_list(one: ListAccount, searched: Account | None, rows: int) -> Doubt:
    url, coverage = one.pages[0].url, one.coverage
    if one.stated > rows and not coverage.failed:
        text = (
            f"{url} states {one.stated:,} records; found: {rows:,}, missing: {one.stated - rows:,}."
        )
        return Doubt(f"{text} {_PAST_A_CAP}", Verdict.INCOMPLETE)
    if searched and searched.new:
        return _on_search(searched)
    text = " ".join(coverage.reasons).replace(PAST_A_CAP, _PAST_A_CAP)
    return Doubt(
        text if url in text else f"At {url}: {text}", coverage.verdict, coverage.is_limited
    )


def _on_search(account: Account) -> Doubt:
    """The planner's last sentence is its advice, in the options of its own command."""
    assert account.search
    reasons = account.search.reasons[:-1] or account.search.reasons
    advice = "Run it again, or steer the search with the hints of scrapy deepweb."
    return Doubt(f"In {account.name}: {' '.join(reasons)} {advice}", account.search.verdict)


def _on_overlaps(accounts: Sequence[Account], rows: int) -> Iterator[Doubt]:
    ways = [a for a in accounts if a.its.way.by is not By.LINKS]
    for links in (a for a in accounts if a.its.way.by is By.LINKS and a.new):
        if alone := len(links.records.difference(*(a.records for a in ways))):
            yield Doubt(
                f"Links between pages led to {counted(alone, 'record')} that no list has, and any "
                "that no page links to is missing. Give the URL of a list that has them."
            )
    parts: dict[str, tuple[Account, set[int]]] = {}  # a way's views are parts of it
    for account in (a for a in ways if a.records and not a.is_sampled):
        parts.setdefault(account.its.name.partition(" ")[0], (account, set()))[1].update(
            account.records
        )
    largest = sorted(parts.values(), key=lambda pair: -len(pair[1]))[:2]
    for (one, own), (other, its) in combinations(largest, 2):
        both = len(own & its)
        missed = len(own - its) * len(its - own) / both if both else 0
        # A few in common are records that two sections share, and not a second sample of one whole.
        if missed >= 1 and 4 * both >= len(its):
            yield Doubt(
                f"Of {one.name} and {other.name}, each has records that the other lacks, so about "
                f"{round(missed):,} may be in neither. Give the URL of a fuller list."
            )


def _how_it_ended(accounts: Sequence[Account]) -> str:
    used = [a for a in accounts if a.new]
    names = [f"{a.name} ({a.new:,})" if len(used) > 1 else a.name for a in used]
    return f"The records come from {_joined(names)}, read to the end."


def _checks(accounts: Sequence[Account]) -> list[str]:
    """What the passes that gave nothing new have confirmed, or one that gave all over again."""
    checks = [a for a in accounts if not (a.new or a.its.view) and len(a.records) >= MIN_CHECKED]
    checks.sort(key=lambda a: (a.its.way.by is By.LINKS, -len(a.records)))
    named = [
        f"{'a sample of ' * a.is_sampled}{a.name} ({counted(len(a.records), 'record')})"
        for a in checks[:2]
    ]
    if named:
        return [f"Checked against {_joined(named)}, with nothing new."]
    used = [a for a in accounts if a.new and not a.its.view]
    if len(used) > 1 and used[0].records <= used[-1].records:
        return [f"Checked against {used[0].name}, all of whose records are in {used[-1].name}."]
    audits = (text for a in used if a.search for text in a.search.reasons if "again" in text)
    return list(audits)[:1]


def _assumed(walk: Walk, accounts: Sequence[Account]) -> tuple[str, ...]:
    texts = [text for a in accounts if a.new and a.search for text in a.search.assumptions]
    texts = texts or ["No record is hidden from all of these; the site states no total for them."]
    if closed := [url for url, _ in walk.shelf.items("forbidden")]:
        texts.append(
            f"No other record is behind the {counted(len(closed), 'link')} that the site or its "
            f"robots.txt bars, as {closed[0]}."
        )
    return tuple(dict.fromkeys(texts))


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
