"""Why little was learnt: what became of the user's seeds, and of the patterns tried."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .scoring import Rejection
from .seeds import Relation, Seed
from .store import Store, Trace

MAX_WATCHED_SEEDS = 50
MAX_SITES = 10
MAX_SENTENCES_PER_KIND = 10
MAX_QUOTED_LENGTH = 60
TELLING_LENGTH = 10
"""A shorter value stands on many pages by chance, unless it is the one that names the seed."""


class Incomplete(NamedTuple):
    seed: Seed
    missing: tuple[str, ...]
    url: str
    """The page that had most of the seed."""


@dataclass(frozen=True)
class Diagnosis:
    """Covers the user's first `MAX_WATCHED_SEEDS` seeds, and sites on which nothing was learnt."""

    fields: tuple[str, ...]
    seen: tuple[Seed, ...]
    never_seen: tuple[Seed, ...]
    incomplete: tuple[Incomplete, ...]
    rejected: tuple[Rejection, ...]

    def sentences(self) -> list[str]:
        unseen = (f"The seed {_quote(seed.values)} was never seen." for seed in self.never_seen)
        partial = (
            f"The seed {_quote(seed.values)} was seen at {url}, but without its "
            + " and ".join(f"{f} {_quote([seed.values[self.fields.index(f)]])}" for f in missing)
            + "."
            for seed, missing, url in self.incomplete
        )
        failed = (
            f"On {r.site}, {'every' if r.kind == 'any' else f'one {r.kind}'} pattern failed the "
            f"{r.test} test: {r.reason} ({r.url})."
            for r in self.rejected
        )
        return [*self._addresses(), *_first(unseen), *_first(partial), *_first(failed)]

    def _addresses(self) -> list[str]:
        fields = dict.fromkeys(
            field
            for seed, missing, _ in self.incomplete
            for field in missing
            if seed.values[self.fields.index(field)].startswith(("http://", "https://"))
        )
        return [
            f"Only a page's text is read, not the addresses of its links and images: leave {field} "
            "out of the seeds. Each item has its page in _url."
            for field in fields
        ]


def _quote(values: Iterable[str]) -> str:
    short = (v if len(v) <= MAX_QUOTED_LENGTH else v[:MAX_QUOTED_LENGTH] + "…" for v in values)
    return " / ".join(repr(value) for value in short if value)


def _first(sentences: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(sentences))
    more = len(distinct) - MAX_SENTENCES_PER_KIND
    return distinct[:MAX_SENTENCES_PER_KIND] + [f"The like holds for {more} more."] * (more > 0)


class SeedWatch:
    """Remembers, for each of the user's seeds, the page that had most of it."""

    def __init__(self, relation: Relation, store: Store) -> None:
        self._relation = relation
        self._store = store
        self._seeds = {seed.key: seed for seed in relation.seeds[:MAX_WATCHED_SEEDS]}
        self._traces = store.traces()

    def look(self, url: str, has: Callable[[str], bool]) -> None:
        """Take note of a page, given a test of whether it has a folded value."""
        for key in self._seeds:
            known = self._traces.get(key)
            if known and not known.missing:
                continue
            missing = tuple(field for field, value in enumerate(key) if value and not has(value))
            telling = any(
                len(value) >= TELLING_LENGTH or field == self._relation.naming_field
                for field, value in enumerate(key)
                if value and field not in missing
            )
            if (telling or not missing) and (
                known is None or self._gap(missing) < self._gap(known.missing)
            ):
                self._traces[key] = Trace(url, missing)
                self._store.set_trace(key, self._traces[key])

    def _gap(self, missing: tuple[int, ...]) -> tuple[bool, int]:
        return self._relation.naming_field in missing, len(missing)

    def diagnose(self) -> Diagnosis:
        fields = self._relation.fields
        traced = {
            seed: self._traces[key] for key, seed in self._seeds.items() if key in self._traces
        }
        return Diagnosis(
            fields,
            seen=tuple(seed for seed, trace in traced.items() if not trace.missing),
            never_seen=tuple(seed for seed in self._seeds.values() if seed not in traced),
            incomplete=tuple(
                Incomplete(seed, tuple(fields[field] for field in trace.missing), trace.url)
                for seed, trace in traced.items()
                if trace.missing
            ),
            rejected=tuple(self._store.rejections(MAX_SITES)),
        )
