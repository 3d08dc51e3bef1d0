"""Lists of made-up pages, read in memory as `scrapy records` reads them."""

import random
from dataclasses import dataclass, replace

from harvest_core.crawl.team import Team
from harvest_core.page import read_document
from harvest_core.rows.lists import judge_lists
from listings.pages import page as framed
from scrapy_depta.series import Lead, Memory, SeriesPage, Visit
from scrapy_depta.tables import Layouts

SITE = "https://shop.example"


def name(n):
    chance = random.Random(n)
    return " ".join("".join(chance.choices("aeioulmnrst", k=6)).title() for _ in range(2))


def cards(numbers, extra=lambda n: ""):
    card = '<li class="lamp"><h3><a href="/lamps/{}">{}</a></h3><b>${}.00</b> {}</li>'
    shown = "".join(card.format(n, name(n), n + 20, extra(n)) for n in numbers)
    return f'<ul class="lamps">{shown}</ul>'


def table(rows):
    cells = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr><th>What</th><th>Where</th><th>Count</th></tr>{cells}</table>"


def pager(inner):
    return f'<div class="pagination">{inner}</div>'


def onward(number, last=None):
    return "" if number == last else pager(f'<a href="/?page={number + 1}">Next</a>')


def ten(number, count=10**6):
    return range(10 * number - 10, min(10 * number, count))


def paged(count, above="", last=None):
    """{number: main content} for `count` records, ten to a page."""
    pages = -(-count // 10)
    return {n: above + cards(ten(n, count)) + onward(n, last or pages) for n in range(1, pages + 1)}


@dataclass
class Result:
    rows: list
    ids: list
    verdict: str
    said: str


def read(pages, *, whole=False, start=1):
    """Follow the pager through {number: content}. With `whole`, each is a page as it stands."""
    memory, layouts = Memory(Team().claim), Layouts()
    url, facts, rows, ids = SITE + ("/" if start == 1 else f"/?page={start}"), [], [], []
    lead = Lead()
    while url and len(facts) < 50:
        content = pages[int(url.partition("page=")[2] or 1)]
        html = content if whole else framed(content)
        document = read_document(html, url)
        page = SeriesPage(Visit(url, url, url, lead=lead), memory)
        page.look(document, html, layouts.read(document).table)
        facts.append(replace(page.facts(), unread="Not read."))
        for row, seen in zip(page.table.rows if page.table else (), page.sightings, strict=True):
            if not seen.is_repeat:
                rows.append(row)
                ids.append(seen.id)
        url, lead = page.ways and page.ways[0].sent.url, Lead(page=page.next_name)
    (outcome,) = judge_lists(facts)
    return Result(rows, ids, outcome.coverage.verdict.value, " ".join(outcome.coverage.reasons))
