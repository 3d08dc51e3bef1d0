"""A maker's list price is the price, where a page offers no other, as a guide to cars does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from harvest_core.page.kinds import is_one_price
from scrapy_depta.fields.affinity import affinity
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.schema import Wanted

_LISTED = re.compile(r"(?i)\b(?:m?srp|rrp|uvp|list price)\b")
_PRICE = Wanted("price")
_NEAR, _PLAINLY = 0.6, 0.8
_CUES = ("near_title", "with_title")


def list_price(shown: Sequence[Candidate]) -> Iterator[Candidate]:
    prices = [
        one
        for one in shown
        if one.cues.get("near_title", 0.0) > _NEAR
        and "among_others" not in one.cues
        and isinstance(text := one.values[0], str)
        and all(is_one_price(end.strip()) for end in re.split("[-–]", text))
    ]
    listed = [one for one in prices if any(_LISTED.search(n.text) for n in _closest(one))]
    amounts = [one.values[0] for one in listed]
    if listed and not any(_is_offer(one) for one in prices if one.values[0] not in amounts):
        first = max(listed, key=lambda one: one.cues["near_title"])
        cues = {cue: first.cues[cue] for cue in _CUES if cue in first.cues}
        yield Candidate("list price", first.values, names=[Name("price", "label")], cues=cues)


def _closest(one: Candidate) -> list[Name]:
    return [name for name in one.names if name.distance <= (name.origin == "label")]


def _is_offer(one: Candidate) -> bool:
    """It is called the price, or nothing. A dealer's cost or a monthly rate is none."""
    labels = [name for name in one.names if name.origin == "label" and name.distance < 2]
    return not labels or any(affinity(_PRICE, name) > _PLAINLY for name in labels)
