"""The sample spiders, checked against the data behind the demo site."""

import json

import pytest

from demo import crawl
from demo_site.data import AIRPORTS
from demo_site.server import serving


@pytest.fixture(scope="module")
def site():
    with serving() as url:
        yield url


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_whole_gives_every_airport_once_with_what_only_its_page_has(site, tmp_path):
    rows = crawl("whole", site, tmp_path)
    assert sorted(columns(rows, "name", "iata", "country", "region")) == [
        (a.name, a.code, a.country, a.region or None) for a in AIRPORTS
    ]
    assert json.loads((tmp_path / "whole.json").read_text())["verdict"].endswith("complete")


def test_cards_gives_every_airport_in_order(site, tmp_path):
    rows = crawl("cards", site, tmp_path)
    assert columns(rows, "title", "link", "city", "country", "code", "elevation") == [
        (a.name, f"{site}/airport/{a.icao}", a.city or None, a.country, a.code, f"{a.elevation} ft")
        for a in AIRPORTS
    ]


def test_codes_gives_every_airport_once_from_five(site, tmp_path):
    rows = crawl("codes", site, tmp_path)
    assert sorted(columns(rows, "name", "code")) == [(a.name, a.code) for a in AIRPORTS]


def test_search_gives_every_airport_once_and_knows_it(site, tmp_path):
    rows = crawl("search", site, tmp_path)
    assert sorted(columns(rows, "airport", "code", "country", "elevation")) == [
        (a.name, a.code, a.country, str(a.elevation)) for a in AIRPORTS
    ]
    assert json.loads((tmp_path / "search.json").read_text())["verdict"] == "complete"
