"""A pass through a sitemap, or through those that an index names."""

from __future__ import annotations

from harvest_core.pager.statuses import GONE
from scrapy_harvest.recipes.recipe import By
from scrapy_harvest.site.addresses import by_pattern
from scrapy_harvest.site.web import Miss
from scrapy_harvest.walking.book import Task
from scrapy_harvest.walking.intake import Intake
from scrapy_harvest.walking.walk import HUB_PAGES, SITEMAP, Pass, Walk

MAX_NESTING = 5
#: Their order in the file is broken up, so that a run of other pages does not end a lane.
_STRIDE = 97


def sitemap_task(walk: Walk, its: Pass, url: str, depth: int = 0) -> Task:
    return walk.task(SITEMAP, f"{its.name} {url}", HUB_PAGES, its, url=url, depth=depth)


def ask_for_dates(walk: Walk) -> bool:
    """Before any record's page is fetched. False if there is nothing more to ask for."""
    pages = walk.recipe.pages
    if not pages or pages.render or not walk.web.heeds_dates:
        return False
    passes = (its for its in walk.passes if its.way.by is By.SITEMAP)
    return bool(walk.shelf.book.add(_dates_task(walk, its, its.way.start, 0) for its in passes))


def _dates_task(walk: Walk, its: Pass, url: str, depth: int) -> Task:
    return walk.task(SITEMAP, f"dates {url}", HUB_PAGES, its, url=url, depth=depth, is_early=True)


async def read_sitemap(walk: Walk, intake: Intake, task: Task) -> None:
    its, url, depth = walk.pass_of(task), task.data["url"], task.data["depth"]
    if task.data.get("is_early"):  # the pass itself will tell of a fault
        found = await walk.web.sitemap(url, is_early=True)
        if not isinstance(found, Miss) and found.is_index and depth < MAX_NESTING:
            walk.shelf.book.add(_dates_task(walk, its, one, depth + 1) for one in found.urls)
        return
    found = await walk.web.sitemap(url)
    if isinstance(found, Miss):
        is_a_check = not depth and walk.passes[0].way.by is not By.SITEMAP
        if not (is_a_check and found.status in GONE):
            walk.fail(task, f"{url}: {found.cause}")
    elif found.is_index:
        nested = found.urls if depth < MAX_NESTING else []
        walk.shelf.book.add(sitemap_task(walk, its, one, depth + 1) for one in nested)
    else:
        own = (one for one in found.urls if walk.bounds.has(one) and not walk.bounds.skips(one))
        groups = by_pattern(filter(walk.web.allows, own), walk.bounds.volatile)
        lanes = {
            f"{url} {pattern}": [one for at in range(_STRIDE) for one in urls[at::_STRIDE]]
            for pattern, urls in groups.items()
        }
        intake.take_links(its, lanes, is_listed=False)
