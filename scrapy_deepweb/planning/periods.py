"""What a range of dates counts in."""

from __future__ import annotations

from datetime import date
from decimal import Decimal
from enum import Enum


class Period(Enum):
    """Each has the number that it makes of a year."""

    DAY = 365
    WEEK = 52
    MONTH = 12

    def number_of(self, day: date) -> Decimal:
        if self is Period.MONTH:
            return Decimal(day.year * 12 + day.month - 12)
        return Decimal((day.toordinal() + 6) // 7 if self is Period.WEEK else day.toordinal())

    def first_day(self, number: Decimal) -> date:
        if self is Period.MONTH:
            years, months = divmod(int(number) - 1, 12)
            return date(years + 1, months + 1, 1)
        return date.fromordinal(int(number) * 7 - 6 if self is Period.WEEK else int(number))
