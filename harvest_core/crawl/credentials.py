"""The user's own headers and cookies, which go to the sites given and nowhere else.

Headers are on a request only while it is being downloaded, so no redirect, queue or cache gets
them. Cookies go into Scrapy's jars, where the site can renew them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrapy import signals
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

from harvest_core.crawl.cookie_file import cookie_for, read_cookies
from harvest_core.crawl.files import read_project_file
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.scope import Scope, site_name, split_domains
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.errors import HarvestError
from harvest_core.secrets import cookies_in

if TYPE_CHECKING:
    from http.cookiejar import Cookie

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

MAX_FILE_BYTES = 2**24
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\r\n\0]*?)\s*", re.ASCII)
#: These describe one message, so a copy from a browser's request would be wrong for ours.
_OF_A_MESSAGE = {"Accept-Encoding", "Connection", "Content-Length", "Transfer-Encoding"}
_PUBLIC = re.compile(r"Accept.*|Content-Type|Host|Origin|Referer|Sec-.*|User-Agent")


class Credentials:
    """HARVEST_HEADERS and HARVEST_COOKIES."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._urls: list[str] = []
        self._domains: list[str] = []
        self._headers: dict[str, str] = {}
        self._cookies: list[Cookie] = []
        self._filled: set[object] = set()
        self._replaced: dict[Request, dict[str, list[bytes]]] = {}

    @classmethod
    def of(cls, crawler: Crawler) -> Credentials:
        return one_per_crawler(crawler, cls)

    def give_to(self, urls: Iterable[str]) -> None:
        """Name the sites, before `load`. They are otherwise those of `start_urls`."""
        self._urls += urls

    def load(self) -> None:
        """Raises `SettingError`, which quotes no value."""
        crawler, settings = self._crawler, self._crawler.settings
        headers, file = _read_headers(settings), settings["HARVEST_COOKIES"]
        if not (headers or file):
            return
        self._urls = self._urls or list(getattr(crawler.spider, "start_urls", ()))
        self._domains = split_domains(getattr(crawler.spider, "allowed_domains", None))
        if not (self._urls or self._domains):
            raise SettingError(
                "HARVEST_HEADERS and HARVEST_COOKIES go only to the spider's own sites, "
                "so it needs start_urls or allowed_domains"
            )
        hosts = sorted({urlsplit(url).hostname or "" for url in self._urls})
        self._cookies = self._read_file(str(file), [*hosts, *self._domains]) if file else []
        pairs = cookies_in("Cookie", headers.pop("Cookie", ""))
        for host in hosts or [f".{domain}" for domain in self._domains]:
            self._cookies += [cookie_for(host, name, value) for name, value in pairs if name]
        if self._cookies and not settings.getbool("COOKIES_ENABLED"):
            raise SettingError("Cookies were given, but COOKIES_ENABLED is off")
        self._headers = headers
        private = (value for name, value in headers.items() if not _PUBLIC.fullmatch(name))
        last_words = (value.rpartition(" ")[2] for value in private)  # without "Bearer"
        Redaction.of(crawler).note([*last_words, *(one.value or "" for one in self._cookies)])
        crawler.signals.connect(self._add_headers, signals.request_reached_downloader)
        crawler.signals.connect(self._take_headers, signals.request_left_downloader)

    def headers_for(self, url: str) -> dict[str, str]:
        """For the very sites given, with or without www, and never by http if given as https."""
        if not self._headers:
            return {}
        if not self._urls:
            return self._headers if Scope((), self._domains).allows(url) else {}
        site, is_secure = site_name(url), url.startswith("https:")
        given = [one for one in self._urls if is_secure or not one.startswith("https:")]
        return self._headers if site in map(site_name, given) else {}

    def fill_jar(self, request: Request) -> None:
        """Before the first request that uses a jar."""
        if not self._cookies or (key := request.meta.get("cookiejar")) in self._filled:
            return
        if not (keeper := self._crawler.get_downloader_middleware(CookiesMiddleware)):
            raise SettingError("Cookies were given, but Scrapy's CookiesMiddleware is off")
        self._filled.add(key)
        for cookie in map(copy, self._cookies):
            if "." not in cookie.domain:  # as the jar would name it
                cookie.domain += ".local"
            keeper.jars[key].set_cookie(cookie)

    def _read_file(self, name: str, hosts: list[str]) -> list[Cookie]:
        try:
            cookies = read_cookies(read_project_file(name, self._crawler.settings, MAX_FILE_BYTES))
        except (OSError, HarvestError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SettingError(f"Cannot read the cookies in {name}: {cause}") from None
        own = [one for one in cookies if any(_are_related(one.domain, host) for host in hosts)]
        if lasting := [cookie for cookie in own if not cookie.is_expired()]:
            return lasting
        cause = "only expired cookies" if own else "no cookie"
        raise SettingError(f"{name} has {cause} for {', '.join(hosts)}; log in and export it again")

    def _add_headers(self, request: Request) -> None:
        if headers := self.headers_for(request.url):
            self._replaced[request] = {name: request.headers.getlist(name) for name in headers}
            request.headers.update(headers)

    def _take_headers(self, request: Request) -> None:
        for name, values in self._replaced.pop(request, {}).items():
            request.headers.pop(name, None)
            if values:
                request.headers[name] = values


def _read_headers(settings: BaseSettings) -> dict[str, str]:
    """From a dict or a list of lines, the same as JSON, or lines in one string."""
    given = settings["HARVEST_HEADERS"] or ()
    try:
        if isinstance(given, str):
            given = json.loads(given) if given.startswith(("{", "[")) else given.splitlines()
        lines = [f"{k}: {v}" for k, v in given.items()] if isinstance(given, Mapping) else [*given]
    except (TypeError, ValueError):
        raise SettingError("HARVEST_HEADERS must be a dict, or a list of 'Name: value'") from None
    headers: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not (parts := _HEADER.fullmatch(str(line))):
            raise SettingError(f"Header {number} is not one line of the form 'Name: value'")
        name, joint = parts[1].title(), "; " if parts[1].title() == "Cookie" else ", "
        headers[name] = joint.join(filter(None, (headers.get(name), parts[2])))
    return {name: value for name, value in headers.items() if name not in _OF_A_MESSAGE}


def _are_related(domain: str, host: str) -> bool:
    """Whether a cookie is for the site, a domain above it, or a host below it."""
    domain, site = f".{domain.lstrip('.')}", f".{host.removeprefix('www.')}"
    return site.endswith(domain) or domain.endswith(site)
