"""Whole responses that are data: JSON in its wrappings, and feeds."""

import json

import pytest
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse

from harvest_core.data.responses import data_of
from harvest_core.page import PageError

BOOKS = [{"title": "Emma", "year": 1815}, {"title": "Ulysses", "year": 1922}]
TEXT = json.dumps(BOOKS)
URL = "http://shop.test/api/books"


def answer(body, kind="application/json", cls=TextResponse):
    body = body if isinstance(body, bytes) else body.encode()
    return cls(URL, body=body, headers={"Content-Type": kind})


@pytest.mark.parametrize("kind", ["application/json", "text/html", "text/plain", "text/javascript"])
@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff \n{TEXT}\n",
        f")]}}'\n{TEXT}",
        f")]}}',\n{TEXT}",
        f"for (;;);{TEXT}",
        f"while(1);{TEXT}",
        f"jQuery1_2({TEXT});",
        f"/**/ typeof cb === 'function' && cb({TEXT});",
        f'window.cb && window.cb["a"]({TEXT})',
        f"var books = {TEXT};",
        "cb([{title: 'Emma', year: 1815}, {title: 'Ulysses', year: 1922},])",
        "\n".join(map(json.dumps, BOOKS)),
    ],
)
def test_json_is_read_in_any_wrapping_and_under_any_type(text, kind):
    assert data_of(answer(text, kind)).value == BOOKS
    assert data_of(text).value == BOOKS


def test_a_response_is_decoded_once():
    response = answer(TEXT)
    assert data_of(response) is data_of(response)


def test_one_line_of_json_lines_is_a_list():
    assert data_of(answer(json.dumps(BOOKS[0]), "application/x-ndjson")).value == BOOKS[:1]


def test_a_charset_named_in_a_quoted_page_does_not_count():
    value = {"tip": "Write <meta charset=latin1> first", "name": "Bodø"}
    assert data_of(answer(json.dumps(value, ensure_ascii=False))).value == value
    assert data_of(answer('["Bodø"]'.encode("latin1"), "text/json; charset=latin1")).value == [
        "Bodø"
    ]
    assert data_of(answer('["Bodø"]'.encode("utf-16"))).value == ["Bodø"]


@pytest.mark.parametrize(
    "text",
    [
        "<html><p>Hi",
        "[1] <p>A note",
        "[[wiki]] <p>Hi",
        "[Ad] <ul><li>One",
        "{{ header }}<p>Hi",
        '{"debug": 1}<html><p>Hi',
        '$("#list").append("<li>One</li>");',
        "track({id: 1}); more();",
        "Plain words",
        "",
        "<?xml version='1.0'?><urlset/>",
        "<!DOCTYPE html><feedback>",
    ],
)
def test_other_text_is_no_data(text):
    assert data_of(answer(text, "text/html", HtmlResponse)) is None


def test_a_page_that_is_called_json_and_a_file_are_no_data():
    assert data_of(answer("<h1>Bad gateway</h1>")) is None
    assert data_of(answer(b"\x89PNG\0", "image/png", Response)) is None


@pytest.mark.parametrize("kind", ["application/json", "text/html"])
@pytest.mark.parametrize("whole", [TEXT, f"cb({TEXT})", f'{{"items": {TEXT}}}'])
def test_json_that_is_cut_off_anywhere_is_an_error(whole, kind):
    for length in range(5, len(whole.rstrip(")"))):
        with pytest.raises(PageError, match=r"cut off|malformed"):
            data_of(answer(whole[:length], kind))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1,, "b": 2}', "malformed"),
        ("Too many requests", "malformed"),
        ('{"a": 1}\n{"a": ', "cut off"),
        ("[" * 201 + "]" * 201, "nested more than 200 deep"),
        ("[" * 100_000, "nested more than 200 deep"),
        ("[" + "[]," * 5_000_000, "more than 5,000,000 objects and arrays"),
        ("<rss><channel><item><title>Emma", "feed is malformed or cut off"),
        ("<feed><entry>" + "<a>" * 200 + "</a>" * 200 + "</entry></feed>", "nested more than"),
        ("0:{}\n1:T40,short", "malformed|cut off"),
    ],
    ids=range(9),
)
def test_the_cause_is_named(text, cause):
    with pytest.raises(PageError, match=cause):
        data_of(answer(text))


def test_odd_values_can_be_exported():
    text = rf'[NaN, -Infinity, 1e999, {"9" * 5000}, {2**70}, "\ud83d", "\ud83d\ude00", "\\ud83d"]'
    assert data_of(text).value == [
        *(None, None, "1e999", "9" * 5000, 2**70),
        *("\ufffd", "😀", r"\ud83d"),
    ]


def test_a_list_in_a_string_is_opened_but_cursors_and_the_texts_of_records_stay():
    value = {"d": TEXT, "after": '{"id":[5]}', "rows": [{"note": TEXT}]}
    assert data_of(json.dumps(value)).value == value | {"d": BOOKS}
    assert data_of('{"d":"[]"}').value == {"d": []}
    assert data_of(json.dumps(TEXT)).value == BOOKS


def test_json_api_gives_relationships_their_resources():
    def book(title):
        author = {"data": {"type": "people", "id": "7"}}
        return {"type": "books", "attributes": {"title": title}, "relationships": {"by": author}}

    person = {"type": "people", "id": "7", "attributes": {"name": "Jo"}}
    value = data_of(json.dumps({"data": [book("A"), book("B")], "included": [person]})).value
    assert [one["relationships"]["by"]["data"] for one in value["data"]] == [person, person]
    assert "included" not in value


def test_a_payload_of_nuxt_or_sveltekit_is_unpacked_and_plain_numbers_are_not():
    table = [{"books": 1}, [2], {"title": 3, "year": 4}, "Emma", 1815]
    assert data_of(json.dumps(table)).value == {"books": BOOKS[:1]}
    nodes = data_of(json.dumps({"type": "data", "nodes": [None, {"data": table}]})).value["nodes"]
    assert nodes[1]["data"] == {"books": BOOKS[:1]}
    for plain in ([{"a": 1}, {"a": 0}], [[1, 2], [0, 1]], [{"page": 1}, "note", [{"a": "b"}]]):
        assert data_of(json.dumps(plain)).value == plain


def test_the_answer_to_a_server_action():
    text = f'0:{{"a":"$@1"}}\n1:{{"books":{TEXT}}}\n'
    assert data_of(answer(text, "text/x-component")).value == {"rows": [{"a": {"books": BOOKS}}]}


RSS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- made by hand --><?xml-stylesheet href="a.xsl"?>
<rss xmlns:dc="d" xmlns:media="m" xmlns:atom="a" xmlns:os="o"><channel>
<title>News</title><atom:link rel="next" href="?page=2"/><os:totalResults>41</os:totalResults>
<item><title>Caf\xe9 &amp; bar&nbsp;&eacute; R&D</title><link>http://shop.test/1?a=1&b=2</link>
<guid isPermaLink="false">1</guid><dc:creator>Jo</dc:creator><media:title>Photo</media:title>
<description><![CDATA[<p>A &amp; B</p>]]></description><category>x</category><category>y</category>
<enclosure url="http://shop.test/1.mp3" length="5" type="audio/mpeg"/></item>
</channel></rss>"""


def test_rss():
    assert data_of(answer(RSS.encode("latin1"), "application/rss+xml", XmlResponse)).value == {
        "title": "News",
        "next": f"{URL}?page=2",
        "totalResults": "41",
        "items": [
            {
                "title": "Café & bar\xa0é R&D",
                "link": "http://shop.test/1?a=1&b=2",
                "guid": "1",
                "creator": "Jo",
                "media_title": "Photo",
                "description": "<p>A &amp; B</p>",
                "category": ["x", "y"],
                "enclosure": {"url": "http://shop.test/1.mp3", "length": "5", "type": "audio/mpeg"},
            }
        ],
    }


def test_atom_and_rss_1():
    atom = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><entry>
    <title type="xhtml"><div>A <b>bold</b> move</div></title><link href="1"/>
    <link rel="replies" href="1/talk"/><author><name>Jo</name></author><category term="x"/>
    </entry></feed>"""
    assert data_of(answer(atom, "text/html")).value["items"] == [
        {
            "title": "A bold move",
            "link": "http://shop.test/blog/1",
            "replies": "http://shop.test/blog/1/talk",
            "author": {"name": "Jo"},
            "category": "x",
        }
    ]
    rdf = """<rdf:RDF xmlns:rdf="r" xmlns="http://purl.org/rss/1.0/"><channel><items/></channel>
    <item><title>A</title></item><item><title>B</title></item></rdf:RDF>"""
    assert data_of(rdf).value == {"items": [{"title": "A"}, {"title": "B"}]}


def test_a_feed_expands_no_entity(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    feed = f"""<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY f SYSTEM "{secret.as_uri()}">]>
    <rss><channel><item><title>&a; &f;</title></item></channel></rss>"""
    assert data_of(feed).value["items"] == [{"title": "&a; &f;"}]
