"""Sites that are no shops: a tracker, a gazetteer, a wiki, and their ways of writing addresses."""

import pytest

from harness import Reply
from whole.bookshop import books, coverage, harvest, rows, slug

FIELDS = "title,author,isbn"
STOCK = books(30)
ALL = sorted(tuple(book[name] for name in FIELDS.split(",")) for book in STOCK)


def framed(title, body, menu=("/list",)):
    links = [*menu, "/", "/about", "/help", "/terms", "/news"]
    items = "".join(f'<li><a href="{to}">{to.strip("/") or "home"}</a></li>' for to in links)
    head = f'<html lang="en"><title>{title}</title>'
    return f"{head}<nav><ul>{items}</ul></nav><main><h1>{title}</h1>{body}</main></html>"


def listed(stock, address, beside=""):
    cards = (
        f'<li class="card"><a href="{address(book)}">{book["title"]}</a> '
        f'<span class="author">{book["author"]}</span> {beside.format(**book)}</li>'
        for book in stock
    )
    return f'<ul class="cards">{"".join(cards)}</ul>'


def record(book, more=""):
    facts = f"<dt>Author</dt><dd>{book['author']}</dd><dt>ISBN</dt><dd>{book['isbn']}</dd>"
    return framed(book["title"], f'<dl class="facts">{facts}</dl>{more}')


def site_of(address, shown=STOCK, beside=""):
    pages = {address(book): record(book) for book in STOCK}
    home, catalogue = framed("Home", "<p>Hello.</p>"), framed("All", listed(shown, address, beside))
    return {"/": home, "/list": catalogue, **pages}


def by_target(pages):
    return lambda visit: pages.get(visit.target)


def numbered(book):
    return f"/item/{book['id']}"


@pytest.mark.parametrize(
    "address", ["/view.php?ref={id}", "/view.php?sid={id}", "/watch/v{id}x", "/register/{id}"]
)
def test_records_at_odd_addresses(serve, scrapy, address):
    run = harvest(scrapy, serve(by_target(site_of(address.format_map))), fields=FIELDS)
    assert (rows(run, fields=FIELDS), run.status) == (ALL, 0)


def test_no_button_on_a_card_is_pressed(serve, scrapy):
    buttons = '<b><a href="/item/{id}/upvote">▲</a></b><i><a href="/item/x{id}/delete"></a></i>'
    site = serve(site_of(numbered, beside=buttons))
    run = harvest(scrapy, site, fields=FIELDS)
    assert rows(run, fields=FIELDS) == ALL
    assert not [target for target in site.targets if target.endswith(("vote", "delete"))]


def test_the_gaps_in_the_numbers_show_what_a_list_hides(serve, scrapy):
    shown = [book for book in STOCK[:22] if book["id"] % 3]
    run = harvest(scrapy, serve(site_of(numbered, shown)), fields=FIELDS)
    assert rows(run, fields=FIELDS) == ALL
    assert {way["by"]: way["new"] for way in coverage(scrapy)["ways"]}["numbers"] == 15


def test_a_name_with_a_slash_comes_once_from_bare_links(serve, scrapy):
    stock = [*STOCK, {**STOCK[0], "title": "Either/Or", "isbn": "9780000000001"}]
    paths = {f"/wiki/{book['title'].replace(' ', '_')}": book for book in stock}
    pages = {to: record(x, f'<link rel="canonical" href="{to}">') for to, x in paths.items()}
    pages["/wiki/EO"] = pages["/wiki/Either/Or"]
    links = " and ".join(f'<a href="{to}">{book["title"]}</a>' for to, book in paths.items())
    pages["/"] = framed("Home", '<p>Read <a href="/wiki/EO">this</a>.</p>')
    pages["/list"] = framed("All", f"<div class=index>{links}</div>")
    run = harvest(scrapy, serve(pages), fields=FIELDS)
    assert sorted(item["title"] for item in run.items) == sorted(x["title"] for x in stock)


def test_a_list_in_another_layout_is_told_of(serve, scrapy):
    def table(stock):
        cells = "".join(f"<tr><td>{x['title']}</td><td>{x['author']}</td></tr>" for x in stock)
        return f"<table><tr><th>Title</th><th>Author</th></tr>{cells}</table>"

    cards = (f"<li><h3>{x['title']}</h3><p class=author>{x['author']}</p></li>" for x in STOCK[:6])
    bodies = [table(STOCK[6:18]), table(STOCK[18:]), f"<ol>{''.join(cards)}</ol>"]
    menu = ["/shelf/upper", "/shelf/lower", "/shelf/window"]
    pages = {to: framed(to, body, menu) for to, body in zip(menu, bodies, strict=True)}
    run = harvest(scrapy, serve(pages | {"/": framed("Home", "", menu)}), fields="title,author")
    assert run.status == 3
    assert "/shelf/window" in run.stderr


def test_a_link_that_states_its_language_is_no_translation(serve, scrapy):
    pages = site_of(numbered)
    links = '<a lang="fr" href="/item/1">Un</a> <a hreflang="de" href="/de/list">Deutsch</a>'
    site = serve(pages | {"/": framed("Home", links), "/de/list": pages["/list"]})
    run = harvest(scrapy, site, fields=FIELDS)
    assert rows(run, fields=FIELDS) == ALL
    assert "/de/list" not in site.targets


def test_namesakes_in_two_sections_are_two_records(serve, scrapy):
    towns = ["Avon", "Bristol", "Clinton", "Dover", "Franklin", "Salem", "Springfield"]
    states = {f"/states/{state}": state for state in ("ohio", "iowa", "utah")}
    pages = {"/": framed("Towns", "", states)}
    for path, state in states.items():
        own = {f"/{state}/{slug(town)}": town for town in towns}
        links = "".join(f'<li><a href="{to}">{town}</a></li>' for to, town in own.items())
        pages[path] = framed(state, f'<ul class="towns">{links}</ul>', states)
        pages |= {to: framed(town, "<p class=town>A town.</p>", states) for to, town in own.items()}
    run = harvest(scrapy, serve(pages), "--example", "name=Dover", fields="name,link")
    assert len({item["link"] for item in run.items}) == 21


def test_a_sequel_that_no_list_has_is_no_variant(serve, scrapy):
    first, sequel = STOCK[0], {**STOCK[1], "id": 900, "title": f"{STOCK[0]['title']} Returns"}
    pages = site_of(lambda book: f"/item/{slug(book['title'])}")
    for book, other in zip(STOCK, [sequel, *STOCK], strict=False):
        related = f'<aside><a href="/item/{slug(other["title"])}">{other["title"]}</a></aside>'
        pages[f"/item/{slug(book['title'])}"] = record(book, related)
    pages[f"/item/{slug(sequel['title'])}"] = record(sequel)
    run = harvest(scrapy, serve(pages), fields=FIELDS)
    assert {first["title"], sequel["title"]} <= {item["title"] for item in run.items}


def test_a_section_that_was_refused_once_is_asked_for_again(serve, scrapy):
    menu = ["/old", "/new", "/rare"]
    pages = site_of(lambda book: f"/item/{slug(book['title'])}") | {"/": framed("Home", "", menu)}
    for number, path in enumerate(menu):
        cards = listed(STOCK[number::3], lambda book: f"/item/{slug(book['title'])}")
        pages[path] = framed(path, cards, menu)
    del pages["/list"]
    rare, pages["/rare"] = pages["/rare"], Reply("", 403)
    site = serve(by_target(pages))
    harvest(scrapy, site, "--recipe", "recipe.json", fields=FIELDS)
    assert "/rare" in " ".join(coverage(scrapy)["assumptions"])
    pages["/rare"] = rare
    run = harvest(scrapy, site, "--recipe", "recipe.json", fields=FIELDS)
    assert (rows(run, fields=FIELDS), run.status) == (ALL, 0)


def test_the_token_of_the_address_is_sent_and_not_saved(serve, scrapy):
    pages, start = site_of(numbered), "/list?api_key=k3y0f5ecretValue77"
    pages[start], pages["/list"] = pages["/list"], Reply("", 401)
    site = serve(by_target(pages))
    for _ in range(2):
        run = harvest(scrapy, site, "--recipe", "recipe.json", at=start, fields=FIELDS)
        assert (rows(run, fields=FIELDS), run.status) == (ALL, 0)
    for name in ("recipe.json", "coverage.json"):
        assert "k3y0f5" not in (scrapy.directory / name).read_text()


def test_a_list_in_a_script_does_not_end_the_scouting(serve, scrapy):
    data = ", ".join(
        f'{{"name": "Shop {n}", "city": "Town {n}", "phone": "555-010{n}"}}' for n in range(8)
    )
    about = framed(
        "About", f'<div id="map"></div><script type="application/json">[{data}]</script>'
    )
    run = harvest(scrapy, serve(site_of(numbered) | {"/about": about}), fields=FIELDS)
    assert (rows(run, fields=FIELDS), run.status) == (ALL, 0)


def test_a_list_beside_ours_is_told_of_though_it_names_no_fields(serve, scrapy):
    cells = "".join(f"<tr><td>{x['title']}</td><td>{x['author']}</td></tr>" for x in STOCK[8:])
    lines = "".join(f"<dt>{x['isbn']}</dt><dd>{x['title']}</dd>" for x in STOCK[:8])
    bodies = {
        "/shelf/upper": f"<table><tr><th>Title</th><th>Author</th></tr>{cells}</table>",
        "/shelf/lower": f"<dl>{lines}</dl>",
    }
    pages = {to: framed(to, body, bodies) for to, body in bodies.items()}
    run = harvest(scrapy, serve(pages | {"/": framed("Home", "", bodies)}), fields="title,author")
    assert (run.status, len(run.items)) == (3, 22)
    assert "/shelf/lower" in run.stderr
