"""Fields that the user declares, for a search with no HTML form, such as a JSON API."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harvest_core.errors import HintError

from ..planning import Choice, Field, Option, Query, Range, Span, Text, write_end
from .hints import AS_GIVEN, Hints

QueryValue = str | tuple[str, ...] | tuple[str | None, str | None]


def build_fields(declared: Mapping[str, object], hints: Hints | None = None) -> list[Field]:
    """Each name maps to its options (a list, or labels by value), "range", "dates" or "text"."""
    hints = hints or Hints()
    hints.check_controls(declared)
    fields: list[Field] = []
    for name, kind in declared.items():
        fixed = hints.fixed.get(name, ())
        if len(fixed) > 1:
            fields.append(Choice(name, tuple(Option(v, v) for v in fixed), required=True))
        elif not fixed and hints.kinds.get(name) != "ignore":
            fields.append(_field(name, hints.options.get(name, kind)))
    return fields


def query_values(
    fields: Sequence[Field], query: Query, hints: Hints | None = None
) -> dict[str, QueryValue]:
    """What to ask for, by name: a value, or a range's two ends with None for an open one."""
    hints = hints or Hints()
    values: dict[str, QueryValue] = dict(hints.any_values)
    for name, fixed in hints.fixed.items():
        values[name.removeprefix(AS_GIVEN)] = fixed[0] if len(fixed) == 1 else fixed
    for field in fields:
        term = dict(query.terms).get(field.name)
        if isinstance(field, Range) and isinstance(term, Span):
            low, high = (write_end(field, end) or None for end in (term.low, term.high))
            values[field.name] = (low, high)
        elif isinstance(term, tuple):
            values[field.name] = term if isinstance(field, Choice) and field.multiple else term[0]
        elif isinstance(term, str):
            values[field.name] = term
    return values


def _field(name: str, kind: object) -> Field:
    if isinstance(kind, Field):
        return kind
    if kind in ("range", "dates"):
        return Range(name, dates=kind == "dates")
    if kind == "text":
        return Text(name)
    if isinstance(kind, Mapping) and kind:
        return Choice(name, tuple(Option(str(value), str(label)) for value, label in kind.items()))
    if isinstance(kind, list | tuple | range) and kind:
        return Choice(name, tuple(Option(str(value), str(value)) for value in kind))
    raise HintError(f'{name} must be a list of options, "range", "dates" or "text", not {kind!r}')
