"""What a crawl needs of a site's way to narrow its list, be it a form, links or an API."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from harvest_core.page.document import ParsedResponse
    from harvest_core.pager.submission import Submission

    from ..planning import Field, Page, Query
    from .search_form import SearchForm


class Search(Protocol):
    @property
    def fields(self) -> Sequence[Field]: ...

    @property
    def method(self) -> str: ...

    @property
    def action(self) -> str:
        """The address that is asked."""

    @property
    def form(self) -> SearchForm | None:
        """The HTML form that is a part of it, with its tokens and its buttons."""

    @property
    def opens_with_results(self) -> bool:
        """Whether a list on the start page is known to be one of results."""

    @property
    def parameters(self) -> Collection[str]:
        """The names that it sends, which a record's link may echo."""

    @property
    def captions(self) -> str:
        """The words of its controls, which a page with no results may echo."""

    @property
    def notes(self) -> Mapping[str, str]:
        """What the controls that are no fields were taken for."""

    @property
    def unused(self) -> Sequence[str]:
        """Filters that are left open and never used to narrow a search."""

    def fill(self, query: Query) -> Submission: ...

    def annotated(self, page: Page, response: ParsedResponse, query: Query) -> Page:
        """A query's first page, with what the response's own controls offer and count."""

    def refreshed(self, response: ParsedResponse) -> Search:
        """With the tokens of a newer start page. Raises `FormError` if it is not there."""
