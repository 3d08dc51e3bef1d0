"""What is skipped or remembered for speed changes no result."""

import pytest

from harvest_core.page.caching import cached_if_short
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.names.affinity import affinity, marks_of, read_name, unrelated
from scrapy_depta.fields.names.lexicon import lexicon
from scrapy_depta.fields.schema import Wanted

NAMES = [
    *("name", "Player", "Preis", "list-price", "offers.price", "Height/Weight", "date filed"),
    *("wngspn", "wingspan", "Wing", "span", "manuf", "manufacturing", "DOB", "dateOfBirth"),
    *("voltage", "overvoltage", "mpg", "miles per gallon", "above sea level", "was", "Qty", "#"),
]


@pytest.mark.parametrize("origin", ["label", "schema", "key", "class"])
def test_a_name_that_shares_no_mark_with_a_field_says_nothing_of_it(origin):
    names = [*NAMES, *list(lexicon().entries)[::4]]
    fields = [*map(Wanted, names), Wanted("feet", "height above sea level")]
    skipped = 0
    for text in names:
        reading = read_name(text, origin)
        for wanted in fields:
            if marks_of(wanted).isdisjoint(reading.marks):
                assert affinity(wanted, Name(text, origin)) == unrelated(reading), (wanted, text)
                skipped += 1
    assert 2 * skipped > len(names) * len(fields)


def test_only_short_texts_are_remembered():
    seen = []
    size = cached_if_short(lambda *texts: seen.append(texts) or sum(map(len, texts)))
    assert [size("a", "b"), size("a", "b"), len(seen)] == [2, 2, 1]
    assert [size("a", "b" * 999), size("a", "b" * 999), len(seen)] == [1000, 1000, 3]
