"""On random sites with missing values, no tuple mixes two records."""

import random
import re

import pytest

from harvest_core.page import read_document
from scrapy_dipre.patterns.page import Page
from scrapy_dipre.routes.data_graph import Sheet, rows_of
from scrapy_dipre.routes.expressions import expression_graph
from scrapy_dipre.routes.skeletons import best_skeleton

EXPRESSIONS = [re.compile(rf"{name}\d+") for name in ("town", "title", "pay", "ref")]
RECORDS = {
    "bare": ("{}", "<b>{}</b> ", "<i>{}</i> ", "<u>{}</u> ", "{}"),
    "text": ("{}", "{}<br>", "{}<br>", "{}<br>", "<p>{}</p>"),
    "paragraphs": ("{}", "<p>{}</p>", "<p>{}</p>", "<p>{}</p>", "{}"),
    "headed": ("{}", "<h3>{}</h3>", "<p>{}</p>", "<small>{}</small>", "{}"),
    "dl": ("{}", "<dt>{}</dt>", "<dd>{}</dd>", "<dd>{}</dd>", "<dl>{}</dl>"),
    "table": ("<tr>{}</tr>", "<td>{}</td>", "<td>{}</td>", "<td>{}</td>", "<table>{}</table>"),
    "cards": ("<div>{}</div>", "<h3>{}</h3>", "<p>{}</p>", "<p>{}</p>", "{}"),
}


class Site:
    def __init__(self, pages):
        self.sheets = {}
        for path, body in pages.items():
            url = f"http://jobs.example/{path}"
            self.sheets[url] = Sheet(Page(read_document(f"<html><body>{body}</body></html>", url)))
        self.load = self.sheets.__getitem__

    def urls(self):
        return iter(self.sheets)

    def resolve(self, url):
        return url if url in self.sheets else None


def tuples(pages):
    roots = expression_graph(Site(pages), EXPRESSIONS)
    return {row.values for row in rows_of(best_skeleton(roots), roots, len(EXPRESSIONS))}


def random_site(rng, markup, sections, linked):
    record, *cells, around = RECORDS[markup]
    truth, parts, details = set(), [], {}
    share = rng.choice([0.15, 0.5, 0.9])
    for town in range(rng.randint(1, 4)):
        body = ""
        for n in range(10 * town, 10 * town + rng.randint(1, 5)):
            pay, ref = (f"{x}{n}" * (rng.random() < share) for x in ("pay", "ref"))
            truth.add((f"town{town}", f"title{n}", pay, ref))
            shown = [f"title{n}", pay, ref]
            if linked:
                shown[1:] = f'<a href="/job{n}">More</a>', ""
                details[f"job{n}"] = f"<p>{pay}</p><p>{ref}</p>"
            body += record.format(
                "".join(c.format(x) for c, x in zip(cells, shown, strict=True) if x)
            )
        parts.append(f"<h2>town{town}</h2>{around.format(body)}")
    if sections == "pages":
        return truth, {f"town{n}": part for n, part in enumerate(parts)} | details
    wrapper = "<section>{}</section>" if sections == "nested" else "{}"
    return truth, {"": "".join(map(wrapper.format, parts))} | details


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("sections", ["flat", "nested", "pages"])
@pytest.mark.parametrize("markup", RECORDS)
def test_no_tuple_mixes_two_records(markup, sections, linked):
    records = whole = 0
    for seed in range(40):
        truth, pages = random_site(random.Random(seed), markup, sections, linked)
        found = tuples(pages)
        for row in found:
            assert any(all(a in ("", b) for a, b in zip(row, x, strict=True)) for x in truth), pages
        assert {row[:2] for row in found} >= {row[:2] for row in truth}, pages
        records, whole = records + len(truth), whole + len(truth & found)
    assert whole >= 0.9 * records


@pytest.mark.parametrize(
    ("body", "paid"),
    [
        ("<i>pay1</i><b>title1</b><b>title2</b>", {"title1"}),
        ("<b>title1</b><b>title2</b><i>pay2</i>", {"title2"}),
        ("<ul><li>title1<li>title2<li>pay3</ul>", set()),
        ("<h2>pay1</h2><b>title1</b><b>title2</b>", {"title1", "title2"}),
        ("<b>title1</b><h2>pay2</h2><b>title2</b><b>title3</b>", {"title2", "title3"}),
        ("<p>pay1</p><div>title1 ref1</div><div>title2 ref2</div>", {"title1", "title2"}),
        ("<ul><li>title1<li>title2</ul><p>pay1</p>", {"title1", "title2"}),
    ],
)
def test_a_value_that_stands_once_goes_to_all_only_if_it_governs(body, paid):
    assert {title for _, title, pay, _ in tuples({"": body}) if pay} == paid
