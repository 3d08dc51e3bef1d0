"""Telling pages from other responses, and keeping them."""

from __future__ import annotations

from typing import TypeGuard

from scrapy.http import HtmlResponse, Response, TextResponse

from harvest_core.data.responses import data_of
from harvest_core.page.document import markup_of
from harvest_core.page.limits import PageError


def to_keep(response: Response) -> Response:
    """A copy. From Scrapy 2.20, downloads wait while a few MB of its own responses are in use."""
    return response.replace()


def is_html(response: Response) -> TypeGuard[TextResponse]:
    """Tell whether a response is a page, even if its server calls it plain text."""
    return isinstance(response, HtmlResponse) or (
        isinstance(response, TextResponse)
        and (starts_with_tag(response) or markup_of(response) != response.text)
    )


def as_text(response: Response) -> TextResponse | None:
    """Scrapy takes JSON and XML of a type that it does not know for a file."""
    if isinstance(response, TextResponse):
        return response
    is_text = response.body[:100].lstrip().startswith((b"{", b"[", b"<?xml"))
    return response.replace(cls=TextResponse) if is_text else None


def is_data(response: Response) -> bool:
    """Whether it is JSON or a feed, however malformed."""
    try:
        return (text := as_text(response)) is not None and data_of(text) is not None
    except PageError:
        return True


def starts_with_tag(response: TextResponse) -> bool:
    return response.text.lstrip().startswith("<")
