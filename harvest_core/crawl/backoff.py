"""When to ask a site that refuses pages for another.

- Told to slow down, wait as long as the site says, and at least twice as long as last time. A site
  that still says so after `PATIENCE`, or asks for more than `LONGEST_WAIT`, is not asked again.
- Any other refusal may concern one record. After `MAX_REFUSALS` in a row, pages are skipped, twice
  as many after each further refusal, until one that is tried comes through.
"""

from __future__ import annotations

from email.utils import mktime_tz, parsedate_tz
from time import monotonic, time
from typing import TYPE_CHECKING

from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

if TYPE_CHECKING:
    from scrapy.http import Response

#: In seconds.
LONGEST_WAIT = 900
PATIENCE = 60
MAX_REFUSALS = 20
_NAP = 0.25


class Backoff:
    """For one site."""

    def __init__(self) -> None:
        #: How many pages in a row were refused.
        self.refusals = 0
        self.has_given_up = False
        self._to_skip, self._gap = 0, 1
        self._until, self._pause = 0.0, 1.0
        self._slowed_at: float | None = None

    @property
    def seconds_left(self) -> float:
        return 0 if self.has_given_up else max(0, self._until - monotonic())

    def skips(self) -> bool:
        """Whether to do without the next page."""
        if self._to_skip:
            self._to_skip -= 1
            return True
        return self.has_given_up

    def served(self) -> None:
        self.refusals, self._to_skip, self._gap = 0, 0, 1
        if not self.seconds_left:
            self._pause, self._slowed_at = 1.0, None

    def refused(self) -> None:
        self.refusals += 1
        if self.refusals >= MAX_REFUSALS and not self._to_skip:
            self._to_skip, self._gap = self._gap, 2 * self._gap

    def slow_down(self, asked: float) -> None:
        now = monotonic()
        if self._slowed_at is None:
            self._slowed_at = now
        if asked > LONGEST_WAIT or now - self._slowed_at > PATIENCE:
            self.has_given_up = True
        elif now >= self._until:  # the requests under way are refused together
            self._until = now + max(asked, self._pause)
            self._pause *= 2


async def nap(seconds: float) -> None:
    """Sleep a part of a wait, so that the caller can notice a closing crawl."""
    over: Deferred[None] = Deferred()
    call_later(min(seconds, _NAP), over.callback, None)
    await maybe_deferred_to_future(over)


def retry_after(response: Response) -> float | None:
    """The seconds that a response asks the client to wait."""
    if response.status not in (429, 503):
        return None
    text = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if text.isdecimal():
        return float(text)
    try:
        moment = parsedate_tz(text)
        return max(0.0, mktime_tz(moment) - time()) if moment else None
    except (ValueError, OverflowError):
        return None
