"""One crawl's use of the kept pages: what is asked of the site, and what its answers show."""

from __future__ import annotations

import logging
from time import time
from typing import TYPE_CHECKING, NamedTuple

from scrapy.http import Headers
from scrapy.responsetypes import responsetypes

from harvest_core.crawl.detail_requests import OF_A_RECORD
from harvest_core.crawl.errors import asked_for
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.submissions import submission_of
from harvest_core.crawl.team import DOUBTS
from harvest_core.pager.onward import headers_of
from harvest_core.pager.statuses import GONE
from harvest_core.rows.repeats import digest
from harvest_core.secrets import is_secret_name
from harvest_core.unchanged import marks
from harvest_core.unchanged.dates import Dates
from harvest_core.unchanged.marks import Mark
from harvest_core.unchanged.pages import Entry, Pages
from harvest_core.unchanged.trust import Trust, kind_of

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.crawl.team import Team

logger = logging.getLogger(__name__)

#: The flag of a response that was made from a kept page.
UNCHANGED = "unchanged"
#: The header that asks by a mark, and a value to which only a lying site answers "not modified".
CONDITIONS = {
    Mark.HASH: ("If-None-Match", '"0"'),
    Mark.ETAG: ("If-None-Match", '"spot-check"'),
    Mark.MODIFIED: ("If-Modified-Since", "Thu, 01 Jan 1970 00:00:01 GMT"),
}
_AHEAD, _FETCHED = "unchanged ahead", "fetched"


class Plan(NamedTuple):
    """How a kept page is asked for. It travels in the request's meta, so it is plain."""

    mark: str
    value: str
    #: "ask" by the mark; "check" in full; "skip" the request; "take" what was fetched ahead.
    step: str


class Reuse:
    """Any method may raise the error of the team's store."""

    def __init__(self, crawler: Crawler, team: Team, budget: int) -> None:
        self._crawler, self._team, self._secrets = crawler, team, Redaction.of(crawler)
        self.pages = Pages(team.keep, team.scratch, budget)
        self.trust, self.dates = Trust(team.keep, team.scratch, time()), Dates(team.scratch)
        self._is_full = False
        self._tell_doubts()

    def marks_of(self, request: Request) -> dict[Mark, str]:
        """Those by which the kept page could answer the request, the surest first."""
        if not (entry := self._entry_for(request)):
            return {}
        is_record, kind = OF_A_RECORD in request.meta, kind_for(request)
        if entry.is_dead_end and not is_record:
            return {}
        return {
            mark: value
            for mark, value in entry.marks.items()
            if (is_record or marks.vouches_for_a_list(mark, request.url))
            and self.trust.may_believe(kind, mark)
        }

    def plan(self, request: Request) -> Plan | None:
        """None if the request is to go as it is."""
        if not (usable := self.marks_of(request)) or not (entry := self.pages.entry(request.url)):
            return None
        kind, ahead = kind_for(request), self._team.scratch.text(_AHEAD, request.url)
        self._team.scratch.put(_AHEAD, {request.url: ""})  # such an answer serves once
        if ahead == _FETCHED:
            return Plan("", "", "take")
        if Mark.SITEMAP in usable and usable[Mark.SITEMAP] != self._date_of(request):
            del usable[Mark.SITEMAP]
        for mark, value in usable.items():
            if entry.turn and self.trust.believes(kind, mark):
                is_known = mark is Mark.SITEMAP or ahead == mark.value
                return Plan(mark.value, value, "skip" if is_known else "ask")
        return next((Plan(mark.value, value, "check") for mark, value in usable.items()), None)

    def claim_ahead(self, url: str) -> bool:
        """Whether no worker has asked for the page yet."""
        is_new = self._team.scratch.text(_AHEAD, url) is None
        self._team.scratch.put(_AHEAD, {url: ""}, keeps_first=True)
        return is_new

    def note_ahead(self, request: Request, response: Response, plan: Plan) -> None:
        """For the answer to a request that the job has not made yet, and then need not."""
        if response.status == 304 and self._confirms(request, response, plan):
            self._team.scratch.put(_AHEAD, {request.url: plan.mark})
        elif response.status != 304 and self._take(request, response, plan):
            self._team.scratch.put(_AHEAD, {request.url: _FETCHED})
        self._team.keep.commit()

    def note_answer(self, request: Request, response: Response, plan: Plan | None) -> None:
        """For any but "not modified"."""
        if self._take(request, response, plan):
            self.pages.note_wanted(request.url, time())
        self._team.keep.commit()

    def restored(self, request: Request, response: Response, plan: Plan) -> Response | None:
        """The kept page in place of "not modified", or None if it must be fetched after all."""
        kind, entry = kind_for(request), self._entry_for(request)
        if plan.step == "check":
            self.trust.note_lie(kind, Mark(plan.mark))
            self._tell_doubts()
            return None
        if not entry or (body := self.pages.body(request.url, entry)) is None:
            return None
        if plan.step != "take":
            mark = Mark(plan.mark)
            if not (self._confirms(request, response, plan) and self.trust.believes(kind, mark)):
                return None
            self.trust.note_used(kind, mark)
            self._count("reused")
            self._count("reused_bytes", len(body))
        self.pages.note_wanted(request.url, time())
        self._team.keep.commit()
        headers = Headers(response.headers)
        for name in ("Content-Length", "Content-Encoding", "Content-Type"):
            headers.pop(name, None)
        if entry.content_type:
            headers["Content-Type"] = entry.content_type
        cls = responsetypes.from_args(headers=headers, url=request.url, body=body)
        return cls(request.url, headers=headers, body=body, flags=[*response.flags, UNCHANGED])

    def is_redated(self, url: str) -> bool:
        date, entry = self.dates.of(url), self.pages.entry(url)
        return bool(date and entry and entry.marks.get(Mark.SITEMAP, date) != date)

    def _date_of(self, request: Request) -> str:
        if OF_A_RECORD not in request.meta:
            return ""
        return self.dates.of(request.url) or self.dates.of(asked_for(request))

    def _entry_for(self, request: Request) -> Entry | None:
        entry = self.pages.entry(request.url)
        return entry if entry and entry.variant == _variant(request) else None

    def _confirms(self, request: Request, response: Response, plan: Plan) -> bool:
        """A "not modified" may name another version itself. A server may weaken its ETag there."""
        mark, entry = Mark(plan.mark), self._entry_for(request)
        named = marks.stated(headers_of(response), "").get(mark, plan.value)
        is_kept = entry is not None and entry.marks.get(mark) == plan.value
        return is_kept and named.removeprefix("W/") == plan.value.removeprefix("W/")

    def _take(self, request: Request, response: Response, plan: Plan | None) -> bool:
        """Weigh an answer against the kept page, and tell whether it is kept in its place."""
        url, kind, old = request.url, kind_for(request), self._entry_for(request)
        is_record, headers = OF_A_RECORD in request.meta, headers_of(response)
        said = marks.stated(headers, self._date_of(request))
        if old and old.is_record and not is_record:
            return False  # it may yet be wanted as a record's, and then weighed as one
        if response.status in GONE:
            if old and (date := old.marks.get(Mark.SITEMAP)) and date == said.get(Mark.SITEMAP):
                self.trust.note_lie(kind, Mark.SITEMAP)
                self._tell_doubts()
            self.pages.remove(url)
        if response.status != 200:
            return False
        if old and old.kind == kind:
            self._weigh(url, old, said, response.body, plan)
        sent_at = marks.moment_of(headers.get("date", "")) or int(time())
        lasting = marks.lasting(said, response.body, sent_at)
        is_dead_end = bool(lasting) and marks.leads_on_beside_its_body(headers, response.body)
        is_of_use = lasting and (is_record or not is_dead_end) and headers.get("vary") != "*"
        if not is_of_use or self._secrets.are_in(body := marks.without_tokens(response.body)):
            self.pages.remove(url)
            return False
        content_type = headers.get("content-type", "")
        entry = Entry(kind, _variant(request), content_type, lasting, is_record, is_dead_end)
        return self._put(url, entry._replace(wanted_at=int(time())), body)

    def _put(self, url: str, entry: Entry, body: bytes) -> bool:
        if not ((is_kept := self.pages.put(url, entry, body)) or self._is_full):
            self._is_full = True
            logger.info("HARVEST_KEPT_PAGES_MB is used up: later runs fetch the rest in full")
        return is_kept

    def _weigh(
        self, url: str, old: Entry, said: dict[Mark, str], body: bytes, plan: Plan | None
    ) -> None:
        if (old_body := self.pages.body(url, old)) is None:
            return
        has_changed = not marks.are_alike(old_body, body)
        held = {mark for mark, value in old.marks.items() if said.get(mark) == value}
        for mark in old.marks.keys() & said.keys():
            self.trust.weigh(old.kind, mark, has_moved=mark not in held, has_changed=has_changed)
        if plan and plan.step == "ask" and Mark(plan.mark) in held:
            self.trust.note_ignored(old.kind, Mark(plan.mark))
        if held:
            self._count("spot_checks")
        if held and has_changed:
            self._count("failed_checks")
            self._tell_doubts()

    def _tell_doubts(self) -> None:
        for claim, text in self.trust.doubts().items():
            self._team.note(DOUBTS, claim, text)
        self._team.keep.commit()

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"harvest/unchanged/{name}", number)


def kind_for(request: Request) -> str:
    return kind_of(request.url, is_record=OF_A_RECORD in request.meta)


def _variant(request: Request) -> str:
    """Credentials are left out even of a digest. Spot checks notice if pages depend on them."""
    headers = submission_of(request).headers
    own = (one for one in headers if one[0] != "User-Agent" and not is_secret_name(one[0]))
    return digest(sorted(own)).hex()
