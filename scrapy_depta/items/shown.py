"""What a page shows its readers."""

from __future__ import annotations

from harvest_core.details import read_page
from harvest_core.page.document import Document
from scrapy_depta.fields.candidates import Candidate, Name


def shown_on(document: Document) -> list[Candidate]:
    page = read_page(document)
    labelled = {field.name: field.value for field in page.fields}
    return [
        Candidate("heading", page.headings[:1] or [None], names=[Name("title", "class")]),
        *(
            Candidate(f"label {name}", [value or None], names=[Name(name, "label")])
            for name, value in labelled.items()
        ),
    ]
