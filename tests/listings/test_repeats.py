"""A record that is shown again comes once, and a record that only looks like another stays."""

import random
import re

import pytest

from listings.series import SITE, cards, name, onward, paged, read, table, ten


def linked(numbers):
    return cards(numbers)


def bare(numbers):
    return table((name(n), name(n % 3 + 500), n % 7) for n in numbers)


def site(show, pages, above=""):
    return {n: above + show(own) + onward(n, len(pages)) for n, own in enumerate(pages, 1)}


def names_in(result):
    return [next(iter(row.values())) for row in result.rows]


@pytest.mark.parametrize("show", [linked, bare])
@pytest.mark.parametrize(
    "pages",
    [
        [range(10), range(20), range(30)],
        [range(10), range(9, 19), range(16, 26)],
        [[99, *ten(n)] for n in (1, 2, 3)],
        [[*ten(n), 99] for n in (1, 2, 3)],
        [range(10), [10, 11, 4, 12, 13, 7, 14, 15]],
    ],
    ids=["piled up", "pushed down", "pinned above", "pinned below", "shuffled"],
)
def test_each_record_once(show, pages):
    result = read(site(show, pages))
    assert names_in(result) == [name(n) for n in dict.fromkeys(n for own in pages for n in own)]
    assert len(set(result.ids)) == len(result.ids)


@pytest.mark.parametrize("show", [linked, bare])
def test_equal_rows_on_one_page_stay_with_ids_of_their_own(show):
    first = [*range(12), 11]
    result = read(site(show, [first, [*first, 12, 13]]))
    assert names_in(result) == [name(n) for n in [*first, 12, 13]]
    assert len(set(result.ids)) == 15


def test_an_id_is_the_records_link_without_the_page_that_showed_it():
    pages = {n: re.sub(r"/lamps/\d+", rf"\g<0>?page={n}", html) for n, html in paged(20).items()}
    assert read(pages).ids == [f"{SITE}/lamps/{n}" for n in range(20)]


def test_links_may_say_which_page_they_are_on():
    pages = site(linked, [range(10), range(8, 18)])
    pages = {n: html.replace("/lamps/", f"/lamp?via=list{n}&id=") for n, html in pages.items()}
    assert names_in(read(pages)) == [name(n) for n in range(18)]


def test_a_record_that_is_pushed_down_may_have_new_counters():
    pages = {
        1: cards(range(10), lambda n: f"<i>{n} views</i>") + onward(1),
        2: cards(range(8, 18), lambda n: f"<i>{n + 3} views</i>"),
    }
    assert names_in(read(pages)) == [name(n) for n in range(18)]


def test_rows_that_share_a_link_and_differ_are_different_records():
    pages = {
        1: cards(range(10), lambda n: "<i>brass</i>") + onward(1),
        2: cards([9, 10, 11, 3], lambda n: "<i>steel</i>"),
    }
    result = read(pages)
    assert len(result.rows) == len(set(result.ids)) == 14


def test_a_page_of_the_same_things_with_other_figures_is_new():
    pages = {
        n: cards(range(8), lambda _, n=n: f"<i>{n} May 2024</i>") + onward(n, 2) for n in (1, 2)
    }
    assert len(read(pages).rows) == 16


def test_a_last_page_that_comes_again_with_new_counters_is_the_end():
    def views(number):
        return cards(ten(min(number, 3)), lambda n: f"<i>{n + number} views</i>") + onward(number)

    result = read({number: views(number) for number in range(1, 9)})
    assert (len(result.rows), result.verdict) == (30, "probably_complete")


def test_ids_do_not_hang_on_a_twin_on_the_first_page():
    with_twin = read(site(linked, [[5, *range(9)], range(9, 20)]))
    assert set(read(site(linked, [range(10), range(10, 20)])).ids) < set(with_twin.ids)


@pytest.mark.parametrize("seed", range(20))
def test_a_table_of_few_different_values_loses_no_row(seed):
    chance = random.Random(seed)
    kinds, places = ["Gentoo", "Adelie", "Chinstrap"], ["Biscoe", "Dream", "Torgersen"]
    rows = [(chance.choice(kinds), chance.choice(places), chance.randint(1, 6)) for _ in range(60)]
    rows = sorted(rows) if seed % 2 else rows
    result = read(site(table, [rows[n : n + 10] for n in range(0, 60, 10)], "<p>60 results</p>"))
    assert (result.verdict, len(set(result.ids))) == ("complete", 60)


def test_repeats_that_hide_other_records_are_told_by_the_total():
    result = read(site(linked, [range(10), [3, *range(10, 19)]], "<p>20 results</p>"))
    assert (result.verdict, len(result.rows)) == ("incomplete", 19)
    assert "shown twice" in result.said
