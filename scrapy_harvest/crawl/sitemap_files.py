"""A sitemap's file as its addresses."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urljoin

from scrapy.utils.gz import gunzip, gzip_magic_number
from scrapy.utils.sitemap import Sitemap as XmlSitemap

from scrapy_harvest.site.web import Miss, Sitemap

if TYPE_CHECKING:
    from scrapy.http import Response

#: The protocol allows 50 MB.
MAX_SITEMAP_BYTES = 64 * 2**20
_NONE = Miss("it is no sitemap", bar="file")


def read_sitemap_file(response: Response) -> Sitemap | Miss:
    try:
        body = response.body
        body = (
            gunzip(body, max_size=MAX_SITEMAP_BYTES) if gzip_magic_number(response) else body
        ).strip()
        if body.startswith((b"http://", b"https://")):
            return Sitemap(False, body.decode(errors="replace").split())
        found = XmlSitemap(body)
        if found.type not in ("urlset", "sitemapindex"):
            return _NONE
        urls = [urljoin(response.url, entry["loc"]) for entry in found]
    except Exception:  # lxml, gzip and the limit each have errors of their own
        return _NONE
    return Sitemap(found.type == "sitemapindex", urls)
