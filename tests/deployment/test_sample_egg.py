"""The sample project's zipped egg, on Scrapy Cloud's job runner and on Scrapyd."""

import re
import subprocess
import zipfile

import pytest

from demo_site.data import AIRPORTS
from deployment.platforms import ROOT, SAMPLE, hosts_reached, running_scrapyd

EXPECTED = {
    "whole": [{"name": a.name, "iata": a.code, "country": a.country} for a in AIRPORTS],
    "cards": [{"title": a.name, "code": a.code, "city": a.city or None} for a in AIRPORTS],
    "codes": [{"name": a.name, "code": a.code} for a in AIRPORTS],
    "search": [{"airport": a.name, "code": a.code, "country": a.country} for a in AIRPORTS],
}


def assert_has_every_airport_once(spider, items):
    rows = [{name: item[name] for name in EXPECTED[spider][0]} for item in items]
    assert sorted(rows, key=str) == sorted(EXPECTED[spider], key=str)


def test_the_egg_has_every_file_of_our_packages_and_the_seeds(stack):
    packages = (path.parent for path in ROOT.glob("*/__init__.py"))
    files = (path for package in packages for path in package.rglob("*") if path.is_file())
    ours = {x.relative_to(ROOT).as_posix() for x in files if "__pycache__" not in x.parts}
    with zipfile.ZipFile(stack.egg) as egg:
        assert {*ours, "scrapy_depta/py.typed", "airports/seeds.csv"} <= set(egg.namelist())


def test_the_environment_has_no_copy_of_its_own(stack):
    done = subprocess.run([stack.python, "-I", "-c", "import scrapy_depta"], capture_output=True)
    assert b"No module named 'scrapy_depta'" in done.stderr


def test_the_requirements_are_our_dependencies_and_the_client():
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    lists = re.findall(r"^(?:dependencies|cloud) = \[(.*?)\]", project, re.DOTALL | re.MULTILINE)
    lines = (SAMPLE / "requirements.txt").read_text().splitlines()
    assert {x for x in lines if not x.startswith("#")} == set(re.findall('"(.+?)"', "".join(lists)))


@pytest.mark.parametrize(
    ("spider", "kind"),
    [("whole", "Airport"), ("cards", "dict"), ("codes", "AirportCode"), ("search", "dict")],
)
def test_a_cloud_job_gets_every_airport(cloud, demo, tmp_path, spider, kind):
    report = tmp_path / "report.html"
    job = cloud.run(spider, {"HARVEST_REPORT": str(report)}, site=demo)
    assert (job.outcome, job.errors) == ("finished", [])
    assert_has_every_airport_once(spider, job.items)
    assert {item["_type"] for item in job.items} == {kind}
    assert job.stats.get("deepweb/verdict") == ("complete" if spider == "search" else None)
    assert not cloud.service.site.visits
    assert "<table" in report.read_text(encoding="utf-8")  # its templates are read from the egg


def test_a_cloud_job_cut_short_says_so_in_its_stats(cloud, demo):
    job = cloud.run("search", {"CLOSESPIDER_PAGECOUNT": "5"}, site=demo)
    assert job.stats["deepweb/verdict"] in ("incomplete", "unknown")
    assert job.outcome != "finished"
    assert job.stats["deepweb/rows"] == len(job.items) < len(AIRPORTS)


def test_scrapyd_runs_the_same_egg(stack, demo, tmp_path):
    with running_scrapyd(stack, tmp_path) as scrapyd:
        added = scrapyd.call("addversion", {"egg": stack.egg.read_bytes()}, version="1")
        assert added["spiders"] == len(EXPECTED)
        jobs = {name: scrapyd.call("schedule", spider=name, site=demo) for name in EXPECTED}
        for spider, job in jobs.items():
            items, log = scrapyd.results(spider, job["jobid"])
            assert_has_every_airport_once(spider, items)
            assert " ERROR: " not in log
    assert "'deepweb/verdict': 'complete'" in log
    assert hosts_reached(tmp_path) == {"127.0.0.1"}
