from __future__ import annotations

from typing import TypeGuard

from scrapy.http import HtmlResponse, Response


def is_page(response: Response) -> TypeGuard[HtmlResponse]:
    """Tell whether a response is HTML with something in it, and no error."""
    is_html = isinstance(response, HtmlResponse) and response.status < 300
    return is_html and bool(response.body) and not response.body.isspace()
