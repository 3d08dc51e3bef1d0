import pytest

from scrapy_depta import next_page

SITE = "http://shop.test"


def answer(body, at="/teas"):
    url = next_page(f"<html><body>{body}</body></html>", url=SITE + at)
    return url and url.removeprefix(SITE)


def numbers(current, href="/teas?page={}", last=4):
    return " | ".join(
        f"<b>{n}</b>" if n == current else f'<a href="{href.format(n)}">{n}</a>'
        for n in range(1, last + 1)
    )


def threads(extra):
    row = '<tr><td><a href="/t/{0}">A thread about tea {0}</a> {1}</td><td>12</td></tr>'
    return f"<table>{''.join(row.format(n, extra * (n == 2)) for n in range(4))}</table>"


@pytest.mark.parametrize(
    "wording",
    [
        "Next", "next page »", "Next 20 results", "« Older posts", "Weiter", "Nächste Seite",
        "Page suivante", "Siguiente", "Próxima página", "Pagina successiva", "Volgende",
        "Następna", "Další", "След.", "Вперёд", "Επόμενη", "Sonraki", "次のページへ", "下一页",
        "다음", "التالي", "הבא", "ถัดไป", "Trang sau", "अगला",
    ],
)  # fmt: skip
def test_wording_alone_is_enough(wording):
    assert answer(f'<a href="/about">About</a> <a href="/b7">{wording}</a>') == "/b7"


@pytest.mark.parametrize(
    "link",
    [
        '<link rel="next" href="{}">',
        '<a href="{}">›</a>',
        '<a href="{}" aria-label="Go to next page"><svg></svg></a>',
        '<a href="{}" title="Suivant"></a>',
        '<a href="{}"><img src="a.gif" alt="Next"></a>',
        '<a href="{}"><img src="/img/btn_next.gif"></a>',
        '<li class="next"><a href="{}">Tjetra</a></li>',
        '<a href="{}"><i class="fa fa-chevron-right"></i></a>',
        '<a href="{}">Load more</a>',
    ],
)
@pytest.mark.parametrize("href", ["/teas?page=2", "/teas/page/2/", "/teas?start=20"])
def test_weaker_signs_count_with_a_paged_address(link, href):
    assert answer(link.format(href)) == href


@pytest.mark.parametrize(
    "href", ["/teas?page={}", "/teas/p{}", "/teas-{}.html", "/teas?start={}0", "/teas?x={}"]
)
def test_numbers_lead_through_every_page_and_stop(href):
    for n in range(1, 5):
        expected = href.format(n + 1) if n < 4 else None
        assert answer(numbers(n, href), href.format(n)) == expected


@pytest.mark.parametrize(
    ("body", "at", "expected"),
    [
        (numbers(1) + '<a href="/teas?page=9">»</a>', "/teas", "/teas?page=2"),
        (numbers(2) + '<a href="/teas?page=5">Next</a>', "/search", "/teas?page=3"),
        ('<b>1-10</b> <a href="?n=11">11-20</a> <a href="?n=21">21-30</a>', "/teas", "/teas?n=11"),
        ('<a href="?page=1">1</a> <a href="?page=2">2</a>', "/teas", "/teas?page=2"),
        ('<b>1</b> <a href="?page=1">2</a> <a href="?page=2">3</a>', "/teas", "/teas?page=1"),
        ('<a href="/page/3">Older</a> <a href="/" class="next">Next</a>', "/page/2", "/page/3"),
        ('<a href="?f/tea/page-2">Next</a>', "/i.php?f/tea/", "/i.php?f/tea/page-2"),
        ('<a href="http://[">Next</a> <a href="?page=2">Next</a>', "/teas", "/teas?page=2"),
        (threads('<a href="/t/2?page=2">Next</a>') + numbers(1), "/teas", "/teas?page=2"),
    ],
)
def test_the_right_one_of_several_links(body, at, expected):
    assert answer(body, at) == expected


@pytest.mark.parametrize(
    "body",
    [
        '<a href="?page=3">Previous</a>',
        '<a href="?page=9">Last »</a>',
        '<div class="pager"><a href="?page=9">»</a></div>',
        '<li class="disabled"><a href="?page=5">Next</a></li>',
        '<a href="?page=5" aria-disabled="true">Next</a>',
        '<a href="?page=4#top">Next</a>',
        '<a href="?page=1">Next</a>',
        '<a href="#">Next</a> <a href="javascript:go(5)">Next</a>',
        '<div class="carousel"><a href="/offers/2" class="next">Next</a></div>',
        '<a href="/news/8" rel="next">Next article</a>',
        '<link rel="next" href="/why-we-love-oolong"><a href="/why-we-love-oolong">Next</a>',
        '<a href="/events/2024/05/">Next</a> <a href="?month=5">Next month</a>',
        '<a href="/next-gen">Next generation teapots</a>',
        '<a href="http://ring.example/hop">Next</a>',
        '<link rel="next" href="/teas?page=5">' + numbers(4),
        threads('<span class="pages"><b>1</b> <a href="/t/2?page=2">2</a></span>'),
    ],
)
def test_a_last_page_has_none(body):
    assert answer(body, "/teas?page=4") is None


@pytest.mark.parametrize(
    "start",
    [
        "http://shop.test:42027",
        "http://shop.test:2020",
        "http://expo2024",
        "http://shop.test/group/41933",
        "http://shop.test/teas-452019",
    ],
)
@pytest.mark.parametrize("ending", ["/{}", "/{}/"])
def test_a_number_that_only_ends_like_a_year_makes_no_date(start, ending):
    second, third = (start + ending.format(n) for n in (2, 3))
    for here, there in (f"{start}/", second), (second, third):
        assert next_page(f'<html><a href="{there}">Next</a></html>', url=here) == there
