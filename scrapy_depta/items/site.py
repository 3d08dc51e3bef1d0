"""Reading a site's pages of one kind in the same way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import Schema
from scrapy_depta.items.sheet import Sheet

#: So many pages, studied together, settle a mapping.
SAMPLE_PAGES = 10

Example = Mapping[str, object]


class Item(NamedTuple):
    values: dict[str, Any]  # as text, not yet converted
    sources: dict[str, str]  # of the fields that have a value
    #: False for a page that is about no record, such as an error page. Its values are all None.
    fits: bool = True


class SiteItems:
    """`mapping` is what an earlier run, or another worker, has learnt.

    With no schema, the fields are those that the pages have, and the mapping holds their names.
    """

    def __init__(self, schema: Schema | None, mapping: FieldMap | None = None) -> None:
        self._schema = schema or Schema(())
        self.mapping = mapping

    def study(self, sheets: Sequence[Sheet], examples: Sequence[Example] = ()) -> list[str]:
        """Learn from these pages, and give the examples' fields whose values no page has.

        `examples` has, for each sheet, the values that it is known to have, if any.
        """
        found: set[str] = set()
        for sheet, example in zip(sheets, [*examples, *[{}] * len(sheets)], strict=False):
            self.mapping = match(self._schema, sheet.candidates, {}, self.mapping, example)
            found |= self.mapping.fixed
        return list({name: 0 for example in examples for name in example if name not in found})

    def read(self, sheet: Sheet) -> Item:
        """A page that the mapping does not fit is matched afresh, which may extend `mapping`."""
        if self.mapping is None:
            self.study([sheet])
        assert self.mapping
        values = self.mapping.read({one.source: one.values[0] for one in sheet.candidates})
        picks = self.mapping.picks
        sources = {n: picks[n][0].source for n in values if values[n] is not None}
        return Item(values, sources, bool(sources))
