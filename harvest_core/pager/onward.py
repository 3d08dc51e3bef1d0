"""The request for a list's next page, whatever its pager."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from harvest_core.data.embedded import embedded_data
from harvest_core.data.lists import RecordList, main_list
from harvest_core.data.responses import data_of
from harvest_core.data.values import Data
from harvest_core.page.document import Document, Source, read_document
from harvest_core.page.fragments import is_fragment, json_around, length_of
from harvest_core.page.limits import PageError
from harvest_core.page.urls import site_of
from harvest_core.pager.controls.choice import next_in_markup
from harvest_core.pager.controls.presses import is_by_own_script
from harvest_core.pager.data.answers import Answered, links_in
from harvest_core.pager.data.paging import Move, Paging, paging_between
from harvest_core.pager.data.ways import Onward, Way, ways_in_data
from harvest_core.pager.parameters import parameters_of
from harvest_core.pager.submission import Submission


def next_page(source: Source, *, url: str | None = None) -> str | None:
    """The absolute URL of the page after this one. None if there is none, or it takes a POST."""
    request = getattr(source, "request", None) if hasattr(source, "headers") else None
    sent = Submission("GET", url) if url else None
    if request and request.method != "GET":
        sent = Submission(request.method, url or getattr(source, "url", ""), request.body)
    following = next_submission(source, sent)
    return following.url if following and following.method == "GET" else None


def next_submission(
    source: Source, sent: Submission | None = None, paging: Paging = ()
) -> Submission | None:
    """`sent` is the request that `source` answers, if it was more than a GET of its address.

    A `paging` that is known to be the list's spares the guessing.
    """
    way = ways_on(source, sent, paging, may_count=bool(sent and is_by_own_script(sent))).likeliest
    return way and with_headers_of(sent, way.sent)


def ways_on(
    source: Source,
    sent: Submission | None = None,
    paging: Paging = (),
    *,
    may_count: bool = False,
    may_probe: bool = False,
) -> Onward:
    """With `may_probe`, a page's data leads on even if it does not say where the page stands."""
    sent, headers = sent or Submission("GET", getattr(source, "url", "")), headers_of(source)
    if data := data_of(source):
        return ways_in_data(data, main_list([data]), sent, headers, paging)
    document = read_document(source, sent.url)
    if way := way_in_page(document, sent, headers):
        return Onward([way], way)
    text = source if isinstance(source, str) else getattr(source, "text", "")
    if is_a_part(text, sent):
        length = length_of(document.root)
        may_count &= bool(sent.headers or sent.body or json_around(text))  # not by a plain link
        if onward := ways_after_fragment(text, length, sent, headers, paging, may_count=may_count):
            return onward
    listed = main_list(embedded_data(document), document)
    onward = ways_in_embedded(listed, sent, paging) if listed else Onward()
    return onward if onward.is_placed or may_probe else Onward()


def ways_after_fragment(
    text: str,
    length: int,
    sent: Submission,
    headers: dict[str, str],
    paging: Paging,
    *,
    may_count: bool,
) -> Onward | None:
    """It may bring no pager, since the page's script keeps count or reads the JSON around it.

    `may_count` is false if the fragments before it did bring one, or if no script would ask for it.
    """
    data = Data("fragment", json_around(text))
    onward = ways_in_data(data, None, sent, headers, paging, length)
    if onward.is_promised or paging:
        return onward
    if not may_count:
        return None
    if onward.likeliest or not sent.headers:
        return onward
    # A pager asked for it, so a lone number in the request is its place, whatever that is called.
    numbers = [(at, str(v)) for at, v in parameters_of(sent).items() if re.search(r"\d", str(v))]
    if len(numbers) == 1 and numbers[0][1] in ("2", str(length)):
        move = Move("add" if numbers[0][1] == "2" else "rows", numbers[0][0])
        return ways_in_data(data, None, sent, headers, (move,), length)
    return onward._replace(is_full=is_by_own_script(sent))


def is_a_part(text: str, sent: Submission) -> bool:
    """What a script fetches from another address is one, even in the tags of a whole page."""
    return is_fragment(text) or "X-Requested-With" in dict(sent.headers) or bool(json_around(text))


def way_in_page(document: Document, sent: Submission, headers: dict[str, str]) -> Way | None:
    if following := next_in_markup(document, sent):
        return Way(following)
    url = Document(document.root, sent.url, sent.url).absolute(links_in(headers).get("next", ""))
    return Way(Submission("GET", url)) if url and url != sent.url else None


def ways_in_embedded(listed: RecordList, sent: Submission, paging: Paging) -> Onward:
    """The data may tell of the API behind the page, and not of the page, so all are guesses."""
    onward = ways_in_data(listed.data, listed, sent, {}, paging)
    ways = [
        way._replace(is_guess=not paging)
        for way in onward.ways
        if onward.is_promised and site_of(way.sent.url) == site_of(sent.url)
    ]
    likeliest = (way for way in ways if onward.likeliest and way.sent == onward.likeliest.sent)
    return onward._replace(ways=ways, likeliest=next(likeliest, None), is_full=False)


def learn_paging(first: Submission, second: Submission, answer_to_first: Source) -> Paging:
    """From the requests for two pages in a row. Empty if nothing explains what changed."""
    data = None
    with suppress(PageError):
        data = data_of(answer_to_first)
    answer = Answered(data, main_list([data]) if data else None, headers_of(answer_to_first))
    return paging_between(first, second, answer)


def headers_of(source: object) -> dict[str, str]:
    """A response's, by their names in lower case."""
    headers: Any = getattr(source, "headers", None)
    return {
        name.decode("latin-1").lower(): b", ".join(values).decode(errors="replace")
        for name, values in (headers.items() if hasattr(headers, "getlist") else ())
    }


def with_headers_of(sent: Submission | None, following: Submission) -> Submission:
    """Any header may be a credential, so none goes to another site."""
    if sent is None or not may_share_credentials(sent.url, following.url):
        return following
    own = {name.lower() for name, _ in following.headers}
    kept = (pair for pair in sent.headers if pair[0].lower() not in own)
    return replace(following, headers=(*kept, *following.headers))


def may_share_credentials(url: str, other: str) -> bool:
    """Whether the host and port are the same, and the way there is no less safe."""
    here, there = urlsplit(url), urlsplit(other)
    return here.netloc.lower() == there.netloc.lower() and there.scheme in (here.scheme, "https")
