"""What an answer says around its list: where the list goes on, where it stands, and if it ends."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import getitem
from typing import NamedTuple

from harvest_core.data.lists import RecordList
from harvest_core.data.totals import stated_total
from harvest_core.data.values import Data, Json, Path

_LEVELS, _DEPTH, _MOST_FACTS, _MOST_LINKS = 4, 3, 400, 30
_NEXT = re.compile(
    r"(odata|hydra)?next(page|records?|results?)?(url|uri|link|href|path)?|nextid|older(url|link)"
)
_BESIDE_NEXT = re.compile(r"(hydra)?(prev|previous|first|last)(page)?(url|uri|link|href)?")
_ADDRESS = re.compile(r"(https?://|[/?])\S+|[\w./-]+\?\S+=\S*")
_CURSOR = re.compile(
    r"next(page)?(cursor(mark)?|(continuation)?token|key|marker|[a-z]*id|offset)?|endcursor"
    r"|(page|pagination|continuation|resumption)(token|key|cursor)|(ms)?continuation|scrollid"
    r"|(search)?after(cursor|key)?|lastevaluatedkey|lastcursor|cursor|bookmark|marker|offset"
)
_MORE = re.compile(
    r"(has|is|can)?(load)?(more|next)(pages?|results?|items|records|rows|data)?(available|exists)?"
    r"|(is)?truncated|exceededtransferlimit"
)
_END = re.compile(r"(is)?(last(page)?|end|done|finished)|endof[a-z]+|nomore[a-z]*")
_OF_PAGING = re.compile(r"meta.*|pag.*|links?|cursors?|info")
_PAGING_HEADER = re.compile(
    r"(?:x-)?(?:wp-|pagination-)?(.*(?:next|total|more|page|cursor|continu).*)"
)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATION = re.compile(r"""(?i);\s*rel\s*=\s*(?:"([^"]*)"|'?([\w-]+))""")
_BACKWARDS = {
    "haspreviouspage": "hasnextpage", "startcursor": "endcursor", "hasnextpage": "", "endcursor": ""
}  # fmt: skip


class Fact(NamedTuple):
    path: Path
    name: str
    parent: str
    """Both names are as `bare` gives them."""
    value: Json

    @property
    def key(self) -> str:
        """As the site spells it."""
        return str(self.path[-1])


def bare(name: object) -> str:
    """The same for `page_size`, `pageSize` and `page[size]`."""
    return re.sub(r"[\W_]", "", str(name).lower())


def number_in(value: Json) -> int | None:
    text = str(value) if isinstance(value, int | str) else ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def value_at(value: Json, path: Path) -> Json:
    """None if there is no such place."""
    with suppress(LookupError, TypeError):
        return reduce(getitem, path, value)
    return None


def links_in(headers: Mapping[str, str]) -> dict[str, str]:
    """The addresses in a `Link` header, by their relation."""
    links = _LINK.findall(headers.get("link", ""))
    found = ((url, _RELATION.search(rest)) for url, rest in links)
    return {r: url for url, its in found if its for r in (its[1] or its[2] or "").lower().split()}


class Answered:
    """`headers` have lower-case names. A list that is read `backwards` goes on at its start."""

    def __init__(
        self,
        data: Data | None,
        listed: RecordList | None,
        headers: Mapping[str, str],
        *,
        backwards: bool = False,
        length: int = 0,
    ) -> None:
        self.listed, self.length = listed, listed.length if listed else length
        self._value, self._path = data.value if data else None, listed.path if listed else ()
        #: The nearest to the list first.
        self.facts = [Fact(("link", r), r, "link", url) for r, url in links_in(headers).items()]
        self.facts += islice(self._around(), _MOST_FACTS)
        for name, value in headers.items():
            if found := _PAGING_HEADER.fullmatch(name):
                self.facts.append(Fact(("header", found[1]), bare(found[1]), "", value))
        if backwards:
            self.facts = [f._replace(name=_BACKWARDS.get(f.name, f.name)) for f in self.facts]

    def numbered(self, names: re.Pattern[str]) -> Fact | None:
        """The first whole number under one of these names."""
        for fact in self.facts:
            is_named = names.fullmatch(fact.name) or names.fullmatch(fact.parent + fact.name)
            is_elsewhere = _NEXT.match(fact.parent) or _BESIDE_NEXT.fullmatch(fact.parent)
            if is_named and not is_elsewhere and (number := number_in(fact.value)) is not None:
                return fact._replace(value=number)
        return None

    @property
    def total(self) -> int | None:
        """Only if it is exact."""
        if stated := self.listed and stated_total(self.listed):
            return None if stated.at_least or stated.approximate else stated.value
        fact = self.numbered(re.compile("total(count)?"))
        return fact.value if fact and fact.path[0] == "header" else None

    @property
    def has_more(self) -> bool | None:
        for fact in self.facts:
            is_asked = fact.name.startswith(("has", "is", "more"))
            flags = ("True", "False", *(("true", "false", "1", "0") if is_asked else ()))
            if not isinstance(fact.value, dict | list) and (text := str(fact.value)) in flags:
                if _MORE.fullmatch(fact.name):
                    return text in flags[::2]
                if _END.fullmatch(fact.name):
                    return text in flags[1::2]
        return None

    @property
    def address(self) -> Fact | None:
        """Of the next page, perhaps relative."""
        for fact in self.facts:
            is_link = fact.name in ("href", "url", "uri", "link", "path", "id")
            is_next = _NEXT.fullmatch(fact.parent if is_link else fact.name)
            if is_next and isinstance(fact.value, str) and _ADDRESS.fullmatch(fact.value):
                return fact
        return None

    @property
    def addresses(self) -> list[Fact]:
        """Those that stand alone, and are not called the way back or the page's own."""
        return [
            fact
            for fact in self.facts
            if isinstance(fact.value, str)
            and _ADDRESS.fullmatch(fact.value)
            and not any(isinstance(step, int) for step in fact.path)
            and not re.search("prev|first|last|self|refresh", fact.parent + fact.name)
        ]

    @property
    def cursor(self) -> Fact | None:
        """A plain `cursor` may only repeat the request's, so one that is called next goes first."""
        found = [
            fact
            for fact in self.facts
            if (_CURSOR.fullmatch(fact.name) or _CURSOR.fullmatch(fact.parent + fact.name))
            and not _BESIDE_NEXT.fullmatch(fact.parent)
            and (fact.name.endswith(("key", "after")) or not isinstance(fact.value, dict | list))
            and (fact.name != "offset" or number_in(fact.value) is None)
            and not isinstance(fact.value, bool)
        ]
        found.sort(key=lambda fact: not re.match("next|end|last", fact.name))
        best = found[0] if found else None
        return best if best and not is_nothing(best.value) and best != self.address else None

    @property
    def has_no_next(self) -> bool:
        """Whether it has a place for the next page, and nothing there."""
        named = [f for f in self.facts if _NEXT.fullmatch(f.name) or _CURSOR.fullmatch(f.name)]
        if onward := [f for f in named if re.search("next|end|last|after", f.name)]:
            return all(is_nothing(fact.value) for fact in onward)
        return not self.address and any(
            _BESIDE_NEXT.fullmatch(fact.parent if fact.name in ("href", "url") else fact.name)
            and isinstance(fact.value, str)
            and _ADDRESS.fullmatch(fact.value)
            for fact in self.facts
        )

    @property
    def last(self) -> dict[Path, Json]:
        """The values of the last record, and of its wrapper, which may have its cursor."""
        if not (self.listed and self.listed.records):
            return {}
        entries = self.value_at(self._path)
        wholes = [self.listed.records[-1], *(entries[-1:] if isinstance(entries, list) else ())]
        facts = (fact for whole in wholes for fact in self._within((), whole, "", 2))
        return {fact.path: fact.value for fact in facts}

    def value_at(self, path: Path) -> Json:
        return value_at(self._value, path)

    def _around(self) -> Iterator[Fact]:
        for end in [*range(len(self._path) - 1, -1, -1)][:_LEVELS] or [0] * (not self.listed):
            outer = self._path[:end]
            yield from self._within(outer, self.value_at(outer), "", _DEPTH)

    def _within(self, path: Path, whole: Json, parent: str, depth: int) -> Iterator[Fact]:
        if not depth or not isinstance(whole, dict | list):
            return
        parts = list(whole.items() if isinstance(whole, dict) else enumerate(whole[:_MOST_LINKS]))
        if isinstance(whole, dict):
            relations = (v for key, v in parts if bare(key) in ("rel", "relation"))
            parent = bare(next(relations, parent))
        parts = [(key, part) for key, part in parts if (*path, key) != self._path[: len(path) + 1]]
        yield from (Fact((*path, key), bare(key), parent, part) for key, part in parts)
        for key, part in parts:
            if _OF_PAGING.fullmatch(bare(key)) or not self._is_of_other_records(part):
                yield from self._within((*path, key), part, bare(key), depth - 1)

    def _is_of_other_records(self, part: Json) -> bool:
        if isinstance(part, dict):
            return bool(self._path) and isinstance(part.get(self._path[-1]), list)
        return isinstance(part, list) and any(isinstance(one, dict) for one in part[:1])


def is_nothing(value: Json) -> bool:
    return not value or value in ("0", "null", -1)
