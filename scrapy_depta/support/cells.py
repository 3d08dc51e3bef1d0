"""Reading a CSV feed back."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

from harvest_core.crawl.cells import MAX_CELL_CHARACTERS, decode_cell


def read_csv(
    path: str | Path, *, encoding: str = "utf-8-sig", **dialect: Any
) -> list[dict[str, Any]]:
    """Read a CSV feed of ours back into rows, with lists restored and escapes removed."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with Path(path).open(encoding=encoding, newline="") as file:
        rows = (map(decode_cell, row) for row in csv.reader(file, **dialect) if row)
        columns = list(next(rows, ()))
        return [dict(zip(columns, row, strict=False)) for row in rows]
