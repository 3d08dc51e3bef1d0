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
from scrapy_harvest.walking.accounts import Account
from scrapy_harvest.walking.caps import is_made_up_for
from scrapy_harvest.walking.walk import RECORD, Walk

#: If more of the listed pages are no records, the test of a record is in doubt.
MOST_UNLIKE = 0.2
_PAST_A_CAP = "No search or filter of the site gets past that. Give the URLs of narrower lists."
_AGAIN = "Run it again later; with --state, only what failed is fetched."


def judge(
    walk: Walk, accounts: Sequence[Account], doubts: Sequence[Doubt], *, is_stopped: bool
) -> Coverage:
    """`doubts` are those from outside the walk, such as a stop."""
    shelf, rows = walk.shelf, walk.shelf.count("records")
    total, teller = _total(accounts, rows)
    found = [*doubts, *_on_records(walk, rows)]
    if not (total or is_stopped):
        short = [*_on_passes(accounts, rows), *_on_overlaps(accounts, rows)]
        is_filtered = bool(shelf.count("filtered"))
        if is_filtered and short and not any(account.faults for account in accounts):
            short = [
                Doubt("--allow or --deny left out some of the site.", Verdict.INCOMPLETE, True)
            ]
        found += short
    if not rows and not found:
        found.append(Doubt("No record was found. Look at the ways with --plan."))
    found = list(dict.fromkeys(found))
    if len(found) > MAX_REASONS:
        rest = found[MAX_REASONS:]
        more = Doubt(
            f"And {counted(len(rest), 'more doubt')}.", is_limit=all(x.is_limit for x in rest)
        )
        found[MAX_REASONS:] = [more]
    if total:
        reason = f"All {counted(rows, 'record')} that {teller} states were found."
        whole = Coverage(Verdict.COMPLETE, (reason, *_checks(accounts, teller)), rows, total)
    else:
        reasons = _how_it_ended(accounts), *(_checks(accounts) or [_UNCHECKED])
        whole = Coverage(
            Verdict.PROBABLY_COMPLETE, reasons, rows, assumptions=_assumed(walk, accounts)
        )
    return judged(found, whole)


_UNCHECKED = "The site has no second way to check that by."


def _total(accounts: Sequence[Account], rows: int) -> tuple[int | None, str]:
    """The stated total that the records reach, unless a list may hide others or states more."""
    totals = [(one.stated, a) for a in accounts for one in a.lists]
    totals += ((a.search.total or 0, a) for a in accounts if a.search)
    total, account = max(totals, key=lambda pair: pair[0], default=(0, None))
    is_checked = all(a.is_begun and not (a.faults and a.its.view) for a in accounts)
    if account and rows == total > 0 and is_checked and not _has_lost_lists(account):
        return total, account.its.in_words
    return None, ""


def _has_lost_lists(account: Account) -> bool:
    """One category's total is not the site's, if the others could not be read."""
    return bool(account.faults) or any(
        not one.coverage.verdict.is_success and one.stated != max(x.stated for x in account.lists)
        for one in account.lists
        if not account.is_sampled
    )


def _on_records(walk: Walk, rows: int) -> Iterator[Doubt]:
    shelf = walk.shelf
    if lost := sorted(text for _, (job, _, text) in shelf.items("fault") if job == RECORD):
        pages = "page of 1 record" if len(lost) == 1 else f"pages of {len(lost):,} records"
        yield Doubt(
            f"The {pages} could not be read, as {lost[0]}. Rows or their fields are missing. {_AGAIN}"
        )
    if (unlike := shelf.count("unlike")) > max(2, MOST_UNLIKE * (rows + unlike)):
        yield Doubt(
            f"The lists link to {counted(unlike, 'page')} unlike the records', as "
            f"{shelf.get('samples', 'unlike')}. If those are wanted, give one as the --example."
        )


def _on_passes(accounts: Sequence[Account], rows: int) -> Iterator[Doubt]:
    for account in accounts:
        name = account.its.in_words
        is_relied_on = bool(account.new) or account is accounts[0]
        for one in account.lists:
            coverage = one.coverage
            is_short = not coverage.verdict.is_success and not account.is_sampled
            if not (is_short and (is_relied_on or coverage.failed)) and one.stated <= rows:
                continue
            if is_made_up_for(one, account, accounts, rows) or (
                not is_relied_on
                and one.stated <= rows
                and not account.its.view
                and account.its.way.by is not By.LISTS
            ):
                continue
            searched = [
                a.search
                for a in accounts
                if a.search and a.search.rows and a.its.way.start == one.url
            ]
            if not searched:
                text = " ".join(coverage.reasons).replace(PAST_A_CAP, _PAST_A_CAP)
                prefix = "" if one.pages[0].url in text else f"At {one.pages[0].url}: "
                verdict = Verdict.INCOMPLETE if coverage.verdict.is_success else coverage.verdict
                yield Doubt(prefix + text, verdict, coverage.is_limited)
            elif searched[0].verdict.is_success:
                yield Doubt(
                    f"{one.pages[0].url} states {one.stated:,} records; found: {rows:,}. {_PAST_A_CAP}",
                    Verdict.INCOMPLETE,
                )
        search = account.search
        is_due = (
            search and (search.rows or account is accounts[0]) and not search.verdict.is_success
        )
        if (account.faults or account.is_cut or is_due) and is_made_up_for(
            None, account, accounts, rows
        ):
            continue
        if search and is_due:
            yield Doubt(f"In {name}: {' '.join(search.reasons)}", search.verdict)
        if account.faults:
            yield Doubt(
                f"Cannot read {counted(len(account.faults), 'page')} of {name}, as {account.faults[0]}. {_AGAIN}"
            )
        if account.is_cut:
            yield Doubt(
                f"The links of {name} go on with no new records, and were left. --deny can keep out those that never end."
            )


def _on_overlaps(accounts: Sequence[Account], rows: int) -> Iterator[Doubt]:
    ways = [a for a in accounts if a.its.way.by is not By.LINKS]
    for links in (a for a in accounts if a.its.way.by is By.LINKS and a.new):
        if not any(a.records for a in ways):
            yield Doubt(
                "The records were found only by the links between them, so any that no page links to is missing. Give the URL of a list."
            )
        elif alone := len(links.records.difference(*(a.records for a in ways))):
            yield Doubt(
                f"Links between pages led to {counted(alone, 'record')} that no list has, so there may be more. Give the URL of a list that has them."
            )
    if any(len(a.records) == rows for a in ways):
        return
    parts: dict[str, tuple[Account, set[int]]] = {}  # a way's views are parts of it
    for account in (a for a in ways if a.records and not a.is_sampled):
        parts.setdefault(account.its.name.partition(" ")[0], (account, set()))[1].update(
            account.records
        )
    if any(len(records) == rows for _, records in parts.values()):
        return
    largest = sorted(parts.values(), key=lambda pair: -len(pair[1]))[:2]
    for (one, own), (other, its) in combinations(largest, 2):
        both = len(own & its)
        missed = len(own - its) * len(its - own) / both if both else 0
        # A few in common are records that two sections share, and not a second sample of one whole.
        if missed >= 1 and 4 * both >= len(its):
            yield Doubt(
                f"Of {one.its.in_words} and {other.its.in_words}, each has records that the other "
                f"lacks, so about {round(missed):,} may be in neither. Give the URL of a fuller list."
            )


def _how_it_ended(accounts: Sequence[Account]) -> str:
    used = [a for a in accounts if a.new]
    names = [f"{a.its.in_words} ({a.new:,})" if len(used) > 1 else a.its.in_words for a in used]
    return f"The records come from {_joined(names)}, read to the end."


def _checks(accounts: Sequence[Account], teller: str = "") -> list[str]:
    """What the passes that gave nothing new have confirmed, and any that gave all over again."""
    checks = [
        a
        for a in accounts
        if not a.new and not a.its.view and a.records and a.its.in_words != teller
    ]
    checks.sort(key=lambda a: (a.its.way.by is By.LINKS, -len(a.records)))
    named = [
        f"{'a sample of ' * a.is_sampled}{a.its.in_words} ({counted(len(a.records), 'record')})"
        for a in checks[:2]
    ]
    if named:
        return [f"Checked against {_joined(named)}, with nothing new."]
    used = [a for a in accounts if a.new]
    if len(used) > 1 and used[0].records <= used[-1].records:
        return [
            f"Checked against {used[0].its.in_words}, whose records are all in {used[-1].its.in_words}."
        ]
    return []


def _assumed(walk: Walk, accounts: Sequence[Account]) -> tuple[str, ...]:
    texts = [text for a in accounts if a.new and a.search for text in a.search.assumptions]
    texts = texts or ["No record is hidden from all of these; the site states no total for them."]
    if forbidden := walk.shelf.count("forbidden"):
        sample = walk.shelf.get("samples", "forbidden")
        texts.append(
            f"robots.txt bars {counted(forbidden, 'link')}, as {sample}, with no other records."
        )
    return tuple(dict.fromkeys(texts))


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
