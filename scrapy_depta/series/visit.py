"""The request for a page of a list, and the names by which the list's other pages know it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from w3lib.url import canonicalize_url

from harvest_core.pager.parameters import parameters_of
from harvest_core.pager.submission import Submission
from harvest_core.rows.repeats import digest
from harvest_core.secrets import is_of_the_visit

if TYPE_CHECKING:
    from harvest_core.pager.data.paging import Paging
    from harvest_core.pager.data.ways import Onward


class Lead(NamedTuple):
    """How a request came about."""

    request: str = ""
    """The request's own name, which a redirect would lose."""
    page: str = ""
    """The name by which the page is awaited. All guesses at one page have the same."""
    paging: Paging = ()
    is_guess: bool = False


@dataclass(frozen=True)
class Visit:
    asked: str
    """The address before any redirect."""
    url: str
    name: str
    """Fit to show."""
    body: bytes = b""
    method: str = "GET"
    content_type: str | None = None
    headers: tuple[tuple[str, str], ...] = ()
    """Only those that a pager asked for. The user's own may be secret."""
    lead: Lead = field(default_factory=Lead)

    @property
    def sent(self) -> Submission:
        """After any redirect."""
        return Submission(self.method, self.url, self.body, self.content_type, self.headers)

    @cached_property
    def awaited(self) -> str:
        return self.lead.page or self._own_name

    @property
    def request_name(self) -> str:
        return self.lead.request or self._own_name

    @cached_property
    def key(self) -> str:
        if self.lead.is_guess:  # what one guess brought replaces what the one before did not
            return self.awaited
        apart = () if self.awaited == self._own_name else (self.awaited,)
        return digest(name_of(self.asked), self.body, *apart).hex()

    @cached_property
    def _own_name(self) -> str:
        return name_of_request(Submission(self.method, self.asked, self.body, self.content_type))

    def name_after(self, onward: Onward) -> str:
        """A site that keeps the place itself gets the same request for every page."""
        way = onward.likeliest or next(iter(onward.ways), None)
        name = name_of_request(way.sent) if way else ""
        return digest(self.awaited).hex() if name == self.request_name else name

    def search(self) -> list[tuple[str, str]]:
        """What its body asks for, less all that may be the place in the list or a token."""
        values = _values_in(self.sent) if self.body else []
        return [(at, text) for at, text in values if text and not any(map(str.isdigit, text))]


def name_of(url: str) -> str:
    """Stands for an address, however it is spelt, and gives none of its tokens away."""
    with suppress(ValueError):
        url = canonicalize_url(url)
    return digest(url).hex()


def name_of_request(sent: Submission) -> str:
    if not sent.body:
        return name_of(sent.url)
    return digest(name_of(sent.url), _values_in(sent) or sent.body).hex()


def _values_in(sent: Submission) -> list[tuple[str, str]]:
    """Of the body. ASP.NET's own fields look like the visit's, but hold the place in the list."""
    return sorted(
        (str(place), "" if value is None else str(value))
        for place, value in parameters_of(sent).items()
        if place[0] in ("form", "json")
        and (str(place[-1]).startswith("__") or not is_of_the_visit(str(place[-1])))
    )
