"""The user's fields from a list and its records' own pages, in real crawls."""

OUTPUT = ("-O", "items.jsonl")


def cards(numbers):
    rows = (
        f'<li><h3><a href="/pot/{n}">Teapot number {n}</a></h3><span class="price">${n}.50</span>'
        for n in numbers
    )
    return f"<main><ul>{''.join(rows)}</ul></main>"


def test_a_list_with_every_field_needs_no_other_page(scrapy, serve):
    site = serve({"/": cards(range(12))})
    run = scrapy.run("records", site.url(), "-s", "HARVEST_FIELDS=price,title", *OUTPUT)
    assert run.status == 0 and site.targets == ["/"]
    assert list(run.items[3]) == ["price", "title", "_url", "_id"]
    assert (run.items[3]["price"], run.items[3]["title"]) == ("$3.50", "Teapot number 3")
    plain = scrapy.run("records", site.url(), *OUTPUT)
    assert [item["_id"] for item in plain.items] == [item["_id"] for item in run.items]
