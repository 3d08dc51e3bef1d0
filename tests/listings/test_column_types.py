"""A column holds texts or lists, and not both."""

from harness import read_jsonl
from harvest_core.rows.column_types import ColumnTypes
from listings.pages import CARD, NAMES, URL, column, each, page, table_of


def test_the_first_value_decides():
    values = [None, ["red"], "blue", ["red", "blue"], None]
    conform = ColumnTypes().conform
    found = [conform({"glaze": value})["glaze"] for value in values]
    assert found == [None, ["red"], ["blue"], ["red", "blue"], None]


def test_an_address_stays_one_and_the_others_are_kept():
    conform, pictures = ColumnTypes().conform, ["https://a/1.jpg", "https://a/2.jpg"]
    assert conform({"image": pictures[0]}) == {"image": pictures[0]}
    assert conform({"image": pictures[1:]}) == {"image": pictures[1]}
    assert conform({"image": pictures}) == {"image": pictures[0], "image_list": pictures}
    assert conform({"image": None}) == {"image": None, "image_list": None}


def tagged(names, counts):
    tags = ["".join(f"<li>glaze {'abc'[k]}</li>" for k in range(count)) for count in counts]
    return "".join(
        each(CARD.replace("</div>", f"<ul class='tags'>{own}</ul></div>"), [name])
        for name, own in zip(names, tags, strict=True)
    )


def test_a_field_that_repeats_only_on_a_later_page(scrapy):
    scrapy.write("a.html", page(f"<div class='grid'>{tagged(NAMES[:3], [1, 1, 1])}</div>"))
    scrapy.write("b.html", page(f"<div class='grid'>{tagged(NAMES[3:], [2, 1, 3])}</div>"))
    assert scrapy.run("records", "a.html", "b.html", "-O", "o.jsonl").status == 0
    rows = read_jsonl(scrapy.directory / "o.jsonl")
    assert [row["tags"] for row in rows[2:5]] == ["glaze a", "glaze a\nglaze b", "glaze a"]
    assert [row["tags_list"] for row in rows[3:5]] == [["glaze a", "glaze b"], ["glaze a"]]


def test_a_second_link_in_a_sentence_makes_a_list_of_the_whole_column():
    def cards(counts):
        texts = ["Goes with " + "<a href='/x/{n}'>this</a> and " * c + "{name}." for c in counts]
        rows = [
            each(CARD.replace("</div>", f"<p>{text}</p></div>"), [name])
            for name, text in zip(NAMES, texts, strict=True)
        ]
        return f"<div class='grid'>{''.join(rows)}</div>"

    template = table_of(cards([1, 0, 0, 0, 1, 0])).template
    later = template.apply(page(cards([1, 2, 0, 0, 0, 0])), url=URL)
    assert list(map(type, column(later, "text_link")[:2])) == [list, list]
