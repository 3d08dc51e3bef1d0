import gc

import pytest
from lxml.html import tostring
from scrapy.http import HtmlResponse, Response

from harvest_core.page import document, limits, read_document
from listings.pages import URL, grid, page
from scrapy_depta import PageError, extract, extract_all

LINK = '<a href="/p/{n}">Thing {n}</a>'
COST = '<i class="cost">${n}.50</i>'
# What holds the rows, and a row.
UNCLOSED = {
    "font": ("<table>{}</table>", f"<tr><td><font>{LINK}<td><font>{COST}"),
    "span in cell": ("<table>{}</table>", f"<TR><TD><SPAN>{LINK}<TD><SPAN>{COST}"),
    "item": ("<ul>{}</ul>", f"<li><span>{LINK} {COST}"),
    "div in item": ("<ol>{}</ol>", f"<li><div>{LINK} {COST}</li>"),
    "div": ('<div class="list">{}</div>', f"<div class=row>{LINK} {COST}"),
    "div in main": ("{}", f"<div class=row>{LINK} {COST}"),
    "div in cell": ("<table><tr><td>{}</td></tr></table>", f"<div class=row>{LINK} {COST}"),
    "two divs": ("<section>{}</section>", f"<div class=row><div class=inner>{LINK} {COST}"),
    "bare div": ("<section>{}</section>", f"<div>{LINK} {COST}"),
    "description": ("<dl>{}</dl>", f"<dd>{LINK} {COST}"),
    "description with no list": ("<div>{}</div>", f"<dd>{LINK} {COST}"),
    "article": ("<div>{}</div>", f"<article>{LINK} {COST}"),
    "paragraph": ("<div>{}</div>", f"<p class=row><font>{LINK} {COST}"),
    "span in paragraph": ("<div>{}</div>", f"<p class=row><span>{LINK} {COST}"),
}


def listing(kind, count):
    holder, row = UNCLOSED[kind]
    return page(holder.format("".join(row.format(n=n) for n in range(count))))


def values(table):
    return [sorted(filter(None, row.values())) for row in table.rows]


def wanted(count):
    return [[f"${n}.50", f"Thing {n}", f"https://shop.example/p/{n}"] for n in range(count)]


@pytest.mark.parametrize("kind", UNCLOSED)
def test_unclosed_rows_are_all_read(kind):
    table = extract(listing(kind, 5), url=URL)
    assert values(table) == wanted(5)
    for count in (1, 2, 400):
        assert values(table.template.apply(listing(kind, count), url=URL)) == wanted(count)


@pytest.mark.parametrize("kind", ["font", "item", "div"])
def test_rows_past_the_parsers_depth_are_read(kind):
    table = extract(listing(kind, 5000), url=URL)
    assert values(table) == wanted(5000)
    assert values(table.template.apply(listing(kind, 1), url=URL)) == wanted(1)


def test_unclosed_terms_are_parted():
    root = read_document(page(f"<dl>{'<dt><span>Term<dd><span>Sense' * 3}</dl>")).root
    assert [child.text_content() for child in root.find(".//dl")] == ["Term", "Sense"] * 3


def test_unclosed_rows_in_several_sections():
    rows = [UNCLOSED["div"][1].format(n=n) for n in range(12)]
    parts = [f'<div class="part"><hr>{"".join(rows[n : n + 4])}</div>' for n in (0, 4, 8)]
    assert values(extract(page("".join(parts)), url=URL)) == wanted(12)


@pytest.mark.parametrize("wrapper", ["", '<div class="never-closed">'])
def test_a_thread_stays_a_thread(wrapper):
    thread = ""
    for n in range(5):
        thread = f'<div class="comment"><b>User {n}</b><p>Reply {n}</p>{thread}</div>'
    root = read_document(page(wrapper + thread)).root
    assert root.xpath("//div[@class='comment']" + "/div[@class='comment']" * 4)


@pytest.mark.parametrize("end", ["</body>", "</html>", "</body></html>"])
def test_rows_after_the_end_of_the_page_are_read(end):
    rows = [f'<div class="row">{LINK} {COST}</div>'.format(n=n) for n in range(6)]
    html = f"<html><body>{''.join(rows[:3])}{end}{''.join(rows[3:])}"
    assert values(extract(html, url=URL)) == wanted(6)


def test_tags_in_scripts_comments_and_attributes_are_not_repaired():
    script = 'x = "<li><span><li></body>"'
    extra = f'<script>{script}</script><!-- <ul> --><p title="a > <li>">'
    root = read_document(listing("item", 3).replace("<h1>", extra + "<h1>")).root
    assert (root.findtext(".//script"), root.xpath("//@title")) == (script, ["a > <li>"])


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"\n<!DOCTYPE html>"])
@pytest.mark.parametrize("odd", [b"\xc3\xa9", b"\xff", b"\xe2\x82", b"\x00"])
def test_rows_are_the_same_whether_or_not_the_text_was_read_first(start, odd):
    rows = "".join(f"<li>{LINK} {COST}</li>".format(n=n) for n in range(9))
    body = start + f"<html><body><ul>{rows}</ul>".encode().replace(b"Thing", b"Caf" + odd)
    fresh, read = (HtmlResponse(URL, body=body, encoding="utf-8") for _ in range(2))
    assert read.text
    assert extract(fresh).rows == extract(read).rows


def test_a_page_in_a_response_without_text_is_refused():
    with pytest.raises(PageError, match="expected an HTML response"):
        extract(Response(URL, body=b"<html><body><p>Tea</p></body></html>"))


def test_a_sound_page_keeps_its_tree_and_a_damaged_response_is_left_alone():
    sound = HtmlResponse(URL, body=(page(grid()) + "<script>go()</script>").encode())
    assert read_document(sound).root is sound.selector.root
    damaged = HtmlResponse(URL, body=listing("item", 5).encode())
    assert not read_document(damaged).root.xpath("//li//li")
    assert damaged.xpath("//li//li")


def test_a_page_that_is_read_again_is_not_repaired_again(monkeypatch):
    html = '<base href="/shop/">' + listing("item", 7)
    first = read_document(HtmlResponse(URL, body=html.encode()))
    monkeypatch.setattr(document, "repairs_for", lambda *_, **__: pytest.fail("repaired twice"))
    again = read_document(html, URL)
    assert (tostring(again.root), again.base_url) == (tostring(first.root), first.base_url)
    assert len(again.root.xpath("//main//ul/li")) == 7


@pytest.mark.parametrize("depth", [400, 50_000])
def test_a_page_that_is_really_too_deep_is_refused(depth):
    with pytest.raises(PageError, match="nested more than 300 deep"):
        extract(page("<div>" * depth + grid() + "</div>" * depth))


@pytest.mark.parametrize("level", ["<div>", "<div><b>Level</b>", "<span>word <br>"])
def test_records_just_within_the_depth_limit_are_read(level):
    depth = limits.DEPTH.most - 10
    tag = level[1 : level.index(">")]
    html = page(grid(f'<li class="card">{LINK}{level * depth}{COST}{f"</{tag}>" * depth}</li>'))
    table = extract(html, containing="Thing 1")
    assert len(table.rows) == len(table.template.apply(html).rows) == 6
    assert table.template.from_dict(table.template.to_dict()).dtd()
    assert extract_all(html)


def test_a_page_past_the_size_limit_is_refused():
    with pytest.raises(PageError, match="longer than 64,000,000 characters"):
        extract(" " * (limits.LENGTH.most + 1))


def test_reading_a_response_leaves_its_elements_the_classes_of_lxml():
    body = page(
        f"{grid()}<!-- note --><form><label>Find <input name=q></label>"
        "<select><option>a</select><textarea></textarea></form>"
    )
    read, untouched = (HtmlResponse(URL, body=body, encoding="utf-8") for _ in range(2))
    extract(read)
    gc.collect()
    assert list(map(type, read.selector.root.iter())) == list(
        map(type, untouched.selector.root.iter())
    )
