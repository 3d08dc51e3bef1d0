"""Opening a run's book: to go on with the visit that it holds, or to visit the sites anew.

A stopped run is resumed. One that came to its end with some pages failed is too, for as long as a
form's is, so that only those pages are fetched again. After that the sites are visited anew.
"""

from __future__ import annotations

import json
from time import time
from typing import TYPE_CHECKING

from harvest_core.cluster import Cluster, team_of
from harvest_core.crawl.appending import refuse_appending
from harvest_core.crawl.runs.resuming import visits_anew
from harvest_core.crawl.state import RETRY_SECONDS, State, StateError, state_path
from scrapy_harvest.crawl.searching import forget_searches
from scrapy_harvest.storage.local import LocalBook
from scrapy_harvest.storage.shared import SharedBook
from scrapy_harvest.walking.book import Book, Shelf, Task

if TYPE_CHECKING:
    from collections.abc import Mapping

    from scrapy.crawler import Crawler

_RUN = -1  # the shelf for what concerns all sites


class Visit:
    """`job` has what makes two runs the same job, by names that are fit to show."""

    def __init__(self, crawler: Crawler, job: Mapping[str, object], sites: int) -> None:
        #: Whether a later run on the same state will emit this one's rows again.
        self.is_kept = False
        self.book: Book
        if cluster := Cluster.of(crawler):
            self.book = SharedBook(cluster)
            for name, value in job.items():
                cluster.agree(f"{name} of the job", json.dumps(value))
        else:
            self.book = book = LocalBook((state := State.of(crawler)).db)
            self.is_kept = state_path(crawler.settings) is not None
            if not visits_anew(crawler.settings, team_of(crawler)) and self._is_resumed(
                crawler, job
            ):
                self._try_again(sites)
            else:
                forget_searches(state)
                book.clear()
                self._shelf.put("visit", "job", job)
            book.commit()

    @property
    def _shelf(self) -> Shelf:
        return Shelf(self.book, _RUN)

    def end(self, *, has_left_tasks: bool) -> None:
        """For a run that has come to its end. Trying again is allowed for only so long."""
        until = time() + RETRY_SECONDS if has_left_tasks else 0
        self._shelf.put(
            "visit", "good_until", min(until, self._shelf.get("visit", "good_until") or until)
        )

    def _is_resumed(self, crawler: Crawler, job: Mapping[str, object]) -> bool:
        stored, good_until = self._shelf.get_all("visit", ["job", "good_until"])
        if stored is None or (good_until is not None and time() >= good_until):
            return False
        if changed := [name for name, value in job.items() if stored.get(name) != value]:
            if good_until is not None or not Shelf(self.book, 0).has("scout"):
                return False
            raise StateError(
                f"Cannot resume: the state is of an unfinished job with other {changed[0]} "
                f"({stored.get(changed[0]) or 'none'}). Give the same, or use another state file"
            )
        assert crawler.spider
        refuse_appending(crawler.spider)
        return True

    def _try_again(self, sites: int) -> None:
        for shelf in (Shelf(self.book, number) for number in range(sites)):
            left = dict(shelf.items("left"))
            self.book.add((Task(*task) for task in left.values()), again=True)
            for topic in ("left", "fault"):
                shelf.remove(topic, list(left))
            shelf.remove("scout", ["block"])
