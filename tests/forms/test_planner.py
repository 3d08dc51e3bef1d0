import random
from datetime import date
from decimal import Decimal

import pytest

from forms.tables import Table, choice
from scrapy_deepweb.planning import (
    Blank,
    Failure,
    Order,
    Planner,
    Progress,
    Range,
    Switch,
    Text,
    Verdict,
)

COLOURS = ["red", "green", "blue", "black", "white"]
SIZES = ["S", "M", "L", "XL"]


def shop(count=613, cap=40, **options):
    luck = random.Random(1)
    rows = [
        {"colour": luck.choice(COLOURS), "size": luck.choice(SIZES), "price": luck.randint(1, 900)}
        for _ in range(count)
    ]
    fields = [choice("colour", COLOURS), choice("size", SIZES), Range("price")]
    return Table(rows, fields, cap, **options)


def got_all_once(table, ids):
    return sorted(ids) == sorted(table.all_ids())


@pytest.mark.parametrize(
    ("totals", "verdict"),
    [
        ("exact", Verdict.COMPLETE),
        ("none", Verdict.PROBABLY_COMPLETE),
        ("plus", Verdict.PROBABLY_COMPLETE),
        ("clamped", Verdict.PROBABLY_COMPLETE),
        ("about", Verdict.PROBABLY_COMPLETE),
        ("rounded", Verdict.PROBABLY_COMPLETE),
    ],
)
@pytest.mark.parametrize("hidden", [(), ("colour", "size", "price")])
def test_finds_every_row_and_the_cap(totals, verdict, hidden):
    table = shop(totals=totals, hidden=hidden)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert (coverage.verdict, coverage.cap) == (verdict, 40)


def test_a_table_below_the_cap_is_complete():
    table = shop(count=23)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert (coverage.verdict, coverage.cap) == (Verdict.COMPLETE, None)


@pytest.mark.parametrize("descending", [False, True])
def test_a_sorted_range_is_swept_with_few_spare_pages(descending):
    table = shop(count=2003, cap=100)
    table.rows.sort(key=lambda row: row["price"], reverse=descending)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert all(split["sweep"] for split in coverage.splits)
    assert table.pages < 1.15 * 2003 / table.page_size


def test_a_list_sorted_only_after_the_cap_is_not_swept():
    table = shop(totals="none")
    matches = table.matches
    table.matches = lambda q: sorted(matches(q)[:40], key=lambda i: table.rows[i]["price"])
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert not any(split.get("sweep") for split in coverage.splits)


def test_a_range_that_leaves_out_its_maximum_loses_nothing():
    first = date(2024, 1, 1).toordinal()
    rows = [{"day": first + i * 7 % 30} for i in range(300)]
    table = Table(rows, [Range("day", dates=True)], 25, totals="none", exclusive=True)
    table.cells = lambda row: {"day": date.fromordinal(row["day"]).strftime("%d.%m.%Y")}
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def test_an_ignored_field_is_dropped():
    table = shop(ignored=("colour",))
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert [f["name"] for f in coverage.fields if "dropped" in f] == ["colour"]


def test_rows_without_a_value_are_reached_through_another_field():
    table = shop(count=127, cap=50, hidden=("colour", "size"))
    del table.fields[2]
    for row in table.rows[-3:]:
        row["colour"] = None
    for row in table.rows[-6:-3]:
        row["size"] = None
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.COMPLETE


def test_a_query_that_cannot_be_narrowed_is_reported():
    rows = [{"size": "S"}] * 95 + [{"size": "M"}] * 8
    ids, coverage = Table(rows, [choice("size", "SM"), Order("sort", ("up",))], 30).crawl()
    assert len(ids) == 30 + 30 + 8
    assert coverage.verdict is Verdict.INCOMPLETE
    assert coverage.stuck == ({"query": {"size": ["S"]}, "shown": 30, "total": 95},)


def test_twice_the_cap_is_read_from_both_ends():
    rows = [{"size": "S"}] * 57 + [{"size": "M"}] * 44
    table = Table(rows, [choice("size", "SM"), Order("sort", ("up",))], 30)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert [split["query"] for split in coverage.splits] == [{}]


def names(**options):
    luck = random.Random(4)
    words = ("".join(luck.choices("abeж ", k=luck.randint(4, 7))).split() for _ in range(303))
    rows = [{"name": luck.choice("ABЖ") + " ".join(parts)} for parts in words]
    return Table(rows, [Text("name")], 40, **options)


@pytest.mark.parametrize(("totals", "verdict"), [("exact", "complete"), ("none", "unknown")])
def test_a_prefix_box_needs_totals_to_prove_its_alphabet(totals, verdict):
    table = names(totals=totals)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict == verdict


def test_a_box_that_matches_no_columns_start_is_named_in_the_verdict():
    _, coverage = names(ignored=("name",)).crawl()
    assert coverage.verdict is Verdict.INCOMPLETE
    assert any(reason.startswith("name was not used") for reason in coverage.reasons)


def test_a_choice_without_any_is_asked_with_each_option():
    table = shop()
    table.fields[0] = choice("colour", COLOURS, required=True)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert all(ask.query.fixes("colour") for ask, _ in table.told)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def test_a_checkbox_that_reveals_records_is_found_out():
    table = shop()
    table.fields.append(Switch("sold", "on"))
    matches = table.matches
    table.matches = lambda query: [
        i for i in matches(query.without("sold")) if i < 600 or query.fixes("sold")
    ]
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("bad", [Failure("HTTP status 500"), Blank("something went wrong")])
def test_a_failed_query_is_not_an_empty_one(bad):
    table = shop(totals="none", cap=200)
    table.fields = table.fields[:1]
    ids, coverage = table.crawl(
        lambda ask: bad if ("colour", ("red",)) in ask.query.terms else table.answer(ask)
    )
    assert len(ids) < len(table.rows)
    assert coverage.verdict is Verdict.INCOMPLETE
    assert [failed["query"] for failed in coverage.failed] == [{"colour": ["red"]}]


@pytest.mark.parametrize("bad", [Failure("HTTP status 403"), Blank("are you a person")])
def test_being_blocked_stops_the_crawl(bad):
    table = shop(count=5000, totals="none")
    _, coverage = table.crawl(lambda ask: bad if table.pages > 80 else table.answer(ask))
    assert coverage.verdict is Verdict.UNKNOWN
    assert table.pages < 80 + 40 + 10 * isinstance(bad, Blank)  # which may be a short outage


def test_a_field_that_follows_from_the_path_is_passed_over():
    luck = random.Random(2)
    rows = [
        {"make": (m := luck.randrange(8)), "twin": m, "year": luck.randrange(6)} for _ in range(901)
    ]
    fields = [choice("make", range(8)), choice("twin", range(8)), choice("year", range(6))]
    table = Table(rows, fields, 60)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert {split["field"] for split in coverage.splits if split["query"]} == {"year"}


def test_the_same_answers_rebuild_the_same_plan():
    table = shop()
    _, coverage = table.crawl(shuffle=random.Random(3))
    planner = Planner(table.fields)
    for ask, answer in table.told:
        planner.tell(planner.due(ask.key), answer)
    assert planner.take(1) == []
    assert planner.coverage() == coverage


def test_one_failure_of_the_broadest_search_does_not_cost_its_total():
    table = shop()
    _, coverage = table.crawl(lambda ask: table.answer(ask) if ask.serial > 1 else Failure("503"))
    assert coverage.verdict is Verdict.COMPLETE


def test_a_clamped_total_is_not_exact_when_the_broadest_list_breaks_off():
    table = shop(cap=25, totals="clamped")
    ids, coverage = table.crawl(
        lambda ask: Failure("503") if ask.cursor and not ask.query.terms else table.answer(ask)
    )
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def test_a_plan_stops_after_the_probes_and_foresees_the_cost():
    planned, crawled = shop(count=3001), shop(count=3001)
    _, coverage = planned.crawl(plan_only=True)
    crawled.crawl()
    plan = planned.planner.plan()
    assert (plan.cap, plan.records, coverage.verdict) == (40, 3001, Verdict.UNKNOWN)
    assert [field["column"] for field in plan.fields] == ["colour", "size", "price"]
    assert planned.pages < 20
    assert 0.5 < plan.requests / crawled.pages < 2


def test_progress_counts_down_to_nothing():
    table, seen = shop(count=3001), []
    table.crawl(lambda ask: seen.append(table.planner.progress()) or table.answer(ask))
    assert seen[0].pages_left is None
    halfway = seen[len(seen) // 2]
    assert 0.5 < halfway.pages_left / (table.pages - halfway.asks) < 2
    assert table.planner.progress() == Progress(3001, table.pages, 0)


@pytest.mark.parametrize(("given", "used"), [(25, 25), (1000, 40)])
def test_a_given_cap_is_used_unless_lists_are_cut_below_it(given, used):
    table = shop(totals="none")
    ids, coverage = table.crawl(cap=given)
    assert got_all_once(table, ids)
    assert coverage.cap == used


@pytest.mark.parametrize("totals", ["exact", "none", "pages"])
@pytest.mark.parametrize("past_cap", ["repeat", "refuse", "blank"])
def test_a_cap_is_found_however_the_site_enforces_it(past_cap, totals):
    table = shop(totals=totals, past_cap=past_cap)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert (coverage.verdict.is_success, coverage.cap, coverage.failed) == (True, 40, ())


@pytest.mark.parametrize("count", [1, 3, 13])
@pytest.mark.parametrize("fields", [0, 3])
def test_a_tiny_table_needs_no_total(count, fields):
    table = shop(count=count, totals="none")
    del table.fields[fields:]
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("match", ["prefix", "substring", "word", "exact"])
def test_how_a_box_matches_is_found_out(match):
    luck = random.Random(5)
    towns = [f"{a} {b}" for a in ("Old", "New", "Upper") for b in ("Ash", "Bridge", "Ford", "Mill")]
    rows = [{"code": f"x{i}", "town": luck.choice(towns)} for i in range(303)]
    table = Table(rows, [Text("town")], 90 if match == "word" else 40, boxes={"town": match})
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert (coverage.fields[0]["match"], coverage.fields[0]["column"]) == (match, "town")


def test_values_learnt_late_are_typed_too():
    rows = [{"a": f"a{i // 9}", "b": f"b{(i + 4) // 9}"} for i in range(63)]
    table = Table(rows, [Text("a"), Text("b")], 20, boxes={"a": "exact", "b": "exact"})
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.COMPLETE


@pytest.mark.parametrize("hidden", [(), ("lat",)])
@pytest.mark.parametrize("totals", ["exact", "none"])
def test_signed_decimals_need_no_stated_step(hidden, totals):
    luck = random.Random(6)
    rows = [{"lat": Decimal(luck.randint(-2500, 1500)) / 1000} for _ in range(401)]
    table = Table(rows, [Range("lat")], 30, totals=totals, hidden=hidden)
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict.is_success


def test_a_constant_column_is_not_taken_for_a_range():
    rows = [{"stock": 0, "weight": Decimal(i * 7 % 90) / 100} for i in range(90)]
    table = Table(rows, [Range("weight")], 25, totals="none")
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.fields[0]["column"] == "weight"


def test_a_pair_of_selects_is_cut_only_at_its_stops():
    table, stops = shop(cap=100, totals="none"), tuple(map(Decimal, range(100, 900, 100)))
    table.fields = [Range("price", stops=stops)]
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE
    spans = [span for ask, _ in table.told for _, span in ask.query.terms]
    assert {end for span in spans for end in (span.low, span.high)} <= {None, *stops}


def test_options_that_appear_once_a_parent_is_chosen_are_used():
    rows = [{"make": i % 3, "model": f"{i % 3}-{i % 7}"} for i in range(401)]
    fields = [choice("model", []), choice("make", range(3))]
    table = Table(rows, fields, 30, parents={"model": "make"})
    ids, coverage = table.crawl()
    assert got_all_once(table, ids)
    assert coverage.verdict is Verdict.COMPLETE


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize("hidden", [(), ("price",), ("price", "colour")])
def test_look_alikes_are_all_kept_under_the_same_ids_in_any_order(hidden, totals):
    for order in range(2):
        table = shop(totals=totals, hidden=hidden, keyed=False)
        table.rows += table.rows[:50]
        ids, coverage = table.crawl(shuffle=random.Random(order))
        assert got_all_once(table, ids)
        assert coverage.verdict.is_success
        assert "no key" in coverage.reasons[-1]


def correlated(shuffled):
    """Three fields with the same marginals, of which the second follows from the first."""
    rows = [{"a": i % 8, "b": i % 8, "c": i // 8 % 8} for i in range(64 * 21)]
    luck = random.Random(7)
    luck.shuffle(rows)
    if shuffled:
        for row, b in zip(rows, luck.sample([row["b"] for row in rows], len(rows)), strict=True):
            row["b"] = b
    fields = [choice("a", range(8), required=True), choice("b", range(8)), choice("c", range(8))]
    return Table(rows, fields, 50, page_size=50, totals="exact")


def test_mutual_information_saves_queries_only_where_fields_are_correlated():
    runs = {
        (shuffled, informed): correlated(shuffled).crawl(mutual_information=informed)[1]
        for shuffled in (False, True)
        for informed in (False, True)
    }
    assert {coverage.rows for coverage in runs.values()} == {64 * 21}
    assert {split["field"] for split in runs[False, True].splits} == {"c"}
    assert "b" in {split["field"] for split in runs[False, False].splits}
    assert runs[False, True].queries < 0.8 * runs[False, False].queries
    assert runs[True, True].queries > 0.95 * runs[True, False].queries
    for split in runs[False, True].to_dict()["splits"]:
        assert split["entropy"] > 2.5 > 0.5 > split["mutual_information"]


@pytest.mark.parametrize(
    ("field", "values", "typed"),
    [
        (Range("x"), range(900), int),
        (Range("x"), [n / 4 for n in range(900)], float),
        (Range("x"), range(900), Decimal),
        (Range("x", dates=True), range(738000, 738900), date.fromordinal),
        (choice("x", range(30)), range(30), int),
        (choice("x", range(30)), range(30), float),
        (choice("x", [0, 1]), [0, 1], bool),
    ],
)
def test_typed_cells_cost_the_same_pages_as_text(field, values, typed):
    def crawl(write):
        luck = random.Random(2)
        rows = [{"x": luck.choice(values), "y": luck.randrange(40)} for _ in range(400)]
        table = Table(rows, [field, choice("y", range(40))], 40)
        table.cells = lambda row: {"x": write(row["x"]), "y": str(row["y"])}
        ids, coverage = table.crawl()
        assert got_all_once(table, ids)
        assert coverage.fields[0]["column"] == "x"
        return table.pages

    is_date = getattr(field, "dates", False)
    assert crawl(typed) == crawl(lambda value: str(typed(value) if is_date else value))
