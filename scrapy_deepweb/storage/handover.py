"""What a visit to a form hands on to the next: how to name its records, and the planner's memory.

It waits in the spider's keep. A new visit copies it into its own ledger before the first answer, so
that a replay starts from the same memory even after the keep has a newer one.
"""

from __future__ import annotations

import json
from decimal import Decimal
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.state import StateError, state_errors
from harvest_core.plain import Form, Serialiser

from ..planning import Memory, Planner, Query, Span, Term
from ..planning.memory import Part

if TYPE_CHECKING:
    from harvest_core.crawl.team import Team

    from ..sources import Hints
    from .ledger import Ledger

_TOPIC, _MEMORY = "deepweb", "memory"
_OF_THE_SITE = ("token_parameters", "record_parameters")


class Handover:
    """Any method may raise `STORE_ERRORS`."""

    def __init__(self, team: Team, form: str, hints: Hints, ledger: Ledger) -> None:
        self._team, self._ledger, self._key = team, ledger, json.dumps(form)
        # A fixed value may be a secret, and the keep is never cleared.
        self._job = sha256(json.dumps(hints.to_dict(), sort_keys=True).encode()).hexdigest()

    def take(self) -> None:
        if self._ledger.position or not self._team.has_keep:
            return
        with state_errors():
            kept = json.loads(self._team.keep.text(_TOPIC, self._key) or "{}")
        for name in kept if kept.pop("job", None) == self._job else _OF_THE_SITE:
            if self._ledger.recall(name) is None:
                self._ledger.note(name, kept.get(name))

    def memory(self) -> Memory | None:
        """The one that this visit began with."""
        stored = self._ledger.recall(_MEMORY)
        return load_memory(stored) if stored else None

    def leave(self, planner: Planner) -> None:
        """After a mere plan, or if the site was down, the keep stays as it was."""
        if not (self._team.has_keep and (memory := planner.memory())):
            return
        notes = naming_notes(self._ledger, is_same_job=True)
        notes |= {"job": self._job, _MEMORY: dump_memory(memory)}
        with state_errors():
            self._team.keep.put(_TOPIC, {self._key: json.dumps(notes)})
            self._team.keep.commit()


def naming_notes(ledger: Ledger, *, is_same_job: bool) -> dict[str, Any]:
    """What gives records the same ids, columns and links in the next visit."""
    notes = {name: ledger.recall(name) for name in _OF_THE_SITE}
    if is_same_job:
        notes["earlier_reader"] = ledger.recall("reader") or ledger.recall("earlier_reader")
    return notes


def dump_memory(memory: Memory) -> Any:
    return _MEMORIES.dump(memory)


def load_memory(data: Any) -> Memory | None:
    """None if it cannot be read: it only saves requests."""
    try:
        return _MEMORIES.load(Memory, data)
    except (StateError, ArithmeticError, TypeError, KeyError):
        return None


def _dump_term(term: Term) -> Any:
    if isinstance(term, Span):
        return {end: str(value) for end, value in vars(term).items() if value is not None}
    return term


def _load_term(data: Any) -> Term:
    if isinstance(data, dict):
        return Span(**{end: Decimal(value) for end, value in data.items()})
    return data if isinstance(data, str) else tuple(data)


_MEMORIES = Serialiser(
    StateError,
    {
        Decimal: Form(str, str, Decimal),
        Part: Form(
            Any,
            lambda part: [_dump_term(part.term), part.size],
            lambda pair: Part(_load_term(pair[0]), pair[1]),
        ),
        Query: Form(
            Any,
            lambda query: [[name, _dump_term(term)] for name, term in query.terms],
            lambda pairs: Query(tuple((name, _load_term(term)) for name, term in pairs)),
        ),
    },
)
