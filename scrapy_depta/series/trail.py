"""What one request hands to the next, so that a spider of the user's own knows when to stop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from harvest_core.data.lists import main_list
from harvest_core.data.responses import data_of
from harvest_core.pager.data.ways import MAX_GAP, Onward, Way
from harvest_core.rows.identity import Identity
from harvest_core.rows.repeats import ShownRows, digest
from scrapy_depta.series.links import Link
from scrapy_depta.tables import extract

if TYPE_CHECKING:
    from harvest_core.page.document import ParsedResponse
    from scrapy_depta.series.visit import Lead


class Trail(NamedTuple):
    """Of the page before."""

    number: int = 0
    first: str = ""
    """Stands for the rows of the list's first page."""
    marks: Sequence[str] = ()
    total: int | None = None
    blanks: int = 0
    """How many pages in a row have had no rows."""
    is_promised: bool = False

    def after(self, response: ParsedResponse, onward: Onward) -> Trail:
        table, data, marks = extract(response), data_of(response), [digest(response.text)]
        if table:
            kinds = table.identifying_kinds
            identity = Identity.learn(table.rows, kinds, ())
            marks = ShownRows(table.rows, kinds, identity, "", "", "").marks
        own = [mark.hex()[:8] for mark in marks]
        total = table.total if table and table.listed else None
        blanks = 0 if table or (data and main_list([data])) else self.blanks + 1
        first = self.first or _name_of(own)
        return Trail(self.number + 1, first, own, total, blanks, onward.is_promised)

    def ways_worth_trying(self, onward: Onward, *, may_probe: bool) -> Sequence[Way]:
        ways = onward.ways
        if self.blanks and ways and ways[0].paging:
            most = MAX_GAP if ways[0].is_stated else int(onward.is_promised)
            return ways if self.blanks <= most else []
        if may_probe:
            return ways
        return ways[ways.index(onward.likeliest) :] if onward.likeliest else []

    def is_missed_by(self, lead: Lead, page: Trail) -> bool:
        """Whether a request did not bring the next page, so that another may."""
        if page.blanks and lead.is_guess:
            return self.is_promised
        link = Link("", self.number, self.marks, self.total)
        is_no_further = link.is_missed_by(lead, page.marks, page.total)
        return bool(self.marks) and (is_no_further or _name_of(page.marks) == self.first)


def _name_of(marks: Sequence[str]) -> str:
    return digest(marks).hex()
