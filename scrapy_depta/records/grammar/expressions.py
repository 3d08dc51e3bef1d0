"""Regular expressions over numbered symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Chain:
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Repeat:
    """One or more."""

    part: Expression


@dataclass(frozen=True)
class Maybe:
    part: Expression


Expression = int | Chain | Choice | Repeat | Maybe
EMPTY = Chain(())


def links_of(expression: Expression) -> tuple[Expression, ...]:
    return expression.parts if isinstance(expression, Chain) else (expression,)


def chain(parts: Iterable[Expression]) -> Expression:
    links = tuple(link for part in parts for link in links_of(part))
    return links[0] if len(links) == 1 else Chain(links)


def choice(parts: Iterable[Expression]) -> Expression:
    options: dict[Expression, None] = {}
    for part in parts:
        if isinstance(part, Maybe):
            options[EMPTY], part = None, part.part
        options.update(dict.fromkeys(part.parts if isinstance(part, Choice) else (part,)))
    filled = tuple(option for option in options if option != EMPTY)
    if not filled:
        return EMPTY
    whole = filled[0] if len(filled) == 1 else Choice(filled)
    return Maybe(whole) if EMPTY in options else whole


def repeat(part: Expression) -> Expression:
    return part if isinstance(part, Repeat) else Repeat(part)


def symbols(expression: Expression) -> set[int]:
    if isinstance(expression, int):
        return {expression}
    if isinstance(expression, Repeat | Maybe):
        return symbols(expression.part)
    return set().union(*map(symbols, expression.parts))


def repeated(expression: Expression) -> set[int]:
    """The symbols that may come again and again."""
    if isinstance(expression, int):
        return set()
    if isinstance(expression, Repeat | Maybe):
        return (symbols if isinstance(expression, Repeat) else repeated)(expression.part)
    return set().union(*map(repeated, expression.parts))


def mandatory(expression: Expression) -> set[int]:
    """The symbols that every matching sequence has."""
    if isinstance(expression, int):
        return {expression}
    if isinstance(expression, Repeat | Maybe):
        return mandatory(expression.part) if isinstance(expression, Repeat) else set()
    parts = [mandatory(part) for part in expression.parts]
    return set().union(*parts) if isinstance(expression, Chain) else set.intersection(*parts)


def render(expression: Expression, name: Callable[[int], str]) -> str:
    """In the notation of a DTD."""
    if isinstance(expression, int):
        return name(expression)
    if isinstance(expression, Repeat):
        return render(expression.part, name) + "+"
    if isinstance(expression, Maybe):
        part = expression.part
        return (
            render(part.part, name) + "*" if isinstance(part, Repeat) else render(part, name) + "?"
        )
    separator = ", " if isinstance(expression, Chain) else " | "
    return f"({separator.join(render(part, name) for part in expression.parts)})"
