"""Lists that links narrow, with no form or beside one."""

import random
from collections import Counter

import pytest

from forms import link_shops as shops
from forms.library import SPIDER, deepweb
from forms.shop import FACETS, Shop
from harness import cluster_settings
from harvest_core.pager.links.choice import next_link
from scrapy_deepweb.planning import Choice, Order, Query
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import FormError, Hints, choose_search

STYLES = [
    shops.NamedSteps,
    shops.JoinedSteps,
    shops.FixedSteps,
    shops.BlanksCarried,
    shops.OneParameter,
    shops.JumpMenus,
    shops.Checkboxes,
    shops.Toggles,
    shops.PriceBands,
    shops.Subcategories,
    shops.Folders,
    shops.Categories,
    shops.CategoriesAtTheTop,
    shops.LateFacets,
    shops.Labels,
    shops.CommonestOptions,
]


@pytest.mark.parametrize("kind", STYLES)
def test_a_capped_list_is_made_whole(kind):
    assert kind(totals=True, counts=True).assert_whole(55).verdict.value == "complete"


@pytest.mark.parametrize(
    "kind",
    [Shop, shops.Folders, shops.Subcategories, shops.Alphabet, shops.Tabs, shops.UnmarkedTabs],
)
def test_also_without_any_number(kind):
    kind().assert_whole(150)


@pytest.mark.parametrize("kind", [Shop, shops.SiteWideCounts, shops.HighCounts, shops.LowCounts])
def test_counts_are_tested(kind):
    kind(counts=True).assert_whole(150)


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize(
    "kind", [shops.OnlyTabs, shops.TabsInPath, shops.EmptyTab, shops.BehindAForm, shops.ShowOld]
)
def test_what_the_default_hides_is_found(kind, numbers):
    kind(numbers, numbers).assert_whole(110)


def test_categories_show_that_a_list_of_odd_length_is_cut():
    shop = shops.Categories()
    shop.cap = 27
    shop.assert_whole(150)


@pytest.mark.parametrize(("start", "names"), [("/items", ["/category"]), ("/sale", [])])
def test_categories_divide_only_the_whole_list(start, names):
    shop = shops.Categories(counts=True)
    shop.start = start
    assert [field.name for field in shop.search().fields] == names


def test_links_to_other_pages_are_dropped():
    coverage = shops.OtherPages(totals=True).assert_whole(50)
    assert coverage.fields[-1]["dropped"] == "its links lead to no records"


@pytest.mark.parametrize(("totals", "verdict"), [(True, "incomplete"), (False, "unknown")])
def test_records_with_no_option_spoil_the_claim(totals, verdict):
    shop = shops.OnlyLabels(totals, counts=True)
    shop.cap = 40
    found, coverage = shop.crawl()
    assert (len(found) < shop.count, coverage.verdict.value) == (True, verdict)


def test_a_list_with_no_cap_is_read_once_and_sampled():
    shops.Uncapped(counts=True).assert_whole(2 * 18 + 12)


@pytest.mark.parametrize(
    ("totals", "cap", "verdict"),
    [
        (1, 999, "complete"),
        (0, 999, "probably_complete"),
        (1, 50, "incomplete"),
        (0, 50, "unknown"),
    ],
)
def test_a_list_that_nothing_narrows(totals, cap, verdict):
    shop = shops.Plain(totals)
    shop.cap, shop.items = cap, shop.items[:63]
    found, coverage = shop.crawl()
    assert (len(found), coverage.verdict.value) == (min(cap, 63), verdict)


def with_controls(html, start="/shop", base=Shop):
    class Varied(base):
        def controls(self):
            return html + super().controls()

    Varied.start = start
    return Varied()


def links(*targets):
    return "<div>" + " ".join(f'<a href="{href}">{label}</a>' for href, label in targets) + "</div>"


@pytest.mark.parametrize(
    "html",
    [
        links(("?view=grid", "Tiles"), ("?view=list", "Rows")),
        links(("?lang=de", "Deutsch"), ("?lang=pt-BR", "Português")),
        links(("?currency=EUR", "€"), ("?currency=NOK", "kr")),
        links(("?page=2", "2"), ("?page=3", "3")),
        links(("/shop/page/2", "2"), ("/shop/page/3", "3")),
        links(("?add-to-cart=7", "Stool"), ("?add-to-cart=8", "Desk")),
        links(("?action=purge", "Refresh"), ("?action=history", "History")),
        links(("?logout=1", "Bye"), ("?vote=up", "+1"), ("?watch=1", "Eye"), ("?x=5", "Delete")),
        links(("/shop/edit", "Change"), ("/shop/subscribe", "News"), ("/shop/cart", "Bag (3)")),
        '<p><b data-url="/shop/state">Close</b> <b data-url="/shop/owner">Assign</b></p>',
        links(("?waehrung=CHF", "CHF"), ("?merken=4", "Merken"), ("?w=1", "Warenkorb leeren")),
        links(("?fav=1", "♡"), ("?o=1", "お気に入りに追加"), ("?clear_history=1", "Forget")),
        links(("?setCurrencyId=1", "USD"), ("?setCurrencyId=2", "GBP")),
        '<nav><a href="/shop/help">Help</a> <a href="/shop/story">Story</a></nav>',
        links(("http://other.test/shop?k=1", "One"), ("http://other.test/shop?k=2", "Two")),
    ],
)
def test_links_that_are_no_fields(html):
    assert [field.name for field in with_controls(html).search().fields] == list(FACETS)


@pytest.mark.parametrize("name", ["tab", "list", "view"])
def test_a_lone_link_is_a_field_whatever_its_parameter_is_called(name):
    assert with_controls(links((f"?{name}=closed", "Closed"))).search().fields[0].name == name


def test_an_option_may_have_a_word_that_acts():
    html = links(("?kind=contact-lenses", "Contact lenses"), ("?kind=watches", "Watches"))
    assert len(with_controls(html).search().fields[0].options) == 2


def test_sort_links_are_an_order_and_the_largest_page_is_asked():
    sorts = links(("?sort=price&dir=asc", "Cheap"), ("?sort=price&dir=desc", "Dear"))
    sizes = links(("?per_page=10", "10"), ("?per_page=20", "20"))
    search = with_controls(sorts + sizes).search()
    order = search.fields[0]
    assert (type(order), search.notes) == (Order, {"per_page": "page size"})
    query = Query().where(order.name, order.values[1:])
    assert search.fill(query).url == "http://shop.test/shop?dir=desc&sort=price&per_page=20"


def test_a_filter_in_the_start_address_is_cleared_if_a_link_does_so():
    html = links(
        ("/shop?shop=4", "All sizes"), ("/shop?shop=4&size=s", "S"), ("/shop?shop=4&size=m", "M")
    )
    search = with_controls(html, "/shop?shop=4&size=s&page=3", shops.Plain).search()
    assert search.fill(Query()).url == "http://shop.test/shop?shop=4"


def test_related_lists_are_no_options():
    class Related(shops.Plain):
        def read(self, path, query):
            return {}

    html = links(("/c/desks", "Desks"), ("/c/racks", "Racks"), ("/c/trays", "Trays"))
    assert with_controls(html, "/c/stools", Related).search().fields == []


def test_sibling_paths_are_no_options_where_the_records_lie_below_the_list():
    class Tracker(shops.Plain):
        start = "/tools/issues"

        def read(self, path, query):
            return {}

        def controls(self):
            return links(
                ("/tools/issues", "Issues (4)"),
                ("/tools/pulls", "Pulls (9)"),
                ("/tools/wiki", "Wiki (2)"),
            )

        def card(self, item):
            return super().card(item).replace("/item/", "/tools/issues/")

    assert Tracker().search().fields == []


KEYWORDS = (
    '<form action="{}"><input type="search" name="q"><input type="hidden" name="wood"></form>'
)


def test_a_form_and_links_make_one_search():
    search = with_controls(KEYWORDS.format("/shop")).search()
    assert [field.name for field in search.fields] == [*FACETS, "q"]
    query = Query().where("q", "desk").where("wood", ("oak",))
    assert search.fill(query).url == "http://shop.test/shop?q=desk&wood=oak"


def test_a_menu_adds_nothing_to_a_form_with_filters():
    form = (
        '<form action="/shop"><input name="q"><select name="a"><option>x<option>y</select></form>'
    )
    menu = f"<nav>{links(('?sale=1', 'Sale'), ('?new=1', 'New'))}</nav>"
    others = links(("/shop/outlet", "Outlet"), ("/shop/gifts", "Gifts"))
    search = with_controls(form + menu + others, base=shops.Plain).search()
    assert [field.name for field in search.fields] == ["a", "q"]


def test_the_filters_of_a_long_list_go_before_the_search_of_the_site():
    shop = with_controls(KEYWORDS.format("/search"))
    assert [field.name for field in shop.search().fields] == list(FACETS)
    assert [field.name for field in shop.search(form=1).fields] == ["q"]


@pytest.mark.parametrize("action", ["/shop", "/search"])
def test_a_crawl_of_the_form_alone_is_resumed_without_the_links(action):
    home = with_controls(KEYWORDS.format(action)).get("http://shop.test/shop")
    assert [field.name for field in choose_search(home, Hints(), ["q"]).fields] == ["q"]


def test_links_on_a_forms_results_narrow_it():
    class Searching(Shop):
        start = "/"

        def html(self, target):
            return KEYWORDS.format("/shop") if target == "/" else super().html(target)

    Searching(totals=True, counts=True).assert_whole(60)


@pytest.mark.parametrize(("mark", "offered"), [("", []), (' class="active"', ["tag"])])
def test_on_the_broadest_results_of_a_form_with_filters_only_tabs_are_offered(mark, offered):
    class Searching(shops.Plain):
        start = "/"

        def controls(self):
            return f'<p><a href="?tag=new"{mark}>New</a> <a href="?tag=old">Old</a></p>'

        def html(self, target):
            select = "<select name=a><option value=''>Any<option>x<option>y</select></form>"
            form = KEYWORDS.format("/shop").replace("</form>", select)
            return form if target == "/" else super().html(target)

    shop = Searching()
    search, results = shop.search(), shop.get("http://shop.test/shop")
    page = search.annotated(ResultReader(search).read(results), results, Query())
    assert list(page.options) == offered


def test_a_page_with_neither_a_list_nor_filters_is_an_error():
    shop = with_controls(links(("?a=1", "One"), ("?a=2", "Two")), base=shops.Plain)
    shop.results = lambda path, found: "<p>Welcome!</p>"
    with pytest.raises(FormError):
        shop.search()


def test_hints_fix_and_ignore_links():
    shop = Shop(totals=True, counts=True)
    found, coverage = shop.crawl(fixed="room=Hall", kinds="finish=ignore")
    assert found == Counter(item["id"] for item in shop.matches({"room": "hall"}))
    assert coverage.verdict.is_success
    assert not any("finish" in target for target in shop.asked)
    several = shop.search(fixed="room=hall&room=attic").fields[0]
    assert (type(several), several.required, len(several.options)) == (Choice, True, 2)


def test_a_worker_goes_on_where_another_stopped(serve, workers, redis_url):
    shop = shops.Subcategories(totals=True, counts=True)
    url, runs = serve(shop).url("/shop"), []
    for budget in (15, 200):
        runner, settings = (
            workers(),
            {**cluster_settings(redis_url), "DEEPWEB_MAX_REQUESTS": budget},
        )
        runs.append(runner.crawl(SPIDER, "-a", f"form_url={url}", settings=settings))
    assert runs[-1].stats["deepweb/verdict"] == "complete"
    assert len({item["_id"] for run in runs for item in run.items}) == shop.count


def test_the_command_plans_stops_and_resumes(scrapy, serve):
    shop = shops.Folders(counts=True)
    site = serve(shop)
    plan = scrapy.run("deepweb", site.url("/shop"), "--plan")
    assert f"List: GET {site.url('/shop')}" in plan.stdout
    assert "/room  choice; options: 5" in plan.stdout
    state = (site.url("/shop"), "--state", "s.db")
    assert deepweb(scrapy, *state, "--max-requests", 20)[0].status == 3
    run, coverage = deepweb(scrapy, *state, "--report", "report.html")
    assert "/wood &gt;" in (scrapy.directory / "report.html").read_text()
    found = Counter(int(item["_id"].rpartition("/")[2]) for item in run.items)
    assert (run.status, found) == (0, Counter(item["id"] for item in shop.items))
    assert {split["field"] for split in coverage["splits"]} == {"/room", "/wood >"}
    assert all(target.startswith("/shop") for target in site.targets)


def test_odd_links_never_stop_a_search():
    pieces = "/shop ? & = + , / // %E9 %ZZ é a b 1 : :: .html page [ # sort . .. all {x} ; > http:"
    labels = ["", "All", "A", "x (3)", "(", "12 Open", "3", "y [1,000]"]
    for seed in range(60):
        luck = random.Random(seed)
        targets = ["".join(luck.choices(pieces.split(), k=luck.randrange(7))) for _ in range(25)]
        html = links(
            *((luck.choice(["?", "/shop/", ""]) + t, luck.choice(labels)) for t in targets)
        )
        shop = with_controls(html, base=shops.Plain)
        search, home = shop.search(), shop.get("http://shop.test/shop")
        offered = search.annotated(ResultReader(search).read(home), home, Query()).options
        for name, options in offered.items():
            sent = search.fill(Query().where(name, (options[0].value,)))
            assert sent.url.startswith("http://shop.test/")


def test_a_link_to_a_record_is_not_the_next_page_of_a_short_list():
    shop, reader = Shop(), ResultReader()
    assert reader.read(shop.get("http://shop.test/shop")).next
    short = shop.get("http://shop.test/shop?room=hall&wood=oak")
    first = shop.matches(shop.chosen)[0]["id"]
    link = f'<div class="pager"><a rel="next" href="/item/{first}">Next</a></div></main>'
    short = short.replace(body=short.text.replace("</main>", link))
    page = reader.read(short)
    assert (next_link(short), page.next) == (page.rows[0].id, None)
