"""What the scout has found, as text for a terminal or a log."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harvest_core.phrases import clipped, counted, printable
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.scouting.scout import Scouted
from scrapy_harvest.walking.walk import Pass

SAMPLE_ROWS = 3
_VALUE_LENGTH, _LINE_LENGTH = 40, 200


def describe_plan(site: str, scouted: Scouted) -> str:
    recipe = scouted.recipe
    lines = [f"Site: {site}", f"Fields: {', '.join(recipe.fields)}"]
    where = f"pages at {', '.join(recipe.pages.addresses)}" if recipe.pages else "rows of a list"
    lines.append(f"Records: {where}")
    lines.append("Ways in, of which the later ones check the first:")
    for number, way in enumerate(recipe.ways, 1):
        notes = [f"about {counted(way.records, 'record')}"] * bool(way.records)
        notes += ["in a browser"] * way.render + [f"view ?{view}" for view in way.views]
        lines.append(
            f"  {number}. {Pass('', way).in_words()}{': ' * bool(notes)}{'; '.join(notes)}"
        )
    first = recipe.ways[0]
    amount = f"{'at least' if first.by is By.SEARCH else 'about'} {first.requests:,}"
    lines.append(f"Requests: {amount if first.records else 'no estimate'}")
    if scouted.rows:
        lines += ["Sample rows:", *_rows(scouted.rows)]
    lines += (f"Doubt: {doubt}" for doubt in scouted.doubts)
    return "\n".join(map(printable, lines))


def describe_kinds(site: str, scouted: Scouted) -> str:
    lines = [f"Kinds of record at {site} (the first is taken; --fields or --example chooses):"]
    for label, size, rows in scouted.kinds:
        lines += [f"{label}: about {counted(size, 'record')}", *_rows(rows)]
    return "\n".join(map(printable, [*lines, ""]))


def _rows(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for row in rows[:SAMPLE_ROWS]:
        cells = (f"{name}: {_short(value)}" for name, value in row.items() if value is not None)
        yield _short(f"  {' | '.join(cells)}", _LINE_LENGTH)


def _short(value: object, length: int = _VALUE_LENGTH) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    text = "/" + text.split("/", 3)[-1] if text.startswith(("http://", "https://")) else text
    return clipped(text, length)
