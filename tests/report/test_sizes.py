"""Whatever the crawl's size, what is kept and drawn stays small, and true."""

from pathlib import Path
from random import Random
from zipfile import ZipFile

import pytest

import scrapy_depta
from forms.tables import Table
from harvest_core.report import Tally
from harvest_core.report.messages import MAX_KINDS, Messages
from harvest_core.report.scrubbing import Scrubber
from harvest_core.report.tally import MAX_CELL, MAX_COLUMNS
from listings.pages import NAMES, grid, page
from report.reading import GOOD, REPORT, Shown
from scrapy_deepweb.crawl.report_section.query_tree import Branch, QueryTree
from scrapy_deepweb.crawl.report_section.tree_picture import MAX_HEIGHT, TreePicture
from scrapy_deepweb.planning import Range
from scrapy_depta.crawl.report_section import MAX_LAYOUTS, MAX_PAGES_NAMED
from scrapy_dipre.crawl.report_section.growth import MAX_POINTS, Growth, Moment


def test_a_tally_counts_every_row_and_samples_all_over():
    tally = Tally(Scrubber())
    for n in range(10_000):
        tally.add({"n": n, "even": None if n % 2 else "x" * 9000, f"own{n}": "y"})
    numbers = [number for number, _ in tally.samples]
    assert (tally.filled["n"], tally.filled["even"]) == (10_000, 5000)
    assert len(tally.filled) == MAX_COLUMNS and tally.has_more_columns
    assert len(numbers) == 6 and numbers[0] == 1 and numbers[-1] > 8000
    assert all(row["n"] == str(number - 1) for number, row in tally.samples)
    assert len(tally.samples[0][1]["even"]) == MAX_CELL


def test_messages_that_differ_in_an_address_or_a_number_are_one_kind():
    messages, scrubber = Messages(), Scrubber()
    for n in range(1000):
        messages.add(f"Cannot fetch https://shop.example/{'ab'[n % 2]}: status {n}", scrubber)
        messages.add(f"Odd {chr(0x4E00 + n)}", scrubber)
    assert next(iter(messages.kinds.values())).count == 1000
    assert (len(messages.kinds), messages.unlisted) == (MAX_KINDS, 1001 - MAX_KINDS)


def test_growth_keeps_its_shape_in_few_points():
    growth = Growth()
    for pages in range(1, 50_001):
        growth.add(Moment(pages, min(pages, 10_000), 1 + (pages > 30_000)))
    chart = growth.chart()
    assert len(chart.line) <= 2 * MAX_POINTS + 1 and len(chart.marks) == 2
    assert chart.line[-1] == (chart.x_ticks[-1][0], chart.y_ticks[-1][0])


def random_tree(random, depth, width):
    if not depth or (depth < 3 and random.random() < 0.3):
        return Branch("leaf", random.choice(["answered", "empty"]))
    return Branch("inner", "split", None, [random_tree(random, depth - 1, width) for _ in width])


@pytest.mark.parametrize(("depth", "width"), [(1, 20_000), (3, 30), (13, 2)])
def test_one_stuck_query_among_thousands_can_be_read(depth, width):
    needle = Branch("needle", "stuck")
    for _ in range(depth - 1):
        needle = Branch("above", "split", None, [needle])
    random = Random(depth)
    hay = [random_tree(random, depth - 1, range(width)) for _ in range(width)]
    picture = TreePicture(Branch("all", "split", None, [*hay, needle]))
    [stuck] = [box for box in picture.boxes if box.state == "stuck"]
    assert picture.states.total() > 4000 and len(picture.boxes) < 1200
    assert stuck.label.endswith("needle") and stuck.is_labelled
    assert max(box.y + box.height for box in picture.boxes) == pytest.approx(MAX_HEIGHT)


def test_the_steps_of_a_sweep_stand_side_by_side():
    table = Table([{"price": n} for n in range(3000)], [Range("price")], cap=20, page_size=20)
    _, coverage = table.crawl()
    root = QueryTree(table.planner.evidence, is_whole=True).root
    assert len(root.children) == len(coverage.splits) > 100
    assert {step.state for step in root.children} == {"answered"}


def test_a_crawl_of_many_layouts_and_empty_pages_names_only_the_first(scrapy):
    for n in range(MAX_LAYOUTS + 5):
        own_site = f'<link rel="canonical" href="https://shop{n}.example/">'
        scrapy.write(f"{n}.html", own_site + page(grid(names=[f"{x} {n}" for x in NAMES])))
    for n in range(MAX_PAGES_NAMED + 7):
        scrapy.write(f"empty{n}.html", "<p>Closed today.</p>")
    scrapy.run("records", *scrapy.directory.glob("*.html"), "-O", "items.jsonl", settings=REPORT)
    shown = Shown(scrapy)
    assert len(shown.css(".layout")) == MAX_LAYOUTS
    assert len(shown.table("#barren-pages")) == MAX_PAGES_NAMED
    assert shown.texts("#listings .note") == [
        "And 5 more pages, in further layouts.",
        "And 7 more in the log.",
    ]


def test_the_templates_are_read_from_a_zipped_egg(scrapy, serve, monkeypatch):
    package = Path(scrapy_depta.__file__).parent
    with ZipFile(egg := scrapy.directory / "project.egg", "w") as archive:
        for path in package.rglob("*"):
            if "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(package.parent))
    monkeypatch.setenv("PYTHONPATH", str(egg), prepend=":")
    scrapy.write("where.py", "import scrapy_depta\nprint(scrapy_depta.__file__)\nclass Addon: ...")
    settings = {**REPORT, "ADDONS": {"where.Addon": 1}}
    run = scrapy.run("records", serve({"/": page(grid())}).url(), settings=settings)
    assert "project.egg" in run.stdout and Shown(scrapy).headline == GOOD
