import pytest

from harness import Reply, redirect
from harvest_core.crawl.cookie_file import read_cookies
from harvest_core.errors import HarvestError

SESSION, KEY = "membership", "opensesame"
LINE = f"shop.test\tFALSE\t/\tFALSE\t0\tvisitor\t{SESSION}"


def listing(first=0, more=""):
    cards = "".join(
        f'<li><a href="/item/{n}">Walnut desk number {n}</a> <b>${n + 10}.50</b></li>'
        for n in range(first, first + 6)
    )
    return f"<html><body><ul>{cards}</ul>{more}</body></html>"


def sent(site, header):
    """By host and path, what came in a header."""
    return {
        visit.headers["Host"] + visit.path: visit.headers.get(header)
        for visit in site.visits
        if visit.path != "/robots.txt"
    }


@pytest.mark.parametrize(
    "content",
    [
        f"# Netscape HTTP Cookie File\n# Do not edit\n\n{LINE}\n".encode(),
        f"\ufeff#HttpOnly_{LINE}\r\n".encode(),
        LINE.encode("utf-16"),
        LINE.replace("\t", "    ").encode(),
        LINE.replace("\t0\t", "\t\t").replace("FALSE", "false").encode(),
        LINE.replace("\t0\t", "\t4102444800.25\t").replace(".test", ".test:8000").encode(),
    ],
)
def test_a_file_as_it_is_saved_or_pasted(content):
    (cookie,) = read_cookies(content)
    assert (cookie.domain, cookie.name, cookie.value) == ("shop.test", "visitor", SESSION)
    assert not cookie.is_expired()


def test_a_cookie_may_be_empty_or_hold_spaces():
    lines = "a.test\tTRUE\t/x\tTRUE\t0\tseen\t\na.test\tFALSE\t/\tFALSE\t0\t7 up\tone two"
    found = [(c.domain, c.path, c.secure, c.name, c.value) for c in read_cookies(lines.encode())]
    assert found == [(".a.test", "/x", True, "seen", ""), ("a.test", "/", False, "7 up", "one two")]


@pytest.mark.parametrize(
    ("content", "cause"), [(f'[{{"value": "{SESSION}"}}]', "JSON"), (f"#\nid={SESSION}", "line 2")]
)
def test_another_kind_of_file_is_named_and_not_quoted(content, cause):
    with pytest.raises(HarvestError, match=cause) as refusal:
        read_cookies(content.encode())
    assert SESSION not in str(refusal.value)


def test_they_reach_the_given_site_alone_and_no_output(serve, scrapy, tmp_path):
    onward = f'<a rel="next" href="/list?page=2&k={KEY}&v={SESSION}">Next</a>'
    scrapy.proxy = site = serve(
        {
            "/": Reply(status=302, headers={"Location": "/list", "Set-Cookie": "theme=renewed"}),
            "/list": lambda visit: (
                redirect("http://mirror.test/rest") if visit.fields else listing(0, onward)
            ),
            "/rest": listing(6),
        }
    )
    others = "bank.test\tTRUE\t/\tFALSE\t0\tpin\t98765432"
    scrapy.write("cookies.txt", f"{LINE}\n{others}\nshop.test\tFALSE\t/\tFALSE\t0\ttheme\tstale\n")
    run = scrapy.run(
        "records", "http://shop.test/", "--cookies", "cookies.txt", "--header", f"x-pass: {KEY}",
        "--header", "User-Agent: Reader", "-a", "allowed_domains=mirror.test", "-L", "DEBUG",
        "-O", "items.jsonl", "--report", "report.html", "--coverage", "coverage.json",
        settings={"COOKIES_DEBUG": True, "HTTPCACHE_ENABLED": True},
    )  # fmt: skip
    assert (run.status, len(run.items)) == (0, 12)
    assert sent(site, "X-Pass") == {
        "shop.test/": KEY,
        "shop.test/list": KEY,
        "mirror.test/rest": None,
    }
    assert sent(site, "User-Agent")["shop.test/"] == "Reader"
    assert sent(site, "User-Agent")["mirror.test/rest"].startswith("Scrapy")
    cookies = sent(site, "Cookie")
    assert set(cookies["shop.test/list"].split("; ")) == {f"visitor={SESSION}", "theme=renewed"}
    assert cookies["mirror.test/rest"] is None
    files = [(tmp_path / name).read_text() for name in ("report.html", "coverage.json")]
    for output in (run.stdout, run.stderr, str(run.stats), *files):
        assert KEY not in output and SESSION not in output
    assert not any(b"X-Pass" in file.read_bytes() for file in tmp_path.rglob("request_headers"))


@pytest.mark.parametrize("command", ["deepweb", "sitemodel", "dipre"])
def test_every_command_sends_them(serve, scrapy, command):
    site = serve({"/": listing()})
    scrapy.write("seeds.csv", "title,price\nWalnut desk number 1,$11.50\n")
    seeds = ["--seeds", "seeds.csv"] if command == "dipre" else []
    headers = ["--header", f"Cookie: visitor={SESSION}", "--header", f"X-Pass: {KEY}"]
    scrapy.run(command, *seeds, site.url().replace("127.0.0.1", "localhost"), *headers)
    assert {
        (visit.headers.get("Cookie"), visit.headers.get("X-Pass")) for visit in site.visits
    } == {(f"visitor={SESSION}", KEY)}


def test_a_project_sends_them_to_its_start_urls(serve, scrapy):
    scrapy.proxy = site = serve({"/": listing(), "/other": listing()})
    source = """
        import scrapy
        class Shop(scrapy.Spider):
            name, start_urls = "shop", ["http://shop.test/"]
            def parse(self, response):
                yield response.follow("http://www.shop.test/other")
                yield response.follow("http://blog.shop.test/other")
    """
    settings = {"ADDONS": {"scrapy_depta.Addon": 100}, "HARVEST_HEADERS": {"X-Pass": KEY}}
    scrapy.crawl(source, settings=settings)
    assert sent(site, "X-Pass") == {
        "shop.test/": KEY,
        "www.shop.test/other": KEY,
        "blog.shop.test/other": None,
    }


@pytest.mark.parametrize(
    ("line", "arguments", "cause"),
    [
        (LINE, ["--cookies", "cookies.txt"], "has no cookie for 127.0.0.1"),
        (
            f"127.0.0.1\tFALSE\t/\tFALSE\t1000000000\tvisitor\t{SESSION}",
            ["--cookies", "cookies.txt"],
            "only expired cookies",
        ),
        (LINE, ["--cookies", "absent.txt"], "no such file"),
        (LINE, ["--header", f"Bearer {SESSION}"], "Header 1 is not one line"),
        (LINE, ["--header", f"A: b\r\nC: {SESSION}"], "Header 1 is not one line"),
        (LINE, ["--header", f"Cookie: a={SESSION}", "-s", "COOKIES_ENABLED=0"], "COOKIES_ENABLED"),
    ],
)
def test_what_cannot_be_sent_stops_the_crawl(serve, scrapy, line, arguments, cause):
    site = serve({"/": listing()})
    scrapy.write("cookies.txt", line)
    run = scrapy.run("records", site.url(), *arguments)
    assert (run.status, site.visits) == (1, [])
    assert cause in run.stderr and SESSION not in run.stderr and "Traceback" not in run.stderr
