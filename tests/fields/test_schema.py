"""The fields that a user names, or declares in an item class."""

from __future__ import annotations

import dataclasses
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

import attrs
import pydantic
import pytest
import scrapy

from scrapy_depta.fields.schema import FieldsError, schema_of

if TYPE_CHECKING:
    from fractions import Fraction


@dataclasses.dataclass
class Plain:
    cost: Decimal | None = dataclasses.field(metadata={"description": "the price"})
    tags: list[str]
    _url: str


@attrs.define
class WithAttrs:
    cost: Annotated[Decimal | None, "the price"]
    tags: list[str] | None


class Model(pydantic.BaseModel):
    cost: Decimal | None = pydantic.Field(None, description="the price")
    tags: list[str] = []


class Declared(scrapy.Item):
    cost: Decimal = scrapy.Field(description="the price")
    tags = scrapy.Field(type=list[str])
    _id = scrapy.Field()


@dataclasses.dataclass
class PartlyKnown:
    share: Fraction
    count: int


class Empty(scrapy.Item):
    pass


@pytest.mark.parametrize("fields", ["a, old price,", "a,\nold price", [" a", "old price", "_url"]])
def test_names_as_people_type_them(fields):
    assert schema_of(fields).names == ["a", "old price"]


@pytest.mark.parametrize("item_class", [Plain, WithAttrs, Model, Declared])
def test_an_item_class_gives_types_and_descriptions(item_class):
    cost, tags = schema_of(item_class).fields
    assert (cost.name, cost.description, cost.value_type) == ("cost", "the price", Decimal)
    assert (tags.is_list, tags.value_type, cost.is_list) == (True, str, False)


def test_a_type_that_cannot_be_resolved_spoils_no_other():
    assert [wanted.type for wanted in schema_of(PartlyKnown).fields] == [None, int]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (" , ", "no field is named"),
        (["_url"], "underscore"),
        ("a,b,a", "'a' is named twice"),
        (["a", 3], "not 3"),
        (["a", ""], "not ''"),
        (7, "names or an item class"),
        ([f"f{n}" for n in range(999)], "999 fields"),
        (dict, "dict declares no fields"),
        (Empty, "Empty declares no fields"),
        (int, "int is no Item"),
    ],
)
def test_bad_fields_are_refused_with_their_cause(fields, cause):
    with pytest.raises(FieldsError, match=cause):
        schema_of(fields)
