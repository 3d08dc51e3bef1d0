"""scrapy harvest URL..."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from harvest_core.crawl.command import (
    FIELDS,
    LINK_FILTERS,
    RECURRING,
    HarvestCommand,
    Option,
    coverage_option,
)
from harvest_core.crawl.stats import requests_in
from harvest_core.phrases import counted

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider


class Command(HarvestCommand):
    addon = "scrapy_harvest.addon.SpiderAddon"
    options = (
        FIELDS,
        Option(
            "example",
            "HARVEST_EXAMPLE",
            "JSON",
            "one record, as a JSON object; or NAME=VALUE, which may be repeated",
            repeats=True,
        ),
        Option("plan", "HARVEST_PLAN", "", "scout the site, show what was found, and stop"),
        Option("recipe", "HARVEST_RECIPE", "FILE", "keep what is learnt in this JSON file"),
        Option(
            "max-requests",
            "HARVEST_MAX_REQUESTS",
            "N",
            "stop after N requests, not counting a browser's own",
        ),
        Option("typed", "DEPTA_TYPED", "", "give numbers, prices and dates as such, not as text"),
        Option("render", "DEPTA_RENDER", "", "open every page in a browser, not only where needed"),
        *LINK_FILTERS,
        *RECURRING,
        coverage_option("HARVEST_COVERAGE_FILE"),
    )

    def syntax(self) -> str:
        return "[options] URL..."

    def short_desc(self) -> str:
        return "Get every record of a site, in your columns"

    def long_desc(self) -> str:
        return (
            "Get every record of each site from its home page, or of the part of a site that a URL "
            "names. Exits 3 if the verdict is incomplete or unknown."
        )

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_harvest.crawl.spider import HarvestSpider

        return HarvestSpider, {"name": "harvest", "start_urls": args}

    def progress(self, stats: dict[str, Any]) -> str:
        requests = counted(max(requests_in(stats), 0), "request")
        if not (stats.get("harvest/scouted") or stats.get("harvest/rows")):
            return f"Scouting: {requests}"
        line = f"{counted(stats.get('harvest/rows', 0), 'row')} from {requests}"
        left = stats.get("harvest/requests_left")
        return f"{line}; {counted(left, 'page')} waiting" if left else line
