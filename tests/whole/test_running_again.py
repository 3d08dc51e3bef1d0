"""The plan, the recipe, the state, and several workers."""

import json
import signal
import threading
from collections import Counter

import pytest

from harness import Reply, cluster_settings, wait_until
from whole.bookshop import FIELDS, Bookshop, books, coverage, harvest, rows


def test_a_plan_shows_the_ways_and_leaves_the_output_alone(serve, scrapy):
    site = serve(Bookshop(books(300), has_all=True, totals=True, sitemap="plain", per_page=20))
    scrapy.write("items.jsonl", '{"kept": 1}\n')
    run = harvest(scrapy, site, "--plan")
    assert "1. the list at /all: about 300 records" in run.stdout
    assert "the sitemap at /sitemap.xml" in run.stdout
    assert "Requests: about 31" in run.stdout
    assert "Sample rows:\n  title: The " in run.stdout
    assert (run.status, run.items) == (0, [{"kept": 1}])
    assert len(site.targets) < 70


def test_a_recipe_spares_the_scouting_and_finds_a_new_category(serve, scrapy):
    site = serve(shop := Bookshop())
    harvest(scrapy, site, "--plan", "--recipe", "recipe.json", "--example", shop.example())
    saved = (scrapy.directory / "recipe.json").read_text()
    shop.genres.append("cooking")
    shop.stock += [book | {"genre": "cooking"} for book in books(67)[60:]]
    site.visits.clear()
    run = harvest(scrapy, site, "--recipe", "recipe.json", fields="")
    assert (rows(run), run.status) == (shop.rows(), 0)
    assert len(site.targets) < 67 + 17 + 12  # the books, their lists, and the rest of the menu
    assert max(Counter(site.targets).values()) == 1
    assert (scrapy.directory / "recipe.json").read_text() == saved


def test_a_recipe_that_no_longer_fits_is_learnt_again(serve, scrapy):
    site = serve(shop := Bookshop())
    harvest(scrapy, site, "--plan", "--recipe", "recipe.json")
    saved = (scrapy.directory / "recipe.json").read_text()
    shop.is_redesigned = True
    run = harvest(scrapy, site, "--recipe", "recipe.json")
    assert (rows(run), run.status) == (shop.rows(), 0)
    assert "no longer fits" in run.stderr
    assert "learnt again" in coverage(scrapy)["reasons"][-1]
    assert (scrapy.directory / "recipe.json.old").read_text() == saved
    assert "no longer fits" not in harvest(scrapy, site, "--recipe", "recipe.json").stderr


def test_a_site_that_is_down_keeps_its_recipe(serve, scrapy):
    site = serve(shop := Bookshop())
    harvest(scrapy, site, "--plan", "--recipe", "recipe.json")
    saved = (scrapy.directory / "recipe.json").read_text()
    shop.broken = {shop.genre_path(genre): Reply("", 500) for genre in shop.genres}
    assert harvest(scrapy, site, "--recipe", "recipe.json").status == 3
    assert (scrapy.directory / "recipe.json").read_text() == saved


def test_an_edited_recipe_is_obeyed(serve, scrapy):
    site = serve(shop := Bookshop())
    harvest(scrapy, site, "--plan", "--recipe", "recipe.json")
    data = json.loads((scrapy.directory / "recipe.json").read_text())
    data["sites"][0]["skip"] = [site.url("/genre/cri*")]
    data["sites"][0]["lists"][0]["template"]["fields"]["author"] = "price"
    (scrapy.directory / "recipe.json").write_text(json.dumps(data), encoding="utf-16")
    run = harvest(scrapy, site, "--recipe", "recipe.json")
    kept = [book for book in shop.stock if book["genre"] != "crime"]
    assert rows(run) == shop.rows("title,price,price,isbn", kept)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON at line 1"),
        ("[]", "it is not a recipe"),
        ('{"format": "scrapy-harvest recipe", "version": 99}', "version 99"),
        ('{"format": "scrapy-harvest recipe", "version": 1, "sites": [{}]}', "lacks 'url'"),
    ],
)
def test_a_bad_recipe_is_refused_and_left(serve, scrapy, text, cause):
    site, path = serve(Bookshop()), scrapy.write("recipe.json", text)
    run = harvest(scrapy, site, "--recipe", "recipe.json")
    assert (run.status, path.read_text(), site.targets) == (1, text, [])
    assert cause in run.stderr


class Held:
    """A shop that keeps its answers back from the request numbered `at` on, until `opened`."""

    def __init__(self, serve, at, **habits):
        self.shop, self.at = Bookshop(books(150), **habits), at
        self.reached, self.opened = threading.Event(), threading.Event()
        self.site = serve(self.page)

    def page(self, visit):
        if len(self.site.visits) >= self.at:
            self.reached.set()
            self.opened.wait(80)
        return self.shop(visit)

    def start(self, runner, *args, settings=None):
        words = [self.site.url(), "--fields", FIELDS, "-O", "items.jsonl", *args]
        return runner.start("harvest", *words, settings=settings)


CAPPED = {"has_menu": False, "has_all": True, "has_filters": True, "totals": True, "cap": 40}


@pytest.mark.parametrize("habits", [{}, CAPPED], ids=["lists", "planner"])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_crawl_goes_on_from_its_state(serve, scrapy, stop, habits):
    held = Held(serve, 130, **habits)
    process = held.start(scrapy, "--state", "state.db")
    assert held.reached.wait(80)
    process.send_signal(stop)
    held.opened.set()
    assert scrapy.finish(process).status in (3, -signal.SIGKILL)
    held.site.visits.clear()
    run = harvest(scrapy, held.site, "--state", "state.db")
    assert (rows(run), run.status) == (held.shop.rows(), 0)
    assert len(held.site.targets) < 140


def test_a_budget_stops_the_crawl_and_a_finished_one_begins_anew(serve, scrapy):
    site = serve(shop := Bookshop(books(100)))
    run = harvest(scrapy, site, "--state", "state.db", "--max-requests", "80")
    assert (run.status, len(site.targets)) == (3, 80)
    assert "budget of 80 requests is spent" in run.stderr
    other = harvest(scrapy, site, "--state", "state.db", fields="title")
    assert other.status == 1
    assert "an unfinished job with other fields" in other.stderr
    assert rows(harvest(scrapy, site, "--state", "state.db")) == shop.rows()
    shop.stock[0]["price"] = "£1.00"
    assert rows(harvest(scrapy, site, "--state", "state.db")) == shop.rows()


def test_only_what_failed_is_fetched_again(serve, scrapy):
    site = serve(shop := Bookshop())
    failing = [shop.path(shop.stock[58]), "/genre/poetry?page=3"]
    shop.broken = dict.fromkeys(failing, Reply("", 500))
    assert harvest(scrapy, site, "--state", "state.db").status == 3
    shop.broken = {}
    site.visits.clear()
    run = harvest(scrapy, site, "--state", "state.db")
    assert (rows(run), run.status) == (shop.rows(), 0)
    assert len(site.targets) == 4  # those two, and the books on that page


def test_a_site_that_turns_to_refusing_is_left_alone(serve, scrapy):
    shop = Bookshop(books(300), per_page=50)
    site = serve(
        lambda visit: Reply("", 403) if is_blocking and len(site.visits) > 90 else shop(visit)
    )
    is_blocking = True
    run = harvest(scrapy, site, "--state", "state.db")
    assert run.status == 3
    assert "The site refuses the crawl (HTTP status 403)" in run.stderr
    assert len(site.targets) < 130
    is_blocking = False
    run = harvest(scrapy, site, "--state", "state.db")
    assert (rows(run), run.status) == (shop.rows(), 0)


def settings_for(redis_url, shares_queue):
    own = {"HARVEST_REDIS_URL": redis_url, "HARVEST_WORKER_TIMEOUT": 2}
    return cluster_settings(redis_url) if shares_queue else own


@pytest.mark.parametrize(("shares_queue", "habits"), [(True, CAPPED), (False, {})])
def test_two_workers_share_one_site(serve, workers, redis_server, shares_queue, habits):
    held, runners = Held(serve, 5, **habits), [workers(), workers()]
    settings = settings_for(redis_server.url, shares_queue) | {"DOWNLOAD_DELAY": 0.02}
    processes = [held.start(runner, settings=settings) for runner in runners]
    wait_until(lambda: redis_server.client.zcard("harvest:harvest:workers") == 2)
    held.opened.set()
    runs = [runner.finish(process) for runner, process in zip(runners, processes, strict=True)]
    assert rows(*runs) == held.shop.rows()
    assert all(run.status == 0 and len(run.items) > 20 for run in runs), [r.stderr for r in runs]
    assert sum(target.startswith("/books/") for target in held.site.targets) < 150 + 25


def test_a_worker_takes_over_from_one_that_is_killed(serve, workers, redis_url):
    held, first, second = Held(serve, 120), workers(), workers()
    settings = settings_for(redis_url, False)
    process = held.start(first, settings=settings)
    assert held.reached.wait(80)
    process.kill()
    held.opened.set()
    run = second.finish(held.start(second, settings=settings))
    assert (rows(run), run.status) == (held.shop.rows(), 0)
