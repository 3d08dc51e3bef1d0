"""No claim without a check, and no work once the job is done."""

import random
import re
from dataclasses import replace

import pytest

from forms.tables import Table, choice
from forms.test_planner import got_all_once, shop
from scrapy_deepweb.planning import Blank, Order, Page, Range, Switch, Text, Verdict


@pytest.mark.parametrize("field", ["colour", "size", "price"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_few_old_rows_with_no_value_are_found(field, is_sorted):
    table = shop(count=401, totals="none")
    if is_sorted:
        table.rows.sort(key=lambda row: row["price"])
    for row in table.rows[-3:]:
        row[field] = None
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE
    assert field not in " ".join(coverage.assumptions)


def test_a_large_table_is_sampled_and_the_bound_is_told():
    table = shop(count=6001, cap=200, page_size=50, totals="none")
    _, coverage = table.crawl()
    seen, bound = re.search(r"gave (\d+) records again.* under (.*)%", coverage.reasons[1]).groups()
    assert int(seen) >= 300
    assert float(bound) == pytest.approx(300 / int(seen), abs=0.05)
    assert 0 < sum(not ask.query.fixes("price") for ask, _ in table.told) < 40


def test_an_audit_that_keeps_finding_records_means_no_claim():
    table = shop(count=3001, totals="none", hidden=("colour", "size", "price"))
    for n, row in enumerate(table.rows[100::7]):
        row[("colour", "size", "price")[n % 3]] = row[("size", "price", "colour")[n % 3]] = None
    ids, coverage = table.crawl()
    assert len(ids) < len(table.rows)
    assert not coverage.verdict.is_success


@pytest.mark.parametrize("hidden", [(), ("colour", "size", "price")])
def test_lists_that_keep_ending_at_one_length_are_cut(hidden):
    table = shop(count=2003, cap=60, totals="none", hidden=hidden)
    matches = table.matches
    table.matches = lambda query: matches(query)[: 30 if query.terms else None]
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize(
    ("sizes", "verdict"), [((20, 20, 20), "probably_complete"), ((30, 24, 41, 7), "unknown")]
)
def test_equal_lists_that_nothing_narrows_are_doubted_beside_a_shorter_one(sizes, verdict):
    rows = [{"town": town} for n in range(50) for town, size in enumerate(sizes) if n < size]
    table = Table(rows, [choice("town", range(len(sizes)))], 25, totals="none")
    matches = table.matches
    table.matches = lambda query: matches(query)[: 20 if query.terms else None]
    assert table.crawl()[1].verdict == verdict


def test_rows_that_are_dropped_after_paging_do_not_hide_the_cap():
    table = shop(count=2003, totals="none", hidden=("colour", "size", "price"))

    def answer(ask):
        page = table.answer(ask)
        if not isinstance(page, Page):
            return page
        return replace(page, rows=tuple(row for row in page.rows if int(row.id) % 17))

    ids, coverage = table.crawl(answer)
    assert len(ids) == sum(n % 17 > 0 for n in range(2003))
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize("change", ["in", "out", "both"])
def test_a_count_proves_nothing_on_a_site_that_changes(totals, change):
    table, luck = shop(count=431, totals=totals), random.Random(5)
    waiting, gone, matches = list(range(30)), [], table.matches
    if change == "out":
        waiting.clear()
    table.matches = lambda query: [i for i in matches(query) if i not in waiting + gone]

    def answer(ask):
        if table.pages % 6 == 0 and table.pages < 100:
            gone.extend([luck.randrange(30, 431)] * (change != "in"))
            del waiting[-1:]
        return table.answer(ask)

    ids, coverage = table.crawl(answer)
    assert {str(i) for i in range(30, 431) if i not in gone} <= set(ids)
    assert coverage.verdict is not Verdict.COMPLETE
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE or change == "both"


@pytest.mark.parametrize("every", [5, 11, 23])
def test_a_site_that_wrongly_says_nothing_was_found_loses_no_row(every):
    table = shop(totals="none", hidden=("colour", "size", "price"))
    ids, coverage = table.crawl(
        lambda ask: table.answer(ask) if table.pages % every else Blank("nothing found")
    )
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def test_a_short_outage_is_sat_out_with_growing_waits():
    table = shop()
    ids, coverage = table.crawl(
        lambda a: Blank("back soon") if 30 < table.pages < 45 else table.answer(a)
    )
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.COMPLETE
    assert [ask.patience for ask, _ in table.told if ask.patience][:3] == [1, 2, 3]


@pytest.mark.parametrize(
    ("count", "totals"), [(2003, "none"), (3000, "none"), (2003, "exact"), (2000, "exact")]
)
def test_a_site_with_no_cap_is_read_once(count, totals):
    table = shop(count=count, cap=10**6, totals=totals)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert (coverage.verdict.is_success, coverage.cap) == (True, None)
    assert table.pages < 1.25 * count / table.page_size
    assert not re.search(r"\bcap\b|Every record", coverage.describe(0))


def test_a_long_list_that_nothing_narrows_is_not_blamed_on_a_cap():
    _, coverage = Table([{"n": n} for n in range(200)], [], 10**6, totals="none").crawl()
    assert (coverage.verdict, coverage.cap) == (Verdict.UNKNOWN, None)
    assert "reach the cap" not in coverage.reasons[0]


def test_a_search_that_gives_nothing_new_for_long_is_given_up():
    luck = random.Random(8)
    rows = [{"name": "".join(luck.choices("abcdefgh", k=12))} for _ in range(90)] + [{"name": None}]
    table = Table(rows, [Text("name")], 10, boxes={"name": "substring"})
    ids, coverage = table.crawl()
    assert (len(ids), coverage.verdict) == (90, Verdict.INCOMPLETE)
    assert any("given up" in reason for reason in coverage.reasons)
    assert table.pages < 900


@pytest.mark.parametrize(("count", "verdict"), [(47, "probably_complete"), (75, "unknown")])
def test_two_orders_that_cross_show_a_list_to_be_whole(count, verdict):
    rows = [{"size": "S"}] * count + [{"size": "M"}] * 8
    table = Table(rows, [choice("size", "SM"), Order("sort", ("up",))], 30, totals="none")
    assert table.crawl()[1].verdict == verdict


@pytest.mark.parametrize("revealed", [0, 60])
def test_a_checkbox_that_reveals_only_old_records_is_found_out(revealed):
    table = shop(totals="none")
    table.fields = [choice("colour", ["red", "green", "blue", "black", "white"]), Range("price")]
    table.fields.append(Switch("old", "on"))
    matches = table.matches
    table.matches = lambda query: [
        i for i in matches(query.without("old")) if i < 613 - revealed or query.fixes("old")
    ]
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE
    assert ("The default of old hides no records." in coverage.assumptions) == (not revealed)


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_two_checkboxes_that_swap_the_records_are_tried_in_all_four_ways(totals):
    table = shop(totals=totals)
    table.fields += [Switch("sold", "on"), Switch("trade", "on")]
    matches = table.matches
    table.matches = lambda query: [
        i
        for i in matches(query.without("sold").without("trade"))
        if i % 4 == query.fixes("sold") + 2 * query.fixes("trade")
    ]
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def test_a_checkbox_that_lowers_an_exact_total_is_not_audited():
    usual, table = shop(), shop()
    usual.crawl()
    table.fields.append(Switch("new", "on"))
    matches = table.matches
    table.matches = lambda query: [
        i for i in matches(query.without("new")) if i % 2 or not query.fixes("new")
    ]
    assert table.crawl()[1].verdict is Verdict.COMPLETE
    assert table.pages <= usual.pages + 5


def test_a_site_with_no_cap_that_needs_a_choice_is_read_once():
    table = shop(count=1003, cap=10**6)
    table.fields[1] = replace(table.fields[1], required=True)
    for row in table.rows[:700]:
        row["size"] = "M"
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict.is_success
    assert table.pages < 1.5 * 1003 / table.page_size
