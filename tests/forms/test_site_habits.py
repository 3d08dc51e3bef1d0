"""Habits of real search sites that hide records, or would make one record pass for several."""

import pytest
from scrapy.http import HtmlResponse

from forms.tables import choice
from forms.test_planner import got_all_once, shop
from forms.test_results import FORM, cards, ids, page, reader, table
from scrapy_deepweb.planning import Blank, Order, Query, Range, Switch, Verdict
from scrapy_deepweb.sources import find_search_form


def form_with(controls):
    return find_search_form(page(FORM.replace("<button>", f"{controls}<button>")))


def test_the_date_that_a_calendar_opens_with_is_cleared():
    form = form_with('<input name="since" readonly value="2024-05-01">')
    assert form.fill(Query()).url.endswith("?q=&since=")


def test_another_read_only_box_is_also_tried_blank():
    form = form_with('<input name="town" readonly value="Oslo">')
    assert Switch("town", "") in form.fields
    assert form.fill(Query()).url.endswith("town=Oslo")
    assert form.fill(Query().where("town", ("",))).url.endswith("town=")


@pytest.mark.parametrize(
    ("name", "is_page_size"), [("limit", True), ("list[limit]", True), ("age_limit", False)]
)
def test_not_every_limit_is_the_page_size(name, is_page_size):
    form = form_with(f'<select name="{name}"><option>16<option>18<option>21</select>')
    assert (name not in [field.name for field in form.fields]) == is_page_size


def test_a_filter_that_was_taken_for_the_sort_order_is_crawled_with_each_value():
    [order, _] = form_with(
        '<select name="sort"><option>S<option>M<option>L<option>XL</select>'
    ).fields
    site = shop(count=400)
    del site.fields[1]
    for row in site.rows:
        row["sort"] = row.pop("size")
    matches = site.matches
    site.matches = lambda query: matches(
        query if query.fixes("sort") else query.where("sort", ("S",))
    )
    # The table takes the control for a filter, and the planner for an order.
    assert isinstance(order, Order)
    found, coverage = site.crawl(fields=[*site.fields, order])
    assert got_all_once(site, found)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def withholding(site, most):
    def answer(ask):
        is_broad = len(site.matches(ask.query)) > most
        return Blank("too many", too_broad=True) if is_broad else site.answer(ask)

    return answer


@pytest.mark.parametrize("totals", ["exact", "none"])
@pytest.mark.parametrize("only_price", [False, True])
def test_a_site_that_withholds_long_lists_is_crawled_whole(totals, only_price):
    site = shop(cap=50, totals=totals)
    if only_price:
        site.fields = [Range("price")]
    found, coverage = site.crawl(withholding(site, 50))
    assert got_all_once(site, found)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


@pytest.mark.parametrize("cap", [7, 12, 20, 24])
@pytest.mark.parametrize("fields", [2, 3])
def test_a_site_that_both_withholds_and_cuts_gets_no_false_claim(cap, fields):
    site = shop(cap=cap, totals="none")
    del site.fields[fields:]
    found, coverage = site.crawl(withholding(site, 100))
    assert got_all_once(site, found) or not coverage.verdict.is_success


def test_a_site_that_withholds_every_list_is_named_as_such():
    site = shop()
    site.fields = [choice("size", ["S", "M"])]
    found, coverage = site.crawl(withholding(site, 10))
    assert (found, coverage.verdict) == ([], Verdict.UNKNOWN)
    assert "too broad" in coverage.reasons[0]


@pytest.mark.parametrize(
    ("text", "too_broad"),
    [
        ("Your search returned too many records.", True),
        ("Please enter some search criteria.", True),
        ("Zu viele Treffer.", True),
        ("Too many requests.", False),
        ("No results. Please narrow or widen your search.", False),
    ],
)
def test_a_page_that_asks_for_a_narrower_search(text, too_broad):
    assert reader().read(page(f"<p>{text}</p>")).too_broad == too_broad
    advised = reader(f"{FORM}<p>If there are too many results, add a word.</p>")
    assert not advised.read(page(f"<p>{text}</p>")).too_broad


def at(path, body):
    return HtmlResponse(f"http://atlas.test{path}", body=f"<body>{body}</body>", encoding="utf-8")


def test_a_single_match_that_leads_to_its_own_page_is_a_row():
    results = reader()
    results.read(page(table(range(5))))
    facts = "<h1>Riga</h1><dl><dt>People</dt><dd>4476</dd><dt>Mayor</dt><dd>Ozols</dd></dl>"
    [row] = results.read(at("/town/6", facts)).rows
    link = "http://atlas.test/town/6"
    assert row.id == link
    assert row.cells == {"name": "Riga", "link": link, "people": "4476", "land": None}
    assert isinstance(results.read(at("/town/login", "<h1>Log in</h1>")), Blank)
    assert isinstance(results.read(at("/town/77", "<h1>No results</h1>")), Blank)
    assert ids(results.read(at("/town/78", table([7, 8])))) == ["/town/7", "/town/8"]


def test_a_score_and_a_counter_that_change_make_no_new_record():
    def results_at(score):
        extra = "<i>Zone {0}</i><b class=score>{1}% match</b><u class=views>{2} views</u></div>"
        hits = cards(range(5)).split("</div>")[:5]
        cells = (hit + extra.format(n, score + n, 3 * score - n) for n, hit in enumerate(hits))
        return page("".join(cells) + "</div>")

    results = reader()
    assert ids(results.read(results_at(50))) == ids(results.read(results_at(70)))


def sponsored(badged, ordinary, pager='<a rel="next" href="/find?p=2">Next</a>'):
    def hit(n, badge):
        return cards([n % 10], f"/town/{n}")[21:-6].replace("<h3>", f"{badge}<h3>")

    hits = [hit(n, '<em class="badge">Sponsored</em>') for n in badged]
    return page(
        f'<div class="results">{"".join(hits + [hit(n, "") for n in ordinary])}</div>{pager}'
    )


@pytest.mark.parametrize(("badged", "shown"), [([31, 42], 15), ([3, 42], 18)])
def test_sponsored_rows_on_top_of_a_page_are_left_out(badged, shown):
    results = reader()
    assert ids(results.read(sponsored(badged, range(shown)))) == [
        f"/town/{n}" for n in range(shown)
    ]
    assert "sponsored" in results.doubts[0]
    assert ids(results.read(sponsored([1], [31, 42]))) == ["/town/31", "/town/42"]
    assert not results.doubts


def test_sponsored_rows_that_take_a_place_in_the_list_stay():
    results = reader()
    assert len(results.read(sponsored([31, 42], range(8))).rows) == 10
    assert len(results.read(sponsored([33, 44], range(10, 15))).rows) == 7
    assert len(reader().read(sponsored([33, 44], range(5), pager="")).rows) == 7


def test_a_site_that_wants_something_typed_need_not_say_so():
    site = shop(totals="none")

    def answer(ask):
        return site.answer(ask) if ask.query.fixes("price") else Blank("?")

    found, coverage = site.crawl(answer)
    assert got_all_once(site, found)
    assert coverage.verdict is Verdict.PROBABLY_COMPLETE


def test_a_refusal_in_unknown_words_does_not_pass_for_an_empty_result():
    site = shop(count=150, cap=60, totals="none")
    site.rows += [{"colour": "red", "size": "XL", "price": n} for n in range(100)]

    def answer(ask):
        is_broad = len(site.matches(ask.query)) > 60
        return Blank("liikaa", is_unclear=True) if is_broad else site.answer(ask)

    site.fields = site.fields[:2]
    found, coverage = site.crawl(answer)
    assert found
    assert not coverage.verdict.is_success
