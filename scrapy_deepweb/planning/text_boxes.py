"""Finding out how a bare text box matches, by typing in what the rows show.

A value is typed whole, to find the column. Then pieces of it are: if its tail finds rows, the box
matches anywhere; if its start does, prefixes; if one of its words does, words; else whole values.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from harvest_core.rows.records import Cells

from .cell_values import TextColumn, plain, text_columns
from .fields import Match

MAX_COLUMNS_TRIED = 8
MIN_MATCHING = 0.9  # the rest differ in letters that the site takes for the same


async def probe_box(
    sample: Sequence[Cells], search: Callable[[str], Awaitable[list[Cells]]]
) -> tuple[Match, TextColumn] | None:
    """How the box matches, and which column. `search` gives the first rows for a text."""
    for column in text_columns(sample)[:MAX_COLUMNS_TRIED]:
        verbatim = replace(column, verbatim=True)
        seen = Counter(
            text for cells in sample if column.read(cells) and (text := verbatim.read(cells))
        )
        value = max(seen, key=lambda text: (text.isascii(), len(text.split()) > 1, seen[text]))
        rows = await search(value)
        if not _mostly([_mentions(cells, value) for cells in rows]):
            continue
        if not any(verbatim.read(cells) == value for cells in rows):
            continue
        if rows == sample[: len(rows)] and await search(f"{value}qzx"):
            return None  # the same rows, whatever is typed
        match = await _how(column, value, search)
        return match, verbatim if match.needs_values else column
    return None


async def _how(
    column: TextColumn, value: str, search: Callable[[str], Awaitable[list[Cells]]]
) -> Match:
    async def finds_longer(piece: str) -> list[str]:
        texts = [column.read(cells) or "" for cells in await search(piece)] if piece else []
        return texts if any(text != plain(piece) for text in texts) else []

    def start_with(texts: list[str], piece: str) -> bool:
        return _mostly([text.startswith(plain(piece)) for text in texts])

    words = value.split()
    for piece in dict.fromkeys((value[1:].strip(), words[-1])):
        if piece != value and (texts := await finds_longer(piece)) and not start_with(texts, piece):
            return Match.ANYWHERE if await finds_longer(plain(value)[0]) else Match.WORD
    if texts := await finds_longer(initial := plain(value)[0]):
        return Match.PREFIX if start_with(texts, initial) else Match.ANYWHERE
    return Match.WORD if len(words) > 1 and await finds_longer(words[0]) else Match.EXACT


def _mentions(cells: Cells, value: str) -> bool:
    """In any cell, since one box often searches several columns."""
    texts = plain(" ".join(str(cell) for cell in cells.values() if cell is not None))
    return all(word in texts for word in plain(value).split())


def _mostly(checks: list[bool]) -> bool:
    return sum(checks) > MIN_MATCHING * len(checks)
