"""Crawls that d91f414 began, in SQLite or in Redis, go on with today's code."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from harness import cluster_settings
from harvest_core.crawl.state import State
from released import redis_keys, sites
from released.commands import run
from released.comparing import assert_same_rows, copied, narrowed, stored


def asked_again(scrapy, name):
    return set(scrapy.proxy.targets) & set(stored(f"{name}.asked"))


def of_results_and_books(urls):
    """A resumed crawl fetches the form, for its tokens, and the first page, for today's total."""
    return {url for url in urls if not url.endswith(("/search", "?genre=&year_from=&year_to="))}


@pytest.mark.parametrize("name", ["form", "form-unlinked", "form-details", "forms"])
def test_a_form_stopped_midway_is_finished_without_asking_twice(scrapy, name):
    rows = stored(f"{name}.rows")
    assert 0 < len(stored(f"{name}-midway.rows")) < len(rows)
    done = run(scrapy, name, "--state", copied(f"{name}-midway.db", scrapy))
    assert (done.status, done.stats["deepweb/verdict"]) == (0, "complete"), done.stderr
    assert_same_rows(done.items, rows)
    assert not of_results_and_books(asked_again(scrapy, f"{name}-midway"))


def test_a_state_becomes_version_3_when_it_is_opened(scrapy):
    State(path := Path(copied("form-finished.db", scrapy))).close()
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (4,)


def test_a_finished_form_is_visited_anew(scrapy):
    def answer(visit):
        reply = sites.answer(visit)
        return reply and replace(reply, body=reply.body.replace("Silent Garden", "Secret Garden"))

    scrapy.proxy.pages = answer
    done = run(scrapy, "form", "--state", copied("form-finished.db", scrapy))
    assert (done.status, done.stats["deepweb/verdict"]) == (0, "complete"), done.stderr
    rows = json.dumps(stored("form.rows")).replace("Silent Garden", "Secret Garden")
    assert_same_rows(done.items, json.loads(rows))


def test_relations_stopped_midway_fetch_the_start_and_what_was_waiting(scrapy):
    rows = stored("relations.rows")
    assert 0 < len(stored("relations-midway.rows")) < len(rows)
    done = run(scrapy, "relations", "--state", copied("relations-midway.db", scrapy))
    assert done.status == 0, done.stderr
    assert_same_rows(done.items, rows)
    assert all(url.endswith(".test/") for url in asked_again(scrapy, "relations-midway"))


def test_finished_relations_visit_every_page_anew(scrapy):
    done = run(scrapy, "relations", "--state", copied("relations-finished.db", scrapy))
    assert done.status == 0, done.stderr
    assert_same_rows(done.items, stored("relations.rows"))
    assert set(scrapy.proxy.targets) > set(stored("relations-midway.asked"))


@pytest.mark.parametrize("old", stored("look-up"), ids=lambda old: old["sites"][0])
def test_an_item_is_looked_up_by_its_id(scrapy, old):
    state = copied("relations-finished.db", scrapy)
    done = scrapy.run("dipre", "--state", state, "--look-up", old["id"])
    assert done.status == 0, done.stderr
    assert narrowed(json.loads(done.stdout), old) == old


def resume_in_redis(scrapy, server, command, name):
    """The two workers' feeds must hold each row once between them."""
    rows, earlier = stored(f"{command}.rows"), stored(f"{name}.rows")
    assert len(earlier) < len(rows)
    redis_keys.restore(server.client, stored(f"{name}.keys"))
    done = run(scrapy, command, settings=cluster_settings(server.url))
    assert done.status == 0, done.stderr
    assert_same_rows(earlier + done.items, rows)
    return done.stats, asked_again(scrapy, name)


@pytest.mark.parametrize("command", ["list", "relations", "forms"])
def test_a_worker_goes_on_where_an_earlier_one_was_stopped(scrapy, redis_server, command):
    _, again = resume_in_redis(scrapy, redis_server, command, f"{command}-redis")
    assert not of_results_and_books(again)


def test_a_worker_finishes_the_page_whose_details_were_under_way(scrapy, redis_server):
    _, again = resume_in_redis(scrapy, redis_server, "list-details", "list-details-redis")
    assert "http://shop.test/" not in again


def test_a_worker_takes_over_the_rows_and_the_request_of_one_that_was_killed(scrapy, redis_server):
    stats, again = resume_in_redis(scrapy, redis_server, "list", "list-killed-redis")
    assert again == {"http://shop.test/?page=3"}
    assert stats["harvest/cluster/workers_taken_over"] == 1
