"""A mapping of fields as JSON that a user can edit.

A field has its source, or `{"from": source, "part": trim}`, or a list of these to try in turn.
`null` is a field that has not been found, and `false` one that is not to be looked for.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.parts import check_trim
from scrapy_depta.tables.template import is_spare


def dump_mapping(mapping: FieldMap) -> dict[str, Any]:
    fields = {
        name: _dump_picks(picks) if picks else False if name in mapping.fixed else None
        for name, picks in mapping.picks.items()
    }
    return {"fields": fields, "fixed": sorted(mapping.fixed)}


def _dump_picks(picks: tuple[Pick, ...]) -> Any:
    written = [{"from": one.source, "part": one.trim} if one.trim else one.source for one in picks]
    return written if len(written) > 1 else written[0]


def load_mapping(data: object) -> FieldMap:
    """Raises `ValueError`."""
    if not isinstance(data, Mapping) or not isinstance(fields := data.get("fields"), Mapping):
        raise ValueError('"fields" must be an object, with a line for each field')
    if not isinstance(fixed := data.get("fixed"), list):
        raise ValueError('its "fixed" is missing or malformed')
    picks = {name: _load_picks(name, value) for name, value in fields.items()}
    return FieldMap(picks, frozenset(n for n in fields if n in fixed or fields[n] is False))


def _load_picks(name: str, value: object) -> tuple[Pick, ...]:
    if value is None or value is False:
        return ()
    return tuple(_load_pick(name, one) for one in (value if isinstance(value, list) else [value]))


def _load_pick(name: str, value: object) -> Pick:
    keys = value if isinstance(value, Mapping) else {"from": value}
    source, trim = keys.get("from"), keys.get("part", "")
    if not (isinstance(source, str) and isinstance(trim, str)) or keys.keys() - {"from", "part"}:
        shown = json.dumps(value, ensure_ascii=False)
        raise ValueError(f'the field {name!r} needs a source, or "from" and "part", not {shown}')
    try:
        check_trim(trim)
    except ValueError as error:
        raise ValueError(f"in the field {name!r}, {error}") from None
    return Pick(source, trim)


def edited(learnt: FieldMap | None, fields: object, names: Mapping[str, str] | None) -> FieldMap:
    """The mapping as the user has left it. What was edited is fixed.

    `names` has, for each column that the user has kept, its name now. Raises `ValueError`.
    """
    learnt, now = learnt or FieldMap({}), load_mapping({"fields": fields, "fixed": []})
    changed = {name for name, picks in now.picks.items() if picks != learnt.picks.get(name, ())}
    picks = dict(now.picks)
    if names is not None:
        names = {source: source for source in now.sources if is_spare(source)} | dict(names)
        for name in picks.keys() - changed:
            kept = (pick for pick in picks[name] if pick.source in names)
            picks[name] = tuple(pick._replace(source=names[pick.source]) for pick in kept)
        for name in sorted(changed):
            if lost := [pick.source for pick in picks[name] if pick.source not in names.values()]:
                raise ValueError(f'the field {name!r} is from {lost[0]!r}, which "columns" lacks')
    return FieldMap(picks, now.fixed | {name for name in changed | learnt.fixed if picks.get(name)})
