"""scrapy dipre URL... --seeds FILE"""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any, ClassVar

from scrapy.exceptions import UsageError

from harvest_core.crawl.command import (
    EXIT_ERROR,
    LINK_FILTERS,
    RECURRING,
    HarvestCommand,
    Option,
    coverage_option,
)
from harvest_core.crawl.scope import check_url
from harvest_core.errors import HarvestError
from scrapy_dipre.commands import DOWNLOAD_LIMITS

if TYPE_CHECKING:
    import argparse

    from scrapy import Spider


class Command(HarvestCommand):
    addon = "scrapy_dipre.Addon"
    options = (
        Option("seeds", "DIPRE_SEEDS", "FILE", "example items, as CSV, TSV, JSON or JSON Lines"),
        Option(
            "search",
            "DIPRE_SEARCH_URLS",
            "URL",
            "a site's search, with {} for a seed; may be repeated",
            repeats=True,
        ),
        Option(
            "save-patterns", "DIPRE_SAVE_PATTERNS", "FILE", "write the patterns learnt, as JSON"
        ),
        Option(
            "patterns",
            "DIPRE_PATTERNS",
            "FILE",
            "apply saved patterns, with no seeds and no learning",
        ),
        *LINK_FILTERS,
        *RECURRING,
        coverage_option("DIPRE_COVERAGE_FILE"),
    )
    default_settings: ClassVar[dict[str, Any]] = {
        **HarvestCommand.default_settings,
        "DIPRE_STEER": True,
        **DOWNLOAD_LIMITS,
    }

    def syntax(self) -> str:
        return "URL... (--seeds FILE | --field NAME=REGEX... | --patterns FILE) [options]"

    def short_desc(self) -> str:
        return "Crawl sites for all items like a few examples"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--field",
            metavar="NAME=REGEX",
            action="append",
            default=[],
            help="a field and the expression that finds it, in place of seeds; give two or more",
        )
        parser.add_argument(
            "--look-up",
            metavar="ID",
            help="print the sources and patterns of the item with this _id from --state, and stop",
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        self._keep_state_in_place_of_jobdir()
        if opts.look_up is None:
            super().run(args, opts)
        else:
            self._look_up(opts.look_up)

    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        from scrapy_dipre.crawl.spiders.site import SiteSpider

        if opts.DIPRE_SEEDS and opts.DIPRE_PATTERNS:
            raise UsageError("give --seeds to learn or --patterns to apply, not both")
        if opts.field:
            self._name_fields(opts)
        elif opts.DIPRE_SEEDS or opts.DIPRE_PATTERNS:
            self.settings.set("DIPRE_FIELDS", None, "cmdline")
        if opts.DIPRE_SEEDS:
            self.settings.set("DIPRE_PATTERNS", None, "cmdline")
        if not any(self.settings[f"DIPRE_{name}"] for name in ("SEEDS", "PATTERNS", "FIELDS")):
            raise UsageError("give a file of example items with --seeds")
        self.settings.set("DIPRE_SEED_FIELDS", None, "cmdline")  # this spider yields no items
        return SiteSpider, {"start_urls": [check_url(url) for url in args]}

    def _name_fields(self, opts: argparse.Namespace) -> None:
        if opts.DIPRE_SEEDS or opts.DIPRE_PATTERNS:
            raise UsageError("give --field without --seeds or --patterns")
        fields = {}
        for text in opts.field:
            name, _, expression = text.partition("=")
            if not (name and expression) or name in fields:
                raise UsageError(f"--field {text}: give each field once, as NAME=REGEX")
            fields[name] = expression
        values = {"DIPRE_FIELDS": fields, "DIPRE_SEEDS": None, "DIPRE_PATTERNS": None}
        self.settings.setdict(values, "cmdline")

    def _keep_state_in_place_of_jobdir(self) -> None:
        """After a kill, JOBDIR's fingerprints would block the pages that its queue has lost."""
        from harvest_core.crawl.state import state_path

        self.settings.set("HARVEST_STATE", state_path(self.settings), "cmdline")
        self.settings.set("JOBDIR", None, "cmdline")

    def _look_up(self, item_id: str) -> None:
        from scrapy_dipre.storage.provenance import look_up

        if not (path := self.settings["HARVEST_STATE"]):
            raise UsageError("--look-up needs the --state of the crawl", print_help=False)
        try:
            if not (found := look_up(path, item_id)):
                raise HarvestError(f"{path} has no item with the _id {item_id!r}")
        except HarvestError as error:
            print(f"ERROR: {error}", file=sys.stderr)
            self.exitcode = EXIT_ERROR
        else:
            sys.stdout.write(json.dumps(found.to_dict(), indent=2, ensure_ascii=False) + "\n")
