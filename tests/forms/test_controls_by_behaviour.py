"""What a control does is settled by the site's answers, whatever its options are called."""

import random
from dataclasses import replace

import pytest

from forms.tables import Table, choice
from forms.test_planner import got_all_once, shop
from scrapy_deepweb.planning import Option, Order, Query, Verdict

EVERY_WAY = pytest.mark.parametrize(
    ("totals", "hidden"),
    [(t, h) for t in ("exact", "none") for h in ((), ("colour", "size", "price", "extra"))],
)


def with_extra(totals, hidden, control, values, passes, sent=None):
    """A shop with one more control. `sent` is its value when the planner gives none."""
    table, luck = shop(totals=totals, hidden=hidden), random.Random(2)
    for row in table.rows:
        row["extra"] = luck.choice(values)
    table.fields.append(control)
    matches = table.matches

    def matching(query):
        [asked] = dict(query.terms).get("extra", [sent])
        found = matches(query.without("extra"))
        return [i for i in found if passes(asked, table.rows[i]["extra"])]

    table.matches = matching
    return table


@EVERY_WAY
@pytest.mark.parametrize(
    "options", [["meh", "yes", "no"], ["yes", "meh", "no"], ["yes", "no", "meh"]]
)
def test_the_open_option_is_found_in_any_wording(totals, hidden, options):
    control = choice("extra", options, required=True)
    table = with_extra(totals, hidden, control, ["yes", "no"], lambda a, b: a in ("meh", b))
    usual = shop(totals=totals, hidden=hidden)
    usual.crawl()
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict == ("complete" if totals == "exact" else "probably_complete")
    assert table.pages < 1.3 * usual.pages + 15


def test_seven_such_controls_are_not_multiplied_out():
    luck, names = random.Random(3), "abcdefg"
    rows = [{name: luck.choice(["yes", "no"]) for name in names} for _ in range(301)]
    table = Table(rows, [choice(n, ["meh", "yes", "no"], required=True) for n in names], 40)
    table.passes = lambda name, value, term: term in (("meh",), (value,))
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.COMPLETE
    assert table.pages < 120


@EVERY_WAY
@pytest.mark.parametrize("weight", [1, 20])
def test_an_option_that_only_reads_like_any_is_crawled_with_the_rest(totals, hidden, weight):
    control = choice("extra", ["Bow", "Kew"], presumed_open=Option("All Saints", "All Saints"))
    values = ["All Saints"] * weight + ["Bow", "Kew"] * 10
    table = with_extra(totals, hidden, control, values, str.__eq__, sent="All Saints")
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@EVERY_WAY
def test_a_parent_option_is_not_taken_for_the_open_one(totals, hidden):
    control = choice("extra", ["seat", "seat/stool", "seat/bench", "lamp"], required=True)
    values = ["seat/stool", "seat/bench"] * 9 + ["lamp"]
    table = with_extra(totals, hidden, control, values, lambda a, b: b.startswith(a))
    assert got_all_once(table, table.crawl()[0])


@EVERY_WAY
def test_a_filter_that_is_named_like_a_sort_is_found_out(totals, hidden):
    control = Order("extra", ("auction",), Option("fixed", "Fixed price"))
    table = with_extra(totals, hidden, control, ["fixed", "auction"], str.__eq__, sent="fixed")
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@EVERY_WAY
def test_a_sort_that_is_named_like_a_filter_is_found_out(totals, hidden):
    table = shop(totals=totals, hidden=hidden)
    table.fields.append(choice("how", ["price", "size", "colour"], required=True))
    matches = table.matches

    def matching(query):
        [key] = dict(query.terms)["how"]
        return sorted(matches(query.without("how")), key=lambda i: (table.rows[i][key], i))

    table.matches = matching
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict.is_success
    assert coverage.fields[-1]["kind"] == "order"


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_a_few_featured_rows_for_a_blank_search_are_not_all(totals):
    table = shop(totals=totals)
    table.fields[0] = replace(table.fields[0], presumed_open=Option("", "Any"))
    matches = table.matches
    table.matches = lambda query: matches(query)[::50] if query == Query() else matches(query)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_a_range_that_leaves_out_both_ends_loses_nothing(totals):
    table = shop(totals=totals)
    del table.fields[:2]
    table.passes = lambda name, value, span: value in span and value not in (span.low, span.high)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict.is_success


@EVERY_WAY
@pytest.mark.parametrize("cap", [40, 10**6])
def test_a_short_radius_is_not_open_because_the_nearest_come_first(totals, hidden, cap):
    control = choice("extra", [25, 50, 100], required=True)
    table = with_extra(totals, hidden, control, [0], lambda asked, miles: miles < int(asked))
    table.cap = cap
    for n, row in enumerate(table.rows):
        row["extra"] = n * 100 // len(table.rows)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict.is_success


@EVERY_WAY
@pytest.mark.parametrize("shared", [3, 150])
def test_rows_that_head_every_list_do_not_make_an_option_the_open_one(totals, hidden, shared):
    control = choice("extra", "abc", required=True)
    table = with_extra(totals, hidden, control, "abc", lambda asked, has: asked in has)
    for row in table.rows[:shared]:
        row["extra"] = "abc"
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict.is_success


@EVERY_WAY
def test_an_option_that_any_leaves_out_is_crawled_too(totals, hidden):
    values = ["Bow", "Kew", "Lee", "Ham", "Archive", "Ely", "Rye", "Wye"]
    control = choice("extra", values, presumed_open=Option("", "Any"))
    table = with_extra(
        totals, hidden, control, values, lambda a, b: a == b if a else b != "Archive"
    )
    table.cap = 200
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("cap", [40, 10**6])
def test_a_default_order_that_hides_a_few_records_is_found_out(cap):
    control = Order("extra", ("name",), Option("rated", "Best rated"))
    values = ["rated"] * 99 + ["unrated"]
    table = with_extra("exact", ("extra",), control, values, lambda a, b: a in ("name", b), "rated")
    table.cap = cap
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.COMPLETE
