"""Keeping each column a text or a list for a whole crawl.

The first row with a value decides, since rows that have gone out cannot be changed. Where a column
of texts later meets several values, a column of lists appears beside it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from harvest_core.page.words import unique_name


class ColumnTypes:
    """The arguments are an earlier run's `decisions`."""

    def __init__(
        self, is_list: Mapping[str, Any] = {}, list_columns: Mapping[str, Any] = {}
    ) -> None:
        self._is_list: dict[str, bool] = dict(is_list)
        self._list_columns: dict[str, str] = dict(list_columns)

    @property
    def decisions(self) -> list[dict[str, Any]]:
        return [self._is_list, self._list_columns]

    def conform(self, row: dict[str, Any]) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for name, value in row.items():
            is_list = isinstance(value, list)
            has_type = value is not None and value != []
            if has_type and self._is_list.setdefault(name, is_list) != is_list:
                cells[name] = _as_one(value) if is_list else [value]
                if is_list and len(value) > 1 and name not in self._list_columns:
                    self._list_columns[name] = unique_name(f"{name}_list", {*row, *self._is_list})
            else:
                cells[name] = value
            if name in self._list_columns:
                cells[self._list_columns[name]] = value if is_list or not has_type else [value]
        return cells


def _as_one(values: list[Any]) -> Any:
    """Texts on lines of their own. An address has to stay one, so it is the first."""
    if len(values) == 1 or str(values[0]).startswith(("http://", "https://", "file://")):
        return values[0]
    return "\n".join(map(str, values))
