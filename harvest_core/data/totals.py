"""The number of records that data states beside a list."""

from __future__ import annotations

from typing import NamedTuple

from harvest_core.data.envelopes import envelope_of
from harvest_core.data.lists import RecordList


class StatedTotal(NamedTuple):
    value: int
    at_least: bool = False
    approximate: bool = False


def total_of(listed: RecordList) -> int | None:
    return stated.value if (stated := stated_total(listed)) else None


def stated_total(listed: RecordList) -> StatedTotal | None:
    """The total, with whether it is only a bound or an estimate."""
    count = envelope_of(listed.whole, len(listed.records)).total
    return StatedTotal(count.value, count.at_least, count.approximate) if count else None
