"""Making one request of several that each change one control.

Changes in different places are all made, and members that were added to a list are all added.
Where two controls write into one place, a `Joint` says how the page itself put them together.
With none, the first stands, which asks for more records and never for fewer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

from harvest_core.data.values import Json, Path, containers
from harvest_core.sequences import shared_length

_ABSENT: Json = object()
_PARTS = "\ue000parts"
_TOKEN = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Joint:
    place: Path
    whole: Json
    """What stands there, with a mark for the parts: in a text, or as a member of a list.

    None for lists that are merged member by member, and not put end to end.
    """
    between: str = ""
    head: str = ""
    tail: str = ""
    """What each text has at its ends, and the whole has only once."""

    def join(self, parts: Sequence[Json]) -> Json:
        if not isinstance(self.whole, str):
            return _spliced(self.whole, parts)
        pieces = (str(part).removeprefix(self.head).removesuffix(self.tail) for part in parts)
        return self.whole.replace(_PARTS, self.between.join(pieces))


def merge(
    base: Json, versions: Sequence[Json], joints: Sequence[Joint] = (), place: Path = ()
) -> Json:
    changed = [one for n, one in enumerate(versions) if one != base and one not in versions[:n]]
    if len(changed) > 1:
        changed = [one for one in changed if one is not _ABSENT]
    if len(changed) < 2:
        return changed[0] if changed else base
    if joint := next((one for one in joints if one.place == place and one.whole), None):
        return joint.join(changed)
    if all(isinstance(one, dict) for one in changed):
        keys = dict.fromkeys(key for one in changed for key in one)
        merged = {
            key: merge(_at(base, key), [_at(one, key) for one in changed], joints, (*place, key))
            for key in keys
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    if all(isinstance(one, list) for one in changed):
        return _merge_lists(base if isinstance(base, list) else [], changed, joints, place)
    if all(isinstance(one, str) for one in (base, *changed)):
        return _merge_texts(base, changed)
    return changed[0]


def meetings(base: Json, one: Json, other: Json, place: Path = ()) -> Iterator[Path]:
    """The innermost places that both have changed, each in its own way."""
    if base in (one, other) or one == other:
        return
    inner = [
        found
        for key in _shared_keys(one, other)
        for found in meetings(_at(base, key), one[key], other[key], (*place, key))
    ]
    yield from inner or [place]


def joints_in(base: Json, one: Json, other: Json, both: Json, place: Path = ()) -> Iterator[Joint]:
    """From the requests for two controls, and the one that the page made for both."""
    if base in (one, other) or one == other or merge(base, [one, other]) == both:
        return
    if all(isinstance(text, str) for text in (one, other, both)):
        yield from _text_joint(one, other, both, place)
        return
    for path, part in containers(both):
        if isinstance(part, list) and one in part and other in part:
            rest = [member for member in part if member not in (one, other)]
            yield Joint(place, replaced(both, path, [*rest, _PARTS]))
            return
    if isinstance(both, list) and _shared_keys(one, both) and _shared_keys(one, other):
        yield Joint(place, None)
    for key in _shared_keys(one, other):
        yield from joints_in(_at(base, key), one[key], other[key], _at(both, key), (*place, key))


def replaced(whole: Json, path: Path, part: Json) -> Json:
    if not path:
        return part
    copy = whole.copy()
    copy[path[0]] = replaced(whole[path[0]], path[1:], part)
    return copy


def same_ends(*texts: str) -> tuple[str, str]:
    """The words and signs that all the texts start with, and those that the rests end with."""
    tokens = [_TOKEN.findall(text) for text in texts]
    head = shared_length(*tokens)
    tail = len(tokens[0]) - shared_length(*(row[head:][::-1] for row in tokens))
    return "".join(tokens[0][:head]), "".join(tokens[0][tail:])


def _merge_lists(
    base: list[Json], changed: list[list[Json]], joints: Sequence[Joint], place: Path
) -> list[Json]:
    if Joint(place, None) in joints and not base:
        base = [_ABSENT] * len(changed[0])
    in_step = [one for one in changed if len(one) == len(base)]
    others = [one for one in changed if len(one) != len(base)]
    merged = []
    for index, member in enumerate(base):
        versions = [one[index] for one in in_step if one[index] != member]
        inner = (*place, index)
        is_joined = any(joint.place[: len(inner)] == inner for joint in joints)
        is_replaced = any(isinstance(v, dict) and not _shared_keys(member, v) for v in versions)
        if is_replaced and member is not _ABSENT and not is_joined:
            merged += versions  # each has taken the place of a "match all"
        elif versions or all(member in one for one in others):
            merged.append(merge(member, versions, joints, inner))
    for one in others:
        merged += [member for member in one if member not in base and member not in merged]
    return merged


def _merge_texts(base: str, changed: list[str]) -> str:
    edits = []
    for text in changed:
        head, tail = map(len, same_ends(base, text))
        edits.append((head, len(base) - tail, text[head : len(text) - tail]))
    edits.sort()
    if any(first[1] >= second[0] for first, second in pairwise(edits)):
        return changed[0]
    for start, end, text in reversed(edits):
        base = base[:start] + text + base[end:]
    return base


def _text_joint(one: str, other: str, both: str, place: Path) -> Iterator[Joint]:
    for head, tail in (("", ""), same_ends(one, other, both)):
        pieces = [text[len(head) : len(text) - len(tail)] for text in (one, other)]
        for first, second in permutations(map(re.escape, pieces)):
            if found := re.fullmatch(f"(?s)(.*?){first}(.+?){second}(.*)", both):
                yield Joint(place, found[1] + _PARTS + found[3], found[2], head, tail)
                return


def _spliced(whole: Json, parts: Sequence[Json]) -> Json:
    if isinstance(whole, dict):
        return {key: _spliced(value, parts) for key, value in whole.items()}
    if not isinstance(whole, list):
        return whole
    groups = (parts if member == _PARTS else [_spliced(member, parts)] for member in whole)
    return [member for group in groups for member in group]


def _shared_keys(one: Json, other: Json) -> list[str | int]:
    if isinstance(one, dict) and isinstance(other, dict):
        return [key for key in one if key in other]
    is_in_step = isinstance(one, list) and isinstance(other, list) and len(one) == len(other)
    return list(range(len(one))) if is_in_step else []


def _at(whole: Json, key: str | int) -> Json:
    if isinstance(whole, dict):
        return whole.get(key, _ABSENT)
    is_there = isinstance(whole, list) and isinstance(key, int) and key < len(whole)
    return whole[key] if is_there else _ABSENT
