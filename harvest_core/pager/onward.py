"""The request for a list's next page, whatever its pager."""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import urlsplit

from harvest_core.page.document import Source
from harvest_core.pager.markup import next_in_markup
from harvest_core.pager.submission import Submission


def next_submission(source: Source, sent: Submission | None = None) -> Submission | None:
    """`sent` is the request that `source` answers, if it was more than a GET of its address."""
    following = next_in_markup(source, sent)
    return following and with_headers_of(sent, following)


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
