"""The secrets of a visit to a form: its cookies, and the random text in its hidden inputs.

They are taken out of the links in items. What belongs to a record stays, or its link would not
open: what tells it apart, a signature with all that it signs, and a token that differs by row.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_plus

from harvest_core.crawl.redaction import Redaction, headers_of
from harvest_core.secrets import (
    cookies_in,
    is_of_the_visit,
    is_secret_name,
    may_be_token,
    without_secrets,
)

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_deepweb.planning import Row
    from scrapy_deepweb.storage.ledger import Ledger

_ADDRESS = re.compile(r"(https?://[^\s?#]*)(?:\?([^\s#]*))?(#\S*)?")
_SIGNATURE = re.compile(r"(?i).*signature|sig")


class Tokens:
    """One form's. A parameter that has held a token is known by name, in later runs too."""

    def __init__(self, crawler: Crawler, ledger: Ledger) -> None:
        self._redaction = Redaction.of(crawler)
        self._ledger = ledger
        self._values: set[str] = set()
        self._parameters: set[str] = set(ledger.recall("token_parameters") or ())
        self._of_records: set[str] = set(ledger.recall("record_parameters") or ())

    def note_visit(self, form_page: Response, hidden_values: Iterable[str]) -> None:
        headers = [*headers_of(form_page), *headers_of(form_page.request or form_page)]
        cookies = [value for header in headers for _, value in cookies_in(*header)]
        values = [*cookies, *map(unquote_plus, cookies), *hidden_values]
        self._values.update(filter(may_be_token, values))
        self._redaction.note_form(values)

    def note_rows(self, rows: Sequence[Row]) -> None:
        """Learn from a page which tokens are each record's own."""
        first: dict[tuple[str, str], str] = {}
        for column, cell in (pair for row in rows for pair in row.cells.items()):
            found = _ADDRESS.fullmatch(cell) if isinstance(cell, str) else None
            for name, _, value in (pair.partition("=") for pair in _pairs(found)):
                if first.setdefault((column, name), value) != value and _is_secret(name):
                    self._of_records.add(name)
        if self._of_records:
            self._ledger.note("record_parameters", sorted(self._of_records))

    def clean(self, text: str) -> str:
        return self._redaction.clean(text)

    def public(self, row: dict[str, Any]) -> dict[str, Any]:
        """The row without the tokens in its links. May raise what the ledger does."""
        # What tells records apart is no token, though it be named `sid`.
        own = _names(_ADDRESS.fullmatch(row["_id"]))
        return {name: self._public(cell, own) for name, cell in row.items()}

    def _public(self, cell: Any, own: set[str]) -> Any:
        if isinstance(cell, list):
            return [self._public(part, own) for part in cell]
        if not isinstance(cell, str) or not (found := _ADDRESS.fullmatch(cell)):
            return cell
        names = _names(found)
        of_record = names if any(map(_SIGNATURE.fullmatch, names)) else names & self._of_records
        own = own | {name for name in of_record if not is_of_the_visit(name)}
        query = "&".join(pair for pair in _pairs(found) if not self._holds_token(pair, own))
        return without_secrets(found[1]) + (query and f"?{query}") + without_secrets(found[3] or "")

    def _holds_token(self, pair: str, own: set[str]) -> bool:
        name, _, value = pair.partition("=")
        if name not in self._parameters and self._values & {value, unquote_plus(value)}:
            self._parameters.add(name)
            self._ledger.note("token_parameters", sorted(self._parameters))
        if name in self._parameters and may_be_token(value):
            return True
        return bool(value) and name not in own and _is_secret(name)


def _is_secret(name: str) -> bool:
    return is_secret_name(unquote_plus(name))


def _pairs(address: re.Match[str] | None) -> list[str]:
    return address[2].split("&") if address and address[2] else []


def _names(address: re.Match[str] | None) -> set[str]:
    return {pair.partition("=")[0] for pair in _pairs(address)}
