"""Whatever the table, form and cap: no record twice, none made up, and no false claim."""

import random
from decimal import Decimal

import pytest

from forms.tables import Table, choice
from scrapy_deepweb.planning import Failure, Order, Range, Text

WORDS = ["Ash", "Bay", "Cove", "Dale", "Elm", "Fen", "Bank"]


def random_form(luck):
    """The fields, the values that rows draw from for each, and how the site treats them."""
    fields, draws, boxes = [], {}, {}
    for name in "abc"[: luck.randint(0, 3)]:
        values = range(luck.randint(1, 9))
        kind = luck.choice([{}, {}, {}, {"multiple": True}, {"multiple": True}, {"required": True}])
        fields.append(choice(name, values, **kind))
        draws[name] = list(values) + [0] * luck.choice([0, 0, 10])
    if luck.random() < 0.6:
        step = luck.choice([Decimal(1), Decimal("0.01")])
        low, width = luck.choice([-500, 0, 7000]), luck.choice([3, 40, 3000])
        draws["n"] = [(low + i) * step for i in range(width)]
        stops = tuple(draws["n"][:: width // 8 + 1]) if luck.random() < 0.2 else ()
        fields.append(Range("n", luck.choice([step, Decimal(1)]), stops=stops))
    if luck.random() < 0.25:
        fields.append(Text("t"))
        draws["t"] = [" ".join(luck.sample(WORDS, luck.randint(1, 2))) for _ in range(30)]
        boxes["t"] = luck.choice(["prefix", "substring", "word", "exact"])
    parents = {"d": "a"} if "a" in draws and luck.random() < 0.2 else {}
    if parents:
        fields.append(choice("d", []))
        draws["d"] = range(5)
    if luck.random() < 0.3:
        fields.append(Order("sort", ("other",)))
    return fields, draws, {"boxes": boxes, "parents": parents}


def random_table(luck):
    fields, draws, behaviour = random_form(luck)
    rows = [
        {name: luck.choice(values) for name, values in draws.items()} | {"x": luck.randrange(200)}
        for _ in range(luck.choice([0, 1, 20, 100, luck.randint(2, 400)]))
    ]
    if draws and luck.random() < 0.5:
        key = luck.choice(list(draws))
        rows.sort(key=lambda row: row[key], reverse=luck.random() < 0.5)
    totals = luck.choice(["exact", "exact", "none", "plus", "clamped", "rounded", "about", "pages"])
    # With no unfiltered total, a row that no query shows cannot be known to exist.
    if totals == "exact" and not any(getattr(field, "required", False) for field in fields):
        for row in rows:
            if draws and luck.random() < 0.02:
                row[luck.choice(list(draws))] = None
    return Table(
        rows,
        fields,
        cap=luck.choice([10, 20, 25, 50]),
        page_size=luck.choice([7, 10, 50]),
        totals=totals,
        hidden=tuple(name for name in draws if luck.random() < 0.3),
        ignored=tuple(name for name in draws if luck.random() < 0.1),
        exclusive=luck.random() < 0.2,
        keyed=luck.random() < 0.7,
        past_cap=luck.choice(["nothing", "nothing", "repeat", "refuse", "blank"]),
        **behaviour,
    )


def check_random_table(seed):
    luck = random.Random(seed)
    table = random_table(luck)
    failing = luck.choice([0, 0, 0.05])
    ids, coverage = table.crawl(
        lambda ask: Failure("503") if luck.random() < failing else table.answer(ask), shuffle=luck
    )
    assert len(ids) == len(set(ids)) == coverage.rows, seed
    assert set(ids) <= table.all_ids(), seed
    assert len(ids) == len(table.rows) or not coverage.verdict.is_success, seed


@pytest.mark.parametrize("batch", range(4))
def test_no_row_twice_and_no_false_claim(batch):
    for seed in range(batch * 75, (batch + 1) * 75):
        check_random_table(seed)
