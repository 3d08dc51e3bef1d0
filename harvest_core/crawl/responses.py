"""Telling pages from other responses."""

from __future__ import annotations

from typing import TypeGuard

from scrapy.http import HtmlResponse, Response, TextResponse


def is_html(response: Response) -> TypeGuard[TextResponse]:
    """Tell whether a response is a page, even if its server calls it plain text."""
    return isinstance(response, HtmlResponse) or (
        isinstance(response, TextResponse) and starts_with_tag(response)
    )


def starts_with_tag(response: TextResponse) -> bool:
    return response.text.lstrip().startswith("<")
