"""Whether a page is a listing or about one thing."""

import json

import pytest

from fields.one_thing import CAPTCHA, PROSE, RELATED, WORDS, article, cards, desk, page, posts
from scrapy_depta import extract
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.addresses import addresses_of
from scrapy_depta.items.telling import evidence_on, is_in_doubt, is_one_thing, why_no_record
from scrapy_depta.tables.content import read_content

URL = "https://shop.example/desk/7"
INTRO = f"<p>{PROSE}</p>" * 8
SPECS = "<table>{}</table>".format(
    "".join(f"<tr><td>{word} part</td><td>{n or 'none'}</td></tr>" for n, word in enumerate(WORDS))
)
TABLE = "<table><tr><th>Tree</th><th>Height</th><th>Age</th></tr>{}</table>".format(
    "".join(f"<tr><td>{w}</td><td>{n + 9} m</td><td>{n * 7}</td></tr>" for n, w in enumerate(WORDS))
)
SECTIONS = "".join(f"<h2>Drying {word}</h2><p>Take {word}. {PROSE}</p>" for word in WORDS)
SIGN_IN = "<form><input name='user'><input type='password'></form>"
EVENT = (
    "<dl><dt>When</dt><dd>3 May 2025</dd><dt>Where</dt><dd>Hall</dd><dt>Fee</dt><dd>£4</dd></dl>"
)


def declaring(kind, title):
    thing = {"@context": "https://schema.org", "@type": kind, "name": title}
    return f"<script type='application/ld+json'>{json.dumps(thing)}</script>"


SECTIONED = page(
    "Drying wood",
    f"<p>By Ada Wright</p><time>2024-02-11</time><div><p>{PROSE}</p>{SECTIONS}</div>",
    declaring("BlogPosting", "Drying wood"),
)


def is_told_as_one(html, fields=None, url=URL):
    content = read_content(html, url)
    return is_one_thing(evidence_on(content, extract(content), fields and schema_of(fields)))


ONE_THING = {
    "a product": (desk(7), None),
    "related products": (desk(7, RELATED), None),
    "related products that have the fields too": (desk(7, RELATED), "title,price"),
    "reviews": (desk(7, posts("review")), None),
    "specifications": (desk(7, SPECS), None),
    "an article": (article(1), None),
    "an article whose fields are asked for": (article(1, posts("comment")), "title,author,date"),
    "a text of many paragraphs": (article(1, f"<p>{PROSE} {PROSE}</p>" * 30), None),
    "comments under an article": (article(1, posts("comment")), None),
    "an article in sections": (SECTIONED, None),
    "sections that lack the fields": (SECTIONED, "title,author,date"),
    "a table that lacks the fields": (
        page("Ada Wright", f"<p>Born: 3 May 1990</p><p>Team: Joiners</p>{TABLE}"),
        "born,team",
    ),
    "a menu before the title": (
        desk(7).replace("<main>", f"<div>{cards(range(40, 80))}</div><main>"),
        None,
    ),
    "a ticket, of which the replies say little": (
        page("It creaks", f"<p>State: open</p><time>2024-02-11</time>{posts('reply')}"),
        "title,state,date",
    ),
    "facts alone": (page("Spring fair", EVENT), None),
    "markup alone": (page("Joiner", "<p>Apply.</p>", declaring("JobPosting", "Joiner")), None),
}
NOT_ONE_THING = {
    "a category": (page("Desks", cards(range(12))), None),
    "a category under a long text": (page("Desks", INTRO + cards(range(6))), "title,price,sku"),
    "a category declared as a product": (
        page("Desks", cards(range(12)), declaring("Product", "Desks")),
        None,
    ),
    "a category of one": (page("Desks", cards([1])), None),
    "a category that a script fills": (
        page("Desks", f"{INTRO}<div id='app'></div>"),
        "title,price",
    ),
    "a table in an article": (
        page("Trees", f"<p>{PROSE}</p>{TABLE}", declaring("Article", "Trees")),
        None,
    ),
    "a thread of comments": (page("Which oil?", posts("comment")), None),
    "answers under a long question": (article(1, posts("answer")), None),
    "sections whose fields are asked for": (SECTIONED, "title,description"),
    "a glossary with a date": (page("Terms", f"<time>2024-02-11</time>{SECTIONS}"), None),
    "records whose own pages may have the fields": (
        page("Desks", f"<p>Brand: Joinery</p><p>Finish: oil</p>{cards(range(12))}"),
        "title,brand,finish",
    ),
    "comments whose fields are asked for": (article(1, posts("comment")), "author,date,text"),
    "a thread": (page("Which oil?", posts("reply")), "title,author,date,text"),
    "reviews whose fields are asked for": (desk(7, posts("review")), "author,rating,date,text"),
}


@pytest.mark.parametrize("case", ONE_THING)
def test_a_page_about_one_thing(case):
    assert is_told_as_one(*ONE_THING[case])


@pytest.mark.parametrize("case", NOT_ONE_THING)
def test_any_other_page(case):
    assert not is_told_as_one(*NOT_ONE_THING[case])


def test_a_thread_among_items_is_one_too_if_the_fields_ask_for_its_title():
    content = read_content(page("Which oil?", posts("reply")), URL)
    schema, table = schema_of("title,date"), extract(content)
    assert is_one_thing(evidence_on(content, table, schema, like_items=True))
    assert not is_one_thing(evidence_on(content, table, schema))
    assert not is_one_thing(evidence_on(content, table, like_items=True))


@pytest.mark.parametrize(
    ("fields", "doubt"), [("author,date", False), ("title,author,rating,date", True)]
)
def test_a_thread_is_in_doubt_if_its_posts_lack_a_field_that_it_has(fields, doubt):
    content = read_content(page("Which oil?", posts("comment")), URL)
    assert is_in_doubt(evidence_on(content, extract(content), schema_of(fields))) == doubt


def test_a_home_page_is_about_no_one_thing():
    assert not is_told_as_one(page("Spring fair", EVENT), url="https://shop.example/")


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        (CAPTCHA, "it shows a captcha or a block"),
        (page("Sign in", SIGN_IN), "it shows a sign-in form"),
        (page("Sorry", "<p>No products found.</p>"), "it says that nothing was found"),
        (desk(7, f"<p>No reviews yet.</p>{SIGN_IN}"), ""),
    ],
)
def test_what_stands_in_for_a_record(html, cause):
    assert why_no_record(read_content(html, URL), URL) == cause


def test_a_redirect_to_the_home_page_is_no_record():
    home = read_content(desk(1), "https://shop.example/")
    assert why_no_record(home, URL) == "it leads to the home page"


@pytest.mark.parametrize(
    ("canonical", "first"),
    [
        ("/oak-desk", "https://shop.example/oak-desk"),
        ("/", URL),
        ("https://other.example/desk/7", URL),
        ("", URL),
    ],
)
def test_the_address_by_which_a_page_is_known(canonical, first):
    content = read_content(desk(7, canonical=canonical), f"{URL}?utm_source=mail#top")
    assert addresses_of(content)[0] == first
