"""Giving Scrapy's jar the cookies that the browser has gained."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from harvest_core.crawl.redaction import Redaction

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from harvest_core.rendering.traffic import Traffic


async def hand_to_scrapy(crawler: Crawler, traffic: Traffic) -> None:
    """As if each cookie's host had set it in an answer to Scrapy."""
    jars = None if traffic.offline else crawler.get_downloader_middleware(CookiesMiddleware)
    if jars is None or traffic.page is None:
        return
    meta = {key: traffic.request.meta.get(key) for key in ("cookiejar", "dont_merge_cookies")}
    for cookie in await traffic.page.context.cookies():
        name, value, domain = cookie["name"], cookie["value"], cookie["domain"]
        if (name, value) in traffic.given_cookies:
            continue
        line = f"{name}={value}; Path={cookie['path']}"
        line += f"; Domain={domain}" * domain.startswith(".") + "; Secure" * cookie["secure"]
        Redaction.of(crawler).note_header("Set-Cookie", line)
        url = f"https://{domain.lstrip('.')}/"
        jars.process_response(Request(url, meta=meta), Response(url, headers={"Set-Cookie": line}))
