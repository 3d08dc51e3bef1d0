"""Finding the parts of a link that are not the record's own: a place, a category, a search's id.

A row with the text of a known record and another link is that record, or a look-alike. The parts in
which the two links differ are left out of all keys if what remains still tells the records apart,
and if two of these signs agree:

- Other records have the same parts in their links.
- What remains has a number that no other record's link has.
- One link is the other behind more folders, or the parts numbered the rows of the first page.
- Most of the known records on the page have come with another link, or none ever with the same.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import TypeAlias
from urllib.parse import parse_qsl, urlsplit

from harvest_core.rows.identity import FRAGMENT, Identity, counts_up
from harvest_core.secrets import without_path_session

from .sightings import MAX_ALIKE, Pair, Sighting

#: A parameter's name, or the number of steps in a path and the place of one.
Part: TypeAlias = str | tuple[int, int]
Parts: TypeAlias = frozenset[Part]

_WITH_DIGIT = re.compile(r"(?<![^\W_])[^\W\d_]*\d[^\W_]*")


class LinkParts:
    """`sample` is the register's own list of the first records."""

    def __init__(self, sample: Sequence[Sighting]) -> None:
        self._sample = sample
        self._telling: set[Parts] = set()
        self._suspected: set[Parts] = set()
        self._has_left_out = self._has_failed = False

    @property
    def are_in_doubt(self) -> bool:
        return self._has_failed or bool(self._suspected)

    def learn(
        self,
        identity: Identity,
        pairs: Sequence[Pair],
        page: Sequence[Sighting],
        earlier: Container[str],
        *,
        is_habit: bool,
        has_met_again: bool,
    ) -> Identity:
        """`earlier` has the ids on the pages of this list before this one."""
        if self._has_left_out:  # look-alikes on one page, whose links differ in those parts alone
            keys = {(one.key, one.texts) for one in page}
            self._has_failed |= len(keys) < len({(one.link, one.texts) for one in page})
        by_parts: defaultdict[Parts, list[Pair]] = defaultdict(list)
        for pair in pairs:
            by_parts[_differing(identity, pair)].append(pair)
        before = identity
        for parts, group in by_parts.items():
            if parts in self._telling:
                continue
            trial = _without(identity, parts)
            is_numbered = self._share_a_number(group)
            # Two rows of one list are one record only if its order shifts, and their place with it.
            is_listed_twice = all(old.id in earlier for _, old in group) and not (
                is_numbered and any(_WITH_DIGIT.search(v) for v in _values(group[0][0], parts))
            )
            if is_listed_twice or not self._tells_apart(trial, group, page, is_numbered):
                self._telling.add(parts)
                self._suspected.discard(parts)
                continue
            is_common = self._are_common(parts, group, page)
            is_shaped = all(map(_is_in_a_folder, group)) or self._number_the_rows(parts)
            if is_common + is_numbered + is_shaped + (is_habit or not has_met_again) > 1:
                identity, self._has_left_out = trial, True
                self._suspected.discard(parts)
            elif is_common or is_habit:
                self._suspected.add(parts)
        if is_habit and identity is before and not self._has_failed:  # as in /item/17-place-3
            shared = {frozenset(_numbers(new) & _numbers(old)) for new, old in pairs}
            self._has_failed = len(shared) == len(pairs) and self._share_a_number(pairs)
        return identity

    def _tells_apart(
        self, trial: Identity, group: Sequence[Pair], page: Sequence[Sighting], is_numbered: bool
    ) -> bool:
        if any(trial.key_of(new.link) != trial.key_of(old.link) for new, old in group):
            return False
        for records in (self._sample, page):
            keys = {one.key: (trial.key_of(one.link), one) for one in records}.values()
            if len({(key, one.page, one.texts) for key, one in keys}) < len(keys):
                return False  # look-alikes that stood on one page
            variants = len({(key, one.texts) for key, one in keys}) - len(dict(keys))
            if variants > (MAX_ALIKE * len(keys) if is_numbered else 0):
                return False
        return True

    def _share_a_number(self, pairs: Sequence[Pair]) -> bool:
        """For most of them: a place in one link may equal the id in another."""
        records = {*self._sample, *(old for _, old in pairs)}
        named = {(n, next(filter(None, o.texts), "")) for o in records for n in _numbers(o)}
        owners = Counter(number for number, _ in named)  # variants have one name
        have = [any(owners[n] == 1 for n in _numbers(new) & _numbers(old)) for new, old in pairs]
        return 2 * sum(have) >= len(have)

    def _number_the_rows(self, parts: Parts) -> bool:
        first_page = [one for one in self._sample if one.page == self._sample[0].page]
        return counts_up([_last_number(" ".join(_values(one, parts))) for one in first_page])

    def _are_common(self, parts: Parts, group: Sequence[Pair], page: Sequence[Sighting]) -> bool:
        uses = Counter(value for one in (*self._sample, *page) for value in _values(one, parts))
        return any(
            all(uses[value] > 1 for value in _values(new, parts) or _values(old, parts))
            for new, old in group
        )


def without_places(identity: Identity, links: Sequence[str | None]) -> Identity:
    """Leave out a last step that numbers the rows, where a step before it has each record's id."""
    paths = [_steps(link) for link in links]
    if len(set(map(len, paths))) != 1:
        return identity
    *others, last = (list(map(_last_number, steps)) for steps in zip(*paths, strict=True))
    has_ids = any(len(set(ids) - {""}) > (1 - MAX_ALIKE) * len(ids) for ids in others)
    if has_ids and counts_up(last) and not any(map(counts_up, others)):
        return _without(identity, [(len(others) + 1, len(others))])
    return identity


def _without(identity: Identity, parts: Iterable[Part]) -> Identity:
    names = {part: False for part in parts if isinstance(part, str)}
    steps = {part for part in parts if not isinstance(part, str)}
    return replace(
        identity,
        parameters={**identity.parameters, **names},
        steps=tuple(sorted({*identity.steps, *steps})),
    )


def _differing(identity: Identity, pair: Pair) -> Parts:
    new, old = (_parts(one.link) for one in pair)
    steps, old_steps = (_steps(one.link) for one in pair)
    parts = {part for part in {*new, *old} if new.get(part) != old.get(part)}
    if len(steps) != len(old_steps):
        for at, old_at, length in SequenceMatcher(None, steps, old_steps).get_matching_blocks():
            parts -= {(len(steps), at + n) for n in range(length)}
            parts -= {(len(old_steps), old_at + n) for n in range(length)}
    left_out = {*identity.steps, *(name for name, kept in identity.parameters.items() if not kept)}
    return frozenset(parts - left_out)


def _is_in_a_folder(pair: Pair) -> bool:
    short, long = sorted((_steps(one.link)[1:] for one in pair), key=len)
    return 0 < len(short) < len(long) and long[-len(short) :] == short


def _steps(link: str | None) -> list[str]:
    return urlsplit(without_path_session(link or "")).path.split("/")


def _parts(link: str | None) -> dict[Part, str]:
    address, steps = urlsplit(link or ""), _steps(link)
    parts: dict[Part, str] = {(len(steps), at): step for at, step in enumerate(steps)}
    parts.update(parse_qsl(address.query, keep_blank_values=True))
    return parts | {FRAGMENT: address.fragment} if address.fragment else parts


def _values(sighting: Sighting, parts: Parts) -> list[str]:
    return [value for part, value in _parts(sighting.link).items() if part in parts]


def _last_number(text: str) -> str:
    return "".join(re.findall(r"\d+", text)[-1:])


def _numbers(sighting: Sighting) -> set[str]:
    return set(_WITH_DIGIT.findall(sighting.key or ""))
