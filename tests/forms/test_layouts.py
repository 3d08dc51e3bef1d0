"""Records of two table rows, whatever the first page of results has to learn from."""

import re

import pytest

from forms.market import Market

HEADERS = {
    "none": "",
    "one": "<tr><th>Stall</th><th>Hall</th><th>Rent</th></tr>",
    "two": "<tr><th>Stall</th><th>Hall</th><th>Rent</th></tr><tr><th>Goods</th><th colspan=2>Note",
    "bare": "<tr><td>Kiosk</td><td>Saal</td><td>Miete</td></tr>",
    "plain": "<tr><td><b>Stall</b></td><td><b>Hall</b></td><td><b>Rent</b></td></tr>",
}
SECOND_ROWS = {
    "wide": '<tr><td colspan="3">Pitch {id} sells {goods}</td></tr>',
    "cells": "<tr><td>{goods}</td><td>Pitch {id}</td><td>indoors</td></tr>",
    "classed": '<tr class="note"><td></td><td colspan="2">Pitch {id}, <i>{goods}</i></td></tr>',
}


class TwoRows(Market):
    count = 70

    def __init__(self, header, second_row, first_length):
        super().__init__(totals=True)
        self.header, self.second_row, self.first_length = header, second_row, first_length

    def listing(self, stalls, start):
        rows = (
            f"<tr><td>{self.title(s, 0)}</td><td>{s['hall']}</td><td>€{s['rent']}</td></tr>"
            + self.second_row.format(**s)
            for s in stalls
        )
        return f"<table>{self.header}{''.join(rows)}</table>"

    def results(self):
        if self.requests > 2:  # the form's page was the first
            return super().results()
        more = f'<a rel="next" href="/find?start={self.first_length}">Next</a>'
        first = self.listing(self.stalls[: self.first_length], 0)
        return f'<p class="sum">{self.count} results</p>{first}<div class="pager">{more}</div>'


@pytest.mark.parametrize("first_length", [1, 2, 10])
@pytest.mark.parametrize("second_row", SECOND_ROWS)
@pytest.mark.parametrize("header", HEADERS)
def test_a_second_row_stays_with_its_record(header, second_row, first_length):
    site = TwoRows(HEADERS[header], SECOND_ROWS[second_row], first_length)
    for row in site.assert_right():
        assert f"Pitch {row.id.rpartition('/')[2]}" in str(row.cells), row


@pytest.mark.parametrize("second_row", SECOND_ROWS)
@pytest.mark.parametrize("header", HEADERS)
def test_a_second_row_stays_with_a_record_that_has_no_link(header, second_row):
    site = TwoRows(HEADERS[header], SECOND_ROWS[second_row], first_length=10)
    site.link = lambda stall, place: ""
    rows, _ = site.crawl()
    assert len(rows) == site.count
    for row in rows:
        (stall,) = (s for s in site.stalls if re.search(rf"Pitch {s['id']}\b", str(row.cells)))
        assert f"€{stall['rent']}" in row.cells.values()


def test_a_cut_that_a_longer_list_disproves_is_replaced_and_doubted():
    site = TwoRows(HEADERS["one"], SECOND_ROWS["wide"], first_length=1)
    site.totals, site.link = False, lambda stall, place: ""
    rows, coverage = site.crawl()
    assert all("Pitch" in str(row.cells) and "€" in str(row.cells) for row in rows[2:])
    assert any("in pieces" in reason for reason in coverage.reasons)
