"""How one request of a list becomes the next: as a small value, and learnt from two requests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias
from urllib.parse import urljoin, urlsplit

from harvest_core.data.values import Json, Path
from harvest_core.pager.data.answers import Answered, is_nothing, number_in
from harvest_core.pager.parameters import REMOVED, Place, parameters_of, with_parameters
from harvest_core.pager.submission import Submission
from harvest_core.secrets import is_secret_name

_LONGEST_STEP = 200


class Move(NamedTuple):
    """What becomes of one parameter.

    - "add": it grows by `amount`. "rows": by the page's rows, or by `amount` if they are not known.
    - "stated": it takes the answer's value at `source`. "last": the last record's.
    - "set": it is `start` on every later page.
    - "address": the answer names the whole next address, at `source` if that is given.
    """

    by: Literal["add", "rows", "stated", "last", "set", "address"]
    place: Place = ()
    start: Json = None
    """Its value in the first request that was seen, or the one that it stands for if absent."""
    source: Path = ()
    amount: int = 1


#: Plain data, so it can ride in a request's `meta`. Empty if the paging is not known.
Paging: TypeAlias = tuple[Move, ...]


def paging_from(plain: Iterable[Sequence[Any]] | None) -> Paging:
    """From what a queue has made of one."""
    return tuple(Move(by, tuple(at), v, tuple(of), n) for by, at, v, of, n in plain or ())


def moved_on(sent: Submission, paging: Paging, answer: Answered) -> Submission | None:
    """None if the answer lacks what the next request needs."""
    if paging[0].by == "address":
        return _to_address(sent, answer, paging[0].source)
    values, stated = parameters_of(sent), {fact.path: fact.value for fact in answer.facts}
    changes: dict[Place, Json] = {}
    for by, place, start, source, amount in paging:
        old = values.get(place)
        if by in ("add", "rows"):
            number = next((n for n in map(number_in, (old, start)) if n is not None), 0)
            number += answer.length or amount if by == "rows" else amount
            changes[place] = str(number) if isinstance(old, str) else number
        elif by == "set":
            changes[place] = start
        else:
            changes[place] = (answer.last if by == "last" else stated).get(source)
    copied = [changes[move.place] for move in paging if move.by in ("stated", "last")]
    if copied and all(map(is_nothing, copied)):
        return None
    return with_parameters(sent, {at: REMOVED if v is None else v for at, v in changes.items()})


def _to_address(sent: Submission, answer: Answered, source: Path = ()) -> Submission | None:
    own_name = (fact for fact in answer.addresses if fact.path == source)
    if not (fact := next(own_name, None) if source else answer.address):
        return None
    try:
        here, there = urlsplit(sent.url), urlsplit(urljoin(sent.url, fact.value))
    except ValueError:
        return None
    if there.netloc != here.netloc:
        return Submission("GET", there.geturl())
    if here.scheme == "https":  # a server behind a proxy does not know
        there = there._replace(scheme="https")
    if there.path.rstrip("/") == here.path.rstrip("/"):
        following = replace(sent, url=there.geturl())
    else:
        following = Submission("GET", there.geturl())
    own = parameters_of(following)
    changes = {
        place: value
        for place, value in parameters_of(sent).items()
        if place[0] == "query" and place not in own and is_secret_name(str(place[-1]))
    }
    if following.body and isinstance(body := answer.value_at((*fact.path[:-1], "body")), dict):
        changes |= {("json", name): value for name, value in body.items()}
    return with_parameters(following, changes)


def paging_between(first: Submission, second: Submission, answer: Answered) -> Paging:
    """`answer` is of the answer to `first`. A change that nothing explains, as of a clock, is
    left out.
    """
    before, after = parameters_of(first), parameters_of(second)
    if (named := _to_address(first, answer)) and parameters_of(named) == after:
        return (Move("address"),)
    changed = {at: new for at, new in after.items() if str(before.get(at)) != str(new)}
    moves = [_move(at, before.get(at), new, answer) for at, new in changed.items()]
    found = tuple(filter(None, moves))
    return found if any(move.by != "set" for move in found) else ()


def _move(place: Place, old: Json, new: Json, answer: Answered) -> Move | None:
    start, number = number_in(old), number_in(new)
    stated = [f for f in answer.facts if str(f.value) == str(new) and not is_nothing(new)]
    for fact in stated:
        if number is None or fact == answer.cursor or "next" in fact.parent + fact.name:
            return Move("stated", place, old, fact.path)
    sources = [path for path, value in answer.last.items() if str(value) == str(new)]
    if number is not None:
        amount, length = number - (start or 0), answer.length
        is_id = sources and not any(w in str(place).lower() for w in ("offset", "skip", "page"))
        if amount == 1 or (start is None and number == 2 != length):
            return Move("add", place, number - 1)
        if not (is_id and place[-1] not in ("start", "from")) and amount > 1:
            if start is None and str(place[-1]).lower().endswith(("size", "limit", "per_page")):
                return Move("set", place, new)
            if amount == length or (start is None and amount == length + 1):
                return Move("rows", place, number - length, amount=length)
            if amount <= _LONGEST_STEP:
                return Move("add", place, start or 0, amount=amount)
    if sources and not is_nothing(new):
        return Move("last", place, old, sources[0])
    if stated:
        return Move("stated", place, old, stated[0].path)
    return Move("set", place, new) if old is None else None


def first_page(sent: Submission, paging: Paging, number: int = 1) -> Submission:
    """The request for a list's first page, from any of its requests.

    `number` says which page was asked for by the first of the two that taught the paging.
    """
    values = parameters_of(sent)
    changes: dict[Place, Json] = {}
    for by, place, start, _, amount in paging:
        if by in ("add", "rows"):
            first = max(0, (number_in(start) or 0) - (number - 1) * amount)
            changes[place] = str(first) if isinstance(values.get(place), str) else first
        elif by in ("stated", "last") and number == 1 and start is not None:
            changes[place] = start
        elif by in ("stated", "last"):
            is_of_an_array = place[0] != "path" and isinstance(place[-1], int)
            changes[place[:-1] if is_of_an_array else place] = REMOVED
    return with_parameters(sent, changes)
