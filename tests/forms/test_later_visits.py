"""A planner that has the last visit's memory asks less, and finds as much."""

import json
import random
from dataclasses import replace
from decimal import Decimal

import pytest

from forms.tables import Table, choice
from forms.test_random_tables import random_table
from scrapy_deepweb.planning import Choice, Option, Planner, Range, Verdict
from scrapy_deepweb.storage.handover import dump_memory, load_memory


def visit(table, memory=None, **options):
    """The ids, the coverage, and the memory as the next visit reads it."""
    table.pages, table.told = 0, []
    ids, coverage = table.crawl(memory=memory, **options)
    left = table.planner.memory()
    stored = left and load_memory(json.loads(json.dumps(dump_memory(left))))
    assert stored == left
    return ids, coverage, stored


def change(table, luck):
    """What a week may do to a site."""
    rows, fields = table.rows, table.fields
    values = [row.get("n") for row in rows]
    orders = [] if None in values else [r for r in (0, 1) if values == sorted(values, reverse=r)]
    kind = luck.choice(["churn", "grow", "shrink", "option", "beyond", "blank", "cap", "form"])
    new = [{**luck.choice(rows), "x": luck.randrange(200)} for _ in rows]
    new = new[: luck.choice([1, 5, len(new)]) if kind != "churn" else len(new) // 20]
    if kind == "churn":
        new = [{name: luck.choice(rows)[name] for name in row} for row in new]
    choices = [at for at, one in enumerate(fields) if isinstance(one, Choice) and one.options]
    if kind == "option" and choices:
        field, value = fields[at := luck.choice(choices)], luck.randrange(100, 10**6)
        fields[at] = replace(field, options=(*field.options, Option(str(value), str(value))))
        new = [{**row, field.name: value} for row in new]
    elif kind == "beyond":
        shift = luck.choice([-9000, 9000])
        new = [{**row, "n": row["n"] + shift} for row in new if row.get("n") is not None]
    elif kind == "blank" and fields and table.totals == "exact":
        if not any(getattr(field, "required", False) for field in fields):
            new = [{**row, luck.choice(fields).name: None} for row in new[:3]]
    elif kind == "cap":
        table.cap = luck.choice([10, 20, 25, 50])
    elif kind == "form":
        names = [field.name for field in fields]
        table.exclusive = luck.random() < 0.5
        table.ignored = tuple(name for name in names if luck.random() < 0.2)
        table.hidden = tuple(name for name in names if luck.random() < 0.3)
    if kind in ("churn", "shrink"):
        rows[:] = [row for row in rows if luck.random() < (0.95 if kind == "churn" else 0.3)]
    for row in new * (kind != "shrink"):
        rows.insert(luck.choice([0, len(rows), luck.randint(0, len(rows))]), row)
    for is_falling in orders[:1]:  # a site that sorts goes on sorting
        rows.sort(key=lambda row: (row["n"] is not None, row["n"] or 0), reverse=is_falling)


def check_changing_table(seed):
    luck = random.Random(seed)
    table = random_table(luck)
    *_, memory = visit(table, shuffle=luck)
    for _ in range(2):
        change(table, luck)
        ids, coverage, memory = visit(table, memory, shuffle=luck)
        assert len(ids) == len(set(ids)), seed
        assert set(ids) <= table.all_ids(), seed
        if len(ids) < len(table.rows):
            assert not coverage.verdict.is_success, seed
            assert not visit(table)[1].verdict.is_success, seed


@pytest.mark.parametrize("batch", range(3))
def test_a_changed_table_gives_every_row_that_a_first_visit_would(batch):
    for seed in range(batch * 30, (batch + 1) * 30):
        check_changing_table(seed)


def shop(size=613, **behaviour):
    luck = random.Random(1)
    rows = [
        {"kind": min(luck.randrange(8), luck.randrange(6)), "price": luck.randrange(12), "x": n}
        for n in range(size)
    ]
    return Table(rows, [choice("kind", range(8)), Range("price")], cap=30, **behaviour)


def asked(table):
    return {ask.query for ask, _ in table.told}


def test_with_a_total_only_the_first_list_and_the_leaves_are_read():
    *_, memory = visit(table := shop())
    first = table.pages
    ids, coverage, _ = visit(table, memory)
    assert (coverage.verdict, len(ids)) == (Verdict.COMPLETE, len(table.rows))
    assert all(0 < len(table.matches(query)) <= table.cap for query in asked(table) if query.terms)
    assert table.pages < first


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize(
    "row",
    [{"kind": 7, "price": 3}, {"kind": 0, "price": 900}, {"kind": 0, "price": Decimal("2.5")}],
    ids=["was empty", "beyond the ends", "between the steps"],
)
def test_a_record_where_there_was_none_is_found(totals, row):
    *_, memory = visit(table := shop(totals=totals))
    table.rows.insert(0, {**row, "x": -1})
    assert len(visit(table, memory)[0]) == len(table.rows)


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_a_record_that_no_query_shows_is_told_of(totals):
    *_, memory = visit(table := shop(totals=totals))
    table.rows.insert(0, {"kind": None, "price": None, "x": -1})
    table.rows.append({"kind": None, "price": None, "x": -2})
    assert not visit(table, memory)[1].verdict.is_success


def test_probes_are_made_after_all_if_the_total_is_not_reached():
    table = Table([{"price": n * 7 % 9, "x": n} for n in range(213)], [Range("price")], cap=30)
    *_, memory = visit(table)
    table.exclusive = True
    ids, coverage, memory = visit(table, memory)
    assert (coverage.verdict, sorted(ids)) == (Verdict.COMPLETE, sorted(table.all_ids()))
    assert memory.probed["price"].margins


@pytest.mark.parametrize("changed", [{"cap": 100}, {"fields": [Range("price")]}], ids=str)
def test_a_tree_that_no_longer_fits_is_dropped(changed):
    *_, memory = visit(table := shop())
    visit(table := replace(table, **changed), memory)
    assert not table.planner.evidence.earlier.branches


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_the_tree_keeps_its_size_while_the_records_move_on(totals):
    table, memory, sizes = Table([], [Range("day")], cap=30, totals=totals), None, []
    for week in range(12):
        table.rows = [{"day": 100 * week + n * 37 % 300, "x": n} for n in range(300)]
        ids, _, memory = visit(table, memory)
        assert len(ids) == len(table.rows)
        sizes.append(sum(len(branch.parts) for branch in memory.tree.branches))
    assert 0 < max(sizes) <= 2.5 * len(table.rows) / table.cap


def test_the_same_answers_rebuild_a_later_visit():
    *_, memory = visit(table := shop())
    table.rows += table.rows[:90]
    _, coverage, _ = visit(table, memory, shuffle=random.Random(2))
    again = Planner(table.fields, memory=memory)
    for ask, answer in table.told:
        again.tell(again.due(ask.key), answer)
    assert again.coverage() == coverage


@pytest.mark.parametrize("data", [[], {"tree": {"branches": [{"query": 3}]}}, {"newer": 1}])
def test_a_memory_that_cannot_be_read_is_done_without(data):
    assert load_memory(data) is None
