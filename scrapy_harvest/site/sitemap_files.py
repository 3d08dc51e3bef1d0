"""A sitemap's file as its addresses and their dates."""

from __future__ import annotations

import gzip
import zlib
from io import BytesIO
from urllib.parse import urljoin

from lxml import etree

from scrapy_harvest.site.web import Miss, Sitemap

#: The protocol allows 50 MB.
MAX_SITEMAP_BYTES = 64 * 2**20
_GZIP = b"\x1f\x8b"
_NONE = Miss("it is no sitemap", bar="file")


def read_sitemap_file(body: bytes, url: str) -> Sitemap | Miss:
    try:
        if body.startswith(_GZIP):
            body = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_SITEMAP_BYTES + 1)
        if len(body) > MAX_SITEMAP_BYTES:
            return Miss(f"it has more than {MAX_SITEMAP_BYTES // 2**20} MB")
        if (body := body.removeprefix(b"\xef\xbb\xbf").strip()).startswith(b"http"):
            return Sitemap(False, body.decode(errors="replace").split())
        root = etree.fromstring(body, etree.XMLParser(recover=True, resolve_entities=False))
    except (OSError, EOFError, zlib.error):
        return Miss("it is damaged")
    except etree.XMLSyntaxError:
        return _NONE
    kind = "" if root is None else str(root.tag).rpartition("}")[2]
    if kind not in ("urlset", "sitemapindex"):
        return _NONE
    entries = [
        (urljoin(url, place), (entry.findtext("{*}lastmod") or "").strip())
        for entry in root.iterchildren("{*}*")
        if (place := (entry.findtext("{*}loc") or "").strip())
    ]
    dates = {place: date for place, date in entries if date}
    return Sitemap(kind == "sitemapindex", [place for place, _ in entries], dates)
