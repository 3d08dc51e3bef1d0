"""What responses tell machines of their subjects."""

import json
import random

import pytest

from scrapy_depta.items.stated.candidates import stated_in
from scrapy_depta.items.stated.subject import subject_of
from scrapy_depta.tables.content import read_content
from tests.fields import marked_pages as pages
from tests.fields.marked_pages import FIRM, answer, ld, meta, page, ref, typed


def stated(response):
    return {one.source: one.values[0] for one in stated_in(read_content(response))}


def cues(response, source):
    return next(one.cues for one in stated_in(read_content(response)) if one.source == source)


def subject(response):
    return subject_of(read_content(response))


@pytest.mark.parametrize(
    "text",
    [
        '{"@type": "Product", "name": "Oak desk", "sku": "D-17",}',
        '<!-- {"@type": "Product", "name": "Oak desk", "sku": "D-17"}; -->',
        '{"@type": "Product", "name": "Oak desk", "size": "48" wide, "solid"", "sku": "D-17"}',
        '{"@type": "Product", "name": "Oak desk"\n "sku": "D-17"}',
        '{"@type": "Product", "name": "Oak desk", "gtin": , "sku": "D-17"}',
        '{"@type": "Product", "name": "Oak desk", "color": "a\nb", "sku": "D-17"}}',
        "{&quot;@type&quot;: &quot;Product&quot;, &quot;sku&quot;: &quot;D-17&quot;}",
        '{"@type": "schema:product", "name": {"@value": "Oak desk"}, "sku": "D-17"}',
    ],
)
def test_broken_json_ld_is_read(text):
    assert stated(page("Oak desk", ld(text)))["schema sku"] == "D-17"


def test_references_are_followed_at_any_depth_and_circles_end():
    shop = typed("Organization", **ref("shop"), name="Deskery", parentOrganization=ref("shop"))
    desk = typed("Product", name="Oak desk", offers=ref("offer"))
    offer = typed("Offer", **ref("offer"), price="90", seller=ref("shop"))
    found = stated(page("Oak desk", ld({"@graph": [desk, offer, shop]})))
    assert (found["schema offers.price"], found["schema offers.seller"]) == ("90", "Deskery")


def test_composites_are_given_whole_and_in_parts():
    job, house = stated(pages.JOB), stated(pages.HOUSE)
    assert job["schema baseSalary"] == "GBP 24000–28000 per year"
    assert job["schema baseSalary.value.minValue"] == "24000"
    assert house["schema address"] == "9 Mill Lane, Ely"
    assert house["schema address.addressLocality"] == "Ely"
    assert house["schema floorSize"] == "96 m²"


def test_a_recipe_keeps_its_lists_and_comes_before_its_article():
    steps = [typed("HowToStep", text="Chop."), typed("HowToStep", text="Boil.", name="Boil")]
    recipe = typed(
        "Recipe",
        name="Leek soup",
        description="A thick soup.",
        recipeIngredient=["salt", "2 leeks", "salt"],
        recipeInstructions=[typed("HowToSection", name="Soup", itemListElement=steps)],
    )
    post = typed("Article", headline="What I ate in March", wordCount=900)
    found = stated(page("What I ate in March", ld([post, recipe])))
    assert found["schema recipeIngredient"] == ["salt", "2 leeks", "salt"]
    assert found["schema recipeInstructions"] == ["Chop.", "Boil."]
    assert found["schema wordCount"] == "900"


@pytest.mark.parametrize("blank", ["N/A", "null", "{{product.sku}}", "0000000000000", "", "-"])
def test_a_placeholder_is_no_value(blank):
    assert "schema sku" not in stated(page("Desk", ld(typed("Product", name="Desk", sku=blank))))


def test_other_products_and_the_sites_firm_give_nothing():
    others = [
        typed("Product", name=name, sku="X-1", brand="Pine") for name in ("Oak desk lamp", "Bin")
    ]
    found = stated(
        page("Oak desk", ld([*others, FIRM, typed("Product", name="Oak desk", sku="D")]))
    )
    assert {source for source in found if "schema" in source} == {"schema name", "schema sku"}
    assert found["schema sku"] == "D"


def test_what_is_said_of_another_or_of_the_page_is_marked():
    assert cues(pages.PERSON, "schema worksFor.telephone")["of_another"]
    assert "of_another" not in cues(pages.EVENT, "schema location.address.postalCode")
    about = page("Us", ld(typed("WebPage", datePublished="2020-01-02")))
    assert cues(about, "schema datePublished")["of_page"]


def test_microdata_gives_what_is_written_for_machines():
    body = """<div itemscope itemtype="http://schema.org/Product">
    <p itemprop="name"><span class="hidden">Details about</span> Oak desk</p>
    <div itemscope itemtype="http://schema.org/Offer"><b itemprop="price" content="90.00">£90</b>
    <link itemprop="availability" href="http://schema.org/OutOfStock"></div>
    <div itemprop="review" itemscope><span itemprop="author">Al</span></div></div>
    <div class="related"><p itemscope itemtype="http://schema.org/Product">
    <span itemprop="name">Bin</span><span itemprop="sku">B-2</span></p></div>"""
    assert stated(page("Oak desk", body=body)) == {
        "schema name": "Oak desk",
        "schema offers.price": "90.00",
        "schema offers.availability": "OutOfStock",
        "address": "https://site.example/things/one",
    }


def test_microformats_are_read():
    body = """<div class="h-event p-4"><b class="p-name">Seed swap</b>
    <time class="dt-start" datetime="2025-03-01">Saturday</time>
    <p class="p-location h-card"><span class="p-name">The Barn</span></p></div>"""
    found = stated(page("Seed swap", body=body))
    assert (found["schema start"], found["schema location"]) == ("2025-03-01", "The Barn")


def test_meta_tags_lose_the_sites_name_and_slogan():
    tags = {"og:site_name": "Site", "og:title": "Oak desk - Site", "og:image:width": "800"}
    tags |= {"og:description": "Furniture since 1950", "author": "Site", "csrf-token": "abc"}
    assert stated(page("Oak desk", meta(tags | {"og:image": "/desk.jpg"}))) == {
        "meta og:site_name": "Site",
        "meta og:title": "Oak desk",
        "meta og:image": "https://site.example/desk.jpg",
        "address": "https://site.example/things/one",
    }


def test_the_address_gives_an_id_only_if_the_page_repeats_it():
    url = "https://site.example/2024/02/03/desk-48213"
    assert stated(page("Desk", body="Ref 48213", url=url))["address id"] == "48213"
    found = stated(page("Desk", '<link rel="canonical" href="/">', url=url))
    assert found == {"address": url, "address date": "2024-02-03", "address date year": "2024"}


def test_data_gives_the_subjects_object_and_no_secret():
    found = stated(pages.PACKAGE)
    assert found["data package.version"] == "2.4.1"
    assert not [source for source in found if "similar" in source or "csrf" in source]


def test_the_buy_form_is_read_unless_there_are_many():
    form = '<form action="/cart/add"><input type="hidden" name="sku" value="D-17"></form>'
    assert stated(page("Desk", body=form))["data form.sku"] == "D-17"
    assert "data form.sku" not in stated(page("Desks", body=form * 3))


def test_a_page_about_one_thing_says_so():
    kinds = {"POST": "Article", "RESTAURANT": "Restaurant", "PERSON": "Person", "BOOK": "Book"}
    for name, kind in kinds.items():
        assert subject(getattr(pages, name)) == (kind, True)


def test_a_listing_declares_no_subject():
    desks = [typed("Product", name=f"Desk {n}", sku=str(n)) for n in range(1, 4)]
    assert subject(page("Desks", ld([FIRM, *desks]))) is None
    assert subject(page("Site", ld(FIRM))) is None
    range_ = [typed("Product", name="Desks"), typed("ItemList", itemListElement=desks)]
    assert subject(page("Desks", ld(range_))) == ("Product", False)


def test_an_answer_is_one_thing_unless_it_is_a_list_or_a_failure():
    rows = [{"id": n, "title": f"Desk number {n}", "price": 10 * n} for n in range(1, 6)]
    for value in (rows[0], [rows[0]], {"data": {"desk": rows[0]}, "success": True}):
        assert stated(answer(value))["data title"] == "Desk number 1"
    for value in (rows, {"total": 5, "query": "desk", "results": rows}, {"error": "gone"}, [], {}):
        assert stated(answer(value)) == {}
    assert stated(answer({"query": "desk", "page": 1, "desks": []})) == {}
    shelf = answer({"id": 3, "name": "Desks", "products": rows})
    assert (stated(shelf)["data name"], subject(shelf)) == ("Desks", ("", False))


def test_any_json_ld_is_read_without_failing():
    keys = "@id @type @graph name offers hasVariant address value url image mainEntity about "
    keys += "itemListElement item priceSpecification dayOfWeek itemOffered breadcrumb description"
    plain = ["Desk", "Product", "Offer", "WebPage", "BreadcrumbList", "http://[", "", 0, None, True]
    chance = random.Random(1)

    def anything(depth):
        if not depth or (roll := chance.random()) < 0.3:
            return chance.choice(plain)
        if roll < 0.5:
            return [anything(depth - 1) for _ in range(chance.randrange(3))]
        return {key: anything(depth - 1) for key in chance.sample(keys.split(), 5)}

    for _ in range(300):
        thing = {key: anything(3) for key in chance.sample(keys.split(), 6)}
        thing |= {"@type": chance.choice(plain[1:5]), "name": "Desk"}
        assert "address" in stated(page("Desk", ld([thing, anything(3)])))
        stated(answer(thing | {"@context": "https://schema.org"}))


def test_the_firm_that_runs_a_site_is_not_the_subject_of_its_unmarked_pages():
    dealer = typed("AutoDealer", name="Vale Cars", telephone="01632 960001")
    assert subject(page("2018 Skoda Fabia", ld(dealer))) is None
    assert subject(page("Vale Cars", ld(dealer | {"url": "/"}))) is None
    home = page("Vale Cars", ld(dealer | {"url": "/"}), url="https://site.example/")
    assert subject(home) == ("AutoDealer", False)


def test_a_video_of_the_subject_says_nothing_of_it():
    video = typed("VideoObject", name="Leek soup", duration="PT2M")
    assert "schema duration" in stated(page("Leek soup", ld(video)))
    both = ld([video, typed("Recipe", name="Leek soup")])
    assert "schema duration" not in stated(page("Leek soup", both))


def test_a_rating_that_nobody_gave_and_a_price_on_request_are_no_values():
    rating = typed("AggregateRating", ratingValue=5, reviewCount=0)
    desk = typed("Product", name="Desk", aggregateRating=rating, offers={"price": "0.00"})
    found = stated(page("Desk", ld(desk)))
    assert not {"schema aggregateRating.ratingValue", "schema offers.price"} & found.keys()


def test_an_object_is_found_by_a_part_of_it_or_by_the_id_in_the_address():
    flat = {"bedrooms": 2, "tenure": "Leasehold", "agent": "Vale Homes", "floor": 3}
    for telling in ({"address": {"displayAddress": "Mill Lane, Ely"}}, {"id": 481516}):
        script = f"<script>window.MODEL = {json.dumps({'flat': flat | telling})}</script>"
        url = "https://site.example/flats/481516"
        found = stated(page("Mill Lane, Ely", script, "Leasehold, by Vale Homes", url))
        assert found["data flat.bedrooms"] == 2


def test_data_gives_the_variant_that_the_address_names():
    variants = [{"id": 7001 + n, "sku": f"BL-{n}"} for n in range(3)]
    lamp = json.dumps({"title": "Brass lamp", "vendor": "Glow", "variants": variants})
    url = "https://site.example/products/lamp?variant=7002"
    found = stated(page("Brass lamp", f"<script>var product = {lamp}</script>", "Glow", url))
    assert found["data product.sku"] == "BL-1"


def test_a_thing_may_have_failed_and_may_be_called_unknown():
    build = {"id": 7, "name": "Unknown", "status": "failed", "branch": "null"}
    assert stated(answer(build)) == {"data id": 7, "data name": "Unknown", "data status": "failed"}
