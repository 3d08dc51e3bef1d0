"""Records that span a section page, a list row and a detail page."""

import json

import pytest

from harness import Reply, redirect

TOWNS = ["Lisbon", "Oslo", "Quito", "Hanoi"]
TRADES = ["Baker", "Welder", "Nurse", "Pilot", "Clerk"]
GRADES = ["Senior", "Junior", "Chief", "Night"]
FIELDS = ("town", "title", "pay")
JOBS = [
    (town, f"{GRADES[i]} {trade}", None if (i, j) == (3, 2) else f"${31 + 7 * i + j},500")
    for i, town in enumerate(TOWNS)
    for j, trade in enumerate(TRADES)
]
SEEDS = [dict(zip(FIELDS, JOBS[i], strict=True)) for i in (0, 6, 13)]
EXPRESSIONS = {"town": r"Office in (\w+)", "title": r"^\w+ \w+(?= ·)", "pay": r"\$[\d,]+"}
SPIDER = """
import scrapy

class Follower(scrapy.Spider):
    name = "follower"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def page(body):
    return f'<html><body><nav><a href="/">Home</a></nav><main>{body}</main></body></html>'


def rows(town):
    return "<ul>{}</ul>".format(
        "".join(
            f'<li><b>{title}</b> · <a href="/job/{n}">More</a></li>'
            for n, (place, title, _) in enumerate(JOBS)
            if place == town
        )
    )


def board(layout="section pages"):
    pages = {
        f"/job/{n}": page(f"<p>Ref {n}</p>" + (f"<p>Pay: <i>{pay}</i></p>" if pay else ""))
        for n, (_, _, pay) in enumerate(JOBS)
    }
    if layout == "headings":
        return pages | {"/": page("".join(f"<h2>Office in {x}</h2>{rows(x)}" for x in TOWNS))}
    pages["/"] = page("".join(f'<p><a href="/office/{i}">Visit</a></p>' for i in range(4)))
    for i, town in enumerate(TOWNS):
        heading = f"<h1>Office in {town}</h1>"
        if layout == "three pages":
            pages[f"/office/{i}"] = page(f'{heading}<a href="/list/{i}">Jobs</a>')
            pages[f"/list/{i}"] = page(rows(town))
        else:
            pages[f"/office/{i}"] = page(heading + rows(town))
    return pages


def jobs_in(run):
    assert run.status == 0, run.stderr
    return sorted((tuple(item[field] for field in FIELDS) for item in run.items), key=str)


def dipre(scrapy, site, *args, **settings):
    return scrapy.run("dipre", site.url(), "-O", "items.jsonl", *args, settings=settings)


@pytest.mark.parametrize("layout", ["section pages", "headings", "three pages"])
@pytest.mark.parametrize("given", ["seeds", "expressions"])
def test_the_command_joins_linked_pages(scrapy, serve, layout, given):
    site = serve(board(layout))
    if given == "seeds":
        run = dipre(scrapy, site, DIPRE_SEEDS=SEEDS)
    else:
        run = dipre(scrapy, site, *(f"--field={name}={x}" for name, x in EXPRESSIONS.items()))
    assert jobs_in(run) == sorted(JOBS, key=str)
    assert "WARNING" not in run.stderr


@pytest.mark.parametrize("given", [{"DIPRE_SEEDS": SEEDS}, {"DIPRE_FIELDS": EXPRESSIONS}])
def test_the_middleware_gives_whole_rows_once_when_cut_short(scrapy, serve, given):
    # The chain of pages has no end, and starts only on a detail page.
    pages = board("headings")
    pages["/job/19"] = pages["/job/19"].replace("</main>", '<a href="/more/0">On</a></main>')
    pages |= {f"/more/{n}": page(f'<a href="/more/{n + 1}">On</a>') for n in range(200)}
    pages["/job/4"] = None
    settings = {"ADDONS": {"scrapy_dipre.Addon": 200}, "CLOSESPIDER_PAGECOUNT": 80, **given}
    run = scrapy.crawl(SPIDER, "-a", f"url={serve(pages).url()}", settings=settings)
    assert run.stats["finish_reason"] == "closespider_pagecount"
    expected = {job for job in JOBS if job != JOBS[4]}
    assert jobs_in(run) == sorted(expected, key=str)


def test_redirects_are_followed_and_a_dead_link_leaves_its_row(scrapy, serve):
    pages = board()
    pages |= {"/moved": pages["/job/1"], "/job/1": redirect("/moved"), "/job/2": Reply(status=404)}
    run = dipre(scrapy, serve(pages), DIPRE_SEEDS=SEEDS)
    assert jobs_in(run) == sorted([*JOBS[:2], (*JOBS[2][:2], None), *JOBS[3:]], key=str)
    assert "linked page of 1 row was not fetched" in run.stderr


def test_a_menu_of_sections_and_a_repeated_title_do_not_mislead(scrapy, serve):
    menu = "".join(f'<a href="/office/{i}">{town}</a> ' for i, town in enumerate(TOWNS))
    pages = {path: html.replace("</nav>", f"{menu}</nav>") for path, html in board().items()}
    for n, (_, title, _) in enumerate(JOBS):
        pages[f"/job/{n}"] = pages[f"/job/{n}"].replace("<main>", f"<main><h1>{title}</h1>")
    assert jobs_in(dipre(scrapy, serve(pages), DIPRE_SEEDS=SEEDS)) == sorted(JOBS, key=str)


def test_a_second_run_on_one_state_gives_each_item_once(scrapy, serve):
    site = serve(board())
    for _ in range(2):
        run = dipre(scrapy, site, "--state", "state", DIPRE_FIELDS=EXPRESSIONS)
        assert jobs_in(run) == sorted(JOBS, key=str)
    run = dipre(scrapy, site, "--state", "state", DIPRE_FIELDS=EXPRESSIONS | {"pay": "x"})
    assert run.status and "other DIPRE_FIELDS" in run.stderr


def test_jobs_featured_on_the_front_page_do_not_get_its_heading(scrapy, serve):
    pages = board()
    pages["/"] = pages["/"].replace("<main>", f"<main><h1>Office in Focus</h1>{rows('Hanoi')}")
    assert jobs_in(dipre(scrapy, serve(pages), DIPRE_SEEDS=SEEDS)) == sorted(JOBS, key=str)


@pytest.mark.parametrize("given", [{"DIPRE_SEEDS": SEEDS}, {"DIPRE_FIELDS": EXPRESSIONS}])
def test_later_pages_of_a_list_keep_their_section(scrapy, serve, given):
    pages = board("three pages")
    first, last = rows("Hanoi").rsplit("<li>", 1)
    pages["/list/3"] = page(f'{first}</ul><a rel="next" href="/list/3?page=2">Next</a>')
    pages["/list/3?page=2"] = page(f"<ul><li>{last}")
    assert jobs_in(dipre(scrapy, serve(pages), **given)) == sorted(JOBS, key=str)


def test_links_to_parts_of_one_page_get_their_own_part(scrapy, serve):
    pages = {path: html.replace("/job/", "/pay#j") for path, html in board("headings").items()}
    pages["/pay"] = page(
        "".join(
            f'<div id="j{n}">' + (f"<p>Pay: <i>{pay}</i></p>" if pay else "Unpaid") + "</div>"
            for n, (_, _, pay) in enumerate(JOBS)
        )
    )
    assert jobs_in(dipre(scrapy, serve(pages), DIPRE_SEEDS=SEEDS)) == sorted(JOBS, key=str)


@pytest.mark.parametrize(
    ("fields", "message"),
    [(["a=(", "b=x"], "not a regular expression"), (["a=x"], "2 to 30"), (["a"], "NAME=REGEX")],
)
def test_bad_fields_are_refused(scrapy, serve, fields, message):
    site = serve({})
    run = dipre(scrapy, site, *(f"--field={field}" for field in fields))
    assert run.status and message in run.stderr
    assert not site.targets


def test_expressions_hold_back_a_row_until_its_page_is_fetched(scrapy, serve):
    pages = board()
    pages |= {f"/job/{n}": Reply(status=404) for n in range(6)}  # one list has no page at all
    run = dipre(scrapy, serve(pages), DIPRE_FIELDS=EXPRESSIONS)
    assert jobs_in(run) == sorted([*((*x[:2], None) for x in JOBS[:6]), *JOBS[6:]], key=str)
    assert "linked page of 6 rows was not fetched" in run.stderr


@pytest.mark.parametrize("pages", [3, 12])
def test_a_resumed_crawl_with_expressions_gives_each_row_once(scrapy, serve, pages):
    site, given = serve(board()), {"DIPRE_FIELDS": EXPRESSIONS, "CONCURRENT_REQUESTS": 1}
    run = dipre(scrapy, site, "--state", "state", CLOSESPIDER_PAGECOUNT=pages, **given)
    assert "cut short" in run.stderr
    assert jobs_in(dipre(scrapy, site, "--state", "state", **given)) == sorted(JOBS, key=str)


def test_seeds_show_that_plain_text_governs_a_run(scrapy, serve):
    pages = board()
    for old, new in [("h1>", "div>"), ("<ul>", ""), ("</ul>", ""), ("<li>", ""), ("</li>", "<br>")]:
        pages = {path: html.replace(old, new) for path, html in pages.items()}
    assert jobs_in(dipre(scrapy, serve(pages), DIPRE_SEEDS=SEEDS)) == sorted(JOBS, key=str)


def test_two_routes_are_saved_applied_and_looked_up(scrapy, serve):
    pages = board()
    for i in (2, 3):
        pages[f"/office/{i}"] = pages[f"/office/{i}"].replace("ul>", "div>").replace("li>", "p>")
    site, seeds = serve(pages), [dict(zip(FIELDS, JOBS[i], strict=True)) for i in (0, 6, 13, 19)]
    run = dipre(scrapy, site, "--save-patterns", "p.json", "--state", "state", DIPRE_SEEDS=seeds)
    assert jobs_in(run) == sorted(JOBS, key=str)
    found = scrapy.run("dipre", "--state", "state", "--look-up", run.items[0]["_id"])
    assert '"kind": "route"' in found.stdout
    run = dipre(scrapy, site, "--patterns", "p.json")
    assert jobs_in(run) == sorted(JOBS, key=str)
    assert "WARNING" not in run.stderr


def test_field_names_that_are_found_as_an_item_are_doubted(scrapy, serve):
    seeds = [dict(zip(JOBS[2], seed.values(), strict=True)) for seed in SEEDS]
    run = dipre(scrapy, serve(board()), DIPRE_SEEDS=seeds)
    assert "no header row" in run.stderr
    assert (run.status, len(run.items)) == (3, len(JOBS))


@pytest.mark.parametrize("wanted", ["new", "former"])
def test_a_route_reads_the_new_price_unless_the_seeds_have_the_former(scrapy, serve, wanted):
    pages = board()
    for n, (_, _, pay) in enumerate(JOBS):
        if pay and wanted == "former":
            pages[f"/job/{n}"] = page(f"<p>Ref {n}</p><p>Pay: <s>{pay}</s> <i>$9</i></p>")
        elif pay and n % 5 == 4:
            pages[f"/job/{n}"] = pages[f"/job/{n}"].replace("<i>", "<i><s>$99,000</s> ")
    site, seeds = serve(pages), json.dumps(SEEDS)
    learnt = dipre(scrapy, site, "--save-patterns", "routes.json", DIPRE_SEEDS=seeds)
    assert jobs_in(learnt) == sorted(JOBS, key=str)
    assert jobs_in(dipre(scrapy, site, "--patterns", "routes.json")) == sorted(JOBS, key=str)
