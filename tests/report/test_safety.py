"""Scraped text is inert, nothing is loaded, and no secret is shown."""

from html import escape
from urllib.parse import quote

import pytest
from playwright.sync_api import sync_playwright
from scrapy import Request, Spider
from scrapy.crawler import Crawler

from forms.library import Expiring, Library
from harness import Reply
from harvest_core.crawl.redaction import Redaction
from harvest_core.rendering.launching import _NO_NETWORK, _QUIET
from harvest_core.report.scrubbing import Scrubber
from harvest_core.secrets import MAX_TOKENS
from listings.pages import NAMES, page
from listings.test_rendering import CHROMIUM, needs_chromium
from relations.bookshop import BOOKS, FOLLOWER, SEEDS, book_page, links, shelf
from report.reading import REPORT, Shown

BOTH_JOBS = {
    **REPORT,
    "ADDONS": {"scrapy_depta.Addon": 1, "scrapy_dipre.Addon": 2},
    "DEPTA_URLS": "/shop",
    "DIPRE_SEEDS": SEEDS,
}
ACTIVE = "script, img, iframe, link, object, embed, form, base, image, use, [style], [onerror]"
TOKEN = "9f8e7d6c5b4a39281706"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*_QUIET, *_NO_NETWORK])


def attacks(trap):
    return [
        "<script>document.title='taken'</script>",
        f'"><img src="{trap}" onerror="document.title=\'taken\'">',
        f"</text></title></svg><iframe src='{trap}'></iframe>",
        f"</style><style>@import '{trap}';</style>",
        f'<meta http-equiv="refresh" content="0;url={trap}">',
        "{{ 7 * 7 }} \u202egnp.exe",
    ]


def hostile_shop_and_shelf(scrapy, serve, trap):
    head = "".join(f"<th>{escape(text)}</th>" for text in attacks(trap)[:3])
    rows = "".join(
        f'<tr><td><a href="javascript:alert({n})">{NAMES[n]}</a></td><td>{escape(text)}</td>'
        f'<td><img src="{trap}{n}.png" alt="Photo {n}"></td></tr>'
        for n, text in enumerate(attacks(trap))
    )
    books = "".join(f"<li>{t} {escape('<img src=x>')} {a}</li>" for t, a in BOOKS)
    shop = f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
    site = serve({"/": f"<ul>{books}</ul>{links('/shop')}", "/shop": shop})
    spider = FOLLOWER.replace('css="a"', "css=\"a[href^='/']\"")
    scrapy.crawl(spider, "-a", f"url={site.url()}", settings=BOTH_JOBS)
    return attacks(trap)[0]


def hostile_form(scrapy, serve, trap):
    class Hostile(Library):
        def form(self):
            return super().form().replace("Lyrik", escape(attacks(trap)[2]))

    scrapy.run("deepweb", serve(Hostile(years=False)).url(), settings=REPORT)
    return attacks(trap)[2]


def hostile_addresses(scrapy, serve, trap):
    folder = quote("'><svg onload=alert(1)>")
    books = [f"/{folder}/{n}" for n in range(4)]
    site = serve(lambda visit: links(*books) if visit.path == "/" else book_page(1))
    scrapy.run("sitemodel", site.url(), settings=REPORT)
    return "alert"


@needs_chromium
@pytest.mark.parametrize("crawl", [hostile_shop_and_shelf, hostile_form, hostile_addresses])
def test_in_a_browser_nothing_runs_and_nothing_is_loaded(scrapy, serve, browser, crawl):
    trap = serve({})
    hostile_text = crawl(scrapy, serve, trap.url("/t"))
    address = (scrapy.directory / "report.html").as_uri()
    tab, requests, events = browser.new_page(viewport={"width": 360, "height": 640}), [], []
    tab.route("http*://**", lambda route: route.abort())
    tab.on("request", lambda request: requests.append(request.url))
    for event in ("console", "dialog", "pageerror"):  # the console tells of a breach of the policy
        tab.on(event, lambda happened: events.append(happened))
    tab.goto(address, wait_until="networkidle")

    assert (requests, events, trap.visits) == ([address], [], [])
    assert hostile_text in tab.inner_text("body") and "\u202e" not in tab.content()
    assert tab.locator(ACTIVE).count() == 0
    targets = tab.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    assert all(to.startswith(("#", "http://127.0.0.1")) and trap.url() not in to for to in targets)
    assert all(tab.locator(to).count() == 1 for to in targets if to.startswith("#"))
    assert tab.evaluate("getComputedStyle(document.querySelector('h1')).display") == "flex"
    assert tab.evaluate("document.documentElement.scrollWidth") == 360

    # Had anything got past the escaping, the policy would stop it.
    breached = Shown(scrapy).html.replace("<main>", "<main>" + "".join(attacks(trap.url())[:2]))
    tab.goto(scrapy.write("breached.html", breached).as_uri())
    assert tab.title() != "taken"
    assert any("img-src" in event.text or "default-src" in event.text for event in events)


def test_no_secret_of_a_listing_crawl_is_shown(scrapy, serve):
    card = (
        '<div class="card"><h3><a href="/p/{n};jsessionid=inpath1?sid=inquery2">{name}</a></h3>'
        f'<span class="note">{"x" * 60} {{n}} {TOKEN}</span></div>'
    )
    cards = "".join(card.format(n=n, name=name) for n, name in enumerate(NAMES))
    shop = Reply(page(f"<div>{cards}</div>"), headers={"Set-Cookie": f"visit={TOKEN}; Path=/"})
    site = serve({"/shop": shop})
    urls = [site.url(f"/{path}?api_key=inurl3") for path in ("shop", "gone")]
    urls[1] = urls[1].replace("//", "//ann:inuser4@")
    run = scrapy.run("records", *urls, "-O", "items.jsonl", settings=REPORT)
    shown = Shown(scrapy)
    assert len(run.items) == 6 and "Copper kettle" in shown.html and "/gone" in shown.html
    secrets = ["inpath1", "inquery2", "inurl3", "inuser4", TOKEN[:8]]
    assert [secret for secret in secrets if secret in shown.html] == []


def test_a_forms_tokens_are_not_shown(scrapy, serve):
    scrapy.run("deepweb", serve(Expiring(uses=9)).url(), settings=REPORT)
    assert "Das Buch" in Shown(scrapy).html and Expiring.STEM not in Shown(scrapy).html


def test_the_users_own_items_stay_out_of_an_error(scrapy, serve):
    spider = FOLLOWER.replace('yield from response.follow_all(css="a")', 'yield {"pin": "no4711"}')
    spider += "\nclass Broken:\n    def process_item(self, item):\n"
    spider += "        if 'pin' in item: raise OSError('disk')\n        return item\n"
    settings = {**BOTH_JOBS, "ITEM_PIPELINES": {"spider.Broken": 5}}
    scrapy.crawl(spider, "-a", f"url={serve({'/': shelf(BOOKS)}).url()}", settings=settings)
    shown = Shown(scrapy)
    assert "OSError: disk" in shown.texts("#errors li")[0] and "no4711" not in shown.html


@pytest.mark.parametrize(
    "text",
    [
        "see <GET https://ann:hunter22@shop.example/a> now",
        "https://shop.example/in?next=https://ann:hunter22@shop.example/",
        "https://shop.example/in?next=%2Fa%3Ftoken%3Dhunter22",
        "/a/b?PHPSESSID=hunter22&page=2",
        "/a;jsessionid=hunter22/*",
        "failed with access_token=hunter22",
        "KeyError: {'password': 'hunter22'}",
    ],
)
def test_a_secret_is_known_by_its_name(text):
    assert "hunter22" not in Scrubber().clean(text)


@pytest.mark.parametrize(
    "sent",
    [
        {"headers": {"Authorization": "Bearer hunter/22"}},
        {"headers": {"X-Api-Key": "hunter/22"}},
        {"headers": {"Cookie": "lang=en; session=hunter/22"}},
        {"method": "POST", "body": "q=tea&csrfmiddlewaretoken=hunter%2F22"},
    ],
)
def test_a_secret_is_known_once_sent(sent):
    scrubber = Scrubber(Redaction(Crawler(Spider)))
    scrubber.secrets.watch_request(Request("https://shop.example/", **sent))
    assert scrubber.clean("a hunter/22 b hunter%2F22") == "a [hidden] b [hidden]"


def test_plain_data_is_left_alone():
    scrubber = Scrubber()
    scrubber.secrets.note_header("Set-Cookie", "c=teapots")
    for text in ("teapots", "Why? Tea/coffee, 1/2 off?", "https://shop.example/a?page=2#top"):
        assert scrubber.clean(text) == text


def test_the_first_and_the_latest_of_many_tokens_are_known():
    scrubber, tokens = Scrubber(), [f"t{n:07}" for n in range(5 * MAX_TOKENS)]
    for token in tokens:
        scrubber.secrets.note_request(f"https://shop.example/?sid={token}", "")
    assert scrubber.clean(f"{tokens[0]} {tokens[-1]}") == "[hidden] [hidden]"
