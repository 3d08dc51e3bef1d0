"""What may tell apart the rows that come from no markup."""

from __future__ import annotations

import re
from collections.abc import Sequence

from harvest_core.rows.identity import Identity
from scrapy_depta.tables import Table

from ..planning import Cells
from .register import Register

_OWN_ID = re.compile(r"(?i)_?(object_?|uu)?id")


def register_by_id(table: Table) -> Register | None:
    """In data, a record's own id is surer than a link, or than the id of something that it has."""
    own = {column: "text" for column in table.columns if _OWN_ID.fullmatch(column)}
    identity = Identity.learn(table.rows, own, ())
    return Register(identity) if identity.column else None


def kinds_of(rows: Sequence[Cells]) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for row in rows:
        for column, cell in row.items():
            if isinstance(cell, str) and cell.startswith(("http://", "https://", "/")):
                kinds.setdefault(column, "link")
            elif cell is not None:
                kinds[column] = "text"
    return kinds
