"""What mutual information may cost and must save, above all where no total is stated."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from forms.tables import Table, choice
from scrapy_deepweb.planning import Failure, Range, Span
from scrapy_deepweb.planning.costs import Grain, expected_queries
from scrapy_deepweb.planning.samples import evened

LINES, STOPS, DAYS = range(8), range(50), range(24)


def trips(day=lambda luck, line: luck.choice(DAYS), rank=None, cap=60):
    """Three fields that tell nothing of each other, unless `day` follows the line."""
    luck = random.Random(0)
    rows = [
        {"line": line, "stop": luck.choice(STOPS), "day": day(luck, line)}
        for line in luck.choices(LINES, [8, 7, 6, 5, 3, 2, 1, 1], k=2400)
    ]
    if rank:
        rows.sort(key=lambda row: row[rank] + luck.gauss(0, 1))
    fields = [Range("day"), choice("line", LINES), choice("stop", STOPS)]
    return Table(rows, fields, cap, page_size=15, totals="none")


def pages(table, **options):
    ids, _ = table.crawl(**options)
    assert sorted(ids) == sorted(table.all_ids())
    return table.pages


@pytest.mark.parametrize("rank", [None, "day"])
def test_chance_and_ranking_are_not_taken_for_a_dependency(rank):
    informed, blind = trips(rank=rank), trips(rank=rank)
    assert pages(informed) <= 1.02 * pages(blind, mutual_information=False)
    assert informed.planner.evidence.trace.splits == blind.planner.evidence.trace.splits


def test_a_range_that_follows_the_path_is_cut_where_its_own_rows_lie():
    def season(luck, line):
        return 30 * line + luck.choice(DAYS)

    def table():
        made = trips(season)
        made.fields[1] = choice("line", LINES, required=True)
        return made

    assert pages(table()) < 0.95 * pages(table(), mutual_information=False)


@pytest.mark.parametrize("seed", range(3))
def test_no_piece_of_an_even_range_overflows_though_its_size_is_unknown(seed):
    luck = random.Random(seed)
    rows = [{"day": luck.randrange(60)} for _ in range(1200)]
    table = Table(rows, [Range("day")], 200, page_size=50, totals="none")
    pages(table)
    assert len(table.planner.evidence.trace.splits) == 1


def test_a_range_whose_single_values_overflow_is_kept_for_last():
    table = trips(cap=20)
    pages(table)
    splits = table.planner.evidence.trace.splits
    assert sum(split.field.name == "stop" for _, split in splits) <= len(LINES)


def test_a_piece_that_fails_loses_no_other_piece():
    table = Table([{"day": n * 7 % 60} for n in range(600)], [Range("day")], 60, totals="none")

    def answer(ask):
        span = ask.query.span(table.fields[0])
        is_first_piece = span != Span() and span.low is None and span.high < 15
        return Failure("HTTP status 500") if is_first_piece else table.answer(ask)

    ids, coverage = table.crawl(answer)
    assert {str(n) for n, row in enumerate(table.rows) if row["day"] >= 15} <= set(ids)
    assert coverage.failed and not coverage.verdict.is_success


def test_many_options_are_asked_first_if_they_are_needed_at_all():
    wide, narrow = Grain([1 / 90] * 90, packs=False), Grain([1 / 4] * 4, packs=False)
    assert expected_queries([wide, narrow], 1.5)[1] < 10
    wide_first, narrow_first = expected_queries([wide, narrow], 20)
    assert wide_first < 100 < 300 < narrow_first


def test_only_the_unevenness_that_chance_explains_is_evened_out():
    luck, values = random.Random(0), [Decimal(day) for day in range(20)]
    even = evened(Counter(luck.choices(values, k=200)))
    assert max(even.values()) < 1.3 / 20
    skewed = evened(Counter(luck.choices(values, [19] + [1] * 19, k=200)))
    assert skewed[values[0]] == pytest.approx(0.5, abs=0.08)
    assert sum(even.values()) == pytest.approx(1) == sum(skewed.values())
