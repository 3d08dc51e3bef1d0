"""The links that can be followed. Scrapy's extractor would drop the others uncounted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from scrapy.linkextractors import IGNORED_EXTENSIONS
from scrapy.utils.response import get_base_url
from scrapy.utils.url import strip_url, url_has_any_extension
from w3lib.url import safe_url_string

from harvest_core.page.document import selector_of

if TYPE_CHECKING:
    from scrapy.http import HtmlResponse

_FILE_EXTENSIONS = [f".{extension}" for extension in IGNORED_EXTENSIONS]


@dataclass(frozen=True)
class Links:
    pages: tuple[str, ...]
    skipped: int
    """Those that are malformed, or name a file such as a PDF or an image."""


def names_a_file(url: str) -> bool:
    return url_has_any_extension(url, _FILE_EXTENSIONS)


def links_on(response: HtmlResponse) -> Links:
    try:
        base = get_base_url(response)
    except ValueError:
        base = response.url
    pages: dict[str, None] = {}
    skipped = 0
    for href in dict.fromkeys(selector_of(response).xpath("//a/@href | //area/@href").getall()):
        try:
            url = safe_url_string(urljoin(base, href.strip()), response.encoding)
            url = strip_url(url, strip_default_port=False)  # of its password and its fragment
        except ValueError:
            skipped += 1
            continue
        if names_a_file(url):
            skipped += 1
        else:
            pages[url] = None
    return Links(tuple(pages), skipped)
