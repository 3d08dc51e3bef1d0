"""Where each field comes from, once that is settled."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

from scrapy_depta.fields.parts import trimmed

_SURE = 1.5  # the score from which a match is more than a guess


class Pick(NamedTuple):
    source: str
    trim: str = ""


@dataclass(frozen=True)
class FieldMap:
    #: For each field, in the user's order. The first pick that has a value gives it.
    picks: Mapping[str, tuple[Pick, ...]]
    #: The fields that the user has settled, by an example or an edit. They are not matched again.
    fixed: frozenset[str] = frozenset()
    #: For a field with no pick, the sources that came closest, best first, each with a value.
    nearest: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)
    #: For a field with a pick, how sure the match was, if it was made in this run.
    scores: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def guessed(self) -> set[str]:
        return {name for name, score in self.scores.items() if score < _SURE} - self.fixed

    @property
    def settled(self) -> set[str]:
        """Those that are fixed to a source."""
        return {name for name in self.fixed if self.picks.get(name)}

    @property
    def missing(self) -> list[str]:
        return [name for name, picks in self.picks.items() if not picks]

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(pick.source for picks in self.picks.values() for pick in picks))

    def with_fields(self, names: Mapping[str, str]) -> FieldMap:
        """Only these fields, each under its new name."""
        fixed = frozenset(new for old, new in names.items() if old in self.fixed)
        return FieldMap({new: self.picks[old] for old, new in names.items()}, fixed)

    def with_sources(self, names: Mapping[str, str], among: Container[str]) -> FieldMap:
        """Of the sources `among` those, only these stay, each under its new name."""
        picks = {
            name: tuple(
                pick._replace(source=names.get(pick.source, pick.source))
                for pick in its
                if pick.source in names or pick.source not in among
            )
            for name, its in self.picks.items()
        }
        return replace(self, picks=picks)

    def untrimmed(self) -> FieldMap:
        return FieldMap({n: tuple(Pick(p.source) for p in its) for n, its in self.picks.items()})

    def read(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of a record, which has a value for each source."""
        return {name: value for name, (_, value) in self._found(record).items()}

    def sources_in(self, record: Mapping[str, Any]) -> dict[str, str]:
        """For each field that the record has, the source that gives it."""
        found = self._found(record)
        return {name: source for name, (source, value) in found.items() if value is not None}

    def _found(self, record: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
        found = {name: _first(picks, record) for name, picks in self.picks.items()}
        for name, other in self._borrowing:
            if found[other] == found[name]:
                found[other] = "", None
        return found

    @cached_property
    def _borrowing(self) -> list[tuple[str, str]]:
        """A field that falls back on another's source takes the value: a sole price is not old."""
        pairs = permutations(((n, its) for n, its in self.picks.items() if n not in self.fixed), 2)
        return [(a, b) for (a, own), (b, its) in pairs if len(its) == 1 and its[0] in own[1:]]


def _first(picks: tuple[Pick, ...], record: Mapping[str, Any]) -> tuple[str, Any]:
    for source, trim in picks:
        if (value := trimmed(record.get(source), trim)) is not None:
            return source, value
    return "", None
