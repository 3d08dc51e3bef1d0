"""The asks that are under way, and what their pages without rows mean.

Such a page is not taken for "no results" on sight. The first time its wording appears, a query
known to have rows is asked again, and then the same query. Only if the first still has its rows and
the second is still blank is that wording the site's way to say "nothing". If the known query comes
back blank too, and stays so, we are blocked.
"""

from __future__ import annotations

from decimal import Decimal

from .answers import Answer, Ask, Blank, Cursor, Failure, Page
from .fields import Query, Span
from .tasks import Promise, Tasks

MAX_FAILURES_IN_A_ROW = 12
MAX_WORDINGS_TRIED = 3
#: Tries of a known query. A blank page may be a short outage; a failure has had its retries.
TRIES_WHILE_BLANK = 12
TRIES_WHILE_FAILING = 2


class Asking:
    def __init__(self, tasks: Tasks) -> None:
        self.outbox: dict[str, Ask] = {}
        self.answered = 0
        self.stopped: str | None = None
        self.known_good: Query | None = None
        self.margins: dict[str, tuple[Decimal, Decimal]] = {}
        """For ranges that leave out an end, how far beyond each end to ask."""
        self.left_open: dict[str, str] = {}
        """For choices that must be sent, the option that was found to filter nothing."""
        self._tasks = tasks
        self._awaited: dict[Ask, Promise[Answer]] = {}
        self._trials: dict[str, Promise[Answer]] = {}
        self._empty_wordings: set[str] = set()
        self._lapsed_wordings: set[str] = set()
        self._asked = self._failures_in_a_row = 0

    @property
    def is_flaky(self) -> bool:
        """Whether the site has said "nothing" of a page that then had rows."""
        return not self._lapsed_wordings.isdisjoint(self._empty_wordings)

    def forget_wordings(self) -> None:
        self._empty_wordings.clear()

    def deliver(self, ask: Ask, answer: Answer) -> None:
        self.answered += 1
        self.outbox.pop(ask.key, None)
        self._tasks.keep(self._awaited.pop(ask), answer)

    def fetch(
        self, query: Query, cursor: Cursor | None, *, recheck: bool = False, patience: int = 0
    ) -> Promise[Answer]:
        self._asked += 1
        ask = Ask(self._asked, self._as_sent(query), cursor, recheck, patience)
        self.outbox[ask.key] = ask
        self._awaited[ask] = Promise()
        return self._awaited[ask]

    def _as_sent(self, query: Query) -> Query:
        for name, term in query.terms:
            if isinstance(term, Span) and name in self.margins:
                below, above = self.margins[name]
                low = None if term.low is None else term.low - below if below else term.low
                query = query.where(
                    name, Span(low, None if term.high is None else term.high + above)
                )
        for name, value in self.left_open.items():
            query = query if query.fixes(name) else query.where(name, (value,))
        return query

    async def explain(
        self, query: Query, cursor: Cursor | None, blank: Blank, tries: int
    ) -> Answer:
        """What the page really holds. A trusted wording is asked for `tries` more times."""
        if trial := self._trials.get(blank.wording):
            await trial
        for _ in range(tries if blank.wording in self._empty_wordings else 0):
            again = await self._again(query, cursor, blank)
            if not isinstance(again, Blank):
                return again
            blank = again
        if blank.wording in self._empty_wordings:
            return blank
        self._trials[blank.wording] = self._tasks.spawn(self._try_wording(query, cursor, blank))
        return await self._trials[blank.wording]

    async def _try_wording(self, query: Query, cursor: Cursor | None, blank: Blank) -> Answer:
        for _ in range(MAX_WORDINGS_TRIED):
            if not await self._site_answers():
                return Failure("blocked")
            again = await self._again(query, cursor, blank)
            if not isinstance(again, Blank):
                return again
            if again == blank or again.wording in self._empty_wordings:
                self._empty_wordings.add(again.wording)
                return again
            blank = again
        return Failure("the page has no rows, and says something else each time")

    async def _again(self, query: Query, cursor: Cursor | None, blank: Blank) -> Answer:
        again = await self.fetch(query, cursor, recheck=True)
        if isinstance(again, Page) and again.rows:
            self._lapsed_wordings.add(blank.wording)
        return again

    async def note_outcome(self, *, failed: bool) -> None:
        self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0
        if self._failures_in_a_row == MAX_FAILURES_IN_A_ROW and await self._site_answers():
            self._failures_in_a_row = 0

    async def _site_answers(self) -> bool:
        if self.known_good is None:
            return True
        for attempt in range(TRIES_WHILE_BLANK):
            answer = await self.fetch(self.known_good, None, recheck=True, patience=attempt)
            if isinstance(answer, Page):
                return True
            if isinstance(answer, Failure) and attempt + 1 >= TRIES_WHILE_FAILING:
                break
        self.stopped = "The site stopped answering: a search that had results now has none."
        return False
