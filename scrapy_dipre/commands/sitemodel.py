"""scrapy sitemodel URL..."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from scrapy.exceptions import UsageError

from harvest_core.crawl.command import LINK_FILTERS, HarvestCommand, Option
from harvest_core.crawl.files import check_writable, replace_file
from harvest_core.crawl.scope import check_url
from harvest_core.crawl.settings import read_int
from harvest_core.phrases import counted
from scrapy_dipre.commands import DOWNLOAD_LIMITS

if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable, Iterator

    from scrapy import Spider
    from scrapy.crawler import Crawler

    from scrapy_dipre.crawl.spiders.sitemodel import SiteModelSpider
    from scrapy_dipre.page_types.site_model import PageType, SiteModel

MAX_PAGES = 1000
SHOWN_PATTERNS = 4
SHOWN_TARGETS = 6
SHOWN_PLACES = 3


class Command(HarvestCommand):
    # The base add-on has no components.
    addon = "harvest_core.crawl.wiring.HarvestAddon"
    options = (
        Option(
            "max-pages", "DIPRE_MODEL_PAGES", "N", f"request at most N pages (default: {MAX_PAGES})"
        ),
        Option("max-types", "DIPRE_MODEL_TYPES", "N", "merge to at most N types"),
        *LINK_FILTERS,
    )
    default_settings: ClassVar[dict[str, Any]] = HarvestCommand.default_settings | DOWNLOAD_LIMITS

    def syntax(self) -> str:
        return "URL... [options]"

    def short_desc(self) -> str:
        return "Describe the types of page that a site has"

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """The model is one document, not a feed of items, so -O is ours to write."""
        files, opts.overwrite_output = opts.overwrite_output or [], None
        if opts.output or not all(name.lower().endswith(".json") for name in files):
            raise UsageError("the model is one JSON document: use -O FILE.json", print_help=False)
        self._files: list[str] = files
        super().process_options(args, opts)

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_dipre.crawl.spiders.sitemodel import SiteModelSpider
        from scrapy_dipre.page_types.approximate_typing import MAX_TYPES

        settings = self.settings
        arguments = {
            "start_urls": [check_url(url) for url in args],
            "max_pages": read_int(settings, "DIPRE_MODEL_PAGES", MAX_PAGES, minimum=1),
            "max_types": read_int(settings, "DIPRE_MODEL_TYPES", MAX_TYPES, minimum=1),
            "max_depth": read_int(settings, "DEPTH_LIMIT", 0),
        }
        # The spider keeps its own queue and depths, and has no items for a project's feeds.
        settings.setdict({"DEPTH_LIMIT": 0, "JOBDIR": None}, "cmdline")
        settings["FEEDS"].clear()
        for name in self._files:
            check_writable(name)
        return SiteModelSpider, arguments

    def progress(self, stats: dict[str, Any]) -> str:
        if not (spider := self._spider):
            return ""
        line = f"{counted(len(spider.outlines), 'page')} read"
        line += f", {len(spider.account.lost):,} failed" if spider.account.lost else ""
        line += f", {spider.skipped:,} passed over" if spider.skipped else ""
        return line + (f", {counted(spider.unvisited, 'link')} left" if spider.unvisited else "")

    def watch(self, crawler: Crawler) -> Callable[[], None]:
        return self._report

    @property
    def _spider(self) -> SiteModelSpider | None:
        return cast("SiteModelSpider | None", self._crawler.spider)

    def _report(self) -> None:
        from harvest_core.phrases import printable

        if not (spider := self._spider) or not (model := spider.model):
            return
        document = model.to_dict() | {
            "unvisited": spider.unvisited,
            "failed": len(spider.account.lost),
            "skipped": spider.skipped,
        }
        for name in self._files:
            replace_file(Path(name), f"{json.dumps(document, indent=2)}\n".encode())
        print(*map(printable, _model_lines(model, spider.unvisited)), sep="\n")


def _model_lines(model: SiteModel, unvisited: int) -> Iterator[str]:
    yield (
        f"{counted(model.pages, 'page')} in {counted(len(model.types), 'type')}"
        f" (a perfect typing needs {model.perfect_types:,})"
    )
    if unvisited:
        yield f"This is a sample: {counted(unvisited, 'link')} not followed. See --max-pages."
    for kind in model.types:
        patterns = [
            pattern if count == kind.count else f"{pattern} ({count:,})"
            for pattern, count in kind.url_patterns.items()
        ]
        yield ""
        yield f"{kind.name}  {counted(kind.count, 'page')}  {_some(patterns, SHOWN_PATTERNS)}"
        for heading, lines in _details(kind).items():
            for number, line in enumerate(lines):
                yield f"    {'' if number else heading:<10}{line}"


def _details(kind: PageType) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for link in kind.links:
        if link.in_rule:
            places.setdefault(link.to, []).append(link.place)
    links = [f"{to} by {_some(own, SHOWN_PLACES)}" for to, own in places.items()]
    if len(links) > SHOWN_TARGETS:
        links[SHOWN_TARGETS:] = [f"and {', '.join(list(places)[SHOWN_TARGETS:])}"]
    roles = counted(len(kind.role_pages), "page")
    return {
        "examples": list(kind.examples),
        "links to": links,
        "role of": [f"{roles} of other types"] if kind.role_pages else [],
        "fit": [
            f"excess {kind.excess:,}, deficit {kind.deficit:,},"
            f" of {counted(kind.typed_links, 'typed link')}"
        ],
        "grammar": [
            kind.grammar,
            f"matches {kind.grammar_matches:,} of {counted(kind.count, 'page')}",
        ],
    }


def _some(names: list[str], limit: int) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
