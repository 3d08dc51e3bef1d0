from dataclasses import dataclass

import attrs
import pydantic
import pytest
from itemadapter import ItemAdapter
from scrapy import Field, Item, Spider
from scrapy.crawler import Crawler

from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.items import ItemError, ItemFactory
from harvest_core.crawl.settings import SettingError

ROW = {"title": "Emma", "price": "£5", "_url": "http://shop.example/"}


class AsItem(Item):
    title = Field()
    _url = Field()


@dataclass(frozen=True)
class AsDataclass:
    title: str
    author: str | None
    _url: str = ""
    stock: int = 1


@attrs.frozen
class AsAttrs:
    title: str
    _url: str


class AsPydantic(pydantic.BaseModel):
    title: str = pydantic.Field(alias="Title")
    url: str


def factory(item_class):
    return ItemFactory(Crawler(Spider, {"CLASS": item_class}), "CLASS").build


@pytest.mark.parametrize(
    ("item_class", "expected"),
    [
        (dict, ROW),
        (AsItem, {"title": "Emma", "_url": ROW["_url"]}),
        (AsDataclass, {"title": "Emma", "author": None, "_url": ROW["_url"], "stock": 1}),
        (AsAttrs, {"title": "Emma", "_url": ROW["_url"]}),
        (AsPydantic, {"title": "Emma", "url": ROW["_url"]}),
    ],
)
def test_only_declared_fields_are_set(item_class, expected):
    item = factory(item_class)(ROW)
    assert type(item) is item_class
    assert ItemAdapter(item).asdict() == expected


def test_a_column_wins_over_our_addition_of_the_same_name():
    assert factory(AsPydantic)({**ROW, "url": "own"}).url == "own"


def test_a_refused_row_names_the_setting_and_the_field():
    with pytest.raises(ItemError, match=r"CLASS refused a row.*Title"):
        factory(AsPydantic)({**ROW, "title": None})


def test_our_items_are_told_from_look_alikes_and_by_id_in_copies():
    emitter = Emitter.of(Crawler(Spider))
    assert emitter.is_ours(emitter.claim(dict(ROW)))
    assert not emitter.is_ours(dict(ROW))
    assert emitter.is_ours({**emitter.claim({**ROW, "_id": "1"}), "added": True})


def test_a_class_that_is_no_item_is_refused():
    with pytest.raises(SettingError, match="CLASS must be"):
        factory(str)
