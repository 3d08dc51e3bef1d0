import json
from datetime import date, datetime

import pytest

from harness import read_jsonl
from listings.pages import NAMES, URL, page
from scrapy_depta import HarvestError, Table, Typer, extract, typed_rows
from scrapy_depta.support.cells import read_csv

SAME = object()


def html(values, language="", name="Value"):
    rows = "".join(
        f"<tr><td><a href='/p/{n}'>{title}</a></td><td>{value}</td></tr>"
        for n, (title, value) in enumerate(zip(NAMES, values * 6, strict=False))
    )
    table = f"<table><tr><th>Thing</th><th>{name}</th></tr>{rows}</table>"
    return page(table).replace("<html>", f"<html lang='{language}'>")


def typed(values, language="", name="Value", rows=typed_rows):
    return rows(extract(html(values, language, name), url=URL))[: len(values)]


@pytest.mark.parametrize(
    ("language", "values", "expected"),
    [
        ("", ["12", "-3", "n/a"], [12, -3, "n/a"]),
        ("", ["1.234", "2.345"], SAME),
        ("", ["1.234", "2,5"], [1234, 2.5]),
        ("de", ["1.234", "2.5"], [1.234, 2.5]),
        ("de", ["1.234", "7"], [1234, 7]),
        ("en", ["1,234", "1,23,456"], [1234, 123456]),
        ("", ["1,5", "2.5", "1.234"], [1.5, 2.5, "1.234"]),
        ("fr", ["1\xa0234,50 €", "9,- €"], [1234.5, 9]),
        ("en", ["€1.234", "€2.500"], SAME),
        ("en", ["$5.50", "-$6", "from $7", "$8k"], [5.5, -6, "from $7", "$8k"]),
        ("en", ["$5 - $6", "$7 - $9"], SAME),
        ("en", ["5 kg", "7 m", "12%"], SAME),
        ("en", ["00123", "456"], SAME),
        ("en", ["9780306406157", "9781861972712"], SAME),
        ("es", ["612 345 678", "699 111 222"], SAME),
        ("en", ["+4930123456", "+4930123457"], SAME),
        ("en", ["01/02/2024", "03/04/2024"], SAME),
        ("en-US", ["01/02/2024", "13/04/2024"], [date(2024, 2, 1), date(2024, 4, 13)]),
        ("en-US", ["01/02/2024", "03/03/2024"], [date(2024, 1, 2), date(2024, 3, 3)]),
        ("en-GB", ["01/02/2024", "31/02/2024"], [date(2024, 2, 1), "31/02/2024"]),
        ("de", ["01.02.2024", "3. März 2024"], [date(2024, 2, 1), date(2024, 3, 3)]),
        ("ja", ["2024年1月2日", "2024/03/04"], [date(2024, 1, 2), date(2024, 3, 4)]),
        (
            "xx",
            ["May 3, 2024", "2024-01-02 10:30"],
            [date(2024, 5, 3), datetime(2024, 1, 2, 10, 30)],
        ),
        ("en", ["2 days ago", "3 May", "May 2024", "1-3 May 2024", "13/02/24"], SAME),
        ("", ["2024-01-02T10:30+02:00", "-"], ["2024-01-02T10:30:00+02:00", "-"]),
        ("en", ["3 May 2024 09:00-11:00", "2024-05-04 9:00 - 10:30", "5 May 2024 08:00-10"], SAME),
        ("en", ["3 May 2024 09:00 – 11:00", "2024-05-04 09:00:00-10:30:00"], SAME),
        ("en", ["2024-05-03T09:00-05:00"], ["2024-05-03T09:00:00-05:00"]),
        ("en", ["2024-05-03 09:00:00-05:00"], ["2024-05-03T09:00:00-05:00"]),
        ("en", ["Fri, 3 May 2024 09:00:00 -0500"], ["2024-05-03T09:00:00-05:00"]),
        ("en", ["2024-05-03T09:00:00.000Z"], ["2024-05-03T09:00:00+00:00"]),
        ("en", ["3 May 2024 9:00 pm UTC"], ["2024-05-03T21:00:00+00:00"]),
        ("en-US", ["3 Jan 2024 09:00 PST"], ["2024-01-03T09:00:00-08:00"]),
        ("en", ["3 May 2024 09:00 IST", "3 Jan 2024 09:00 CST", "3 May 2024 09:00 BST"], SAME),
        ("en-US", ["3 June 2024 09:00 PT", "3 June 2024 09:00 CET"], SAME),
        ("en", ["after 3 May 2024", "by May 4, 2024", "from 2024-05-03", "about 3 May 2024"], SAME),
        ("fr", ["après 3 mai 2024", "le 4 mai 2024"], ["après 3 mai 2024", date(2024, 5, 4)]),
        ("en", ["Friday, May 3rd, 2024", "on 3 May 2024"], [date(2024, 5, 3)] * 2),
        ("de", ["5 KM", "21,1 KM"], SAME),
        ("en", ["1,200 Ft", "900 Ft"], SAME),
        ("en", ["12 Pts", "9 Pts"], SAME),
        ("bs", ["5 KM", "21,10 KM"], [5, 21.1]),
        (
            "ar",
            ["\u200f1,200.50\xa0د.إ.\u200f", "ر.س 15.25", "١٬٢٠٠٫٥٠ ج.م"],
            [1200.5, 15.25, 1200.5],
        ),
        ("zh", ["1,200.50元", "8 元", "9元起", "3万元"], [1200.5, 8, "9元起", "3万元"]),
        ("en", ["Rs. 1,200", "Rs.90", "$.99", "No. 5"], [1200, 90, "$.99", "No. 5"]),
    ],
)
def test_a_column_is_typed_where_that_is_certain(language, values, expected):
    found = [row["value"] for row in typed(values, language)]
    assert found == (values if expected is SAME else expected)


def test_a_column_named_as_an_identifier_stays_text():
    assert typed(["10115", "80331"], name="Zip")[0]["zip"] == "10115"


def test_each_price_keeps_its_currency():
    rows = typed(["$5.50", "6.50 EUR", "CA$7.50", "Free", "$8 AUD", "$9 OFF"])
    assert [row["value_currency"] for row in rows] == ["$", "EUR", "CA$", None, "AUD", None]


def test_earlier_pages_settle_later_ones():
    rows = Typer().rows
    typed(["13/01/2024", "14/01/2024"], "en-US", rows=rows)
    assert typed(["01/02/2024", "02/03/2024"], "en-US", rows=rows)[0]["value"] == date(2024, 2, 1)


def test_values_survive_the_feeds(scrapy):
    scrapy.write("a.html", html(["-1.234,50 €", "2,00 €"], name="Cost"))
    scrapy.write("b.html", html(["13.01.2024", "01.02.2024"], name="Day"))
    run = scrapy.run("records", "a.html", "b.html", "--typed", "-O", "o.jsonl", "-O", "o.csv")
    assert run.status == 0 and run.stderr.startswith("Verdict: ")
    items, rows = read_jsonl(scrapy.directory / "o.jsonl"), read_csv(scrapy.directory / "o.csv")
    assert (items[0]["cost"], items[0]["cost_currency"]) == (-1234.5, "€")
    assert json.loads(rows[0]["cost"]) == -1234.5
    assert items[7]["day"] == rows[7]["day"] == "2024-02-01"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("scrapy_depta.tables.typed.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"scrapy-harvest\[typed\]"):
        Typer()


def test_a_table_needs_no_markup():
    rows = [{"cost": f"${n}.50", "url": f"https://shop.example/{n}"} for n in range(3)]
    table = Table(rows, {"cost": "text", "url": "link"}).with_columns({"cost": "price"})
    assert (table.columns, table.elements) == (["price"], [])
    assert typed_rows(table)[1] == {"price": 1.5, "price_currency": "$"}
    with pytest.raises(HarvestError, match="not read from markup"):
        table.xpaths()
