"""Rows with no key, where a record may be under two options of one choice."""

from dataclasses import replace

import pytest

from forms.tables import Table, choice
from scrapy_deepweb.planning import Cursor, Verdict

TAGS = ["folk", "jazz", "soul", "punk", "opera"]


class Tagged(Table):
    def passes(self, name, value, term):
        return not set(value.split(", ")).isdisjoint(term)


def gigs(tags_of, name_of=str, **habits):
    rows = [{"band": f"band {name_of(n)}", "tag": ", ".join(tags_of(n))} for n in range(70)]
    return Tagged(rows, [choice("tag", TAGS)], cap=25, keyed=False, **habits)


def some_with_two(n):
    return sorted({TAGS[n % 5], TAGS[(n + (n % 4 == 0)) % 5]})


@pytest.mark.parametrize("totals", ["exact", "none"])
def test_a_record_that_shows_two_options_comes_once(totals):
    table = gigs(some_with_two, totals=totals)
    ids, coverage = table.crawl()
    assert sorted(ids) == sorted(table.all_ids())
    assert coverage.verdict.is_success


def test_a_record_with_two_hidden_options_comes_once_and_is_doubted():
    table = gigs(some_with_two, totals="none", hidden=("tag",))
    ids, coverage = table.crawl()
    assert sorted(ids) == sorted(table.all_ids())
    assert coverage.verdict is Verdict.UNKNOWN
    assert any("look alike" in reason for reason in coverage.reasons)


def test_a_pushed_row_is_no_look_alike_on_a_site_that_has_some():
    table = gigs(lambda n: [TAGS[n % 5]], totals="none")
    table.rows[1] = table.rows[0]

    def answer(ask):
        is_second = ask.cursor and ask.query.terms == (("tag", ("soul",)),)
        return table.answer(replace(ask, cursor=Cursor("9")) if is_second else ask)

    ids, _ = table.crawl(answer)
    assert sorted(ids) == sorted(table.all_ids())


def test_look_alikes_that_a_hidden_choice_parts_are_added_up():
    table = gigs(lambda n: [TAGS[n % 5]], lambda n: n // 2, totals="none", hidden=("tag",))
    ids, coverage = table.crawl()
    assert sorted(ids) == sorted(table.all_ids())
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("pushed", [1, 4])
def test_rows_that_a_list_pushes_to_its_next_page_are_no_look_alikes(pushed):
    table = gigs(lambda n: [TAGS[n % 5]], totals="none")

    def answer(ask):
        if ask.cursor and not ask.query.terms and ask.cursor.url == "10":
            ask = replace(ask, cursor=Cursor(str(10 - pushed)))
        return table.answer(ask)

    ids, _ = table.crawl(answer)
    assert sorted(ids) == sorted(table.all_ids())


def test_look_alikes_on_a_site_that_changes_are_doubted():
    table = gigs(lambda n: [TAGS[n % 5]])
    table.rows[1] = table.rows[0]
    matches = table.matches
    table.matches = lambda query: [i for i in matches(query) if i != 69 or table.pages < 6]
    _, coverage = table.crawl()
    assert coverage.verdict is Verdict.UNKNOWN
    assert any("look alike" in reason for reason in coverage.reasons)
