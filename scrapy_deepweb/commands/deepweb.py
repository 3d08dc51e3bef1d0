"""scrapy deepweb FORM_URL..."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from harvest_core.crawl.command import HarvestCommand
from harvest_core.errors import HarvestError
from harvest_core.phrases import counted

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider

#: Flag, setting, placeholder (none for a switch) and meaning.
SETTING_FLAGS = (
    ("plan", "DEEPWEB_PLAN", "", "test the form, show what was found, and stop"),
    ("state", "HARVEST_STATE", "FILE", "keep the crawl's state here, and resume from it"),
    ("max-requests", "DEEPWEB_MAX_REQUESTS", "N", "stop after N requests"),
    ("coverage", "DEEPWEB_COVERAGE_FILE", "FILE", "write the verdict and its evidence as JSON"),
    ("details", "HARVEST_DETAILS", "", "follow each row's link, and add that page's fields"),
    ("render", "DEPTA_RENDER", "", "open the form and its results in a browser"),
)
#: Flag, spider attribute, placeholder and meaning. A flag that takes a pair may be repeated.
HINT_FLAGS = (
    ("form", "form", "FORM", "which form to use"),
    ("button", "button", "BUTTON", "which button to press"),
    ("fixed", "fixed", "NAME=VALUE", "crawl only the slice with this value"),
    ("kind", "kinds", "NAME=KIND", "what a control is"),
    ("any", "any_values", "NAME=VALUE", "the value that leaves a control open"),
    ("options", "options", "NAME=A,B", "the values to ask for"),
    ("cap", "cap", "N", "the most rows that one search shows"),
    ("key", "key", "COLUMN", "the column that identifies a record"),
    ("containing", "containing", "TEXT", "take the result list that has this text"),
    ("example", "example", "NAME=VALUE", "a value of one record, to choose and name a column"),
)


class Command(HarvestCommand):
    addon = "scrapy_deepweb.Addon"
    default_settings: ClassVar[dict[str, Any]] = {
        **HarvestCommand.default_settings,
        "DOWNLOAD_TIMEOUT": 60,  # a page gets five attempts, and a broad search can be slow
    }

    def syntax(self) -> str:
        return "[options] FORM_URL..."

    def short_desc(self) -> str:
        return "Get every record behind a search form"

    def long_desc(self) -> str:
        return (
            "Get every record behind the search form on each page, also when the site shows only "
            "its top results. Exits 3 if the verdict on coverage is incomplete or unknown."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        hints = parser.add_argument_group("Hints (those with NAME= may be repeated)")
        for group, flags in ((parser, SETTING_FLAGS), (hints, HINT_FLAGS)):
            for flag, name, placeholder, meaning in flags:
                how: dict[str, Any] = {"action": "store_const", "const": True}
                if placeholder:
                    action = "append" if "=" in placeholder else "store"
                    how = {"action": action, "metavar": placeholder}
                group.add_argument(f"--{flag}", dest=name, help=meaning, **how)

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from harvest_core.cluster import work_alone
        from scrapy_deepweb.crawl.spider import DeepWebSpider

        given = {name: value for name, value in vars(opts).items() if value is not None}
        for flag, name, _, _ in SETTING_FLAGS:
            if given.get(name) == "":
                raise HarvestError(f"--{flag} is empty")
            if name in given:
                self.settings.set(name, given[name], "cmdline")
        if not self.settings.getdict("FEEDS"):
            work_alone(self.settings)  # a preview would take rows from a crawl, and save none
        hints = {name: given[name] for _, name, _, _ in HINT_FLAGS if name in given}
        return DeepWebSpider, {"name": "deepweb", "form_urls": args, **hints}

    def progress(self, stats: dict[str, Any]) -> str:
        rows, requests = stats.get("deepweb/rows", 0), stats.get("deepweb/requests", 0)
        line = f"{counted(rows, 'row')} from {counted(requests, 'request')}"
        left = stats.get("deepweb/requests_left")
        return f"{line}; about {counted(left, 'request')} left" if left else line
