"""Documents in a collection, through the official client."""

import random
import re
import sys

import pytest

from deployment.collections_service import API_KEY, PROJECT, SECRETS
from deployment.platforms import ROOT
from harness import Reply
from harvest_core.cloud import documents
from harvest_core.cloud.documents import PART_BYTES, Document
from harvest_core.errors import HarvestError

DOCUMENT = Document("learnt", "templates")
ANY_SIZE = 2**30
OLD, NEW, OTHER = (letter * (PART_BYTES + 1) for letter in (b"a", b"b", b"c"))
REQUESTS_IN_A_SAVE = 4


def at_request(service, number, action):
    """Act just before the service gets so many more requests."""
    due = len(service.site.visits) + number
    service.interfere = lambda visit: action() if len(service.site.visits) == due else None


@pytest.mark.parametrize("letters", [0, 100, 700_000])
def test_any_text_comes_back_as_it_was(letters):
    content = "".join(random.Random(1).choices('a"\\\n\0ø\u2028語🛫', k=letters)).encode()
    assert DOCUMENT.read(ANY_SIZE) is None
    DOCUMENT.write(content)
    assert DOCUMENT.read(ANY_SIZE) == content


@pytest.mark.parametrize("number", range(1, REQUESTS_IN_A_SAVE + 1))
def test_a_save_that_stops_anywhere_leaves_the_old_content(service, number):
    DOCUMENT.write(OLD)
    at_request(service, number, lambda: Reply("Broken", 500))
    with pytest.raises(OSError, match="HTTP status 500"):
        DOCUMENT.write(NEW)
    assert DOCUMENT.read(ANY_SIZE) == OLD


@pytest.mark.parametrize("number", range(1, REQUESTS_IN_A_SAVE + 1))
def test_of_two_saves_that_overlap_the_last_to_end_is_kept_whole(service, number):
    DOCUMENT.write(OLD)
    at_request(service, number, lambda: DOCUMENT.write(OTHER))
    DOCUMENT.write(NEW)
    assert len(service.site.visits) == 3 * REQUESTS_IN_A_SAVE
    assert DOCUMENT.read(ANY_SIZE) == NEW


def test_a_save_does_not_disturb_a_reader(service):
    DOCUMENT.write(OLD)
    at_request(service, 2, lambda: DOCUMENT.write(NEW))
    assert [DOCUMENT.read(ANY_SIZE), DOCUMENT.read(ANY_SIZE)] == [OLD, NEW]


def test_replaced_parts_are_deleted_in_the_end(service, monkeypatch):
    DOCUMENT.write(OLD)
    DOCUMENT.write(NEW)
    monkeypatch.setattr(documents, "KEEP_REPLACED_SECONDS", 0)
    DOCUMENT.write(b"small")
    assert list(service.records) == [("learnt", "templates")]


def test_a_busy_service_is_asked_again(service):
    DOCUMENT.write(b"kept")
    at_request(service, 1, lambda: Reply("Busy", 503))
    assert DOCUMENT.read(ANY_SIZE) == b"kept"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(f"Unknown key {API_KEY}", 401), "HTTP status 401"),
        (Reply("Forbidden", 403), "HTTP status 403"),
        (Reply("Busy", 503), "HTTP status 503"),
        (Reply(""), "no usable answer"),
        (Reply("<h1>Maintenance</h1>"), "no usable answer"),
        (Reply('{"version": 1', headers={"Content-Length": 99}), "no usable answer"),
        (Reply("null"), "not saved by scrapy-harvest"),
        (Reply('{"value": "mine"}'), "not saved by scrapy-harvest"),
        (Reply('{"version": 2}'), "has version 2"),
    ],
)
def test_a_failure_to_read_is_an_error_and_nothing_is_overwritten(
    service, monkeypatch, caplog, reply, cause
):
    caplog.set_level("DEBUG")
    monkeypatch.setattr(documents, "RETRIES", 0)
    service.interfere = lambda visit: reply if visit.method == "GET" else None
    for attempt in (lambda: DOCUMENT.read(ANY_SIZE), lambda: DOCUMENT.write(b"new")):
        with pytest.raises(OSError, match=cause) as caught:
            attempt()
        assert not any(secret in f"{caught.value} {caplog.text}" for secret in SECRETS)
    assert not service.records


def test_a_missing_part_and_too_much_content_are_errors(service):
    DOCUMENT.write(3 * OLD)
    with pytest.raises(OSError, match="larger than 1 MB"):
        DOCUMENT.read(2**20)
    del service.records[next(iter(service.records))]
    with pytest.raises(OSError, match="is missing"):
        DOCUMENT.read(ANY_SIZE)


@pytest.mark.parametrize("variable", ["SCRAPY_PROJECT_ID", "SH_APIKEY"])
def test_outside_cloud_the_error_names_the_variable_to_set(monkeypatch, tmp_path, variable):
    monkeypatch.chdir(tmp_path)
    for name in (variable, "SHUB_APIKEY", "SHUB_JOBAUTH"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(OSError, match=variable):
        DOCUMENT.read(ANY_SIZE)


def test_without_the_client_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "scrapinghub", None)
    with pytest.raises(OSError, match="pip install scrapinghub"):
        DOCUMENT.read(ANY_SIZE)


def test_names_are_read_as_people_type_them():
    assert Document.named("X", " Collection: learnt ", "templates") == DOCUMENT
    assert Document.named("X", "collection.json", "templates") is None
    for name in ("collection:", "collection:my-shop", "collection://shop"):
        with pytest.raises(HarvestError, match="only letters, digits and _"):
            Document.named("X", name, "templates")


def test_the_manuals_snippet_reads_a_document():
    DOCUMENT.write(OLD)
    manual = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
    snippet = re.search(r"```python\n(from scrapinghub.*?)```", manual, re.DOTALL)[1]
    exec(snippet.replace("12345", PROJECT), names := {})
    assert names["text"].encode() == OLD
