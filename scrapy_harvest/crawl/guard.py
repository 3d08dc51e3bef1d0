"""The downloader middleware that keeps a redirect from leading the job to a login or a logout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy.exceptions import IgnoreRequest

from scrapy_harvest.site.harm import is_a_door

if TYPE_CHECKING:
    from scrapy import Request

GUARDED = "harvest_guarded"


class Barred(IgnoreRequest):
    pass


class GuardMiddleware:
    def process_request(self, request: Request) -> None:
        earlier = request.meta.get("redirect_urls")
        is_led_there = earlier and not is_a_door(earlier[0])  # an article may be called "Login"
        if is_led_there and GUARDED in request.meta and is_a_door(request.url):
            raise Barred("it leads to a page for signing in. --cookies can send a login's")
