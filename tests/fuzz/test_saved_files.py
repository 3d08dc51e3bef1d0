"""Files as browsers, spreadsheets and editors save them read the same as clean ones."""

import json
import quopri

import pytest
from parsel import Selector
from scrapy.settings import Settings

from fuzz.generators import BOOKS, LAYOUTS, URL, clean_page
from scrapy_depta import extract
from scrapy_dipre.inputs.seeds import read_seeds

TABLE = clean_page(LAYOUTS[1])
IN_A_LAYOUT_TABLE = "<table><tr><td>Welcome</td><td>{}</td></tr></table>"
ITEMS = [{"title": title, "author": author} for title, author in BOOKS]


def as_a_browser_saves(html):
    return html.replace("<table>", "<table><tbody>").replace("</table>", "</tbody></table>")


@pytest.mark.parametrize(
    "layout",
    [LAYOUTS[1], *((IN_A_LAYOUT_TABLE.format(frame), record) for frame, record in LAYOUTS[:4])],
)
def test_a_template_reads_a_page_with_or_without_the_tbody_that_browsers_add(layout):
    source = clean_page(layout)
    saved = as_a_browser_saves(source)
    for learnt, other in ((source, saved), (saved, source)):
        table = extract(learnt)
        found = table.template.apply(other)
        assert found.rows == table.rows
        assert len(Selector(text=other).xpath(found.xpaths().records)) == len(BOOKS)


def test_xpaths_from_a_saved_page_read_the_site():
    records = extract(as_a_browser_saves(TABLE)).xpaths().records
    assert len(Selector(text=TABLE).xpath(records)) == len(BOOKS)


def test_an_archive_gives_its_page_and_its_address(scrapy):
    page = TABLE.replace("Ada", "Zoë").encode("cp1252")
    archive = (
        'From: <Saved by Blink>\r\nSubject: Books\r\nContent-Type: multipart/related;\r\n\ttype="'
        'text/html";\r\n\tboundary="cut"\r\n\r\n--cut\r\nContent-Type: text/html; charset=cp1252'
        f"\r\nContent-Transfer-Encoding: quoted-printable\r\nContent-Location: {URL}\r\n\r\n"
        f"{quopri.encodestring(page).decode()}\r\n--cut\r\nContent-Type: text/html\r\n\r\n"
        "<p>A frame</p>\r\n--cut--\r\n"
    )
    (scrapy.directory / "books.mhtml").write_bytes(archive.encode())
    items = scrapy.run("records", "books.mhtml", "-O", "items.jsonl").items
    assert len(items) == len(BOOKS)
    assert (items[0]["author"], items[0]["link"]) == ("Zoë Frost", "http://shop.test/b?id=0")


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{json.dumps(ITEMS, indent=2)}\n```\n",
        f"// my books\n{json.dumps(ITEMS, indent=2)}",
        "# my books\n" + "\n# and\n".join(map(json.dumps, ITEMS)),
        "\n".join(map(",".join, [ITEMS[0], *BOOKS, ("Total", "6")])),
        "\r\n".join(["```csv", *map(",".join, [ITEMS[0], *BOOKS]), "```"]),
    ],
)
def test_what_stands_around_the_seeds_is_no_seed(text, tmp_path):
    (path := tmp_path / "seeds").write_bytes(text.encode())
    relation = read_seeds(Settings({"DIPRE_SEEDS": str(path)})).relation
    assert [seed.values for seed in relation.seeds] == BOOKS
