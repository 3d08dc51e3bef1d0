"""In a command, an earlier file is replaced only by a whole one."""

import bz2
import gzip
import json
import os
import resource
import stat
import threading

import pytest

from harness import read_jsonl, wait_until
from scrapy_depta.support.cells import read_csv
from shop import listing, titles, titles_in

EARLIER = "earlier,result\n1,2\n"
PLUGINS = "scrapy.extensions.postprocessing."
FEEDS = {
    "rows.csv": {"format": "csv"},
    "fields.csv": {"format": "csv", "fields": ["title"]},
    "rows.jsonl": {"format": "jsonlines"},
    "rows.json": {"format": "json"},
    "rows.xml": {"format": "xml"},
    "rows.csv.gz": {"format": "csv", "postprocessing": [f"{PLUGINS}GzipPlugin"]},
    "rows.jl.bz2": {"format": "jsonlines", "postprocessing": [f"{PLUGINS}Bz2Plugin"]},
}


def shop(serve, at_page_3=lambda: None):
    """Three pages. The second has a column that the first lacks."""
    second = listing(2, "/p3").replace("</li>", '<em class="stock">In stock</em></li>')
    return serve(
        {"/p1": listing(1, "/p2"), "/p2": second, "/p3": lambda _: at_page_3() or listing(3)}
    )


def partials(scrapy):
    return sorted(path.name for path in scrapy.directory.glob("*.partial"))


def test_a_kill_leaves_every_earlier_file_and_the_rows_so_far(serve, scrapy):
    killed = threading.Event()
    site = shop(serve, lambda: killed.wait(60) and None)
    paths = {name: scrapy.write(name, EARLIER) for name in FEEDS}
    feeds = {name: {**options, "overwrite": True} for name, options in FEEDS.items()}
    feeds[paths["rows.xml"].as_uri()] = feeds.pop("rows.xml")
    process = scrapy.start("records", site.url("/p1"), settings={"FEEDS": feeds})
    drafts = {name: scrapy.directory / f"{name}.partial" for name in FEEDS}
    wait_until(lambda: "/p3" in site.targets)
    wait_until(lambda: all(p.exists() and titles(2)[-1] in p.read_text() for p in drafts.values()))
    process.kill()
    process.wait()
    killed.set()
    assert {path.read_text() for path in paths.values()} == {EARLIER}
    for name in ("rows.csv", "fields.csv", "rows.csv.gz"):
        assert titles_in(read_csv(drafts[name])) == titles(1, 2)
    assert read_csv(drafts["rows.csv"])[-1]["stock"] == "In stock"
    assert titles_in(read_jsonl(drafts["rows.jsonl"])) == titles(1, 2)

    assert scrapy.run("records", site.url("/p1"), settings={"FEEDS": feeds}).status == 0
    assert partials(scrapy) == []
    assert titles_in(read_csv(paths["rows.csv"])) == titles(1, 2, 3)
    assert titles_in(json.loads(paths["rows.json"].read_text())) == titles(1, 2, 3)
    assert paths["rows.xml"].read_text().count("<item>") == len(titles(1, 2, 3))
    assert gzip.decompress(paths["rows.csv.gz"].read_bytes()) == paths["rows.csv"].read_bytes()
    assert bz2.decompress(paths["rows.jl.bz2"].read_bytes()) == paths["rows.jsonl"].read_bytes()


def test_links_permissions_pipes_batches_and_dated_names_work_as_ever(serve, scrapy):
    real = scrapy.write("store/real.jsonl", EARLIER)
    real.chmod(0o640)
    (scrapy.directory / "link.jsonl").symlink_to(real)
    os.mkfifo(pipe := scrapy.directory / "pipe")
    piped = []
    reader = threading.Thread(target=lambda: piped.extend(read_jsonl(pipe)), daemon=True)
    reader.start()
    names = ("link.jsonl", "pipe", "/dev/stdout", "dated/%(time)s.jsonl", "%(batch_id)d.jsonl")
    feeds = {name: {"format": "jsonlines", "overwrite": True} for name in names}
    feeds[names[-1]]["batch_item_count"] = 12
    scrapy.write("2.jsonl", EARLIER)
    process = scrapy.start("records", shop(serve).url("/p1"), settings={"FEEDS": feeds})
    stdout = (scrapy.directory / "stdout-0.log").stat().st_ino
    run = scrapy.finish(process)
    reader.join(10)
    (dated,) = (scrapy.directory / "dated").iterdir()
    batches = [row for n in (1, 2) for row in read_jsonl(scrapy.directory / f"{n}.jsonl")]
    printed = map(json.loads, run.stdout.splitlines())
    for rows in (read_jsonl(real), piped, printed, read_jsonl(dated), batches):
        assert titles_in(rows) == titles(1, 2, 3)
    assert (scrapy.directory / "stdout-0.log").stat().st_ino == stdout
    assert (scrapy.directory / "link.jsonl").is_symlink() and pipe.is_fifo()
    assert (stat.S_IMODE(real.stat().st_mode), partials(scrapy)) == (0o640, [])


@pytest.mark.parametrize("name", ["rows.csv", "rows.json"])
def test_a_feed_that_fails_leaves_the_earlier_file(serve, scrapy, monkeypatch, name):
    def fill_the_disk():
        size = (scrapy.directory / f"{name}.partial").stat().st_size
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))

    monkeypatch.setenv("TMPDIR", str(scrapy.directory))
    earlier = scrapy.write(name, EARLIER)
    process = scrapy.start("records", shop(serve, fill_the_disk).url("/p1"), "-O", name)
    process.wait(90)
    (scrapy.directory / "stats.json").unlink()
    run = scrapy.finish(process)
    assert (run.status, earlier.read_text()) == (1, EARLIER)
    assert f"Cannot write {name}, which is left as it was (see {name}.partial)" in run.stderr
    assert "Traceback" not in run.stderr
    assert titles(1)[-1] in (scrapy.directory / f"{name}.partial").read_text()


@pytest.mark.parametrize(
    ("command", "target", "status"), [("records", "/gone", 1), ("deepweb", "/", 3)]
)
def test_a_bad_run_with_no_rows_leaves_the_earlier_file(serve, scrapy, command, target, status):
    form = '<form action="/gone"><select name="a"><option>x<option>y</select><button>Search'
    earlier = scrapy.write("rows.json", EARLIER)
    run = scrapy.run(command, serve({"/": form}).url(target), "-O", "rows.json")
    assert (run.status, earlier.read_text(), partials(scrapy)) == (status, EARLIER, [])


def test_a_good_run_with_no_rows_replaces_it(serve, scrapy):
    scrapy.write(
        "pipe.py",
        """
        from scrapy.exceptions import DropItem

        class All:
            def process_item(self, item):
                raise DropItem("unwanted")
        """,
    )
    earlier = scrapy.write("rows.json", EARLIER)
    settings = {"ITEM_PIPELINES": {"pipe.All": 1}}
    run = scrapy.run("records", shop(serve).url("/p3"), "-O", "rows.json", settings=settings)
    assert (run.status, json.loads(earlier.read_text()), partials(scrapy)) == (0, [], [])
