"""Generated forms and links, sent by real Chromium and by us."""

import json
import random
import re
from dataclasses import replace
from queue import SimpleQueue
from urllib.parse import parse_qsl, urljoin, urlsplit

import pytest
from scrapy import Request
from scrapy.http import HtmlResponse
from w3lib.encoding import resolve_encoding

from forms.odd_forms import OddPage
from harness import TIMEOUT, Reply, Visit
from harvest_core.page import read_document
from listings.test_rendering import CHROMIUM, needs_chromium
from scrapy_deepweb.sources.finding import read_forms

#: Opens a page in the frame, and presses its button if a user can. The answer leaves it as it is.
PRESS = """async url => {
  const frame = document.querySelector('iframe');
  await new Promise(loaded => Object.assign(frame, {onload: loaded, src: url}));
  const page = frame.contentDocument, button = page.getElementById('pressed');
  const isPressed = Boolean(button?.form && !button.matches(':disabled'));
  if (isPressed) {
    button.form.noValidate = true;
    button.click();
  }
  return [page.links[0].href, isPressed];
}"""

#: What each page's button would send. This is far quicker, but tells nothing of the bytes.
LIST_ENTRIES = """pages => pages.map(html => {
  const page = document.querySelector('iframe').contentDocument;
  page.write(html);
  page.close();
  const button = page.getElementById('pressed');
  if (!button?.form || button.matches(':disabled')) return null;
  return JSON.stringify([...new FormData(button.form, button)].map(([n, v]) => [n, v.name ?? v]));
})"""
pytestmark = needs_chromium


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=[only_loopback, "--no-proxy-server", "--disable-gpu"],
            timeout=0,
        )
        page = browser.new_page()
        page.set_default_timeout(0)
        yield page
        browser.close()


def as_served(seed):
    """The target of a generated page, and its reply."""
    page = OddPage(random.Random(seed))
    # Python has all of their characters only under other names.
    codec = {"gb2312": "gb18030", "euc-jp": "euc_jis_2004"}.get(page.charset)
    body = page.html.encode(codec or resolve_encoding(page.charset), "xmlcharrefreplace")
    headers = {"Content-Type": f"text/html; charset={page.charset}"}
    return f"/forms/{seed}?from=menu", Reply(body, headers=headers)


def by_us(response):
    """The page's link, and the visit that its button makes."""
    link = read_document(response).absolute(response.xpath("//a/@href").get())
    for form in read_forms(response):
        for button in (w for w in form.widgets if w.element.get("id") == "pressed"):
            sent = replace(form, button=button).submit({})
            return link, Visit(
                sent.method, sent.url, {"Content-Type": sent.content_type}, sent.body
            )
    return link, None


def essence(link, visit):
    """As Scrapy spells addresses; less the random boundary, and where an image was pressed."""
    if visit is None:
        return Request(link).url
    kind, _, boundary = (visit.headers.get("Content-Type") or "").partition("; boundary=")
    body = visit.body.replace(boundary.encode(), b"") if boundary else visit.body
    whole = Request(urljoin(link, visit.target)).url.removesuffix("?").encode() + b"\n" + body
    whole = re.sub(rb'(?<=[xy])(=|"\r\n\r\n)[01]\b', rb"\1", whole)
    return Request(link).url, visit.method, kind, whole


def test_misnested_forms_have_the_controls_and_values_that_chromium_gives_them(tab):
    pages = [OddPage(random.Random(seed), is_plain=True).html for seed in range(400)]
    tab.set_content("<iframe hidden></iframe>")
    listed = tab.evaluate(LIST_ENTRIES, pages)
    for html, entries in zip(pages, listed, strict=True):
        assert entries_of(html) == (entries and evened(json.loads(entries))), html
    assert listed.count(None) < len(pages) / 2


def entries_of(html):
    _, visit = by_us(HtmlResponse("http://shop.test/", body=html, encoding="utf-8"))
    return visit and evened(parse_qsl(urlsplit(visit.target).query, keep_blank_values=True))


def evened(entries):
    return [(n, "" if re.search(r"\b[xy]$", n) else re.sub("\r\n?", "\n", v)) for n, v in entries]


def test_forms_and_links_are_sent_as_chromium_sends_them(serve, tab):
    generated, submissions = dict(map(as_served, range(60))), SimpleQueue()
    unopened = {"/": '<link rel="icon" href="data:,"><iframe hidden></iframe>', **generated}

    def answer(visit):
        if visit.target in unopened:
            return unopened.pop(visit.target)
        submissions.put(visit)
        return Reply(status=204)

    site, compared = serve(answer), 0
    tab.goto(site.url())
    for target, reply in generated.items():
        link, is_pressed = tab.evaluate(PRESS, site.url(target))
        visit = submissions.get(timeout=TIMEOUT) if is_pressed else None
        response = HtmlResponse(site.url(target), body=reply.body, headers=reply.headers)
        assert essence(*by_us(response)) == essence(link, visit), response.text
        compared += is_pressed
    assert compared > len(generated) / 2
