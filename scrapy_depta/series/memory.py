"""What the pages of a crawl leave for one another, on whichever worker they are read."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from harvest_core.rows.identity import Identity
from harvest_core.rows.repeats import digest

if TYPE_CHECKING:
    from harvest_core.rows.repeats import Claim
    from scrapy_depta.tables import Table

#: Rows enough to tell which column is a record's own.
SAMPLE = 500


class Memory:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self._identities: dict[object, Identity] = {}

    def first(self, topic: str, key: object, value: object = None) -> Any:
        """The first JSON value that was given for a key, or None. With no value, it only asks."""
        (text,) = self.claim([(digest(topic, key), "" if value is None else json.dumps(value))])
        return json.loads(text) if text else None

    def identity(self, table: Table, url: str) -> Identity:
        """What tells apart the records of this layout, as learnt on its first page."""
        address = urlsplit(url)
        layout = address.netloc, table.template.place, table.columns[0]
        echoes = dict(parse_qsl(address.query))
        if layout not in self._identities:
            distinct = list({str(row): row for row in table.rows[:SAMPLE]}.values())
            learnt = asdict(Identity.learn(distinct, table.identifying_kinds, echoes))
            self._identities[layout] = Identity(**self.first("identity", layout, learnt))
        self._identities[layout] = self._identities[layout].seeing(table.rows, echoes)
        return self._identities[layout]
