"""Listings, detail pages and relations see the same lines in a page."""

import pytest

from harvest_core.details.content import lines_of
from harvest_core.page import read_document
from harvest_core.page.tree import Tree
from scrapy_dipre.patterns.page import Page


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("<h2>The <x-mark>Oak</x-mark> desk</h2>", ["The Oak desk"]),
        ("<div>Oak<x-card>desk</x-card></div>", ["Oak", "desk"]),
        ("<p><ruby>東<rt>ひがし</rt></ruby>京 <picture></picture>tower</p>", ["東京 tower"]),
        ("<p>one<br>two<!-- no --> <b>three</b></p><hr>four", ["one", "two three", "four"]),
        ("<p>a<script>b</script><svg><title>c</title></svg><noscript>d</noscript>e</p>", ["ae"]),
        ('<div><template shadowrootmode="open"><p>in</p></template>out</div>', ["in", "out"]),
    ],
)
def test_every_reader_has_the_same_lines(html, lines):
    document = read_document(f"<html><body>{html}</body></html>")
    assert Tree().build(document.root).text.split("\n") == lines
    assert [line.text for line in lines_of(document.root, ())] == lines
    if "x-mark" not in html and "ruby" not in html:
        assert [run.text for run in Page(document).plain.runs] == lines


def test_patterns_keep_the_lines_that_they_were_saved_with():
    page = Page(read_document("<h1>Oak desk <x-badge>new</x-badge></h1>"))
    assert [run.text for run in page.plain.runs] == ["Oak desk", "new"]
    assert {page.text(span) for span in page.spans("h1")} == {"Oak desk"}
