"""The request for the next page, in a spider of the user's own."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.submissions import request_for, submission_of
from harvest_core.pager.onward import may_share_credentials, next_submission
from harvest_core.rows.repeats import digest

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.http import TextResponse

_SHOWN = "depta_shown"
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
    request = response.request
    sent = submission_of(request.replace(url=response.url)) if request else None
    following = next_submission(response, sent)
    if following is None or request is None or sent is None:
        return following and request_for(following, **arguments)
    shown = digest(response.text).hex()
    if shown == request.meta.get(_SHOWN):
        return None
    meta = {k: v for k, v in request.meta.items() if not _OF_ONE_DOWNLOAD.fullmatch(str(k))}
    kept = ["User-Agent", "Proxy-Authorization"]
    if may_share_credentials(sent.url, following.url):
        kept.append("Cookie")  # the jar replaces it, unless the spider keeps its own cookies
    else:
        meta = {key: value for key, value in meta.items() if key not in _CREDENTIALS}
    headers = {name: request.headers[name] for name in kept if request.headers.get(name)}
    inherited = {
        "callback": request.callback,
        "errback": request.errback,
        "cb_kwargs": request.cb_kwargs,
        # A site that keeps the place in its session gets the same POST for every page.
        "dont_filter": (following.url, following.body) == (sent.url, sent.body),
    }
    arguments["headers"] = headers | dict(arguments.get("headers") or {})
    arguments["meta"] = meta | {_SHOWN: shown} | dict(arguments.get("meta") or {})
    return request_for(following, **inherited | arguments)
