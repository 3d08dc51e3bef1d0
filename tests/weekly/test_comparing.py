"""Which rows are the same record, and which differences are changes."""

import random
import sqlite3

import pytest

from harvest_core.changes.census import Census, Ranks
from harvest_core.changes.comparing import MAX_UNSEEN_SECONDS, Comparison, Terms
from harvest_core.changes.history import MAX_RUNS, History, Run, Standard
from harvest_core.changes.values import differences
from harvest_core.crawl.notes import SqliteNotes
from harvest_core.rows.identity import id_of_values

FAILED = {"is_failure": True, "is_whole": False}
WORDS = ["oak", "elm", "ash", "fir", "yew", "box", "bay", "fig", "gum", "may"]


class Weeks:
    def __init__(self, rows=None):
        self.notes, self.number = SqliteNotes(sqlite3.connect(":memory:"), "notes"), 0
        if rows:
            self.run(rows)

    def run(self, rows, **terms):
        terms = Terms(**{"time": 0, "is_failure": False, "is_whole": True} | terms)
        topics, self.number = (str(self.number), str(self.number + 1)), self.number + 1
        keyed = [(str(n), row) for n, row in enumerate(rows)]
        self.told = list(Comparison(self.notes, *topics, lambda: keyed, terms).changes())
        return sorted((one.kind, one.row["title"], one.old) for one in self.told)


def row(title, name=None, **values):
    values = {"title": title, **values}
    return values | {
        "_url": "http://a.test/",
        "_id": name or id_of_values(map(str, values.values())),
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3 days ago", "a week ago"),
        ("Opened about 2 hours ago by Jo", "Opened 1 year, 3 months ago by Jo"),
        ("6 days ago", "3 May 2024"),
        ("Posted today", "Posted 7 days ago"),
        ("Yesterday at 10:45", "May 3, 2024"),
        ("just now", "5m ago"),
        ("vor 3 Tagen", "vor einer Woche"),
        ("hier", "il y a 8 jours"),
        ("hace 2 días", "hace un mes"),
        ("2 dni temu", "9 dni temu"),
        ("3 дня назад", "2 недели назад"),
        ("3日前", "1ヶ月前"),
        ("yesterday", "Monday"),
        ("29 days ago", "30+ days ago"),
        ({"at": "2 days ago"}, {"at": "9 days ago"}),
        ("Oak  desk\n", "Oak desk"),
        (["a", "b"], ["b", "a"]),
        (["a"], "a"),
        ("", None),
        ("http://a.test/p?id=1&csrf_token=x1", "http://a.test/p?id=1&csrf_token=y2"),
    ],
)
def test_no_change(old, new):
    assert not differences(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("£4.50", "£4.60"),
        ("3 May 2024", "4 May 2024"),
        ("Opened 2 days ago by Jo", "Opened 9 days ago by Al"),
        ("Ships in 3 days", "Ships in 5 days"),
        ("il y a 3 chambres", "il y a 4 chambres"),
        ("3 months left", "36 months left"),
        ("Delivery: tomorrow", "Delivery: 3 May"),
        ("il y a un hôtel", "il y a un hangar"),
        ("USA Today", "USA Tomorrow"),
        ("3 left", "2 left"),
        ("3 days ago", None),
        ("oak", "Oak"),
        (0, None),
        (["a"], ["a", "b"]),
        ("http://a.test/p?id=1", "http://a.test/p?id=2"),
    ],
)
def test_a_change(old, new):
    assert differences(old, new)


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_whoever_applies_the_changes_has_the_table(seed, has_ids):
    dice, weeks, table, copy = random.Random(seed), Weeks(), {}, {}
    for week in range(12):
        for _ in range(8):
            title = " ".join(dice.sample(WORDS[:6], 2))
            table[title] = dice.choice([None, "£1", "£2", "£3"])
        rows = [row(t, t * has_ids, price=price) for t, price in table.items() if price]
        dice.shuffle(rows)
        if week < 11 and dice.random() < 0.4:  # it fails, and its file may go unread
            weeks.run(rows[: len(rows) // 2], **FAILED)
            told = weeks.told * dice.randrange(2)
        else:
            weeks.run(rows, repeats_since=0)
            told = weeks.told
        for change in told:
            copy[change.row["title"]] = change.kind != "removed" and change.row["price"]
    assert {t: p for t, p in copy.items() if p} == {t: p for t, p in table.items() if p}


def test_a_record_keeps_its_first_id():
    weeks = Weeks([first := row("Oak desk", price="£1"), row("Elm bed", price="£1")])
    for price in ("£2", "£3"):
        weeks.run([row("Elm bed", price="£1"), row("Oak desk", price=price)])
        assert [(one.kind, one.row["_id"]) for one in weeks.told] == [("changed", first["_id"])]


def test_rows_with_one_link_may_change_places():
    weeks = Weeks([row("Desk", "/desk", size="S"), row("Desk", "/desk~2", size="M")])
    assert not weeks.run([row("Desk", "/desk", size="M"), row("Desk", "/desk~2", size="S")])


def test_a_record_that_moves_is_the_same_and_a_namesake_is_another():
    def rows(folder, oak):
        return [row(w, f"/{folder}/{w}", **(oak if w == "oak" else {"by": "Jo"})) for w in WORDS]

    first = {"by": "Jo", "town": "Ayr", "pay": "£1"}
    weeks = Weeks(rows("a", first))
    assert not weeks.run(rows("b", first))
    assert weeks.run(rows("c", first | {"pay": "£2"})) == [("changed", "oak", {"pay": "£1"})]
    other = rows("d", {"by": "Al", "town": "Hull", "pay": "£2"})
    assert weeks.run(other) == [("new", "oak", None), ("removed", "oak", None)]


def test_links_with_one_label_are_different_records():
    def rows(*numbers):
        return [row("Download", f"/{n}", link=f"http://a.test/{n}") for n in numbers]

    assert [kind for kind, *_ in Weeks(rows(1, 2, 3)).run(rows(2, 3, 4))] == ["new", "removed"]


def test_a_record_may_be_named_by_several_columns():
    def rows(odd):
        pairs = [(town, fuel) for town in WORDS[:4] for fuel in ("Petrol", "Diesel")]
        return [row(t, fuel=f, price=odd if n == 3 else "£1") for n, (t, f) in enumerate(pairs)]

    assert Weeks(rows("£1")).run(rows("£2")) == [("changed", "elm", {"price": "£1"})]


@pytest.mark.parametrize(
    ("old", "new", "is_a_clock"),
    [
        ("Ends in 2d 3h", "Ends in 5h 3m", True),
        ("9 days left", "2 days left", True),
        ("3d", "1w", True),
        ("2m", "5m", False),
        ("3 years", "6 years", False),
    ],
)
def test_a_span_that_differs_in_every_row(old, new, is_a_clock):
    weeks = Weeks([row(word, word, span=old) for word in WORDS])
    told = weeks.run([row(word, word, span=new) for word in WORDS])
    assert len(told) == (0 if is_a_clock else len(WORDS))


def test_a_column_that_comes_or_goes_with_the_layout_is_no_change():
    weeks = Weeks([row(word, word, shelf=f"S{n}") for n, word in enumerate(WORDS)])
    assert not weeks.run([row(word, word, tag=f"T{n}") for n, word in enumerate(WORDS)])


def test_rows_that_lack_what_the_run_is_doubted_for_are_held_back():
    books = [row(word, word, price="£1") for word in WORDS]
    weeks, menu = Weeks(books), [row(word, word, price=None) for word in ("Home", "Help", "Cart")]
    assert not weeks.run(menu, trusts_blanks=False, is_doubted=True, **FAILED)
    assert not weeks.run(books, repeats_since=0)


def test_a_stamp_on_every_image_is_no_change_but_another_image_is():
    def rows(stamp, odd=""):
        return [
            row(w, w, image=f"http://a.test/i?n={w}{odd * (w == 'oak')}&v={stamp}") for w in WORDS
        ]

    weeks = Weeks(rows(1))
    assert not weeks.run(rows(2))
    assert [title for _, title, _ in weeks.run(rows(3, "2"))] == ["oak"]


def test_a_page_that_failed_takes_no_value_away():
    whole = row("Desk", "1", text="Made of oak", sku="D1", price="£1")
    weeks = Weeks([whole])
    short = row("Desk", "1", text="Made of…", sku=None, price="£2", _detail_error="HTTP status 500")
    assert weeks.run([short]) == [("changed", "Desk", {"price": "£1"})]
    assert not weeks.run([whole | {"price": "£2"}])


def test_a_visit_that_paused_removes_only_what_it_misses_twice():
    weeks = Weeks([row("Desk"), row("Bed")])
    assert not weeks.run([row("Desk")], is_slow=True)
    assert weeks.run([row("Desk")], is_slow=True) == [("removed", "Bed", None)]


def test_a_job_that_always_fails_repeats_only_what_it_has_just_told():
    weeks, rows = Weeks(), [row("Desk")]
    told = [weeks.run(rows, time=t, repeats_since=t - 10, **FAILED) for t in (100, 105, 111)]
    assert list(map(len, told)) == [1, 1, 0]


def test_what_is_kept_is_bounded():
    weeks, history = Weeks([row("Desk"), row("Bed")]), History()
    weeks.run([row("Desk")], time=MAX_UNSEEN_SECONDS, **FAILED)
    assert len(list(weeks.notes.items("2"))) == 1
    for time in range(2 * MAX_RUNS):
        history.add(Run(time, "complete", False, 1, 1, 1, 1), Standard(Census(1, {"a": 1})))
    assert len(history.runs) == MAX_RUNS
    assert History.from_text(history.to_text()) == history


@pytest.mark.parametrize(
    ("pages", "is_a_rank"),
    [
        ([[1, 2, 3, 4], [9, 10], [5, 6, 7, 8]], True),
        ([[1, 2, 3, 4], [1, 2, 3, 4]], True),
        ([[1, 2, 3, 4], [5, 6, 7, 99]], False),
        ([[1, 2, 2, 3], [4, 5, 6, 7]], False),
        ([[11, 12, 13, 14]], False),
    ],
)
def test_ranks(pages, is_a_rank):
    ranks = Ranks()
    for page, numbers in enumerate(pages):
        for number in numbers:
            ranks.add({"n": f"{number}.", "_url": str(page)})
    assert ranks.columns == ["n"] * is_a_rank
