"""What a page leaves for the next, to tell the end of a list from a request that did not work."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from scrapy_depta.series.faults import Fault

if TYPE_CHECKING:
    from harvest_core.pager.data.ways import Onward
    from scrapy_depta.series.visit import Lead, Visit

#: A site that ignores a parameter may still have got some records since the page before.
NEW_BY_CHANCE = 0.2
#: A parameter that changes the total by more is a filter.
DRIFT_OF_TOTAL = 0.05


class Link(NamedTuple):
    """All but the first two are only for a request that we made up, or took from data."""

    series: str
    number: int
    marks: Sequence[str] = ()
    total: int | None = None
    doubt: str = ""
    """What to say if no request brings new rows."""
    has_more: bool = False
    is_promised: bool = False
    is_expected: bool = True

    def is_missed_by(self, lead: Lead, marks: Sequence[str], total: int | None) -> bool:
        """Whether a page with these rows is not the next."""
        new = len(set(marks).difference(self.marks))
        if not lead.is_guess:
            return not new
        is_filtered = total and self.total and abs(total / self.total - 1) > DRIFT_OF_TOTAL
        return new <= NEW_BY_CHANCE * len(marks) or bool(is_filtered and total != len(marks))

    @property
    def fault(self) -> Fault | None:
        return Fault(self.doubt, may_be_the_end=not self.has_more) if self.doubt else None

    def after_failure(self, lead: Lead, fault: Fault, *, is_refusal: bool) -> Fault | None:
        """A site may refuse a parameter that it does not know, and a page past the last."""
        if is_refusal and lead.is_guess:
            return self.fault
        is_past_the_end = fault.may_be_the_end or (is_refusal and not self.is_expected)
        if is_past_the_end and not self.is_promised:
            return None
        return fault._replace(may_be_the_end=is_refusal and not self.has_more)


def doubt_after(visit: Visit, onward: Onward, *, is_a_page: bool) -> str:
    """For when no way on is found, or none works."""
    if not (onward.has_more or (not visit.lead.paging and (onward.is_promised or onward.is_full))):
        return ""
    if is_a_page and not onward.is_promised:
        return f"{visit.name} does not tell how its page would ask for more. Try --render."
    if is_a_page:
        return f"The data in {visit.name} tells of more records than it has. Try --render."
    if onward.is_promised:
        text = f"{visit.name} tells of more records, but no request for them was found."
    else:
        text = f"{visit.name} has just as many records as were asked for, and no next page."
    return f"{text} Ask for more at once, or put the API's paging parameter in the request."
