import random
from datetime import date
from decimal import Decimal

import pytest

from forms.tables import Table, choice
from scrapy_deepweb.planning import Blank, Failure, Order, Planner, Range, Switch, Text, Verdict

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
    return sorted(map(int, ids)) == list(range(len(table.rows)))


@pytest.mark.parametrize(
    ("totals", "verdict"),
    [
        ("exact", Verdict.COMPLETE),
        ("none", Verdict.PROBABLY_COMPLETE),
        ("plus", Verdict.PROBABLY_COMPLETE),
        ("clamped", Verdict.PROBABLY_COMPLETE),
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
    assert table.pages < 80 + 40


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
        planner.tell(ask, answer)
    assert planner.coverage() == coverage


def random_table(luck):
    fields, draws = [], {}
    for name in "abc"[: luck.randint(0, 3)]:
        values = range(luck.randint(1, 9))
        fields.append(choice(name, values, multiple=luck.random() < 0.3))
        draws[name] = list(values) + [0] * luck.choice([0, 0, 10])
    if luck.random() < 0.6:
        step = luck.choice([Decimal(1), Decimal("0.01")])
        fields.append(Range("n", step))
        low, width = luck.choice([-500, 0, 7000]), luck.choice([3, 40, 3000])
        draws["n"] = [(low + i) * step for i in range(width)]
    if luck.random() < 0.3:
        fields.append(Order("sort", ("other",)))
    rows = [
        {name: luck.choice(values) for name, values in draws.items()}
        for _ in range(luck.choice([0, 1, 20, 100, luck.randint(2, 400)]))
    ]
    if draws and luck.random() < 0.5:
        key = luck.choice(list(draws))
        rows.sort(key=lambda row: row[key], reverse=luck.random() < 0.5)
    totals = luck.choice(["exact", "exact", "none", "plus", "clamped", "rounded"])
    if totals == "exact":  # with no total, a row that no query shows cannot be known to exist
        for row in rows:
            if draws and luck.random() < 0.02:
                row[luck.choice(list(draws))] = None
    return Table(
        rows,
        fields,
        cap=luck.choice([10, 20, 25, 50]),
        page_size=luck.choice([7, 10, 50]),
        totals=totals,
        hidden=tuple(name for name in draws if luck.random() < 0.3),
        ignored=tuple(name for name in draws if luck.random() < 0.1),
        exclusive=luck.random() < 0.2,
    )


@pytest.mark.parametrize("batch", range(4))
def test_no_row_twice_and_no_false_claim(batch):
    for seed in range(batch * 75, (batch + 1) * 75):
        check_random_table(seed)


def check_random_table(seed):
    luck = random.Random(seed)
    table = random_table(luck)
    failing = luck.choice([0, 0, 0.05])
    ids, coverage = table.crawl(
        lambda ask: Failure("503") if luck.random() < failing else table.answer(ask), shuffle=luck
    )
    assert len(ids) == len(set(ids)) == coverage.rows, seed
    assert len(ids) == len(table.rows) or not coverage.verdict.is_success, seed
    return table, coverage
