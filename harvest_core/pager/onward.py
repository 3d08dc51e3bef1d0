"""The request for a list's next page, whatever its pager."""

from __future__ import annotations

from harvest_core.page.document import Source
from harvest_core.pager.choice import next_page
from harvest_core.pager.submission import Submission


def next_submission(source: Source, sent: Submission | None = None) -> Submission | None:
    """`sent` is the request that `source` answers, if it was more than a GET of its address."""
    url = next_page(source, url=sent.url if sent else None)
    return Submission("GET", url) if url else None
