"""Pages of results that stop in the middle of their list."""

import pytest
from scrapy.http import HtmlResponse

from forms.library import Library, deepweb, has_every_book_once
from forms.test_results import cards, ids, page, reader
from scrapy_deepweb.planning import Failure


class Breaking(Library):
    pages = 0

    def __call__(self, visit):
        reply = super().__call__(visit)
        if isinstance(reply, str) and "<td>" in reply:
            self.pages += 1
            if self.pages % 5 == 1:
                return reply[: reply.index("</tr>", reply.index("<td>")) + 5]
        return reply


@pytest.mark.parametrize("totals", [True, False])
def test_a_page_that_breaks_off_is_asked_for_again(scrapy, serve, totals):
    run, _ = deepweb(scrapy, serve(Breaking(totals=totals)).url("/"))
    assert run.status == 0, run.stderr
    assert has_every_book_once(run)


def unended(body):
    return HtmlResponse("http://atlas.test/find", body=f"<html><body>{body}", encoding="utf-8")


def test_a_page_that_always_breaks_off_gives_its_whole_rows_and_a_doubt():
    results = reader()
    results.read(page(cards(range(6))))
    broken = unended(cards(range(6, 9))[:-22])
    assert results.breaks_off(broken)
    assert ids(results.read(broken)) == ["/town/6", "/town/7"]
    assert "broke off" in results.doubts[0]
    assert isinstance(results.read(unended('<div class="results">')), Failure)


def test_a_site_may_leave_out_the_end_tags_of_its_results():
    results = reader()
    assert len(results.read(unended(cards(range(6)))).rows) == 6
    assert not results.breaks_off(unended(cards(range(3))))
    assert results.breaks_off(unended(cards(range(3))[:-6]))
    assert not results.doubts
