"""The request for the next page, and what it carries from the page before."""

from __future__ import annotations

import re
from dataclasses import astuple, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from harvest_core.crawl.errors import asked_for
from harvest_core.crawl.responses import is_data
from harvest_core.crawl.submissions import request_for, submission_of
from harvest_core.page.stand_ins import stand_in
from harvest_core.pager.data.paging import paging_from
from harvest_core.pager.data.ways import Way
from harvest_core.pager.onward import may_share_credentials, ways_on, with_headers_of
from harvest_core.pager.statuses import REFUSALS
from harvest_core.pager.submission import Submission
from harvest_core.rendering.middleware import MARK, findings_of
from scrapy_depta.series import Lead, Visit, name_of_request
from scrapy_depta.series.browsed import Browsed
from scrapy_depta.series.trail import Trail

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scrapy import Request
    from scrapy.http import Response, TextResponse

_LEAD, _WAYS, _TRAIL = "depta_lead", "depta_ways", "depta_trail"
_PAGE = "depta_page"
#: Those of a crawl with the pipeline. It drops repeated rows, so a wrong guess does no harm.
WATCHED: WeakSet[Response] = WeakSet()
#: What Scrapy and its plugins note about one download. All else in `meta` is the user's.
_OF_ONE_DOWNLOAD = re.compile(
    r"download_(latency|slot)|retry_times|redirect_(times|ttl|urls|reasons)|depth|is_start_request"
    r"|cached?_.*|playwright_(page|suggested_filename)|harvest_(?!scope).*|_(?!.*proxy).*"
    r"|autothrottle_dont_adjust_delay"
)
_CREDENTIALS = ("http_user", "http_pass", "http_auth_domain")


def next_request(response: TextResponse, **arguments: Any) -> Request | None:
    """The request for the page after this one, or None. `arguments` are those of `Request`.

    It has the callback, errback, `cb_kwargs`, headers and `meta` of the response's own request.
    Headers and `meta` that are given are added to these.
    """
    may_probe, browsed, response = response in WATCHED, browsed_in(response), stand_in(response)
    request = response.request or request_for(Submission("GET", response.url))
    visit = visit_by(request, response.url)
    lead = visit.lead
    if lead.page and response.status >= 400:  # the spider lets errors through
        return None if may_probe else next_guess(response, **arguments)
    before = Trail(*request.meta.get(_TRAIL, ()) if lead.page else ())
    # Data that stands in the last of some linked pages still tells of the whole list.
    may_guess = may_probe and bool(lead.paging or not lead.page)
    onward = (browsed and browsed.onward) or ways_on(
        response, visit.sent, lead.paging, may_count=before.number < 2, may_probe=may_guess
    )
    if browsed and browsed.leads_to_api:
        arguments["meta"] = meta_of_api(response.url) | dict(arguments.get("meta") or {})
    trail = Trail(before.number + 1)
    # Scrapy's filter ends a circle of links, but not of POSTs or of numbers that we count up.
    if lead.paging or any(way.paging or way.sent.method != "GET" for way in onward.ways):
        trail = before.after(response, onward)
        if before.is_missed_by(lead, trail):
            return _request(response, ways_of(request)[1:], visit.awaited, before, arguments)
    ways = trail.ways_worth_trying(onward, may_probe=may_probe)
    return _request(response, ways, visit.name_after(onward), trail, arguments)


def is_by_next_request(request: Request) -> bool:
    return _TRAIL in request.meta and bool(visit_by(request, request.url).lead.page)


def next_guess(response: Response, **arguments: Any) -> Request | None:
    """The next to try, if the site has refused a guess of `next_request`."""
    assert response.request
    meta, (way, *others) = response.request.meta, ways_of(response.request)
    others = others if way.is_guess and response.status in REFUSALS else []
    return _request(response, others, meta[_LEAD][1], Trail(*meta.get(_TRAIL, ())), arguments)


def _request(
    response: Response, ways: Sequence[Way], page: str, trail: Trail, arguments: dict[str, Any]
) -> Request | None:
    if not ways:
        return None
    request = response.request or request_for(Submission("GET", response.url))
    visit = visit_by(request, response.url)
    ways = [way._replace(sent=with_headers_of(visit.sent, way.sent)) for way in ways]
    following = with_headers_of(replace(submission_of(request), url=response.url), ways[0].sent)
    is_same_site = may_share_credentials(response.url, following.url)
    kept = ["User-Agent", "Proxy-Authorization"]
    if is_same_site:
        kept.append("Cookie")  # the jar replaces it, unless the spider keeps its own cookies
        kept += ["Referer"] if is_data(response) else []
    meta = lasting_meta(request, is_same_site=is_same_site)
    headers = {name: request.headers[name] for name in kept if request.headers.get(name)}
    inherited = {
        "callback": request.callback,
        "errback": request.errback,
        "cb_kwargs": request.cb_kwargs,
        # A site that keeps the place itself gets the same request, or redirects to the same page.
        "dont_filter": is_same_site
        and (following.method != "GET" or name_of_request(following) == visit.request_name),
    }
    meta |= {_TRAIL: tuple(trail), **meta_for(ways, page)}
    arguments["headers"] = headers | dict(arguments.get("headers") or {})
    arguments["meta"] = meta | dict(arguments.get("meta") or {})
    return request_for(following, **inherited | arguments)


def lasting_meta(request: Request, *, is_same_site: bool) -> dict[str, Any]:
    """What a request passes on to the next."""
    meta = {k: v for k, v in request.meta.items() if not _OF_ONE_DOWNLOAD.fullmatch(str(k))}
    return {key: value for key, value in meta.items() if is_same_site or key not in _CREDENTIALS}


def meta_for(ways: Sequence[Way], page: str = "") -> dict[str, Any]:
    """For a request by the first of the ways to a page, which is awaited by the name `page`."""
    own = name_of_request(ways[0].sent)
    plain = [(astuple(way.sent), tuple(map(tuple, way.paging)), way.is_guess) for way in ways]
    return {_LEAD: (own, page or own), _WAYS: plain}


def meta_of_api(url: str) -> dict[str, Any]:
    """For the requests that Scrapy makes in place of the scripts of the page at this address."""
    return {MARK: False, _PAGE: url}


def page_behind(response: Response) -> str | None:
    """The address of the page whose API gave this answer."""
    request = response.request
    url = request and request.meta.get(_PAGE)
    return url if url and request and visit_by(request, response.url).lead.page else None


def browsed_in(response: Response) -> Browsed | None:
    findings = findings_of(response)
    return findings if isinstance(findings, Browsed) else None


def ways_of(request: Request) -> list[Way]:
    """Its own, as it was before any redirect, and those to try after it."""
    stored = request.meta.get(_WAYS) or [(("GET", asked_for(request)), (), False)]
    return [Way(Submission(*sent), paging_from(paging), guess) for sent, paging, guess in stored]


def visit_by(request: Request, url: str, name: str = "") -> Visit:
    is_redirected, sent = "redirect_urls" in request.meta, submission_of(request)
    own, page = request.meta.get(_LEAD, ("", ""))
    lead = Lead()
    headers: tuple[tuple[str, str], ...] = ()
    if own and (is_redirected or own == name_of_request(sent)):  # or else `meta` was copied
        way = ways_of(request)[0]
        lead, headers = Lead(own, page, way.paging, way.is_guess), way.sent.headers
    asked = asked_for(request) if is_redirected else url
    return Visit(asked, url, name, sent.body, sent.method, sent.content_type, headers, lead)
