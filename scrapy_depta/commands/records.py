"""`scrapy records`: the main list of some pages, or the one thing that each is about."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from w3lib.url import file_uri_to_path

from harvest_core.crawl.command import (
    DETAILS,
    FIELDS,
    RECURRING,
    HarvestCommand,
    Option,
    coverage_option,
)
from harvest_core.crawl.login import Login
from harvest_core.crawl.scope import check_url
from harvest_core.crawl.settings import read_bool
from harvest_core.errors import HarvestError
from harvest_core.phrases import counted

if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable

    from scrapy import Spider
    from scrapy.crawler import Crawler

PRINTOUTS = {
    "lists": "show every list on the page",
    "xpaths": "print the list as XPaths for parsel",
    "dtd": "print the grammar of a record as a DTD",
}


class Command(HarvestCommand):
    addon = "scrapy_depta.addon.Addon"
    # A pager may carry its state in its links, and they cannot multiply as a crawl's do.
    default_settings: ClassVar = HarvestCommand.default_settings | {"URLLENGTH_LIMIT": 2**16}
    options = (
        FIELDS,
        Option(
            "as",
            "DEPTA_READ_AS",
            "item|list",
            "give one item a page, or each page's list (default: as the page looks)",
        ),
        Option(
            "pages",
            "DEPTA_MAX_PAGES",
            "N",
            "read at most N pages from each URL, or all with 0 "
            "(default: 1000, and 1 for a preview)",
        ),
        Option(
            "templates",
            "DEPTA_TEMPLATES",
            "FILE",
            "read templates from this JSON file, and save what is learnt to it",
        ),
        Option("containing", "DEPTA_CONTAINING", "TEXT", "take the list that has this text"),
        Option(
            "example",
            "DEPTA_EXAMPLE",
            "NAME=VALUE",
            "a value of one record, to choose and name a column (may be repeated); "
            "or the record as a JSON object",
            repeats=True,
        ),
        Option("list", "DEPTA_LIST", "N", "take list N of those that --lists shows"),
        Option("typed", "DEPTA_TYPED", "", "give numbers, prices and dates as such, not as text"),
        Option("render", "DEPTA_RENDER", "", "open the pages in a browser"),
        DETAILS,
        *RECURRING,
        coverage_option("DEPTA_COVERAGE_FILE"),
    )

    def syntax(self) -> str:
        return "[options] <url or file>..."

    def short_desc(self) -> str:
        return "Extract the records of listings or single pages, with no selectors"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--base-url",
            metavar="URL",
            help="where the files were saved from, to make their links absolute",
        )
        parser.add_argument(
            "--data", metavar="BODY", help="POST this JSON or form data to the URLs, as curl does"
        )
        for flag, meaning in PRINTOUTS.items():
            parser.add_argument(f"--{flag}", action="store_true", help=meaning)

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from harvest_core.pager.parameters import is_a_write
        from scrapy_depta.commands.spider import RecordsSpider, first_request

        self._printed = {name: getattr(opts, name) for name in PRINTOUTS}
        if not self.settings.getdict("FEEDS"):
            self.settings.set("DEPTA_MAX_PAGES", 1, "command")
        # The spider reads every page itself, so a project's patterns would give each row twice.
        self.settings.setdict({"DEPTA_URLS": None, "DEPTA_ITEM_URLS": None}, "cmdline")
        sources = list(dict.fromkeys(map(_source, args)))
        has_files = any(isinstance(source, Path) for source in sources)
        if has_files and read_bool(self.settings, "HARVEST_DETAILS", False):
            raise HarvestError("--details needs URLs: nothing is requested for saved files")
        if opts.data is not None and is_a_write(first_request("", opts.data)):
            raise HarvestError("--data is a GraphQL mutation, which changes things. Give a query")
        return RecordsSpider, {
            "data": opts.data,
            "turns_pages": not any(self._printed.values()),
            "urls": [source for source in sources if isinstance(source, str)],
            "files": [source for source in sources if isinstance(source, Path)],
            "base_url": opts.base_url and Login.read(check_url(opts.base_url)).url,
        }

    def watch(self, crawler: Crawler) -> Callable[[], None] | None:
        from scrapy_depta.commands.printing import Printout
        from scrapy_depta.crawl.item_reader import item_page_read
        from scrapy_depta.crawl.reader import page_read

        if not any(self._printed.values()):
            return None
        printout = Printout(crawler, **self._printed)
        crawler.signals.connect(printout.add, page_read)
        crawler.signals.connect(printout.add_item, item_page_read)
        return printout.show

    def progress(self, stats: dict[str, Any]) -> str:
        rows = counted(stats.get("depta/rows", 0), "row")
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
