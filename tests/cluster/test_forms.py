"""Search forms on several workers, each a real process."""

import json
import signal
import threading

import pytest

from forms.library import BOOKS, SPIDER, Library, repeated_lists
from harness import FAILED_START, cluster_settings, wait_until


class Held:
    """A catalogue whose search number `at` waits until `opened` is set."""

    def __init__(self, serve, at=None, **options):
        self.library, self.at = Library(**options), at
        self.answered, self.searches = [], 0
        self.reached, self.opened = threading.Event(), threading.Event()
        self.site = serve(self.page)

    def page(self, visit):
        self.searches += visit.path == "/treffer"
        if visit.path == "/treffer" and self.searches == self.at:
            self.reached.set()
            self.opened.wait(80)
        else:
            self.answered.append(visit)
        return self.library(visit)

    @property
    def ids(self):
        return [self.site.url(f"/buch/{book['id']}") for book in BOOKS]


def start(runner, forms, settings, *args):
    urls = ",".join(form.site.url() for form in forms)
    settings = {"CONCURRENT_REQUESTS": 1, "DEEPWEB_COVERAGE_FILE": "coverage.json", **settings}
    return runner.start_crawl(SPIDER, "-a", f"form_urls={urls}", *args, settings=settings)


def run(runner, forms, settings, *args):
    return runner.finish(start(runner, forms, settings, *args))


def links(*runs):
    return sorted(item["_id"] for run in runs for item in run.items)


def expected(forms):
    return sorted(link for form in forms for link in form.ids)


def verdicts(runner):
    coverage = json.loads((runner.directory / "coverage.json").read_text())
    return [form["verdict"] for form in coverage["forms"]]


def test_two_workers_give_the_items_of_one(serve, workers, redis_url):
    forms = [Held(serve, at=3), Held(serve, at=3), Held(serve, totals=False)]
    settings, runners = cluster_settings(redis_url), [workers(), workers()]
    processes = [start(runner, forms, settings) for runner in runners]
    wait_until(lambda: forms[0].reached.is_set() and forms[1].reached.is_set())
    for form in forms:
        form.opened.set()
    runs = [runner.finish(process) for runner, process in zip(runners, processes, strict=True)]
    assert links(*runs) == expected(forms)
    assert not any(repeated_lists(form.answered) for form in forms)
    for runner, done in zip(runners, runs, strict=True):
        assert done.items
        assert verdicts(runner) == ["complete", "complete", "probably_complete"]
        assert done.stats["deepweb/verdict"] == "probably_complete"
        assert (done.stats["deepweb/rows"], done.stats["finish_reason"]) == (201, "finished")

    alone = run(workers(), forms, {})
    shared = [item for done in runs for item in done.items]
    assert sorted(map(json.dumps, shared)) == sorted(map(json.dumps, alone.items))

    again = run(workers(), forms, settings)
    assert again.status == FAILED_START
    assert "has finished. To crawl again" in again.stderr


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_form_is_taken_over_where_it_stopped(serve, workers, redis_server, stop):
    forms = [Held(serve), Held(serve, at=14)]
    settings, first, second = cluster_settings(redis_server.url), workers(), workers()
    process = start(first, forms, settings)
    wait_until(forms[1].reached.is_set)
    process.send_signal(stop)
    forms[0].site.visits.clear()
    survivor = run(second, forms, settings)
    assert links(survivor) == expected(forms)  # also what never left the other's buffer
    assert verdicts(second) == ["complete", "complete"]
    assert survivor.stats["deepweb/resumed_pages"] >= 6
    assert not forms[0].site.visits
    assert not repeated_lists(forms[1].answered)

    forms[1].opened.set()
    if stop == signal.SIGSTOP:
        keys, searches = redis_server.client.keys(), forms[1].searches
        process.send_signal(signal.SIGCONT)
        woken = first.finish(process)
        assert woken.stats["deepweb/verdict"] == "unknown"
        assert "Traceback" not in woken.stderr
        assert (redis_server.client.keys(), forms[1].searches) == (keys, searches)


def test_a_worker_that_lost_its_form_stores_no_more(serve, workers, redis_server):
    form, runner = Held(serve, at=5), workers()
    process = start(runner, [form], {"HARVEST_REDIS_URL": redis_server.url})
    wait_until(form.reached.is_set)
    ledger = f"books:harvest:deepweb:ledger:{form.site.url()}"
    redis_server.client.set(ledger.replace("ledger", "writer"), "another")
    entries = redis_server.client.llen(ledger)
    form.opened.set()
    done = runner.finish(process)
    assert "Another worker has taken over" in done.stderr
    assert (redis_server.client.llen(ledger), form.searches) == (entries, 5)
    assert done.stats["deepweb/verdict"] == "unknown"


def test_a_spent_budget_leaves_the_crawl_to_a_later_run(serve, workers, redis_url):
    forms, settings = [Held(serve), Held(serve)], {"HARVEST_REDIS_URL": redis_url}
    short = run(workers(), forms, {**settings, "DEEPWEB_MAX_REQUESTS": 8})
    assert short.stats["finish_reason"] == "unknown"
    assert short.items

    other = run(workers(), forms[:1], settings)
    assert (other.status, "started with different forms" in other.stderr) == (FAILED_START, True)

    rest = run(workers(), forms, settings)
    assert links(short, rest) == expected(forms)
    assert rest.stats["deepweb/verdict"] == "complete"
    assert not repeated_lists(forms[0].answered)


def test_a_later_run_fetches_only_the_details_that_are_owed(serve, workers, redis_url):
    form = Held(serve)
    shelf = "<h1>Das Buch Nummer {0}</h1><dl><dt>Regal<dd>R{0}<dt>Seiten<dd>{0}0</dl>"
    form.site.pages = lambda visit: form.page(visit) or shelf.format(visit.path.split("/")[-1])
    settings = {"HARVEST_REDIS_URL": redis_url, "HARVEST_DETAILS": True}
    short = run(workers(), [form], {**settings, "DEEPWEB_MAX_REQUESTS": 30})
    rest = run(workers(), [form], settings)
    assert short.items
    assert links(short, rest) == expected([form])
    assert {item["_detail_error"] for item in short.items + rest.items} == {None}
    assert sum("/buch/" in target for target in form.site.targets) == len(BOOKS)
    assert rest.stats["deepweb/rows"] == len(BOOKS)


def test_a_rerun_that_finds_nothing_new_says_so(serve, workers, redis_url):
    forms, settings = [Held(serve, years=False)], {"HARVEST_REDIS_URL": redis_url}
    first, again = (run(workers(), forms, settings) for _ in range(2))
    assert (again.items, again.stats["finish_reason"]) == ([], "incomplete")
    assert f"emitted nothing: the crawl's {len(first.items)} rows" in again.stderr


def test_a_lost_redis_is_never_a_complete_crawl(serve, workers, redis_server):
    form, runner = Held(serve, at=5), workers()
    process = start(runner, [form], cluster_settings(redis_server.url))
    wait_until(form.reached.is_set)
    redis_server.stop()
    form.opened.set()
    done = runner.finish(process)
    assert done.stats["deepweb/verdict"] == "unknown"
    assert "Cannot use Redis" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_command_takes_part(serve, scrapy, redis_url):
    forms = [Held(serve), Held(serve)]
    arguments = (*(form.site.url() for form in forms), "-O", "items.jsonl")
    done = scrapy.run("deepweb", *arguments, settings=cluster_settings(redis_url))
    assert (done.status, links(done)) == (0, expected(forms))


def test_a_plan_is_no_part_of_the_shared_crawl(serve, workers, redis_server):
    settings = {**cluster_settings(redis_server.url), "DEEPWEB_PLAN": True}
    assert "Controls:" in run(workers(), [Held(serve)], settings).stdout
    assert not redis_server.client.keys()
