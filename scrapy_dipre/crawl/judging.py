"""The verdict on a crawl of relations, and what a run says when it got little."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.settings import SETTINGS_PRIORITIES

from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.crawl.verdict import RAN_TO_ITS_END, Announcer, requests_sent
from harvest_core.page.folding import fold
from harvest_core.page.obstacles import Obstacle
from harvest_core.page.urls import site_of
from harvest_core.phrases import counted, printable
from harvest_core.rows.coverage import Coverage, Doubt, Verdict, judged

from ..inputs.headers import is_header
from ..page_types.misses import Misses, Survey
from ..patterns.doubles import doubled
from ..patterns.gaps import PARTS, names_in
from ..patterns.page import Page
from ..patterns.rules import read_page
from .data_pages import may_hold_items
from .jobdir import JobDir
from .pages import TRY_AGAIN, Account, Failed, count
from .spiders.site import SiteSpider

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from ..inputs.task import Task
    from ..patterns.store import Found
    from ..storage.yields import Yields
    from .once import Once
    from .reader import Reader

logger = logging.getLogger(__name__)

MAX_SITES_NAMED = 5
MAX_PAGES_LISTED = 1000
MAX_QUOTED = 60
FEW_ITEMS = 5
"""Up to this many items, or no more than the seeds given, is little."""
WAYS_ROUND = {
    Obstacle.LOGIN: "Use the add-on with a spider of your own that signs in.",
    Obstacle.SHELL: "If it needs a browser, use the add-on with a spider of your own that has one.",
}


class Judge(Announcer):
    def __init__(
        self, crawler: Crawler, task: Task, reader: Reader, review: Callable[[Coverage], Coverage]
    ) -> None:
        self._review = review
        super().__init__(crawler, "dipre", "DIPRE_COVERAGE_FILE")
        self._task, self._reader, self._account = task, reader, Account.of(crawler)
        self._stat = self._account.stat
        self._spider = crawler.spider if isinstance(crawler.spider, SiteSpider) else None
        if not self._spider:
            self._account.watch_downloads()
        self._misses = Misses()
        self._dearth = ""
        self._gaps: list[tuple[str, str]] = []
        self._on_the_seeds: list[Doubt] = []
        self._jobdir = JobDir(crawler.settings)
        crawler.signals.connect(self._jobdir.begin, signals.spider_opened)

    def survey(self, once: Once) -> None:
        """Look at what the pages gave, once learning has settled."""
        if StateGuard.of(self._crawler).has_failed:
            return
        with self._reader.step("Cannot tell whether malformed data matters"):
            for page in list(self._account.unreadable.values()):
                if may_hold_items(page.url, self._reader.store.rules(site_of(page.url))):
                    self._account.fail(page)
        if not self._reader.pages:
            return
        with self._reader.step("Cannot compare the pages that gave no item"):
            yields, pages = self._reader.yields(), self._reader.pages
            starts = list(getattr(self._crawler.spider, "start_urls", ()))
            barren = [
                given
                for given in dict.fromkeys(map(site_of, starts)) or pages
                if _has_any(given, pages) and not _has_any(given, yields.sites)
            ]
            if not self._stat("dipre/pages_missed"):  # or other workers know more
                self._dearth = self._describe_dearth(barren, yields.has_more_than_seeds())
            survey = Survey(yields, [x for x in starts if site_of(x) in barren])
            misses = once("misses", barren, Misses, survey.misses)
            unread = tuple(url for url in misses.unread if not self._is_apart(url, yields))
            self._misses = replace(misses, unread=unread)
            self._gaps = list(islice(self._unread_entries(), MAX_PAGES_LISTED))
            self._on_the_seeds = list(self._doubt_the_seeds())
        for url, obstacle in self._misses.blocked.items():
            cause = f"it shows {'nothing' if obstacle is Obstacle.SHELL else obstacle.value}"
            self._account.fail(Failed(url, cause, WAYS_ROUND.get(obstacle, TRY_AGAIN)))

    def _is_apart(self, url: str, yields: Yields) -> bool:
        """A run that was resumed has not read every page itself."""
        learner, rules = self._reader.learner, self._reader.store.rules(site_of(url))
        if url not in learner.apart and any(rule.section or rule.captions for rule in rules):
            outcome = read_page(rules, Page(yields.load(url)), learner.relation)
            learner.apart |= {url: None} if outcome.apart else {}
        return url in learner.apart

    def _unread_entries(self) -> Iterator[tuple[str, str]]:
        """Another pattern or another page may have given an entry's item."""
        store, header = self._reader.store, PARTS.join(self._task.relation.fields)
        for url, entry in store.gaps():
            if entry != header and not any(map(store.keys_named, names_in(entry))):
                yield url, entry

    def _doubt_the_seeds(self) -> Iterator[Doubt]:
        store, relation = self._reader.store, self._task.relation
        header, seeds = tuple(map(fold, relation.fields)), [x.values for x in relation.seeds]
        is_item = header in store.keys_named(header[relation.naming_field])
        if seeds and not (is_item or is_header(relation.fields, seeds)):
            is_item = any(entry == PARTS.join(relation.fields) for _, entry in store.gaps())
        if seeds and is_item:
            yield Doubt(
                f"The field names ({', '.join(relation.fields)}) stand in a list as an item does. "
                "If the seeds have no header row, add one. Else name the fields in lower case."
            )
        if len(self._reader.learner.rules()) > 1 and (forms := doubled(self._items)):
            yield Doubt(
                f"Many items came in two forms, such as {forms[0]!r} and {forms[1]!r}. "
                "Give whole values as seeds, or crawl each site alone."
            )

    def _items(self) -> Iterator[Found]:
        position = 0
        while found := self._reader.store.released(position):
            yield found
            position += 1

    def explain(self, items: int) -> None:
        reader, task = self._reader, self._task
        relation, learner = task.relation, reader.learner
        is_little = items <= max(FEW_ITEMS, len(relation.seeds)) and not reader.joiner.routes
        if reader.pages and task.learning and not task.expressions and (is_little or self._dearth):
            lines = learner.diagnose().sentences()
            if (fields := task.taught_fields) and not learner.relation.seeds:
                lines.insert(0, f"The spider yielded no item with {' and '.join(fields)}.")
            found = counted(items, "item") if items else "No items"
            lines.insert(0, f"{found} found in {counted(reader.pages.total(), 'page')}.")
            logger.warning("%s", "\n  ".join(map(printable, lines)))

    def coverage(self, reason: str, items: int) -> Coverage:
        pages = counted(self._reader.pages.total(), "page")
        reasons = (
            f"Of {pages} read, all that look like the items' pages gave items.",
            "To be sure, compare with a total that the site states.",
        )
        assumptions = tuple(self._assumptions())
        whole = Coverage(Verdict.PROBABLY_COMPLETE, reasons, items, assumptions=assumptions)
        return self._review(judged([*self._on_the_crawl(reason), *self._on_the_items()], whole))

    def announce(self, reason: str, items: int) -> None:
        account, unread, (left, _) = self._account, self._misses.unread, self._left(reason)
        count(self._crawler, "pages_left", left)
        count(self._crawler, "pages_unread", len(unread))
        count(self._crawler, "entries_unread", len(self._gaps))
        if not StateGuard.of(self._crawler).has_failed:
            self._jobdir.ended_well()
        failed = account.failed()[:MAX_PAGES_LISTED]
        parts = {
            "pages": self._reader.pages.total(),
            "left": left,
            "failed": [{"url": page.url, "reason": page.cause} for page in failed],
            "unread": list(map(account.shown, unread)),
            "unread_entries": [{"url": account.shown(url), "text": x} for url, x in self._gaps],
        }
        self.publish(self.coverage(reason, items), requests_sent(self._crawler), parts)

    def _left(self, reason: str) -> tuple[int, list[str]]:
        if self._spider:
            left = self._spider.left(is_stopped=reason not in RAN_TO_ITS_END)
            return len(left), left
        return self._stat("scheduler/enqueued") - self._stat("scheduler/dequeued"), []

    def _on_the_crawl(self, reason: str) -> Iterator[Doubt]:
        settings, (left, examples) = self._crawler.settings, self._left(reason)
        if not self._spider:
            advice = "Let the spider run to its end."
        elif settings["HARVEST_STATE"] or shares_queue(settings):
            advice = "Run it again to go on."
        else:
            advice = "With --state FILE, a crawl can be resumed."
        yield from self._account.doubts(reason, left, examples, advice)
        if self._jobdir.broke_off:
            yield Doubt(
                "An earlier run on this JOBDIR broke off, and the pages that it had under way are "
                "lost. Start anew with another JOBDIR."
            )
        if number := self._stat("urllength/request_ignored_count"):
            text = f"Scrapy dropped {counted(number, 'request')} for URLLENGTH_LIMIT. Raise it."
            yield Doubt(text, Verdict.INCOMPLETE)
        limit = settings.getint("DEPTH_LIMIT")
        is_cut = left if self._spider else self._stat("request_depth_max") >= limit
        if limit and is_cut and reason in RAN_TO_ITS_END:
            is_typed = settings.getpriority("DEPTH_LIMIT") == SETTINGS_PRIORITIES["cmdline"]
            doubt = self._account.limited("DEPTH_LIMIT", left, examples)
            yield doubt._replace(is_limit=is_typed or not self._spider)

    def _on_the_items(self) -> Iterator[Doubt]:
        if unread := self._misses.unread:
            what = "looked like the items' pages but gave none"
            text = f"{self._account.some(len(unread), unread, what)}. {self._way_to_more}"
            yield Doubt(text, Verdict.INCOMPLETE)
        if self._gaps:
            (url, entry), pages = self._gaps[0], len({url for url, _ in self._gaps})
            text = self._account.some(pages, [url], "had entries that no pattern read")
            yield Doubt(f"{text} ({entry[:MAX_QUOTED]!r}). {self._way_to_more}", Verdict.INCOMPLETE)
        if urls := list(self._reader.joiner.guessed):
            text = self._account.some(len(urls), urls, "did not show where each record begins")
            yield Doubt(f"{text}. A value may have gone to a neighbour: compare with the page.")
        yield from self._on_the_seeds
        if self._dearth or not self._reader.pages:
            yield Doubt(self._dearth or "No page was read. Check the start URLs.")
        if self._reader.joiner.sources and self._stat("dipre/pages_evicted"):
            text = "Pages were dropped before they were joined. Raise DIPRE_MAX_STORED_PAGES."
            yield Doubt(text, Verdict.INCOMPLETE)

    @property
    def _way_to_more(self) -> str:
        if self._task.expressions:
            return "Widen the expressions: two must match on one page, or on linked pages."
        if self._task.learning:
            return "Add two seeds from there, copied from the text of the pages."
        return "Learn anew, with seeds from there as well."

    def _describe_dearth(self, barren: list[str], has_more_than_seeds: bool) -> str:
        if not barren:
            text = "No item was found beyond the seeds. Give seeds that differ in every field."
            return "" if has_more_than_seeds else text
        rules, routes = self._reader.learner.rules(), self._reader.joiner.known_routes
        known = list(dict.fromkeys([*(x.site for x in rules), *(x.site for x in routes)]))
        if self._task.expressions or not set(known).isdisjoint(barren):
            cause = "No pattern matched on"
        elif self._task.learning:
            cause = "No pattern was learnt for"
        else:
            cause = f"The patterns are for {_named(known)}, not"
        return f"{cause} {_named(barren)}. {self._way_to_more}"

    def _assumptions(self) -> Iterator[str]:
        yield "Links lead to every item." if self._spider else "The spider visits every item."
        yield "Pages and lists unlike those that gave items have none."
        yield "Lists that look like the seeds' hold their kind of thing."
        if apart := self._reader.learner.apart:
            text = self._account.some(len(apart), list(apart), "with lists that were left out")
            yield f"Other things are on {text}. If not, add two seeds from there."
        yield from self._account.assumptions()
        unseen = self._stat("dipre/pages_evicted") + self._stat("dipre/pages_missed")
        if number := unseen + self._misses.unexamined:
            yield f"The {counted(number, 'page')} not compared with the items' pages hide none."
        if number := self._reader.earlier_items:
            yield f"The {counted(number, 'item')} of earlier runs still stand."


def _has_any(given: str, sites: Iterable[str]) -> bool:
    return any(f".{site}".endswith(f".{given}") for site in sites)


def _named(sites: list[str]) -> str:
    more = len(sites) - MAX_SITES_NAMED
    return ", ".join(sites[:MAX_SITES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
