"""Whether a list in data goes on, and the requests that may bring its next page."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harvest_core.data.lists import RecordList
from harvest_core.data.values import Data
from harvest_core.pager.data.answers import Answered, is_nothing
from harvest_core.pager.data.guesses import (
    OFFSET,
    SIZE,
    Asked,
    Guess,
    echoed_guesses,
    echoed_page,
    new_guesses,
    own_guesses,
    stated_guesses,
    unnamed_guesses,
)
from harvest_core.pager.data.paging import Paging, moved_on
from harvest_core.pager.parameters import is_a_write
from harvest_core.pager.submission import Submission

MAX_WAYS = 9
#: An API that filters its pages may leave some empty, and still name a next.
MAX_GAP = 5
_PAGES = re.compile(r"(total|nb|num|numberof|max(num)?|last)pages?(count)?|pages|page(count|total)")
_SURE_TOTAL = re.compile(r".*(total|found|matched|nbhits).*")
_LIMIT = re.compile(r"(page)?limit|[a-z]*perpage|pagesize|max(results|records|items)")
_TOKEN = re.compile(r".*(cursor|token|marker|continuation).*")
_SIZES = frozenset({8, 12, 16, 18, 24, 32, 36, 48, 64, 96, 128})


class Way(NamedTuple):
    sent: Submission
    paging: Paging = ()
    is_guess: bool = False
    """Whether it is right only if it brings new rows."""

    @property
    def is_stated(self) -> bool:
        """Whether the answer itself gave the cursor or the address."""
        return bool(self.paging) and self.paging[0].by in ("stated", "address")


class Onward(NamedTuple):
    ways: Sequence[Way] = ()
    """In the order in which to try them."""
    likeliest: Way | None = None
    """None where the list seems to end, and the ways only make sure of it."""
    has_more: bool = False
    """Whether the answer says so outright."""
    is_promised: bool = False
    """Whether it says so, or names a next page, or counts more than it has given."""
    is_full: bool = False
    """Whether it has just as many records as its stated limit."""
    skipped: int = 0
    """The records before this page, at least."""
    is_placed: bool = False
    """Whether it names the next address, or its own number."""


def ways_in_data(
    data: Data,
    listed: RecordList | None,
    sent: Submission,
    headers: Mapping[str, str],
    paging: Paging = (),
    length: int = 0,
) -> Onward:
    """`paging` is what led from an earlier page to this one. `length` is of a list in markup."""
    asked = Asked(sent, listed.path if listed else ())
    backwards = bool(asked.size and asked.size.name == "last" and asked.size.value)
    answer = Answered(data, listed, headers, backwards=backwards, length=length)
    position, has_more = _Position(asked, answer, paging), answer.has_more
    stated = list(stated_guesses(asked, answer, backwards=backwards))
    is_named = bool(stated or answer.cursor)
    is_over = position.is_last(is_named) or (answer.has_no_next and not is_named)
    if has_more is False or (not has_more and (is_over or not answer.length)):
        known = [Guess(paging, False)] if paging else stated
        is_open = has_more is None and not (is_over or is_a_write(sent))
        ways = _ways(sent, known, answer) if is_open else []
        return Onward([w for w in ways if w.is_stated and not w.is_guess], skipped=position.skipped)
    sizes = [one.value for one in (asked.size, answer.numbered(_LIMIT)) if one]
    is_promised = bool(has_more or is_named or position.is_short_of_the_end)
    is_full = answer.length in sizes
    facts = Onward((), None, bool(has_more), is_promised, is_full, position.skipped)
    if is_a_write(sent):
        return facts
    own = list(own_guesses(asked, answer)) if answer.length else []
    if sent.body and answer.address:  # the address may be the web page's, and not the API's
        stated, own = (own, stated) if _leaves(sent, stated[0], answer) else (stated, own)
    guesses = [Guess(paging, False)] if paging else [*stated, *own]
    if not stated and not paging and any(not is_nothing(p.value) for p in asked.named(_TOKEN)):
        guesses = [guess for guess in own if guess.paging[0].by == "last"] or own
    elif not paging and answer.length:
        guesses += () if is_named else echoed_guesses(sent, asked, answer)
        if is_promised or (position.may_be_full and data.carrier != "feed"):
            guesses += new_guesses(asked, answer, is_likely=is_promised or is_full)
        guesses += unnamed_guesses(asked, answer) if is_promised else ()
    ways = _ways(sent, sorted(guesses, key=lambda guess: guess.is_new and not stated), answer)
    is_expected = is_promised or (bool(own or paging or is_full) and not position.is_short_page)
    likeliest = ways[0] if ways and is_expected else None
    if not echoed_page(answer):
        ways = [one for way in ways for one in (*_from_zero(sent, way, answer), way)]
    is_placed = bool(answer.address or echoed_page(answer))
    return facts._replace(ways=ways[:MAX_WAYS], likeliest=likeliest, is_placed=is_placed)


def _leaves(sent: Submission, guess: Guess, answer: Answered) -> bool:
    following = moved_on(sent, guess.paging, answer)
    return not (following and following.body)


def _ways(sent: Submission, guesses: list[Guess], answer: Answered) -> list[Way]:
    ways: dict[Submission, Way] = {}
    for paging, is_new in guesses:
        following = moved_on(sent, paging, answer)
        # Only a scroll's cursor stays the same from page to page.
        if following and (following != sent or (paging[0].by == "stated" and answer.length)):
            ways.setdefault(following, Way(following, paging, is_new))
    return list(ways.values())


def _from_zero(sent: Submission, way: Way, answer: Answered) -> list[Way]:
    """If pages count from 0, asking for page 2 would silently skip one."""
    move = way.paging[0]
    if not (way.is_guess and move.by == "add" and move.start == 1):
        return []
    return _ways(sent, [Guess((move._replace(start=0),), True)], answer)


class _Position:
    """Where a page stands in its list, by the numbers of the request and of the answer."""

    def __init__(self, asked: Asked, answer: Answered, paging: Paging) -> None:
        def first(*found: object) -> int | None:
            values = (getattr(one, "value", None) for one in found)
            return next((value for value in values if value is not None), None)

        names = {fact.name for fact in answer.facts}
        self._length = length = answer.length
        self._page = page = first(asked.page, echoed_page(answer))
        self._pages = first(answer.numbered(_PAGES))
        self._size = first(answer.numbered(SIZE), asked.size)
        self._offset = offset = first(asked.offset, None if page else answer.numbered(OFFSET))
        total = answer.total
        # "count" may be the page's own.
        self._is_all = total == length
        is_sure = total and (total > length or any(map(_SURE_TOTAL.fullmatch, names)))
        self._total = total if is_sure and (total or 0) >= length else None
        starts = [move.start for move in paging if move.by == "add"]
        self._base = 0 if page == 0 or 0 in starts or "nbpages" in names else 1
        if offset is not None:
            self.skipped = offset - (length > 1 and offset % length == 1)
        else:
            self.skipped = (page - self._base) * length if page else 0

    def is_last(self, names_a_next: bool) -> bool:
        if self._pages and self._page is not None and not names_a_next:
            return self._page - self._base + 1 >= self._pages
        if self._total is None:
            return False
        ends = {self.skipped + self._length}
        if self._page and self._size and self._offset is None and self._length < self._size:
            ends |= {(self._page - base) * self._size + self._length for base in (0, 1)}
        if names_a_next:
            return self._total in ends and self.skipped > 0
        return self._total in ends or self._total < min(ends)

    @property
    def is_short_of_the_end(self) -> bool:
        return self._total is not None or (self._pages or 0) > 1

    @property
    def may_be_full(self) -> bool:
        """A server may give fewer than were asked for, but then a round number."""
        length = self._length
        is_paged = self._page is not None and self._size is None
        return is_paged or length == self._size or length in _SIZES or length % 5 == 0

    @property
    def is_short_page(self) -> bool:
        is_capped = self._length % 50 == 0
        is_short = self._length < (self._size or 0) and not is_capped
        return is_short or (self._is_all and self._length != self._size)
