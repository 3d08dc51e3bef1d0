"""scrapy deepweb FORM_URL"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from scrapy_depta.support.command import HarvestCommand

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider
    from scrapy.crawler import Crawler

EXIT_NOT_COMPLETE = 3


class Command(HarvestCommand):
    addon = "scrapy_deepweb.Addon"

    def syntax(self) -> str:
        return "[options] FORM_URL"

    def short_desc(self) -> str:
        return "Get every record behind a search form"

    def long_desc(self) -> str:
        return (
            "Get every record behind the search form on a page, also when the site shows only "
            "its top results. Exits 3 if the verdict on coverage is incomplete or unknown."
        )

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_deepweb.spider import DeepWebSpider

        if len(args) > 1:
            raise UsageError("Give one FORM_URL")
        return DeepWebSpider, {"name": "deepweb", "form_url": args[0]}

    def progress(self, stats: dict[str, Any]) -> str:
        verdict = stats.get("deepweb/verdict")
        return super().progress(stats) + (f"; verdict: {verdict}" if verdict else "")

    def conclude(self, crawler: Crawler) -> int:
        from scrapy_deepweb.planning import Verdict

        verdict = crawler.stats.get_value("deepweb/verdict") if crawler.stats else None
        return 0 if verdict and Verdict(verdict).is_success else EXIT_NOT_COMPLETE
