"""Rendering, in real Chromium. Each visual case is a page that its markup alone gets wrong."""

import json
import os
import shutil

import pytest

from harness import Reply, Scrapy, Site, redirect, wait_until
from harvest_core.rendering.launching import BROWSER_NAMES
from listings.pages import CARD, NAMES, each, grid, page
from scrapy_depta import extract

CHROMIUM = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"
)
RENDER = {"DEPTA_RENDER": True}
ADDON = {**RENDER, "ADDONS": {"scrapy_depta.Addon": 100}}
PRICES = [f"${n + 11}.50" for n in range(6)]
PAIRS = [sorted(pair) for pair in zip(NAMES, PRICES, strict=True)]
TOWNS = ["Leeds", "York", "Bath", "Hull", "Ely", "Wells"]


def styled(css, main):
    return page(main).replace("<body>", f"<head><style>{css}</style></head><body>")


def hidden(names):
    card = CARD.replace("</div>", '<span class="x1">$9{n}.99</span></div>')
    ghost = CARD.format(name="Trap", n=9, price="$1.00").replace('"card"', '"card x2"')
    css = ".x1{display:none} .x2{visibility:hidden} .grid{display:contents}"
    return styled(css, f'<div class="grid">{each(card, names)}{ghost}</div>')


def overlaid(names, between=""):
    cards = each('<div class="card"><h3><a href="/p/{n}">{name}</a></h3></div>', names)
    tags = [
        f'<span class="cost" style="top:{n * 100 + 40}px">{PRICES[n]}</span>'
        for n in reversed(range(len(names)))
    ]
    css = (
        ".wall{position:relative} .card{height:100px} h3{margin:0}.cost{position:absolute;left:9px}"
    )
    return styled(css, f'<div class="wall"><div>{cards}{between}{"".join(tags)}</div></div>')


def layered(names):
    return overlaid(names, '</div><div class="layer">')


def columns(names):
    titles = each('<div><a href="/p/{n}">{name}</a></div>', names)
    costs = each("<div>{price}</div>", names)
    return styled(
        ".sheet{display:flex} .sheet>div{width:300px} .sheet>div>div{height:30px}",
        f'<div class="sheet"><div>{titles}</div><div>{costs}</div></div>',
    )


def spaced(names):
    """All lines are words, so that only the gaps show where a record ends."""
    lines = [
        f'<div style="margin-top:30px">{name}</div><div>{town}</div><div>Fair of {town}</div>'
        for name, town in zip(names, TOWNS, strict=False)
    ]
    return styled("", f'<div class="all">{"".join(lines)}</div>')


def with_rival(css):
    rival = each(
        '<div class="tile"><img src="data:," alt=""><h4><a href="/o/{n}">{name}</a></h4>'
        "<p>A fine thing to have</p><b>{price}</b></div>",
        [f"Other thing {n}" for n in range(14)],
    )
    return lambda names: styled(
        css, f'<div class="both"><div class="b">{rival}</div>{grid(names=names)}</div>'
    )


def flowing(names):
    halves = [f'<div class="half">{each(CARD, part)}</div>' for part in (names[:3], names[3:])]
    return styled(".half{float:left;width:45%}", f"<div>{''.join(halves)}</div>")


CASES = {
    "hidden": hidden,
    "overlaid": overlaid,
    "layered": layered,
    "columns": columns,
    "spaced": spaced,
    "side": with_rival(".both{display:flex} .b{width:180px} .grid{flex:1}"),
    "carousel": with_rival(".b{display:flex;overflow:hidden} .tile{flex:0 0 400px}"),
    "unclosed": lambda names: page(grid(CARD.removesuffix("</div>"), names)),
    "flowing": flowing,
}
SAVING_SPIDER = """
import scrapy
from scrapy_depta import rendered

class Saving(scrapy.Spider):
    name = "saving"

    async def start(self):
        for url in self.urls.split():
            yield rendered(scrapy.Request(url))

    def parse(self, response):
        yield {"url": response.url, "html": response.text}
"""


def texts(rows):
    return [
        sorted(v for k, v in row.items() if v and k[0] != "_" and "/p/" not in v) for row in rows
    ]


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Every case as rendered, with six records and with one, by path."""
    pages = {f"/{name}/{n}": make(NAMES[:n]) for name, make in CASES.items() for n in (6, 1)}
    site, scrapy = Site(pages), Scrapy(tmp_path_factory.mktemp("drawn"))
    try:
        urls = " ".join(map(site.url, pages))
        settings = {**ADDON, "PLAYWRIGHT_MAX_CONTEXTS": 4}
        run = scrapy.crawl(SAVING_SPIDER, "-a", f"urls={urls}", settings=settings)
    finally:
        site.close()
        scrapy.close()
    assert len(run.items) == len(pages), run.stderr
    return {item["url"].removeprefix(site.url("")): item["html"] for item in run.items}


@needs_chromium
def test_boxes_correct_what_markup_gets_wrong(drawn, subtests):
    for name, make in CASES.items():
        with subtests.test(name):
            wanted = PAIRS
            if name == "spaced":
                wanted = [sorted([n, t, f"Fair of {t}"]) for n, t in zip(NAMES, TOWNS, strict=True)]
            plain, table = extract(make(NAMES)), extract(drawn[f"/{name}/6"])
            if name == "flowing":  # cards in two columns are not the fields of three rows
                assert table.rows == plain.rows
                continue
            if name != "unclosed":
                assert plain is None or texts(plain.rows) != wanted
            assert texts(table.rows) == wanted
            assert table.template.apply(drawn[f"/{name}/1"]).rows == table.rows[:1]


def built_after_fetch(source, extra=""):
    return page(
        f"""<div class="grid"></div>{extra}<script>
        fetch("{source}").then(r => r.json()).then(cards => {{
          document.querySelector(".grid").innerHTML = cards.join("") }})</script>"""
    )


@needs_chromium
def test_the_command_reads_lists_that_scripts_fetch_with_the_sites_cookies(serve, scrapy):
    def api(visit):
        cards = each(CARD, NAMES[:4] if visit.fields["p"] == "1" else NAMES[4:], "|").split("|")
        return json.dumps(cards) if "key=1" in visit.headers.get("Cookie", "") else None

    first = built_after_fetch("/api?p=1", '<a rel="next" href="/2">Next</a>')
    site = serve(
        {
            "/": Reply(first, headers={"Set-Cookie": "key=1; Path=/"}),
            "/2": built_after_fetch("/api?p=2"),
            "/api": api,
        }
    )
    assert not scrapy.run("records", site.url(), "-O", "items.jsonl").items
    site.visits.clear()
    run = scrapy.run("records", site.url(), "--render", "-O", "items.jsonl")
    assert run.status == 0 and run.stderr.startswith("Verdict: probably_complete")
    assert [item["title"] for item in run.items] == NAMES
    assert site.targets == ["/", "/api?p=1", "/2", "/api?p=2"]


@needs_chromium
def test_a_saved_file_is_rendered_and_requests_nothing(serve, scrapy):
    site = serve({})
    url = site.url("/x")
    path = scrapy.write(
        "saved.html",
        page(
            f"""<link rel=stylesheet href={url}><link rel=prefetch href={url}><img src={url}>
            <iframe src={url}></iframe><div id=list></div><script src={url}></script><script>
            list.innerHTML = {json.dumps(grid())}; fetch("{url}"); open("{url}");
            new WebSocket("{url.replace("http", "ws")}"); navigator.sendBeacon("{url}");
            onload = () => location = "{url}"</script>"""
        ),
    )
    run = scrapy.run("records", path, "--render", "--base-url", site.url(), "-O", "items.jsonl")
    assert (run.status, texts(run.items), site.visits) == (0, PAIRS, [])


@needs_chromium
def test_navigation_stays_in_scope(serve, scrapy):
    other = serve({"/": page(grid())})
    site = serve(
        {
            "/": "<script>document.cookie = 'seen=1'; location = '/list'</script>",
            "/list": lambda visit: (
                page(f"{grid()}<script>onload = () => location = '{other.url()}'</script>")
                if "seen=1" in visit.headers.get("Cookie", "")
                else None
            ),
            "/away": redirect(other.url()),
        }
    )
    run = scrapy.run("records", site.url(), site.url("/away"), "--render", "-O", "items.jsonl")
    assert (texts(run.items), other.visits) == (PAIRS, [])
    assert {item["_url"] for item in run.items} == {site.url("/list")}
    assert "leads to another site" in run.stderr


OWN_SPIDER = """
import scrapy
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler

class Handler(HTTP11DownloadHandler):
    async def download_request(self, request):
        request.headers["X-Own"] = "yes"
        return await super().download_request(request)

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        for path in ("list", "about"):
            yield scrapy.Request(self.site + path, meta={"playwright": hasattr(self, "playwright")})

    def parse(self, response):
        if response.url.endswith("about"):
            yield {"about": response.text}
"""
BY_HAND = {
    **RENDER,
    "ITEM_PIPELINES": {"scrapy_depta.DeptaPipeline": 0},
    "SPIDER_MIDDLEWARES": {"scrapy_depta.middleware.DeptaMiddleware": 30},
    "DOWNLOADER_MIDDLEWARES": {"scrapy_depta.RenderMiddleware": 540},
}


@needs_chromium
@pytest.mark.parametrize("wiring", [ADDON, BY_HAND], ids=["add-on", "by hand"])
def test_a_project_keeps_its_handler_its_settings_and_its_other_pages(serve, scrapy, wiring):
    script = f"<script>if (innerWidth == 900) document.write({json.dumps(grid())})</script>"
    site = serve({"/list": page(script), "/about": page(script)})
    settings = {
        **wiring,
        "DEPTA_URLS": "/list",
        "DOWNLOAD_HANDLERS": {"http": "spider.Handler"},
        "PLAYWRIGHT_CONTEXTS": {"default": {"viewport": {"width": 900, "height": 700}}},
    }
    run = scrapy.crawl(OWN_SPIDER, "-a", f"site={site.url()}", settings=settings)
    assert texts(item for item in run.items if "about" not in item) == PAIRS
    assert {"about": page(script)} in run.items
    assert [visit.headers.get("X-Own") for visit in site.visits] == ["yes", "yes"]


@needs_chromium
def test_the_users_own_playwright_requests_get_boxes(serve, scrapy):
    site = serve({"/list": hidden(NAMES), "/about": page("")})
    settings = {
        **ADDON,
        "DEPTA_URLS": "/list",
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {
            "executable_path": CHROMIUM,
            "args": ["--disable-background-networking", "--disable-component-update"],
        },
    }
    run = scrapy.crawl(OWN_SPIDER, "-a", f"site={site.url()}", "-aplaywright=1", settings=settings)
    assert texts(item for item in run.items if "about" not in item) == PAIRS
    assert "depta/rendered" not in run.stats


MARKING_SPIDER = """
import scrapy
from harvest_core.rendering.assets import KEEPS_ASSETS
from harvest_core.rendering.middleware import ON_DEMAND
from scrapy_depta import rendered

class Marking(scrapy.Spider):
    name = "marking"

    async def start(self):
        yield self.request(0)

    def request(self, number):
        request = scrapy.Request(f"{self.site}{number}", cb_kwargs={"number": number})
        request.meta[ON_DEMAND] = hasattr(self, "demands")
        request.meta[KEEPS_ASSETS] = hasattr(self, "keeps")
        return rendered(request) if number < 2 else request

    def parse(self, response, number):
        yield {"written": response.css("b::text").getall()}
        if number < 2:
            yield self.request(number + 1)
"""


def crawl_scripted(serve, scrapy, scripts, *flags, settings):
    """Three pages in turn, the first two marked. `scripts` has the headers of each, by target."""
    html = page("".join(f'<script src="{target}"></script>' for target in scripts))
    pages = dict.fromkeys(["/0", "/1", "/2"], html)
    for target, headers in scripts.items():
        headers = {"Content-Type": "text/javascript", **headers}
        pages[target] = Reply(f"document.write('<b>{target}</b>')", headers=headers)
    site = serve(pages)
    arguments = [f"-asite={site.url()}", *(f"-a{flag}=1" for flag in flags)]
    return site, scrapy.crawl(MARKING_SPIDER, *arguments, settings=settings)


@needs_chromium
@pytest.mark.parametrize(("flags", "fetches"), [(["keeps"], 1), ([], 2)], ids=["kept", "not asked"])
def test_a_script_is_kept_for_later_pages_unless_it_is_private_or_data(
    serve, scrapy, flags, fetches
):
    scripts = {
        "/app.js": {},
        "/fresh.js": {"Cache-Control": "no-store"},
        "/visitor.js": {"Set-Cookie": "key=1"},
        "/rows.js?callback=show": {},
    }
    site, run = crawl_scripted(serve, scrapy, scripts, *flags, settings=ADDON)
    assert [item["written"] for item in run.items] == [[*scripts], [*scripts], []]
    assert list(map(site.targets.count, scripts)) == [fetches, 2, 2, 2]


UNRENDERED = {"DOWNLOADER_MIDDLEWARES": BY_HAND["DOWNLOADER_MIDDLEWARES"], "DEPTA_URLS": "/2"}


@needs_chromium
def test_a_browser_opened_on_demand_renders_only_the_marked_pages(serve, scrapy):
    _, run = crawl_scripted(serve, scrapy, {"/app.js": {}}, "demands", settings=UNRENDERED)
    assert [item["written"] for item in run.items] == [["/app.js"], ["/app.js"], []]
    assert "log_count/ERROR" not in run.stats, run.stderr


def test_a_marked_request_opens_no_browser_unless_it_demands_one(serve, scrapy):
    site, run = crawl_scripted(serve, scrapy, {"/app.js": {}}, settings=UNRENDERED)
    assert (run.items, site.targets) == ([], [])
    assert "needs DEPTA_RENDER=True" in run.stderr


@needs_chromium
def test_a_page_that_hangs_is_an_error_and_the_crawl_goes_on(serve, scrapy):
    """The good page waits for the browser longer than a page may take."""

    def after_the_other(visit):
        wait_until(lambda: "/begun" in site.targets)
        return page(grid())

    hang = """<p>Wait<script>
        const call = new XMLHttpRequest(); call.open("GET", "/begun", false); call.send();
        while (true);</script>"""
    site = serve({"/hang": hang, "/": after_the_other, "/begun": ""})
    run = scrapy.run(
        *("records", site.url("/hang"), site.url(), "--render", "-O", "items.jsonl"),
        settings={"DEPTA_RENDER_WAIT": 2, "DOWNLOAD_TIMEOUT": 15, "PLAYWRIGHT_MAX_CONTEXTS": 1},
    )
    assert (run.status, texts(run.items)) == (1, PAIRS)
    assert "/hang: the browser failed: it does not respond" in run.stderr


@pytest.mark.parametrize(
    ("lacking", "message"),
    [
        ("extra", "pip install 'scrapy-harvest[render]'"),
        ("browser", "Rendering needs a browser: put chromium on PATH"),
        ("named browser", "DEPTA_BROWSER names no-such-browser, which is not a program"),
    ],
)
def test_what_is_lacking_is_named_at_the_start(serve, scrapy, monkeypatch, lacking, message):
    site = serve({"/": page(grid())})
    monkeypatch.setenv("PATH", str(scrapy.directory))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(scrapy.directory))
    if lacking == "extra":
        scrapy.write("sitecustomize.py", "import sys; sys.modules['scrapy_playwright'] = None")
        monkeypatch.setenv("PYTHONPATH", str(scrapy.directory))
    settings = {"DEPTA_BROWSER": "no-such-browser"} if lacking == "named browser" else {}
    run = scrapy.run("records", site.url(), "--render", settings=settings)
    assert (run.status, site.visits, len(run.stderr.splitlines())) == (1, [], 1)
    assert message in run.stderr
