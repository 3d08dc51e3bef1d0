"""Answers are stored in version 1's layout, and come back as they were."""

import json

import pytest

from scrapy_deepweb.planning import Answer, Blank, Cursor, Failure, Option, Page, Row, Total
from scrapy_deepweb.storage.ledger import _ANSWERS

PAGE = Page(
    (Row("a\udc80", {"tags": ["x"], "price": 3, "Row": None}),),
    Total(10**11, at_least=True),
    Cursor("/p2", (("a\udc80",),)),
    options={"model": (Option("1", "One"),)},
)
STORED_PAGE = {
    "rows": [{"Row": ["a\udc80", {"tags": ["x"], "price": 3, "Row": None}]}],
    "total": {"Total": {"value": 10**11, "at_least": True, "approximate": False}},
    "next": {
        "Cursor": {"url": "/p2", "earlier": [["a\udc80"]], "body": None, "content_type": None}
    },
    "keyed": True,
    "options": {"Mapping": {"model": [{"Option": {"value": "1", "label": "One"}}]}},
}


@pytest.mark.parametrize(
    ("answer", "stored"),
    [
        (PAGE, {"Page": STORED_PAGE}),
        (Blank("w"), {"Blank": {"wording": "w", "too_broad": False, "is_unclear": False}}),
        (Failure("HTTP status 403"), {"Failure": {"reason": "HTTP status 403"}}),
    ],
)
def test_the_layout_of_an_answer(answer, stored):
    assert json.dumps(_ANSWERS.dump(answer)) == json.dumps(stored)
    assert _ANSWERS.load(Answer, stored) == answer
