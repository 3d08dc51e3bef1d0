"""A place that may hold a field: a column of a list, or a spot that a site's pages share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from scrapy_depta.fields.values.shapes import sample_of, shapes_of

_SAMPLE = 4

#: Who gives a value its name. A "label" is shown to readers: a header, a term, a caption, a unit
#: or the wording around the value. "schema" is a published vocabulary, such as schema.org or Open
#: Graph. A "key" is a path in the site's own data. A "class" is any other word in the markup.
NameOrigin = Literal["label", "schema", "key", "class"]


class Name(NamedTuple):
    text: str  # as it stands: "Posted in", "offers.price", "price--old"
    origin: NameOrigin
    distance: int = 0  # how many steps from the value it stands, such as ancestors


@dataclass(frozen=True, eq=False)
class Candidate:
    source: str  # a column's name, or a place on a page. It is stored, and shown to users
    values: Sequence[Any]  # one a record: a text, a number, a boolean, a list of them, or None
    kind: str = "text"  # or "link" or "image"
    names: Sequence[Name] = ()
    #: Other evidence, each from 0 to 1, such as "heading", "struck" or "breadcrumb".
    cues: Mapping[str, float] = field(default_factory=dict)
    trim: str = ""  # which part of the source's value this is
    #: Only for what may be the records' title: texts that may say of what sort they are.
    topics: Sequence[str] = ()

    @cached_property
    def filled(self) -> frozenset[int]:
        """The records that have a value."""
        return frozenset([n for n, v in enumerate(self.values) if v or v not in (None, "", [])])

    @cached_property
    def sample(self) -> list[Any]:
        """A few of the values, from all over."""
        return sample_of(self.values, _SAMPLE)

    @cached_property
    def shapes(self) -> Mapping[str, float]:
        return shapes_of(self.sample) if self.kind == "text" else {}
