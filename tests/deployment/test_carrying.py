"""What one job has learnt serves the next, with the same settings on every run."""

import json

import pytest

from demo_site.data import AIRPORTS
from deployment.collections_service import SECRETS
from harness import Reply
from harvest_core.cloud.documents import Document

LEARNT = "collection:learnt"
TEMPLATES = {"DEPTA_TEMPLATES": LEARNT}
PATTERNS = {"DIPRE_PATTERNS": LEARNT, "DIPRE_SAVE_PATTERNS": LEARNT}
VERBOSE = {"LOG_LEVEL": "DEBUG"}


def listing(airports, row="<li><b>{0.name}</b> <i>{0.code}</i></li>"):
    return f"<h1>Airports</h1><ul>{''.join(map(row.format, airports))}</ul>"


def codes(items):
    return sorted(item["code"] for item in items)


def test_a_later_job_reads_a_lone_record_with_the_stored_template(cloud, serve):
    row = '<li><a href="/{0.icao}">{0.name}</a> <i class="code">{0.code}</i></li>'
    site = serve({"/directory": listing(AIRPORTS[:12], row)})
    first = cloud.run("cards", TEMPLATES | VERBOSE, site=site.url())
    site.pages["/directory"] = listing(AIRPORTS[20:21], row)
    later = cloud.run("cards", TEMPLATES | VERBOSE, site=site.url())
    assert first.errors == later.errors == []
    assert later.stats["depta/pages/reused"] == 1
    assert codes(later.items) == [AIRPORTS[20].code]
    assert list(later.items[0]) == list(first.items[0])


def test_a_later_job_follows_the_stored_fields(cloud, serve):
    row = '<li><a href="/{0.icao}">{0.name}</a> <i class="code">{0.code}</i></li>'
    page = "<main><h1>{0.name}</h1><dl><dt>City<dd>{0.city}<dt>ICAO<dd>{0.icao}</dl></main>"
    pages = {f"/{airport.icao}": page.format(airport) for airport in AIRPORTS[:21]}
    site = serve(pages | {"/directory": listing(AIRPORTS[:12], row)})
    settings = TEMPLATES | {"HARVEST_FIELDS": '["name", "city"]'}
    first = cloud.run("cards", settings, site=site.url())
    site.pages["/directory"] = listing(AIRPORTS[20:21], row)
    later = cloud.run("cards", settings, site=site.url())
    assert first.errors == later.errors == []
    found = [(item["name"], item["city"]) for item in first.items + later.items]
    assert found == [(one.name, one.city) for one in [*AIRPORTS[:12], AIRPORTS[20]]]


def test_a_later_job_needs_no_seed_on_the_site_and_goes_on_learning(cloud, serve):
    seeds = [a for a in AIRPORTS if a.code in ("ALF", "BOO", "OSL", "TOS", "SVG")]
    others = [a for a in AIRPORTS if a not in seeds][:20]
    site = serve({"/guides/": listing(seeds + others[:5])})

    def run():
        job = cloud.run("codes", PATTERNS | VERBOSE, site=site.url())
        assert job.errors == []
        return codes(job.items)

    def stored():
        return json.loads(Document("learnt", "patterns").read(2**20))["rules"]

    assert run() == sorted(a.code for a in seeds + others[:5])
    first_rules = stored()
    site.pages["/guides/"] = listing(others)
    assert run() == sorted(a.code for a in others)
    assert stored() == first_rules
    site.pages["/guides/"] = listing(seeds + others, "<li><em>{0.code}</em><p>{0.name}</p></li>")
    assert run() == sorted(a.code for a in seeds + others)
    assert stored()[: len(first_rules)] == first_rules != stored()


@pytest.mark.parametrize(("spider", "settings"), [("cards", TEMPLATES), ("codes", PATTERNS)])
def test_a_job_that_cannot_read_what_is_stored_does_not_crawl(cloud, serve, spider, settings):
    site = serve({})
    cloud.service.interfere = lambda visit: Reply("Broken", 500)
    job = cloud.run(spider, settings, site=site.url())
    assert f"in {LEARNT}: Scrapy Cloud answered with HTTP status 500" in "".join(job.errors)
    assert job.outcome != "finished"
    assert not site.visits


@pytest.mark.parametrize(("spider", "settings"), [("cards", TEMPLATES), ("codes", PATTERNS)])
def test_a_failed_save_is_an_error_and_costs_no_item(cloud, demo, spider, settings):
    cloud.service.interfere = lambda visit: Reply("Full", 500) if visit.method == "POST" else None
    job = cloud.run(spider, settings | VERBOSE, site=demo)
    assert job.errors
    assert all(f"to {LEARNT}: " in error for error in job.errors)
    assert job.stats["harvest/errors"] == len(job.errors)
    assert len(job.items) == len(AIRPORTS)


def test_a_command_uses_a_collection_with_an_api_key_and_logs_none(scrapy, service, demo):
    run = scrapy.run("records", f"{demo}/directory", "--templates", LEARNT, "-L", "DEBUG")
    assert run.status == 0
    assert list(service.records) == [("learnt", "templates")]
    assert not any(secret in run.stdout + run.stderr for secret in SECRETS)


def test_patterns_that_are_only_applied_must_exist(scrapy, demo):
    run = scrapy.run("dipre", f"{demo}/guides/", "--patterns", LEARNT)
    assert run.status == 1
    assert f"Cannot use the patterns in {LEARNT}: none have been saved there" in run.stderr


def test_a_file_carries_patterns_too_and_keeps_other_sites(scrapy, serve):
    def run(site, header="name,code"):
        lines = [header, *(f'"{a.name}",{a.code}' for a in AIRPORTS[:5])]
        scrapy.write("seeds.csv", "\n".join(lines))
        settings = {"DIPRE_SEEDS": "seeds.csv", **dict.fromkeys(PATTERNS, "learnt.json")}
        return scrapy.run("dipre", site.url(), "-O", "items.jsonl", settings=settings)

    one, two = (serve({"/": listing(AIRPORTS[:10])}) for _ in range(2))
    assert [len(run(site).items) for site in (one, two)] == [10, 10]
    one.pages["/"] = listing(AIRPORTS[10:30])
    assert codes(run(one).items) == sorted(a.code for a in AIRPORTS[10:30])
    assert "other fields" in run(one, "title,iata").stderr


def test_routes_across_pages_are_carried_too(scrapy, serve):
    def pages(airports):
        links = listing(airports, '<li><b>{0.name}</b> <a href="/{0.icao}">More</a></li>')
        return {"/": links} | {f"/{a.icao}": f"<p>Code: <i>{a.code}</i></p>" for a in airports}

    settings = PATTERNS | {"DIPRE_SEEDS": [{"name": a.name, "code": a.code} for a in AIRPORTS[:4]]}
    site = serve({})
    for airports in (AIRPORTS[:8], AIRPORTS[8:16]):
        site.pages = pages(airports)
        run = scrapy.run("dipre", site.url(), "-O", "items.jsonl", settings=settings)
        assert [(x["name"], x["code"]) for x in sorted(run.items, key=lambda x: x["name"])] == [
            (a.name, a.code) for a in airports
        ]
