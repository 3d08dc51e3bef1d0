import sqlite3
from contextlib import closing

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler

from harvest_core.crawl.state import State, StateError


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"HARVEST_STATE": "a/own.db", "JOBDIR": "job"}, "a/own.db"),
        ({"JOBDIR": "job"}, "job/harvest.sqlite"),
        ({}, None),
    ],
)
def test_a_crawler_has_one_state(tmp_path, monkeypatch, settings, expected):
    monkeypatch.chdir(tmp_path)
    crawler = Crawler(Spider, settings)
    with closing(State.of(crawler)) as state:
        assert State.of(crawler) is state
    files = [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")]
    assert files == ([expected] if expected else [])


def test_a_file_damaged_in_its_middle_is_refused(tmp_path):
    path = tmp_path / "state.sqlite"
    state = State(path)
    state.db.execute("CREATE TABLE rows (text)")
    state.db.executemany("INSERT INTO rows VALUES (?)", [("x" * 500,)] * 200)
    state.close()
    with path.open("r+b") as file:
        file.seek(10 * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(StateError, match=r"damaged|malformed"):
        State(path)


def test_one_crawl_at_a_time_and_the_next_sees_its_work(tmp_path):
    path = tmp_path / "state.db"
    with closing(State(path)) as first:
        first.db.execute("CREATE TABLE kept AS SELECT 42")
    with closing(State(path)) as second:
        with pytest.raises(StateError, match="another crawl is using it"):
            State(path)
        assert second.db.execute("SELECT * FROM kept").fetchall() == [(42,)]


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db:
        db.execute(statement)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_file_of_an_earlier_format_keeps_its_work_and_becomes_version_4(tmp_path, version):
    State(path := tmp_path / "state.db").close()
    run_sql(path, "CREATE TABLE kept AS SELECT 42")
    run_sql(path, f"PRAGMA user_version = {version}")
    with closing(State(path)) as state:
        assert state.db.execute("SELECT * FROM kept").fetchall() == [(42,)]
        assert state.db.execute("PRAGMA user_version").fetchone() == (4,)


def newer(path):
    State(path).close()
    run_sql(path, "PRAGMA user_version = 999")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("name,price\n" * 50), "not a database"),
        (lambda path: run_sql(path, "CREATE TABLE theirs (a)"), "another program's"),
        (newer, "format 999"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_left_alone(tmp_path, make, cause):
    path = tmp_path / "state.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(StateError, match=cause):
        State(path)
    assert path.read_bytes() == before
