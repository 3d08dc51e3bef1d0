"""scrapy dipre URL... --seeds FILE"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from scrapy_depta.support.command import HarvestCommand
from scrapy_depta.support.scope import check_url

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider


class Command(HarvestCommand):
    addon = "scrapy_dipre.Addon"

    def syntax(self) -> str:
        return "URL... --seeds FILE [options]"

    def short_desc(self) -> str:
        return "Crawl sites for all items like a few examples"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--seeds",
            metavar="FILE",
            help="example items, as CSV, TSV, JSON or JSON Lines (default: DIPRE_SEEDS)",
        )

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_dipre.spider import SiteSpider

        if opts.seeds:
            self.settings.set("DIPRE_SEEDS", opts.seeds, "cmdline")
        elif not self.settings["DIPRE_SEEDS"]:
            raise UsageError("give a file of example items with --seeds")
        return SiteSpider, {"start_urls": [check_url(url) for url in args]}
