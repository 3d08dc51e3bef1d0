"""What a response tells machines of its subject."""

from __future__ import annotations

from harvest_core.details.marked import json_ld
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.tables.content import Content


def stated_in(content: Content) -> list[Candidate]:
    values = dict(json_ld(content.document, [])) if content.document else {}
    return [
        Candidate(f"schema {name}", [value], names=[Name(name, "schema")])
        for name, value in values.items()
    ]
