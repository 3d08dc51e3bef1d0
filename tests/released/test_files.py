"""The files that d91f414 wrote are read as they were, and written with all that they had."""

import json
from pathlib import Path

import pytest

from released.commands import SITE_MODEL, run
from released.comparing import assert_same_rows, copied, narrowed, stored


def test_the_templates_read_every_page_and_keep_the_users_names(scrapy):
    path = Path(copied("templates.json", scrapy))
    done = run(scrapy, "lists", "--templates", path)
    assert done.status == 0, done.stderr
    assert_same_rows(done.items, stored("lists.rows"))
    assert all(row["book"] for row in done.items)
    assert done.stats["depta/pages/reused"] == done.stats["depta/pages"] == 6
    assert json.loads(path.read_bytes()) == stored("templates.json")


def test_patterns_of_every_kind_and_routes_give_the_same_items(scrapy):
    patterns = stored("patterns.json")
    assert {rule["kind"] for rule in patterns["rules"]} == {"anchors", "columns", "sequence"}
    assert patterns["routes"]
    copied("patterns.json", scrapy)
    done = run(scrapy, "patterns")
    assert done.status == 0, done.stderr
    assert_same_rows(done.items, stored("patterns.rows"))


@pytest.mark.parametrize("name", ["form-unlinked", "form-details", "relations", "list-details"])
def test_a_new_crawl_gives_the_same_rows_and_ids(scrapy, name):
    done = run(scrapy, name)
    assert done.status == 0, done.stderr
    assert_same_rows(done.items, stored(f"{name}.rows"))


def assert_same_coverage(new, old):
    assert new.keys() >= old.keys()
    for key in old.keys() & {"version", "url", "verdict", "rows", "total", "cap", "fields"}:
        assert narrowed(new[key], old[key]) == old[key], key
    for key in old.keys() & {"stuck", "failed"}:
        now, then = (sorted(x[key], key=lambda entry: str(entry["query"])) for x in (new, old))
        assert narrowed(now, then) == then, key
    # The wording and the plan are free to improve.
    for key in ("reasons", "assumptions"):
        assert isinstance(new[key], list) and all(isinstance(line, str) for line in new[key])
        assert new[key] or not old[key], key
    assert 0 < new["queries"] < new["requests"]
    for split in old.get("splits", []):
        assert any(one.keys() >= split.keys() for one in new["splits"])
    for form, old_form in zip(new.get("forms", []), old.get("forms", []), strict=True):
        assert_same_coverage(form, old_form)


@pytest.mark.parametrize(("name", "status"), [("form", 0), ("form-coarse", 3), ("forms", 0)])
def test_the_coverage_file_has_every_key_with_the_same_meaning(scrapy, name, status):
    done = run(scrapy, name, "--coverage", "coverage.json")
    assert done.status == status, done.stderr
    assert_same_rows(done.items, stored(f"{name}.rows"))
    coverage = json.loads((scrapy.directory / "coverage.json").read_bytes())
    assert_same_coverage(coverage, stored(f"{name}.coverage.json"))
    assert coverage["requests"] == len(scrapy.proxy.targets)


def test_the_site_model_has_every_key_with_the_same_value(scrapy):
    done = scrapy.run(*SITE_MODEL.split(), settings={"CONCURRENT_REQUESTS": 1})
    assert done.status == 0, done.stderr
    model = json.loads((scrapy.directory / "model.json").read_bytes())
    assert narrowed(model, stored("model.json")) == stored("model.json")
