"""Steering, as a policy and in real crawls."""

from collections import Counter
from itertools import pairwise

import pytest

from harvest_core.page.urls import kind_by_url
from relations.bookshop import BOOKS, FOLLOWER, SEEDS, book_page, books_in, links, run_dipre, shelf
from scrapy_dipre.page_types.crawl_order import MAX_KINDS_PER_SITE, Steering
from scrapy_dipre.page_types.page_kinds import PageKinds

STEERED = {"ADDONS": {"scrapy_dipre.Addon": 200}, "DIPRE_SEEDS": SEEDS, "DIPRE_STEER": True}


def shop(visit):
    """Sixteen shelves among three times as many pages with no books."""
    if visit.path == "/":
        folders = ["forum", "shelf", "news", "help"]
        pages = (f"/{folder}/{n}" for n in range(16) for folder in folders)
        return shelf(BOOKS[:36:3], *pages)
    if visit.path.startswith("/shelf/"):
        start = 4 * int(visit.path.rpartition("/")[2])
        return shelf(BOOKS[start : start + 4])
    return "<p>Nothing for sale here.</p>"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/books/emma", "/books/bleak-house", True),
        ("/shop/emma_12/index.html", "/shop/ulysses_7/index.html", True),
        ("/item.php?id=1&ref=a", "/item.php?ref=b&id=2", True),
        ("/en/books/emma", "/en/news/emma", False),
        ("/books/page-2.html", "/books/emma.html", False),
        ("/item.php?id=1", "/user.php?id=1", False),
    ],
)
def test_kinds_of_url(one, other, same):
    assert (kind_by_url(f"http://a.test{one}") == kind_by_url(f"http://a.test{other}")) == same


def turns(steering, urls, gives):
    lanes = {steering.admit(url.split("/")[2], url): url for url in urls}
    taken = []
    for _ in range(100):
        taken.append(url := lanes[steering.choose(dict.fromkeys(lanes, 0))])
        steering.credit(url, gives.get(url, 0))
    return taken


def test_rich_sites_get_more_turns_but_never_two_in_a_row_and_none_starves():
    urls = [f"http://{host}.test/" for host in "abcdef"]
    taken = turns(Steering(), urls, {urls[3]: 5})
    assert all(one != other for one, other in pairwise(taken))
    assert Counter(taken)[urls[3]] >= 2 * len(taken) / len(urls)
    assert min(Counter(taken)[url] for url in urls) >= 3


def test_the_kind_of_page_can_be_told_another_way():
    urls = ["http://a.test/x", "http://a.test/yy"]
    taken = turns(Steering(kind_of=lambda url: str(len(url))), urls, {urls[1]: 1})
    assert 70 <= taken.count(urls[1]) < 100


def test_an_index_is_worth_more_than_a_dead_end():
    steering = Steering()
    for _ in range(200):
        steering.admit("a.test", "http://a.test/book/1", "http://a.test/index/1")
    steering.credit("http://a.test/book/1", 3)
    taken = turns(steering, ["http://a.test/news/1", "http://a.test/index/1"], {})
    assert taken.count("http://a.test/index/1") >= 70


def test_kinds_are_bounded():
    steering = Steering(kind_of=str)
    lanes = {steering.admit("a.test", f"http://a.test/{n}") for n in range(500)}
    assert len(lanes) == MAX_KINDS_PER_SITE + 1


def test_under_a_page_budget_steering_finds_more_items(scrapy, serve):
    site, budget = serve(shop), {"CLOSESPIDER_PAGECOUNT": 24, "CONCURRENT_REQUESTS": 1}
    steered = books_in(run_dipre(scrapy, site.url(), **budget))
    plain = books_in(run_dipre(scrapy, site.url(), **budget, DIPRE_STEER=False))
    assert len(steered) >= 1.5 * len(plain) > 0


def site_with_tools(visit):
    """Each page has tools, and so has each tool's page. The books are two steps down."""
    name = visit.target.strip("/")
    tools = "".join(
        f'<p class="tool"><a class="{tool}" href="/{tool}/{name}?{tool}=1">{tool}</a>'
        for tool in ("muokkaa", "historia", "keskustelu", "kirjaudu", "viitteet", "tiedot")
    )
    if name.isdigit():
        return book_page(int(name)) + tools
    named = {
        "": {"osastot": "Osastot"},
        "osastot": {f"osasto-{n}": f"Osasto {n}" for n in range(4)},
        **{f"osasto-{n}": {m: BOOKS[m][0] for m in range(n, 64, 4)} for n in range(4)},
    }.get(name, {})
    entries = "".join(f'<li><a href="/{to}">{text}</a>' for to, text in named.items())
    return f'<h1>Sivu</h1><ul class="index">{entries}</ul>{tools}'


def test_endless_tools_take_little_of_the_budget(scrapy, serve):
    site = serve(site_with_tools)
    run = run_dipre(scrapy, site.url(), CLOSESPIDER_PAGECOUNT=100, CONCURRENT_REQUESTS=1)
    assert books_in(run) == sorted(BOOKS)


@pytest.mark.parametrize(
    ("link", "is_sought"),
    [
        (">The Silent Harbour (paperback)", True),
        ("><b>SILENT</b> <i>harbour</i> <span>£5</span>", True),
        ('title="Silent Harbour">Silent Har...', True),
        ('><img alt="Silent Harbour">', True),
        ('title="Edit Silent Harbour">Edit', False),
        (">http://a.test/?title=Silent_Harbour", False),
        (">Silent Harbours", False),
    ],
)
def test_a_link_that_names_a_seed_is_sought_and_so_is_its_redirect(link, is_sought):
    kinds = PageKinds()
    kinds.seek(["Silent Harbour", ""])
    kinds.observe("http://a.test/", f'<a href="/1#top" {link}</a>')
    kinds.redirect("http://a.test/1", "http://a.test/2")
    assert [kinds.names_a_seed(f"http://a.test/{n}") for n in (1, 2)] == [is_sought] * 2
    assert kinds.kind_of("http://a.test/2") == kinds.kind_of("http://a.test/1")


def test_the_seeds_pages_are_opened_first(scrapy, serve):
    index = "".join(f'<p><a href="/{n}">{title}</a>' for n, (title, _) in enumerate(BOOKS))
    site = serve(
        lambda visit: book_page(int(visit.path[1:])) if visit.path[1:].isdigit() else index
    )
    run = run_dipre(scrapy, site.url(), CLOSESPIDER_PAGECOUNT=12, CONCURRENT_REQUESTS=1)
    assert {"/0", "/9", "/18"} <= set(site.targets[:6])
    assert len(books_in(run)) == len(site.targets) - 1


def test_requests_wait_in_the_queue_until_their_host_has_room(scrapy, serve):
    site = serve(shop)
    run_dipre(scrapy, site.url(), CLOSESPIDER_PAGECOUNT=4, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert len(site.targets) < 10


def test_sites_take_turns(scrapy, serve):
    order = []

    def logged(name):
        return serve(lambda v: order.append(name) or links(*(f"/p/{n}" for n in range(8))))

    urls = logged("a").url(), logged("b").url()
    run_dipre(scrapy, *urls, CONCURRENT_REQUESTS=1, ROBOTSTXT_OBEY=False)
    assert len(order) == 18
    assert all(one != other for one, other in pairwise(order[4:14]))


@pytest.mark.parametrize("steered_later", [True, False])
def test_a_steered_jobdir_resumes(scrapy, serve, steered_later):
    site = serve(shop)
    settings, url = {**STEERED, "JOBDIR": "job"}, f"url={site.url()}"
    scrapy.crawl(FOLLOWER, "-a", url, settings={**settings, "CLOSESPIDER_PAGECOUNT": 5})
    assert len(site.targets) < 40
    run = scrapy.crawl(FOLLOWER, "-a", url, settings={**settings, "DIPRE_STEER": steered_later})
    assert books_in(run) == sorted(BOOKS)
    assert len(site.targets) == len(set(site.targets)) == 65


def test_a_user_s_own_queue_is_left_alone(scrapy, serve):
    own = {"SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue"}
    run = run_dipre(scrapy, serve(shop).url(), **own)
    assert "not steered, since it has its own SCHEDULER_PRIORITY_QUEUE" in run.stderr
    assert books_in(run) == sorted(BOOKS)
