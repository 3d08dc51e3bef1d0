"""How the time of each reader grows on pages built to be hard.

Every page is read at a quarter of its size and in full. Work in step with the page grows four
times, and quadratic work sixteen. Prints the readings that are slow or grow too fast.

    python benchmarks/hostile_pages.py [--size 20000] [--pages REGEX] [--readers REGEX] [--all]
"""

import argparse
import contextlib
import gc
import json
import random
import re
import signal
import sqlite3
import sys
import time
import traceback

from scrapy.http import HtmlResponse

from harvest_core.details import Aligner, read_page
from harvest_core.page import read_document
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import FormError, choose_search_form
from scrapy_depta import (
    PageError,
    extract,
    extract_all,
    extract_item,
    extract_items,
    next_page,
    typed_rows,
)
from scrapy_dipre.page_types.outline import read_outline
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore

MOST_GROWTH = 8
LEAST_SECONDS = 0.25  # below this, growth is noise
FIELDS = ["title", "link", "price", "author", "date", "description", "availability", "shelf_mark"]


def word(i):
    return "".join(random.Random(i).choices("bakelimonuster", k=7)).title()


def many(n, markup):
    return "".join(markup.format(i=i, w=word(i), v=word(-1 - i)) for i in range(n))


CARD = '<li class="c"><a href="/b/{i}">{w}</a> <i>{v}</i> <span class="p">${i}.50</span></li>'
CARDS = f"<ul>{many(8, CARD)}</ul>"


def cards(inner, count=4):
    return f"<ul>{many(count, CARD.replace('</li>', '@</li>'))}</ul>".replace("@", inner)


def rows(count, cells, header=""):
    return f"<table><tr>{header}</tr>{f'<tr>{cells}</tr>' * count}</table>"


def form(inner):
    return f'<form action="/search"><input name="q">{inner}<button>Search</button></form>'


def everywhere(text):
    """The text in each place whose words some reader matches against a pattern."""
    link = f'<a href="/{text}" class="{text}" id="{text}" title="{text}" style="{text}">{text}</a>'
    image = f'<img src="{text}" srcset="{text}" alt="{text}">'
    box = f'<label>{text}<input name="{text}" value="{text}" placeholder="{text}"></label>'
    select = f'<select name="s"><option>{text}<option>1</select>'
    return f"<h1>{text}</h1>{cards(f'<p>{text}</p>{link}{image}', 3)}{form(box + select)}{link}"


def jumble(n):
    rng, tags = random.Random(0), ["b", "i", "em", "p", "div", "span", "h3", "u"]
    return "".join(f"<{tag}>{word(i)}</{tag}>" for i, tag in enumerate(rng.choices(tags, k=n)))


def tree(depth):
    return f"<div><b>{word(depth)}</b>{tree(depth - 1) * 2}</div>" if depth else "<p>leaf</p>"


def circle(n):
    things = [
        {"@id": f"#{i}", "@type": "Product", "name": word(i)}
        | {key: {"@id": f"#{(i + step) % n}"} for step, key in enumerate(("brand", "offers", "a"))}
        for i in range(n)
    ]
    return f'<h1>{word(0)}</h1><script type="application/ld+json">{json.dumps(things)}</script>'


PAGES = {
    "records": lambda n: f"<ul>{many(n // 4, CARD)}</ul>",
    "siblings": lambda n: many(n, "<p>{w}</p>"),
    "jumbled siblings": jumble,
    "lines": lambda n: many(n // 2, "<b>{w}</b> by {v}<br>"),
    "one line": lambda n: f"<p><span>{many(n // 2, '<b>{w}</b> {v}, ')}</span></p>",
    "one value again": lambda n: f"<p><span>{f'<b>{word(0)}</b> {word(-1)} ' * (n // 2)}</span>",
    "distinct classes": lambda n: many(n // 2, '<div class="{w}"><b class="{v}">{w}</b></div>'),
    "distinct tags": lambda n: many(n, "<x-{w}>{v}</x-{w}>"),
    "classes on one": lambda n: cards(f'<b class="{many(n, "{w} ")}">x</b>'),
    "attributes on one": lambda n: cards(f"<b {many(n // 8, 'data-{w}=1 ')}>x</b>"),
    "wide records": lambda n: cards(many(n // 4, '<span class="{w}">{v}</span>')),
    "jumbled records": lambda n: cards(jumble(n // 4)),
    "labelled records": lambda n: cards(many(n // 8, "<b>{w}:</b> {v}<br>")),
    "a field each": lambda n: many(n // 4, CARD.replace("</li>", '<u class="{w}">{v}</u></li>')),
    "a label each": lambda n: many(n // 4, CARD.replace("</li>", "<p><b>{w}:</b> {v}</p></li>")),
    "columns": lambda n: rows(4, many(n // 4, "<td>{w}</td>")),
    "headers": lambda n: rows(3, many(n // 4, "<td>{w}"), many(n // 4, "<th>{v}")),
    "spans": lambda n: f"<table>{many(n // 3, '<tr><td colspan=999 rowspan=65000>{w}<td>{v}')}",
    "rowspans": lambda n: f"<table>{many(n // 3, '<tr><td rowspan=65000>{w}<td>{v}')}",
    "sections": lambda n: many(n // 9, "<h2>{v}</h2><ul>" + CARD * 2 + "</ul>"),
    "lists": lambda n: many(n // 9, '<ul class="{w}">' + CARD.replace('"c"', "{v}") * 2 + "</ul>"),
    "deep and wide": lambda n: many(n // 500, "<div><b>{w}</b>" * 250 + "</div>" * 250),
    "deep menus": lambda n: '<div class="menu">' * 250 + many(n // 4, CARD) + "</div>" * 250,
    "deep inline": lambda n: "<span>a " * 250 + many(n // 2, "<b>{w}</b> ") + "</span>" * 250,
    "too deep": lambda n: "<div><h2>a</h2>" * 1500 + CARDS + form("") + "</div>" * 1500,
    "binary tree": lambda n: tree((n // 4).bit_length()),
    "unclosed": lambda n: many(n // 2, '<div class="r"><b>{w}</b> {v}'),
    "stray ends": lambda n: CARDS + "<li><div>a" * 3 + "</i></body><a b='" * n,
    "page links": lambda n: CARDS + many(n, '<a href="?page={i}">{i}</a> '),
    "next links": lambda n: CARDS + many(n // 2, '<p><a href="/{w}">Next</a></p>'),
    "next siblings": lambda n: CARDS + many(n, '<a class="next" href="/{w}/2">»</a>'),
    "parameters": lambda n: cards(f'<a href="?{many(n, "{w}={i}&")}">2</a>'),
    "totals": lambda n: CARDS + many(n, "<span>{i} results</span>"),
    "pairs": lambda n: f"<h1>A</h1><dl>{many(n // 2, '<dt>{w}</dt><dd>{v}</dd>')}</dl>",
    "one label again": lambda n: f"<h1>A</h1>{many(n // 2, '<p><b>Size:</b> {v}</p>')}",
    "headings": lambda n: many(n // 2, "<h1>{w}</h1><p>{v}</p>"),
    "microdata": lambda n: f"<div itemscope>{many(n, '<b itemprop={w}>{v}</b>')}</div>",
    "json-ld": lambda n: many(
        n, '<script type="application/ld+json">{{"@type":"Book","name":"{w}"}}</script>'
    ),
    "json-ld circle": lambda n: circle(n // 4),
    "forms": lambda n: form("") * (n // 25),
    "options": lambda n: form(f"<select name=s>{many(n, '<option value={i}>{w}')}</select>"),
    "amounts": lambda n: form(
        "".join(
            f"<select name={e}_p>{many(n // 2, '<option>{i}')}</select>" for e in ("min", "max")
        )
    ),
    "checkboxes": lambda n: form(many(n // 5, "<input type=checkbox name=c value={i}>{w}")),
    "labels": lambda n: form(many(n // 5, "<label for={w}>{v}</label><input id={w} name={w}>")),
    "ranges": lambda n: form(many(n // 10, "<input name=min_{w}><input name=max_{w}>")),
    "selects": lambda n: form(many(n // 10, "<select name={w}><option>{w}<option>{v}</select>")),
    "buttons": lambda n: form(many(n // 10, "<input name={w}><button>Go</button>")),
    **{
        f"text of {unit!r}": lambda n, unit=unit: everywhere(unit * (n // len(unit)) + "!")
        for unit in ("a", "1", " ", "1,", "1 ", "a ", "aB", "-", "a/", "(", "a:", "&", ".", "url(")
    },
}


def response(body):
    html = f"<html><body>{body}</body></html>"
    return HtmlResponse("http://shop.test/list?page=1", body=html, encoding="utf-8")


def read_table(page):
    if table := extract(page):
        typed_rows(table)
        table.template.apply(page)


def read_details(page):
    aligner, detail = Aligner(), read_page(page)
    aligner.study(detail)
    aligner.fields(detail, {"title": "A"})


def learn(page):
    relation = Relation(("title", "author"), tuple(Seed((word(i), word(-1 - i))) for i in range(3)))
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        learner = Learner(relation, SqliteStore(db, relation))
        learner.observe(page)
        list(learner.settle())


READERS = {
    "extract": read_table,
    "extract_all": extract_all,
    "fields": lambda page: extract(page, fields=FIELDS),
    "item": lambda page: extract_item(page, fields=FIELDS),
    "items": lambda page: extract_items([page, page.replace(body=page.text.replace("ke", "ko"))]),
    "apply": extract(response(CARDS)).template.apply,
    "xpaths": lambda page: (table := extract(page)) and table.xpaths(),
    "next_page": next_page,
    "details": read_details,
    "form": choose_search_form,
    "results": lambda page: ResultReader().read(page),
    "dipre": learn,
    "outline": lambda page: read_outline(read_document(page)),
}


def give_up(_signal, frame):
    ours = [f for f in traceback.extract_stack(frame) if "/scrapy_d" in f.filename]
    places = (f"{f.filename.rpartition('/')[2]}:{f.lineno}" for f in reversed(ours[-5:]))
    raise TimeoutError(" < ".join(places))


def timed(reader, body, patience):
    """Processor seconds, and why the reading ended early."""
    page, note = response(body), ""
    page.selector  # noqa: B018 (parsing is Scrapy's cost)
    gc.collect()
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, patience)
    try:
        reader(page)
    except (PageError, FormError) as error:
        note = f"refused: {str(error)[:70]}"
    except TimeoutError as error:
        note = f"STOPPED in {error}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.process_time() - start, note


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=20_000, help="about the number of elements")
    parser.add_argument("--patience", type=float, default=10, help="seconds for one reading")
    parser.add_argument("--pages", default="")
    parser.add_argument("--readers", default="")
    parser.add_argument("--all", action="store_true", help="print the good readings too")
    options = parser.parse_args()
    signal.signal(signal.SIGVTALRM, give_up)
    gc.freeze()
    faults = 0
    for name in filter(re.compile(options.pages).search, PAGES):
        small, large = PAGES[name](options.size // 4), PAGES[name](options.size)
        for reader in filter(re.compile(options.readers).search, READERS):
            seconds, note = timed(READERS[reader], large, options.patience)
            is_bad, growth = note.startswith("STOPPED"), ""
            if seconds > LEAST_SECONDS and not is_bad:
                times = seconds / max(timed(READERS[reader], small, options.patience)[0], 0.01)
                is_bad, growth = times > MOST_GROWTH, f"x{times:.0f}"
            faults += is_bad
            if is_bad or options.all:
                print(f"{name:18} {reader:11} {seconds:5.2f} s {growth:4} {note}", flush=True)
    print(f"{faults} readings are slow or grow too fast")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
