"""`scrapy records`: the main list of some pages, as rows."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from w3lib.url import file_uri_to_path

from scrapy_depta.support.command import HarvestCommand, counted
from scrapy_depta.support.errors import HarvestError
from scrapy_depta.support.scope import check_url

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider


class Command(HarvestCommand):
    addon = "scrapy_depta.addon.Addon"

    def syntax(self) -> str:
        return "[options] <url or file>..."

    def short_desc(self) -> str:
        return "Extract the records of listing pages, with no selectors"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--pages",
            metavar="N",
            help="read at most N pages from each URL, or all with 0 "
            "(default: 1000, and 1 for a preview)",
        )
        parser.add_argument(
            "--base-url",
            metavar="URL",
            help="where the files were saved from, to make their links absolute",
        )

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_depta.commands.spider import RecordsSpider

        if opts.pages is not None:
            self.settings.set("DEPTA_MAX_PAGES", opts.pages, "cmdline")
        elif not self.settings.getdict("FEEDS"):
            self.settings.set("DEPTA_MAX_PAGES", 1, "command")
        # The spider reads every page itself, so a project's patterns would give each row twice.
        self.settings.set("DEPTA_URLS", None, "cmdline")
        sources = list(dict.fromkeys(map(_source, args)))
        return RecordsSpider, {
            "urls": [source for source in sources if isinstance(source, str)],
            "files": [source for source in sources if isinstance(source, Path)],
            "base_url": opts.base_url and check_url(opts.base_url),
        }

    def progress(self, stats: dict[str, Any]) -> str:
        rows = counted(stats.get("item_scraped_count", 0), "row")
        return f"{rows} from {counted(stats.get('depta/pages', 0), 'page')}"


def _source(argument: str) -> str | Path:
    if argument.startswith("file:"):
        argument = file_uri_to_path(argument)
    elif "://" in argument:
        return check_url(argument)
    path = Path(argument)
    if path.is_dir():
        raise HarvestError(f"{argument} is a directory; name its pages, as in {path / '*.html'}")
    if not path.exists():
        raise HarvestError(f"{argument} is neither a file nor a URL with http:// or https://")
    return path.absolute()
