"""A record comes once, whatever changes between two sightings; its look-alikes come too."""

import pytest

from forms.market import HALLS, HOME, Market
from forms.test_results import ids, page, reader, table
from harvest_core.rows.identity import Identity
from scrapy_deepweb.results.register import Register


def slug(stall):
    return stall["name"].lower().replace(" ", "-")


def market(link="/stall/{id}", extra="", **options):
    """`link` is a format, and `extra` a function of the market and the stall."""

    class Habits(Market):
        def link(self, stall, place):
            goods = self.query.get("goods", "").lower()
            return link.format(
                **stall,
                slug=slug(stall),
                place=place,
                chosen=goods or "all",
                folder=f"/c/{goods}" * bool(goods),
                search=f"{self.requests * 7919:x}",
                nonce=f"{self.luck.getrandbits(40):x}",
            )

        def extra(self, stall):
            return extra(self, stall) if extra else ""

    return Habits(**options)


CHANGING_LINKS = [
    "/stall/{id}/hit-{place}",
    "/r/{place}/stall/{id}",
    "/stall/{slug}/{place}",
    "/stall/{id}#hit{place}",
    "{folder}/stall/{id}",
    "{folder}/stall/{slug}",
    "/{chosen}/{slug}",
    "/s/{search}/stall/{id}",
    "/stall/{id}?t={nonce}",
    "/stall?n={id}&t={search}.{place}",
    "{folder}/stall/{id}/{search}/{place}",
]


@pytest.mark.parametrize("link", CHANGING_LINKS)
def test_a_link_that_changes_makes_no_new_record(link):
    market(link).assert_right()


@pytest.mark.parametrize("link", ["/stall/{id}/hit-{place}", "{folder}/stall/{id}"])
def test_the_id_is_the_link_without_what_changes(link):
    site = market(link, totals=True)
    rows = site.assert_right(restore_every=7)
    assert {row.id for row in rows} == {f"{HOME}/stall/{stall['id']}" for stall in site.stalls}


@pytest.mark.parametrize("link", ["/stall/{id}_{place}", "/go/{nonce}"])
def test_links_that_cannot_be_seen_through_get_no_claim(link):
    market(link).assert_no_false_claim()


@pytest.mark.parametrize("link", ["/stall/{id}", "/stall/{slug}/{id}", "/{slug}?n={id}"])
@pytest.mark.parametrize("distance", [1, 47])
def test_look_alikes_with_links_of_their_own_keep_them_as_ids(link, distance):
    site = market(link)
    for number in range(4, 80, 9):
        site.stalls[number + distance] = {**site.stalls[number], "id": 90 + number}
    rows = site.assert_right()
    assert all(row.id == row.cells["link"] for row in rows)


def test_a_part_that_tells_look_alikes_apart_on_one_page_stays():
    site = market()
    site.link = lambda stall, place: f"/stall/{stall['id']}/{stall.get('side', 'left')}"
    site.stalls[3] = {**site.stalls[2], "side": "right"}
    for number in (5, 12, 19):
        site.stalls[number + 100] = {**site.stalls[number], "side": "right"}
    site.assert_right()


@pytest.mark.parametrize("seed", range(3))
def test_branches_that_read_the_same_are_not_merged_in_silence(seed):
    site = market("/{branch}/{slug}", seed=seed)
    first = site.stalls[:40]
    site.stalls = [{**stall, "branch": branch} for branch in ("east", "west") for stall in first]
    site.assert_no_false_claim()


def test_sizes_that_no_page_shows_together_are_no_counter():
    site = market(extra=lambda site, stall: f"{stall.get('size', 2 + stall['id'] % 2)} metres")
    site.stalls[-6:] = [{**stall, "size": 5} for stall in site.stalls[:6]]
    site.assert_no_false_claim()


def all_at_once(site, stall):
    return stall["rent"] % 83 + site.requests // 6


def each_when_shown(site, stall):
    stall["views"] = stall.get("views", stall["rent"] * 7) + 1
    return stall["views"]


def now_and_then(site, stall):
    stall["views"] = stall.get("views", stall["rent"] % 211) + (site.luck.random() < 0.15)
    return stall["views"]


@pytest.mark.parametrize("link", ["", "/stall/{id}", "/r/{place}/stall/{id}"])
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("{} views", all_at_once),
        ("{:,}", each_when_shown),
        ("Katsottu {} kertaa", now_and_then),
        ("{} minutes ago", all_at_once),
    ],
)
def test_a_counter_makes_no_new_record(link, text, count):
    market(link, lambda site, stall: text.format(count(site, stall))).assert_right()


def test_what_was_learnt_of_counters_is_restored():
    site = market("", lambda site, stall: f"{each_when_shown(site, stall)} views")
    site.assert_right(restore_every=9)


def test_look_alikes_with_counters_of_their_own_are_both_kept():
    site = market("", lambda site, stall: f"{each_when_shown(site, stall)} views")
    for number in (2, 60, 100):
        site.stalls[number + 1] = {**site.stalls[number], "views": 40 + number}
    site.assert_right()


@pytest.mark.parametrize("distance", [1, 70])
def test_records_that_differ_in_a_number_alone_are_not_lost(distance):
    site = market("", lambda site, stall: f"{stall.get('seats', stall['rent'] % 40)} seats")
    for number in (3, 14, 25, 36):
        stall = site.stalls[number]
        site.stalls[number + distance] = {**stall, "seats": stall["rent"] % 40 + 2}
    site.assert_right()


def test_a_series_of_numbered_names_is_no_counter():
    site = market("", lambda site, stall: f"Pitch {stall['id'] // 3}")
    for number in range(10, site.count):
        site.stalls[number] = {**site.stalls[number % 10], "id": site.stalls[number]["id"]}
    rows, _ = site.crawl()
    assert site.errors(rows) == ([], [])


@pytest.mark.parametrize("first", [2, 9], ids=["on a page", "across pages"])
def test_variants_that_share_a_link_come_once_each(first):
    site = market(extra=lambda site, stall: stall.get("part", "Front"))
    for number in range(first, site.count - 1, 11):
        stall = site.stalls[number]
        site.stalls[number + 1] = {**stall, "part": "Back", "rent": stall["rent"] // 2 + 50}
    rows = site.assert_right()
    assert len({row.cells["link"] for row in rows}) < len(rows)


def test_variants_that_no_list_shows_together_are_doubted():
    site = market()
    stall = site.stalls[0]
    site.stalls[-1] = {**stall, "hall": next(hall for hall in HALLS if hall != stall["hall"])}
    site.assert_no_false_claim()


def test_records_that_share_a_link_are_both_kept():
    kinds = {"link": "link", "name": "text", "price": "text"}
    first = {"link": "http://shop.test/seller/1", "name": "Fiat", "price": "€900"}
    register = Register(Identity.learn([first], kinds, ()))
    own, cheaper, other = (
        register.ids([row], kinds, ())
        for row in (first, {**first, "price": "€850"}, {**first, "name": "Audi", "price": "€70"})
    )
    assert own == cheaper != other
    assert register.conflicting


def test_ids_that_count_up_stay_in_the_path():
    results = reader()
    assert ids(results.read(page(table(range(6), "/town/{n}/{n}")))) == [
        f"/town/{n}/{n}" for n in range(6)
    ]
