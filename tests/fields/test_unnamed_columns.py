"""Fields that nothing in a list names, or that it names in other words than the user's."""

import pytest

from scrapy_depta import extract
from tests.fields.list_pages import HEAD, TITLE, VALUES, page

URL = "https://a.example/"
ICONS = [
    "<div class='flex-item-leading'><div class='flex-text-inline mt-2'>"
    "<svg class='text green svg sign-issue-{state}'><path d='M1'/></svg></div></div>",
    "<i class='icon icon-{state}'></i>",
    "<svg><use href='#ticket-{state}'/></svg>",
    "<i class='fa fa-circle' title='{state}'></i>",
    "<span aria-label='{state} issue'><svg><path d='M1'/></svg></span>",
    "<svg aria-label='{state}'><path d='M1'/></svg>",
    "<svg><title>{state}</title><path d='M1'/></svg>",
    "<img src='/i/dot.png' alt='{state}'>",
]


@pytest.mark.parametrize("field", ["state", "status"])
@pytest.mark.parametrize("rows", [range(6), (0, 2, 3, 5)], ids=["mixed", "alike"])
@pytest.mark.parametrize("icon", ICONS)
def test_a_state_that_is_only_drawn(icon, rows, field):
    html = page(f"<div>{icon}<div>{HEAD}<p>{{prose}}</p></div></div>", rows=rows)
    found = extract(html, url=URL, fields=["title", field]).rows
    assert [row[field] for row in found] == [VALUES["state"][row] for row in rows]


@pytest.mark.parametrize("icon", ["fa fa-folder-open", "mdi mdi-open-in-new", "dot active"])
def test_an_ornament_is_no_state(icon):
    html = page(f"<div><i class='{icon}'></i>{HEAD}<p>{{prose}}</p></div>")
    assert extract(html, fields="title,state").rows[1] == {"title": TITLE, "state": None}
