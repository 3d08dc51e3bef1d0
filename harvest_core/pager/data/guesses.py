"""The pagings that a request and its answer suggest. Only trying one shows that it is right."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from harvest_core.data.values import Json
from harvest_core.pager.data.answers import Answered, Fact, bare, is_nothing, number_in
from harvest_core.pager.data.paging import Move, Paging, moved_on
from harvest_core.pager.parameters import Place, body_kind, is_graphql, parameters_of
from harvest_core.pager.submission import Submission

PAGE = re.compile(
    r"(cur|curr|current|active)?(page|pg|pagina|seite|strona|sayfa)(no|nr|num|number|index|idx)?"
    r"|p|pn|paged|current"
)
OFFSET = re.compile(
    r"[a-z]*offset|(idisplay)?start(at|row|index|record|position|from)?|skip(count)?|from"
    r"|first(result|row|record)"
)
SIZE = re.compile(
    r"(page)?(limit|size|length)|[a-z]*perpage|rows|take|top|first|num|max(results|records|items)"
    r"|resultrecordcount"
)
_END_OF_RANGE = re.compile(r"(end|stop|to)(row|index)?")
_CURSOR = re.compile(
    r"[a-z]*(cursor(mark)?|marker|continuation(token)?|after(id|key)?|startkey)|scrollid|bookmark"
    r"|(next|page|nextpage|pagination|resumption)(token|key)|next|offset"
)
_BOUND = re.compile(
    r"[a-z]*(after|before|cursor)[a-z]*|since|until|(since|until|max|min|last|from)id"
)
_DECLARED = re.compile(r"(\w+)\s*:\s*\$(\w+)")
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.|~-]{5,}")
_YEARS = range(1900, 2100)
#: What APIs call the start of a page, by what they call its size.
_BESIDE_SIZE = {
    "limit": "offset page skip", "size": "page from", "rows": "start page", "take": "skip",
    "top": "skip", "resultrecordcount": "resultOffset", "maxresults": "startAt startIndex",
    "pagesize": "page pageNumber", "count": "offset start",
}  # fmt: skip


class Guess(NamedTuple):
    paging: Paging
    is_new: bool
    """Whether it takes a parameter that the request did not have for it."""


class Parameter(NamedTuple):
    place: Place
    name: str
    value: Json


class Asked:
    """A request's parameters, by what they are for."""

    def __init__(self, sent: Submission, within: Place = ()) -> None:
        """`within` is the list's place in the answer, which tells its request in a batch."""
        values = parameters_of(sent)
        is_in_body = sent.body == b"{}" or any(at[0] in ("form", "json") for at in values)
        self.home: Place = (body_kind(sent),) if is_in_body else ("query",)
        self.all = [Parameter(at, _name_of(at, values), value) for at, value in values.items()]
        is_declared = False
        for place, text in values.items():
            if is_graphql(place[-1], text):
                is_declared, self.home = True, (*place[:-1], "variables")
                for argument, variable in _DECLARED.findall(text):
                    at = (*self.home, variable)
                    self.all.append(Parameter(at, bare(argument), values.get(at)))
            elif "variables" in place:
                self.home = place[: place.index("variables") + 1]
        batch = [step for step in within if isinstance(step, int)][:1]
        self.all.sort(key=lambda p: [s for s in p.place[1:3] if isinstance(s, int)][:1] != batch)
        self.page, self.offset, self.size = map(self.numbered, (PAGE, OFFSET, SIZE))
        self.size = self.size or self.numbered(re.compile("count|last"))
        if self.offset and self.offset.value in _YEARS and not self.size:
            self.offset = None if self.offset.name in ("from", "start") else self.offset
        if self.size and self.size.place[0] != "path":
            self.home = self.size.place[:-1]
        #: A GraphQL variable that the query does not declare does nothing.
        self.takes_more = not (is_declared and self.home[-1] == "variables")

    def numbered(self, names: re.Pattern[str]) -> Parameter | None:
        """Its value is None if it is declared or sent blank."""
        found = [
            one._replace(value=number_in(one.value))
            for one in self.named(names)
            if number_in(one.value) is not None or one.value in (None, "")
        ]
        return min(found, key=lambda one: one.value is None, default=None)

    def named(self, names: re.Pattern[str]) -> list[Parameter]:
        return [one for one in self.all if names.fullmatch(one.name)]

    def place_for(self, name: str) -> Place:
        """Where a parameter of this name is, or would be."""
        own = (one.place for one in self.all if bare(one.place[-1]) == bare(name))
        return next(own, (*self.home, name))


def _name_of(place: Place, values: dict[Place, Json]) -> str:
    if place[0] == "path":  # /page/2
        return bare(values.get(("path", int(place[1]) - 1), "")) + "no"
    *outer, name = (bare(step) for step in place if isinstance(step, str))
    return f"page{name}" if outer[-1:] == ["page"] and name in ("number", "index") else name


def stated_guesses(asked: Asked, answer: Answered, *, backwards: bool) -> Iterator[Guess]:
    """From what the answer names as next."""
    if answer.address:
        yield Guess((Move("address"),), False)
    for whole in answer.facts:  # the next request's parameters, together
        is_set = re.fullmatch("continue|next(page)?(params|parameters|query)?", whole.name)
        if is_set and isinstance(whole.value, dict) and whole.value and not answer.address:
            moves = (
                Move("stated", asked.place_for(k), None, (*whole.path, k)) for k in whole.value
            )
            yield Guess(tuple(moves), False)
    for fact in answer.facts:  # next_max_id is for max_id
        rest = fact.name.removeprefix("next")
        own = [one for one in asked.all if one.name == rest != fact.name]
        if own and number_in(fact.value) is not None and not is_nothing(fact.value):
            yield _copying(fact, own[0].place, is_new=False)
    if not (cursor := answer.cursor):
        return
    places = [one.place for one in asked.named(re.compile("before") if backwards else _CURSOR)]
    if number_in(cursor.value) is not None and re.fullmatch("next(page|offset)?", cursor.name):
        if number_in(cursor.value) == 2 and cursor.name != "nextoffset" and not places:
            return  # a page's number, for which there are better names
        places += (one.place for one in (asked.offset, asked.page) if one)
    for place in places[:1]:
        yield _copying(cursor, _whole(place, cursor.value), is_new=False)
    if not places and asked.takes_more:
        for name in _names_for(cursor):
            yield _copying(cursor, asked.place_for(name), is_new=True)


def _copying(fact: Fact, place: Place, *, is_new: bool) -> Guess:
    return Guess((Move("stated", place, None, fact.path),), is_new)


def _whole(place: Place, value: Json) -> Place:
    return place[:-1] if isinstance(value, list) and isinstance(place[-1], int) else place


def _names_for(cursor: Fact) -> list[str]:
    rest = re.sub(r"(?i)^_?(next[_-]?)?", "", cursor.key)
    rest = rest[:1].lower() + rest[1:] if cursor.key[0].islower() else rest
    if cursor.name == "lastevaluatedkey":
        return [cursor.key, "ExclusiveStartKey"]
    if cursor.name == "endcursor":
        return ["after", "cursor"]
    if cursor.name == "nexttoken":
        return [cursor.key, "pagination_token", rest]
    if not rest and number_in(cursor.value) is not None:
        return ["offset", "cursor", "start"]
    return [rest or "cursor", cursor.key, "cursor", "after", "start_cursor"]


def own_guesses(asked: Asked, answer: Answered) -> Iterator[Guess]:
    """From the parameters that the request has."""
    if page := asked.page:
        echo = answer.numbered(PAGE)
        start = page.value if page.value is not None else echo.value if echo else 1
        counting = [Move("add", page.place, start)]
        if asked.offset and asked.offset.value is not None:  # some sites send both
            counting.append(Move("rows", asked.offset.place, asked.offset.value))
        yield Guess(tuple(counting), False)
    if offset := asked.offset:
        end, start = asked.numbered(_END_OF_RANGE), offset.value or 0
        amount = (asked.size and asked.size.value) or start or 1
        moves = [Move("rows", one.place, one.value, (), amount) for one in (offset, end) if one]
        if not end or 0 <= (end.value or 0) - start - answer.length + 1 <= 1:
            yield Guess(tuple(moves), False)
    last, records = answer.last, answer.listed.records if answer.listed else []
    for bound in asked.named(_BOUND):
        is_blank = is_nothing(bound.value)
        keys = [("sort",), ("cursor",), ("id",), ("_id",)][bound.name != "searchafter" :]
        fields = [*keys, *(at for at in last if not is_blank and _is_bounded(at, bound, records))]
        for field in fields:
            if field in last and (is_blank or _are_alike(bound, last[field])):
                yield Guess((Move("last", _whole(bound.place, last[field]), None, field),), False)
                break


def _is_bounded(field: Place, bound: Parameter, records: list[dict[str, Json]]) -> bool:
    """Whether the records move away from the bound in this field, so that it only narrows."""
    values = [str(bound.value), *(str(record.get(str(field[0]))) for record in records)]
    is_upper = bool(re.search("before|until|max", bound.name))
    return len(field) == 1 < len(set(values[1:])) and values == sorted(values, reverse=is_upper)


def _are_alike(bound: Parameter, value: Json) -> bool:
    """Whether the value could be the parameter's next."""
    old, new = str(bound.value), str(value)
    if isinstance(value, list):
        return isinstance(bound.place[-1], int)
    if old.isdecimal() or new.isdecimal():
        return (old + new).isdecimal() and (len(old) > 8) == (len(new) > 8)
    return len(old) == len(new) and old[0].isdigit() == new[0].isdigit()


def new_guesses(asked: Asked, answer: Answered, *, is_likely: bool) -> Iterator[Guess]:
    """Parameters to add. The answer often calls its own place by their names."""
    if not asked.takes_more:
        return
    page, offset = echoed_page(answer), answer.numbered(OFFSET)
    if page:
        is_its_name = page.parent != "pageable" and re.match("pag|seite|strona", page.name)
        for name in (page.key, "page") if is_its_name else ("page", page.key):
            yield Guess((Move("add", asked.place_for(name), page.value),), True)
    if offset:
        yield Guess((Move("rows", asked.place_for(offset.key), offset.value),), True)
    size = str(asked.size.place[-1]) if asked.size else ""
    names = _BESIDE_SIZE.get(bare(size), "").split()
    names = [size[0] * (size[0] in "$_") + name for name in names]
    if size.startswith("page["):
        names = ["page[offset]" if "limit" in size else "page[number]"]
    if any(fact.name == "exceededtransferlimit" for fact in answer.facts):
        names = ["resultOffset"]
    rarer = ("starting_after", "start", "skip") if is_likely else ()
    for name in (*names, "page", "offset", *rarer):
        place = asked.place_for(name)
        if name == "starting_after":
            if answer.has_more and ("id",) in answer.last:
                yield Guess((Move("last", place, None, ("id",)),), True)
        elif all(one.place != place for one in asked.all):
            is_page = PAGE.fullmatch(bare(name))
            yield Guess((Move("add", place, 1) if is_page else Move("rows", place, 0),), True)
    if answer.listed and answer.listed.path[:1] == ("hits",) and ("sort",) in answer.last:
        yield Guess((Move("last", asked.place_for("search_after"), None, ("sort",)),), True)


def echoed_guesses(sent: Submission, asked: Asked, answer: Answered) -> Iterator[Guess]:
    """Under any name: the one address like the request's, or a parameter's new value."""
    own = [fact for fact in answer.addresses if _is_one_change_away(sent, fact, answer)]
    if len(own) == 1:
        yield Guess((Move("address", source=own[0].path),), True)
    for fact in filter(_may_be_cursor, answer.facts):
        for one in asked.all:
            if one.name == fact.name and one.value != fact.value:
                yield _copying(fact, one.place, is_new=True)


def _is_one_change_away(sent: Submission, fact: Fact, answer: Answered) -> bool:
    following = moved_on(sent, (Move("address", source=fact.path),), answer)
    before, after = parameters_of(sent), parameters_of(following or sent)
    changed = [at for at in {*before, *after} if before.get(at) != after.get(at)]
    return len(changed) == 1 and changed[0][0] == "query" and changed[0] in after


def _may_be_cursor(fact: Fact) -> bool:
    is_named_otherwise = re.search("id$|time|date|tag|version|prev|At$", fact.key)
    is_opaque = isinstance(fact.value, str) and _OPAQUE.fullmatch(fact.value)
    return bool(is_opaque and not is_named_otherwise)


def unnamed_guesses(asked: Asked, answer: Answered) -> Iterator[Guess]:
    """Under any name, a parameter that is 0 or 1 may be the page, and an opaque text the cursor."""
    for fact in islice(filter(_may_be_cursor, answer.facts), asked.takes_more):
        yield _copying(fact, asked.place_for(fact.key), is_new=True)
    for place, _, value in asked.all:
        # Only a total tells such a parameter from a filter.
        if (start := number_in(value)) in (0, 1) and place[0] != "path" and answer.total:
            yield Guess((Move("add", place, start),), True)


def echoed_page(answer: Answered) -> Fact | None:
    has_pages = any(fact.name == "totalpages" for fact in answer.facts)
    return answer.numbered(PAGE) or (answer.numbered(re.compile("number")) if has_pages else None)
