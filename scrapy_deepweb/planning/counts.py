"""How far a site's stated totals can be trusted.

A total is a hint until behaviour shows more. It may be rounded, clamped at the cap, or some other
number altogether, and nothing on the page need say so. It counts as exact only if

- lists read to their end mostly had as many rows as they stated;
- no total with as many digits, or fewer, has turned out to be rounded or too low;
- it cannot be a ceiling: it is below the cap, or above it and not the largest round total;
- it does not look round, or another total with as many digits did not; and
- no total has changed during the crawl.
"""

from __future__ import annotations

from math import inf

from harvest_core.rows.records import Total

ROUNDING_ERROR = 0.34  # 149 shown as 100 is the worst that rounding does
LEAKED = 0.1  # of the records, that one field may fail to reach


def is_common_cap(number: int) -> bool:
    return number >= 10 and str(number).rstrip("0") in ("1", "2", "25", "5")


def looks_round(number: int) -> bool:
    return number >= 10 and (number % 10 == 0 or set(str(number)) == {"9"})


def looks_like_limit(number: int) -> bool:
    if looks_round(number):
        return len(str(number).rstrip("09")) < 3
    return (number < 1000 and number % 25 == 0) or (number > 10 and number.bit_count() == 1)


class Counts:
    def __init__(self, given_cap: int | None = None) -> None:
        self.cap = 0
        """The longest list seen, which is the cap if the site has one."""
        self.given_cap = given_cap
        """It only lowers the cap: one that is too high would pass cut lists for whole."""
        self.is_changing = False
        """Whether a query has stated two totals. Counts of different moments prove nothing."""
        self._largest = 0
        self._no_ceilings: set[int] = set()
        self._precise_digits = 1
        self._agreed = self._disagreed = 0
        self._inexact_digits = inf

    def note_length(self, length: int) -> None:
        self.cap = max(self.cap, min(length, self.given_cap or length))

    def note_stated(self, total: Total | None) -> None:
        if total and not total.at_least:
            self._largest = max(self._largest, total.value)
            if not looks_round(total.value) and not total.approximate:
                self._precise_digits = max(self._precise_digits, len(str(total.value)))

    def note_whole_list(self, total: Total | None, length: int) -> None:
        """Compare a list that ended below the cap with what it stated."""
        if total is None or total.at_least or total.approximate:
            return
        if total.value == length:
            self._agreed += 1
        elif self._may_be_rounded(total.value) and _could_round(length, total.value):
            self._note_inexact(total.value)
        else:
            self._disagreed += 1

    def note_found(self, total: Total | None, found: int) -> None:
        if total and not total.at_least and not total.approximate and found > total.value:
            self._note_inexact(total.value)

    def note_searched(self, total: Total | None, found: int) -> None:
        """All the parts of a query were searched. If its total were a ceiling, they held more."""
        if total and self.cap < total.value and (1 - LEAKED) * total.value <= found <= total.value:
            self._no_ceilings.add(total.value)

    def hint(self, total: Total | None) -> int | None:
        """Roughly how many rows match, if the stated numbers are totals at all."""
        if total is None or total.at_least or self._disagreed > self._agreed:
            return None
        return total.value

    def unrounded(self, total: Total | None) -> int | None:
        """The total, if it is exact unless it is a ceiling."""
        value = self.hint(total)
        if total and total.approximate:
            return None
        if value is None or self.is_known_inexact(value) or self._may_be_rounded(value):
            return None
        return value

    def exact(self, total: Total | None) -> int | None:
        value = self.unrounded(total)
        if value is None or value >= self.cap >= self._largest:
            return None
        may_be_ceiling = value == self._largest and value not in self._no_ceilings
        return None if may_be_ceiling and looks_like_limit(value) else value

    def promises_more(self, total: Total | None, found: int) -> bool:
        """Whether the total is larger than `found` by more than rounding would explain."""
        value = self.hint(total)
        if value is None or value <= found:
            return False
        if total and total.approximate:
            return value - found > ROUNDING_ERROR * found
        return self.unrounded(total) is not None or not _could_round(found, value)

    def is_known_inexact(self, value: int) -> bool:
        return self.is_changing or len(str(value)) >= self._inexact_digits

    def _note_inexact(self, value: int) -> None:
        self._inexact_digits = min(self._inexact_digits, len(str(value)))

    def _may_be_rounded(self, value: int) -> bool:
        return looks_round(value) and len(str(value)) > self._precise_digits


def _could_round(number: int, shown: int) -> bool:
    unit = 10 ** (len(str(shown)) - len(str(shown).rstrip("0")))
    return unit > 1 and abs(shown - number) <= min(unit / 2, ROUNDING_ERROR * number)
