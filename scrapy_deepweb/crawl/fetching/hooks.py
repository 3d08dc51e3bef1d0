"""What a spider may do in place of the form and the result reader."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter

from harvest_core.errors import HarvestError
from scrapy_deepweb.planning import Field
from scrapy_deepweb.sources import Hints, build_fields

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.http import Response

    from scrapy_depta.fields.mapping import FieldMap

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    """What `parse_results` returns when it also knows the total and the next page."""

    rows: Iterable[Any]
    total: int | None = None
    """The number of matches that the response states."""
    next_url: str | None = None
    more: bool = False
    """Whether `search_request` can ask for another page. For a pager that has no URL."""


@dataclass(frozen=True)
class Hooks:
    """What the spider has for one form. `DeepWebSpider` explains each."""

    form_request: Callable[[], Request]
    prepare_request: Callable[[Request], Request]
    search_request: Callable[[Mapping[str, Any], int], Request] | None
    parse_results: Callable[[Response], Results | Iterable[Any] | None] | None
    search_fields: Mapping[str, object] | None
    allowed_domains: Iterable[str] | str | None
    set_form_page: Callable[[Response], None]
    #: Whether the pages are opened in a browser, even without DEPTA_RENDER.
    renders: bool = False
    #: Is given the rows in their own columns, with their mapping, and then none is emitted.
    take_rows: Callable[[list[dict[str, Any]], FieldMap], Awaitable[None]] | None = None

    def declared_fields(self, hints: Hints) -> list[Field]:
        """Raises `HarvestError` or `HintError`."""
        if self.search_fields is None:
            return []
        if not self.search_request:
            raise HarvestError("A spider with search_fields needs a search_request method")
        return build_fields(self.search_fields, hints)


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """For the spider's own code, whose mistake ends one form and not the others."""
    try:
        yield
    except Exception as error:
        logger.exception("Cannot make the request for %s", what)
        cause = f"{type(error).__name__}: {error}"
        raise HarvestError(f"Cannot make the request for {what}: {cause}") from None


def as_dicts(rows: Iterable[Any]) -> list[dict[str, Any]]:
    return [dict(row) if isinstance(row, Mapping) else ItemAdapter(row).asdict() for row in rows]
