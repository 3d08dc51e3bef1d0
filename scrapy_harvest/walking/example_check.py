"""Looking for the example among the rows, where the scout has not met it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from harvest_core.page.folding import fold
from scrapy_depta.fields.examples import describe
from scrapy_depta.fields.values.shapes import is_same_value
from scrapy_harvest.site.naming import naming_field
from scrapy_harvest.walking.book import Shelf


class ExampleCheck:
    def __init__(self, example: Mapping[str, object], shelf: Shelf) -> None:
        self._example, self._shelf = example, shelf
        self._naming = naming_field(example)
        self._is_due = bool(self._naming) and not shelf.get("scout", "has_example")

    def see(self, row: Mapping[str, Any], url: str) -> None:
        example, naming = self._example, self._naming
        if not self._is_due or fold(str(row.get(naming) or "")) != fold(str(example[naming])):
            return
        other = {
            name: its for name, its in example.items() if not is_same_value(its, row.get(name))
        }
        if other:
            text = f"The row from {url} lacks {describe(other, row.values())}. Check the example."
            self._shelf.put("scout", "example differs", text)
        else:
            self._shelf.put("scout", "has_example")
            self._is_due = False
