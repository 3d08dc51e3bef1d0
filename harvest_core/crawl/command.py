"""The base of the commands: a thin, polite front on the same components that projects use.

Every `scrapy` invocation imports the commands, so a command's module imports its spider and its
algorithms inside `prepare`, not at the top.
"""

from __future__ import annotations

import logging
import sys
import warnings
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from scrapy import signals
from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError
from scrapy.utils.misc import load_object
from twisted.internet.defer import Deferred

from harvest_core.crawl import compat
from harvest_core.crawl.errors import error_reported
from harvest_core.crawl.files import STDOUT_FEED, check_writable, feed_path
from harvest_core.crawl.partial import empty_feed_held, keep_earlier_files
from harvest_core.crawl.scheduling import work_alone
from harvest_core.crawl.scope import split_domains
from harvest_core.crawl.settings import read_int, wants_changes
from harvest_core.crawl.wiring import HarvestAddon, add_component
from harvest_core.errors import HarvestError
from harvest_core.phrases import counted

if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable

    from scrapy import Spider
    from scrapy.crawler import Crawler
    from scrapy.settings import Settings

    from harvest_core.rows.coverage import Coverage

logger = logging.getLogger(__name__)

EXIT_ERROR, EXIT_SHORT = 1, 3
#: These log a traceback or a second line for a failed request, which our spiders report themselves.
NOISY_LOGGERS = ("scrapy.downloadermiddlewares.retry", "scrapy.downloadermiddlewares.robotstxt")


class Option(NamedTuple):
    """`--flag PLACEHOLDER`, or a switch if there is no placeholder. Its value goes to `name`."""

    flag: str
    name: str
    placeholder: str
    meaning: str
    repeats: bool = False

    def add_to(self, parser: argparse._ActionsContainer) -> None:
        how: dict[str, Any] = {"action": "store_const", "const": True}
        if self.placeholder:
            how = {"action": "append" if self.repeats else "store", "metavar": self.placeholder}
        parser.add_argument(f"--{self.flag}", dest=self.name, help=self.meaning, **how)


REPORT = Option("report", "HARVEST_REPORT", "FILE", "write a report on the run, as one HTML page")
#: Every command has these.
COMMON = (
    REPORT,
    Option("cookies", "HARVEST_COOKIES", "FILE", "send the site its cookies from a cookies.txt"),
    Option(
        "header", "HARVEST_HEADERS", "'NAME: VALUE'", "send the site this; may be repeated", True
    ),
)
#: For a job that is run again and again.
RECURRING = (
    Option("state", "HARVEST_STATE", "FILE", "keep what is learnt and found here, for later runs"),
    Option(
        "changes", "HARVEST_CHANGES", "", "give only new, changed and removed rows; needs --state"
    ),
    Option(
        "accept", "HARVEST_ACCEPT", "", "take this run as right, though it has fewer rows or values"
    ),
)
DETAILS = Option(
    "details", "HARVEST_DETAILS", "", "follow each row's link, and add that page's fields"
)
FIELDS = Option(
    "fields", "HARVEST_FIELDS", "NAME,NAME", "the columns to give; or an item class's path", True
)
#: For a command whose spider asks the `LinkFilter`.
LINK_FILTERS = (
    Option("allow", "HARVEST_ALLOW", "REGEX", "follow only such links; may be repeated", True),
    Option("deny", "HARVEST_DENY", "REGEX", "follow no such link; may be repeated", True),
)


def coverage_option(setting: str) -> Option:
    return Option("coverage", setting, "FILE", "write the verdict and its evidence as JSON")


class HarvestCommand(BaseRunSpiderCommand):
    """A subclass names its add-on and writes `short_desc`, `syntax` and `prepare`.

    The exit status is 1 if the crawl cannot start (raise `HarvestError` for a one-line cause), if
    a component calls `report_error` (as it must for a start URL that cannot be fetched), or if a
    callback, pipeline or feed raises. Otherwise it is 3 if the job's verdict is a failure.
    """

    #: Import path of the add-on that the command turns on.
    addon: ClassVar[str]
    #: Each sets the setting that it names, before `prepare` is called.
    options: ClassVar[tuple[Option, ...]] = ()

    default_settings: ClassVar[dict[str, Any]] = {
        "ROBOTSTXT_OBEY": True,
        "AUTOTHROTTLE_ENABLED": True,
        "AUTOTHROTTLE_START_DELAY": 0,
        "DOWNLOAD_DELAY": 0.25,
        "DOWNLOAD_TIMEOUT": 60,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 2,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "FEED_EXPORT_ENCODING": "utf-8",
        "LOG_LEVEL": "WARNING",
        "LOG_FORMAT": "%(levelname)s: %(message)s",
    }

    settings: Settings
    _crawler: Crawler

    @abstractmethod
    def prepare(
        self, args: list[str], opts: argparse.Namespace
    ) -> tuple[type[Spider], dict[str, Any]]:
        """Check the arguments (there is at least one), and return the spider and its arguments.

        May set `self.settings`. The -a arguments are added to those returned.
        """

    def progress(self, stats: dict[str, Any]) -> str:
        """Describe the crawl so far, for the progress line and the closing summary."""
        items = counted(stats.get("item_scraped_count", 0), "item")
        responses = stats.get("response_received_count", 0)
        return (
            f"{items} from {counted(responses - stats.get('robotstxt/response_count', 0), 'page')}"
        )

    def watch(self, crawler: Crawler) -> Callable[[], None] | None:
        """Connect to the crawler, and return what prints in place of the preview, if anything."""
        return None

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        for option in (*COMMON, *self.options):
            option.add_to(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if repeated := getattr(opts, FIELDS.name, None):
            setattr(opts, FIELDS.name, ",".join(repeated))
        for option in (*COMMON, *self.options):
            if (value := getattr(opts, option.name)) == "":
                raise UsageError(f"--{option.flag} is empty", print_help=False)
            if value is not None:
                self.settings.set(option.name, value, "cmdline")
        if self.settings["HARVEST_REPORT"]:
            from harvest_core.crawl.report_file import expanded

            # Once, so that a failure's report goes to the same file.
            self.settings.set("HARVEST_REPORT", expanded(self.settings, self._name), "cmdline")

    @property
    def _name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if not args:
            raise UsageError
        if unknown := [arg for arg in args if arg.startswith("-")]:
            raise UsageError(f"unrecognized arguments: {' '.join(unknown)}")
        try:
            # Or each download handler would print a traceback.
            read_int(self.settings, "CONCURRENT_REQUESTS", 0)
            spider, arguments = self.prepare(args, opts)
            arguments = {**arguments, **opts.spargs}
            if "allowed_domains" in arguments:
                arguments["allowed_domains"] = split_domains(arguments["allowed_domains"])
            if not self.settings.getdict("FEEDS"):
                work_alone(self.settings)  # a preview would take rows from a crawl, and save none
            for path in filter(None, map(feed_path, self.settings.getdict("FEEDS"))):
                check_writable(str(path))
            keep_earlier_files(self.settings)
            compat.use_bundled_suffix_list()
            self._choose_addon()
            self._crawl(spider, arguments, args)
        except UsageError:
            raise
        except Exception as error:
            logger.debug("The crawl failed", exc_info=True)
            cause = error if isinstance(error, HarvestError) else f"{type(error).__name__}: {error}"
            print(f"ERROR: {cause}", file=sys.stderr)
            self.exitcode = EXIT_ERROR
            if self.settings["HARVEST_REPORT"]:
                from harvest_core.crawl.reporting import report_failure

                report_failure(self.settings, self._name, str(cause))

    def _choose_addon(self) -> None:
        """Turn on this command's add-on, and keep a project's other jobs out of its output."""
        own = load_object(self.addon)
        addons = self.settings.getdict("ADDONS")
        for key, priority in addons.items():
            lineage = () if priority is None else getattr(load_object(key), "__mro__", ())
            if HarvestAddon in lineage and own not in lineage:
                addons[key] = None
        self.settings.set("ADDONS", addons, "cmdline")
        add_component(self.settings, "ADDONS", own, 0)

    def _crawl(self, spider: type[Spider], arguments: dict[str, Any], args: list[str]) -> None:
        from harvest_core.crawl.emitting import Emitter
        from harvest_core.crawl.redaction import Redaction
        from harvest_core.crawl.runs.facts import RunFacts
        from harvest_core.crawl.terminal import Preview, progress_line
        from harvest_core.crawl.verdict import ended_by_force

        assert self.crawler_process
        self._crawler = crawler = self.crawler_process.create_crawler(spider)
        self._stats: dict[str, Any] = {}
        self._empty_feeds: list[Callable[[bool], None]] = []
        crawler.signals.connect(self._hold, empty_feed_held)
        Emitter.of(crawler).engage()
        Redaction.of(crawler).cover_crawl()
        self._watch_for_errors()
        self._watch_for_the_verdict()
        feeds = [str(uri) for uri in self.settings.getdict("FEEDS")]
        facts = RunFacts.of(crawler)
        facts.is_command, facts.is_preview = True, not feeds
        addresses = (arg.strip() for arg in args if "://" in arg and not arg.startswith("file:"))
        facts.urls = [Redaction.of(crawler).clean_url(url).rstrip("/") for url in addresses]
        preview = Preview()
        show = self.watch(crawler) or preview.show
        if not feeds:
            crawler.signals.connect(preview.add, signals.item_scraped)
        with progress_line(lambda: "" if STDOUT_FEED in feeds else self.progress(self._stats)):
            self._run_to_the_end(arguments)
        if not self._has_stopped:
            crawler.signals.send_catch_log(ended_by_force)
        for settle in self._empty_feeds:
            settle(not self.exitcode or wants_changes(self.settings))
        show()
        sys.stdout.flush()
        self._summarise(feeds)
        if self._verdict_line:
            print(self._verdict_line, file=sys.stderr)

    def _run_to_the_end(self, arguments: dict[str, Any]) -> None:
        """Run the crawl, and raise whatever kept it from starting."""
        assert self.crawler_process
        crawl: Any = self.crawler_process.crawl(self._crawler, **arguments)
        failures: list[Any] = []
        if isinstance(crawl, Deferred):
            crawl.addErrback(failures.append)
        self.crawler_process.start()
        if failures:
            failures[0].raiseException()
        if not isinstance(crawl, Deferred) and crawl.done() and not crawl.cancelled():
            crawl.result()

    def _watch_for_errors(self) -> None:
        for signal in (error_reported, signals.spider_error, signals.item_error):
            self._crawler.signals.connect(self._fail, signal)
        self._crawler.signals.connect(self._opened, signals.spider_opened)
        # A feed that cannot be written, or an extension that raises, shows only in the log.
        for name in ("scrapy.extensions.feedexport", "scrapy.utils.signal", "asyncio"):
            logging.getLogger(name).addFilter(self._fail_on_logged_error)

    def _watch_for_the_verdict(self) -> None:
        from harvest_core.crawl import verdict

        self._verdict_line, self._has_stopped = "", False
        self._crawler.signals.connect(self._stopped, signals.engine_stopped)
        self._crawler.signals.connect(self._take_verdict, verdict.verdict_reached)
        if not self.settings["LOG_FILE"]:
            verdict.logger.addFilter(lambda record: False)  # it is printed, and comes last

    def _take_verdict(self, coverage: Coverage, line: str) -> None:
        self._verdict_line = line
        self.exitcode = self.exitcode or (EXIT_SHORT if coverage.is_failure else 0)

    def _stopped(self) -> None:
        self._has_stopped = True

    def _opened(self) -> None:
        assert self._crawler.stats
        self._stats = self._crawler.stats.get_stats()
        # No sooner, since Scrapy resets its loggers' levels as a crawl starts.
        if self.settings["LOG_LEVEL"] == self.default_settings["LOG_LEVEL"]:
            for name in NOISY_LOGGERS:
                logging.getLogger(name).setLevel(logging.CRITICAL)
            warnings.filterwarnings("ignore", ".* is deprecated", module="scrapy_playwright")
            # Or it makes a record of each item, which no handler takes.
            logging.getLogger("scrapy.core.scraper").setLevel(logging.INFO)

    def _hold(self, settle: Callable[[bool], None]) -> None:
        self._empty_feeds.append(settle)

    def _fail_on_logged_error(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            self._fail()
        return True

    def _fail(self) -> None:
        self.exitcode = EXIT_ERROR
        if self._stats:  # nor may a remote file be replaced by an empty one
            compat.skip_empty_feeds(self._crawler)

    def _summarise(self, feeds: list[str]) -> None:
        if "harvest/changes/new" in self._stats:
            kinds = ("new", "changed", "removed")
            counts = (f"{self._stats[f'harvest/changes/{kind}']:,} {kind}" for kind in kinds)
            print(f"Changes: {', '.join(counts)}.", file=sys.stderr)
        if self._stats.get("item_scraped_count") and not feeds:
            advice = "Add -O FILE (.csv, .jsonl, .json or .xml) to save them."
            print(f"{self.progress(self._stats)}. {advice}", file=sys.stderr)
        elif not self._verdict_line and not self.exitcode:
            print(self.progress(self._stats), file=sys.stderr)
