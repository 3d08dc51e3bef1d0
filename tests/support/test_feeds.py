import csv
import gzip
import random
from xml.etree import ElementTree

import pytest

from harvest_core.crawl.cells import decode_cell, encode_cell
from harvest_core.crawl.feeds import CsvExporter
from scrapy_depta.support.cells import read_csv


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("+47 123", "'+47 123"),
        ("-1+1", "'-1+1"),
        ("\tx", "'\tx"),
        ("'=1", "''=1"),
        ("-3.5", "-3.5"),
        ("-1,200", "-1,200"),
        ("'tis", "'tis"),
        ("[draft] plan", "[draft] plan"),
        ('["text"]', '\'["text"]'),
        (["x,y", "é"], '["x,y", "é"]'),
        ([], "[]"),
        (None, ""),
        ("a;=1+1;b", "a;'=1+1;b"),
        ("a\t@SUM(A1)\n-1+1", "a\t'@SUM(A1)\n'-1+1"),
        ("a;'=1", "a;''=1"),
        ("a;- SUM(A1)", "a;'- SUM(A1)"),
        ("Sizes:\n- small (2 l)\n- large; -3.5", "Sizes:\n- small (2 l)\n- large; -3.5"),
        (["a;=1"], '["a;\'=1"]'),
    ],
)
def test_cells(value, cell):
    assert encode_cell(value) == cell
    assert decode_cell(cell) == value


def export(path, rows, mode="wb", **options):
    with path.open(mode) as file:
        exporter = CsvExporter(file, **options)
        for row in rows:
            exporter.export_item(row)
        exporter.finish_exporting()


def test_random_rows_come_back_and_no_cell_is_a_formula(tmp_path):
    rng = random.Random(1)

    def text():
        return "".join(rng.choices("'=+-@[]{}\",;1aé \t\r\n", k=rng.randint(1, 4)))

    names = list(dict.fromkeys(text() for _ in range(12)))
    rows = [
        {name: rng.choice([text(), [text(), text()]]) for name in rng.sample(names, 3)}
        for _ in range(2000)
    ]
    export(tmp_path / "out.csv", rows)
    assert read_csv(tmp_path / "out.csv") == [{**dict.fromkeys(names), **row} for row in rows]
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        cells = {cell.strip() for row in csv.reader(file) for cell in row}
    risky = {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))}
    assert all(set(cell[1:]) <= set("1,") and cell[0] == "-" for cell in risky)


def test_an_xml_feed_is_well_formed_whatever_the_headers(scrapy):
    rows = "".join(f"<tr><td>Pot {n}<td>{n}5<td>a\x08{n}<td>{n}7" for n in range(5))
    scrapy.write("a.html", f"<meta charset=utf-8><table><tr><th>Name<th>2024<th>Note<th>km²{rows}")
    assert scrapy.run("records", "a.html", "-O", "o.xml").status == 0
    item = ElementTree.parse(scrapy.directory / "o.xml").getroot()[1]
    cells = [(cell.tag, cell.text) for cell in item][:4]
    assert cells == [("name", "Pot 1"), ("_2024", "15"), ("note", "a\ufffd1"), ("km_x00B2_", "17")]


def test_an_odd_row_does_not_cost_the_others(tmp_path):
    path = tmp_path / "out.csv"
    with path.open("wb") as file:
        exporter = CsvExporter(file, encoding="ascii")
        exporter.export_item({"a": [1j]})
        with pytest.raises(UnicodeEncodeError):
            exporter.export_item({"a": "é"})
        exporter.export_item({"a": "e"})
        exporter.finish_exporting()
    assert read_csv(path) == [{"a": "[1j]"}, {"a": "e"}]


def test_given_fields_stream(tmp_path):
    path = tmp_path / "out.csv"
    with path.open("wb", buffering=0) as file:
        exporter = CsvExporter(file, fields_to_export={"a": "=A", "b": "B"}, delimiter=";")
        exporter.export_item({"b": "=1", "c": "left out"})
        assert path.read_bytes() == b"'=A;B\r\n;'=1\r\n"
        exporter.finish_exporting()


@pytest.mark.parametrize(
    ("earlier", "options", "expected"),
    [
        (b"b,a\r\n2,1\r\n", {}, b"b,a\r\n2,1\r\n4,3\r\n"),
        (b"b,a\n2,1", {}, b"b,a\n2,1\r\n4,3\r\n"),
        (b"b,c\r\n2,\xe9\r\n", {}, b"b,c,a\r\n2,\xe9,\r\n4,,3\r\n"),
        (b'\xef\xbb\xbf"a"\r\n1\r\n', {}, b"\xef\xbb\xbfa,b\r\n1,\r\n3,4\r\n"),
        (b"a,b\r\n1,2", {"fields_to_export": ["a", "b"]}, b"a,b\r\n1,2\r\n3,4\r\n"),
        (b"b,a\r\n2,1\r\n", {"fields_to_export": ["a"]}, b"b,a\r\n2,1\r\n,3\r\n"),
        (b"1,2\r\n", {"include_headers_line": False}, b"1,2\r\n3,4\r\n"),
    ],
)
def test_appended_rows_go_under_the_earlier_header(tmp_path, earlier, options, expected):
    path = tmp_path / "out.csv"
    path.write_bytes(earlier)
    export(path, [{"a": "3", "b": "4"}], "ab", **options)
    assert path.read_bytes() == expected
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_appending_in_other_encodings(tmp_path, encoding):
    path = tmp_path / "out.csv"
    for row in ({"a": "é"}, {"a": "è"}, {"b": "ê"}):
        export(path, [row], "ab", encoding=encoding)
    assert path.read_bytes() == "a,b\r\né,\r\nè,\r\n,ê\r\n".encode(encoding)


SPIDER = """
    import dataclasses, scrapy
    from harvest_core.crawl.emitting import Emitter
    from harvest_core.crawl.items import ItemFactory

    class Theirs(scrapy.Item):
        name = scrapy.Field()
        tags = scrapy.Field()

    class Copying:
        def process_item(self, item):
            return item.copy()

    class Mixed(scrapy.Spider):
        name = "mixed"
        start_urls = ["data:,"]
        ours = None

        @classmethod
        def from_crawler(cls, crawler, **arguments):
            spider = super().from_crawler(crawler, **arguments)
            if spider.ours:
                spider.factory = ItemFactory(crawler, "OUR_CLASS")
                spider.emitter = Emitter.of(crawler)
            return spider

        def parse(self, response):
            yield Theirs(name="=theirs", tags=["a", "b"])
            if self.ours == "yes":
                yield self.emitter.claim(self.factory.build({"name": "=ours", "price": "-5"}))
            yield {"name": "last", "_url": "http://shop.example/"}
"""
FEEDS = {
    "all.csv": {"format": "csv"},
    "all.csv.gz": {
        "format": "csv",
        "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"],
    },
    "fields.csv": {"format": "csv", "fields": ["tags", "name"]},
    "stdout:": {"format": "csv"},
}


def crawl_to_feeds(scrapy, ours, **settings):
    scrapy.write("spider.py", SPIDER)
    settings = {
        "FEEDS": {uri: {**feed, "overwrite": uri != "stdout:"} for uri, feed in FEEDS.items()},
        "ITEM_PIPELINES": {"spider.Copying": 1},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        **settings,
    }
    run = scrapy.run("runspider", "spider.py", "-a", f"ours={ours}", settings=settings)
    return {
        "file": (scrapy.directory / "all.csv").read_bytes(),
        "gzip": gzip.decompress((scrapy.directory / "all.csv.gz").read_bytes()),
        "fields": (scrapy.directory / "fields.csv").read_bytes(),
        "stdout": run.stdout.replace("\n", "\r\n").encode(),
    }


def test_a_feed_of_the_users_items_is_scrapys_own(scrapy):
    without_us = crawl_to_feeds(scrapy, ours="")
    assert without_us["file"] == b'name,tags\r\n=theirs,"a,b"\r\nlast,\r\n'
    assert crawl_to_feeds(scrapy, ours="none", OUR_CLASS="spider.Theirs") == without_us


def test_one_copied_item_of_ours_makes_the_feed_whole_and_safe(scrapy):
    feeds = crawl_to_feeds(scrapy, ours="yes")
    assert feeds.pop("fields").endswith(b",'=ours\r\n,last\r\n")
    assert set(feeds.values()) == {
        b"name,tags,price,_url\r\n"
        b'\'=theirs,"[""a"", ""b""]",,\r\n'
        b"'=ours,,-5,\r\n"
        b"last,,,http://shop.example/\r\n"
    }


def test_our_items_are_known_in_the_users_class_under_any_reactor(scrapy):
    reactor = "twisted.internet.selectreactor.SelectReactor"
    feeds = crawl_to_feeds(scrapy, ours="yes", OUR_CLASS="spider.Theirs", TWISTED_REACTOR=reactor)
    assert b"\r\n'=ours," in feeds["file"]
