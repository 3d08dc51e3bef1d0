"""scrapy deepweb FORM_URL..."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from harvest_core.crawl.command import (
    DETAILS,
    FIELDS,
    RECURRING,
    HarvestCommand,
    Option,
    coverage_option,
)
from harvest_core.phrases import counted

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider

#: Each sets the spider's attribute that it names.
HINTS = (
    Option("form", "form", "FORM", "which form to use"),
    Option("button", "button", "BUTTON", "which button to press"),
    Option("fixed", "fixed", "NAME=VALUE", "crawl only the slice with this value", repeats=True),
    Option("kind", "kinds", "NAME=KIND", "what a control is", repeats=True),
    Option("any", "any_values", "NAME=VALUE", "the value that leaves a control open", repeats=True),
    Option("options", "options", "NAME=A,B", "the values to ask for", repeats=True),
    Option("cap", "cap", "N", "the most rows that one search shows"),
    Option("key", "key", "COLUMN", "the column that identifies a record"),
    Option("containing", "containing", "TEXT", "take the result list that has this text"),
    Option(
        "example",
        "example",
        "NAME=VALUE",
        "a value of one record, to choose and name a column",
        repeats=True,
    ),
)


class Command(HarvestCommand):
    addon = "scrapy_deepweb.Addon"
    options = (
        FIELDS,
        Option("plan", "DEEPWEB_PLAN", "", "test the form, show what was found, and stop"),
        Option(
            "max-requests",
            "DEEPWEB_MAX_REQUESTS",
            "N",
            "stop after N requests, not counting a browser's own",
        ),
        Option("render", "DEPTA_RENDER", "", "open the form and its results in a browser"),
        *RECURRING,
        DETAILS,
        coverage_option("DEEPWEB_COVERAGE_FILE"),
    )

    def syntax(self) -> str:
        return "[options] FORM_URL..."

    def short_desc(self) -> str:
        return "Get every record behind a search form or filter links"

    def long_desc(self) -> str:
        return (
            "Get every record behind the search form or the filter links on each page, also when "
            "the site shows only its top results. Exits 3 if the verdict is incomplete or unknown."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        hints = parser.add_argument_group("Hints", "Those with NAME= may be repeated.")
        for hint in HINTS:
            hint.add_to(hints)

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_deepweb.crawl.spider import DeepWebSpider

        given = vars(opts)
        hints = {hint.name: given[hint.name] for hint in HINTS if given[hint.name] is not None}
        return DeepWebSpider, {"name": "deepweb", "form_urls": args, **hints}

    def progress(self, stats: dict[str, Any]) -> str:
        rows, requests = stats.get("deepweb/rows", 0), stats.get("deepweb/requests", 0)
        line = f"{counted(rows, 'row')} from {counted(requests, 'request')}"
        left = stats.get("deepweb/requests_left")
        return f"{line}; about {counted(left, 'request')} left" if left else line
