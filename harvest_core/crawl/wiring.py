"""How our components get into a crawler."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.utils.misc import load_object

from harvest_core.crawl.compat import is_trial
from harvest_core.crawl.scheduling import work_alone

if TYPE_CHECKING:
    from collections.abc import Callable

    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

T = TypeVar("T")


class HarvestAddon:
    """Base of the add-ons. A subclass lists its components as (setting, class, priority)."""

    components: ClassVar[tuple[tuple[str, type[Any] | str, int], ...]] = ()

    _is_trial = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> HarvestAddon:
        addon = cls()
        addon._is_trial = is_trial(crawler)
        return addon

    def update_settings(self, settings: BaseSettings) -> None:
        from harvest_core.crawl.feeds import CrawlCsvExporter
        from harvest_core.crawl.xml_feeds import XmlExporter

        if self._is_trial:  # it would take the requests of a shared crawl, and could end it
            work_alone(settings)
        for setting, component, priority in self.components:
            add_component(settings, setting, component, priority)
        for name, exporter in settings.getwithbase("FEED_EXPORTERS").items():
            if exporter in (CsvItemExporter, "scrapy.exporters.CsvItemExporter"):
                settings["FEED_EXPORTERS"].set(name, CrawlCsvExporter, "cmdline")
            elif exporter in (XmlItemExporter, "scrapy.exporters.XmlItemExporter"):
                settings["FEED_EXPORTERS"].set(name, XmlExporter, "cmdline")


def add_component(
    settings: BaseSettings, setting: str, component: type[Any] | str, priority: int
) -> None:
    """List a component, unless the user has listed it or a subclass, or has disabled it."""
    if not is_listed(settings, setting, component):
        settings.setdefault_in_component_priority_dict(setting, load_object(component), priority)
        # At the default priority, a runner's own settings would replace what a spider has listed.
        settings.set(setting, settings.getdict(setting), "command")


def is_listed(settings: BaseSettings, setting: str, component: type[Any] | str) -> bool:
    """Tell whether a component, or a subclass of it, is enabled in a setting."""
    enabled = (key for key, priority in settings.getdict(setting).items() if priority is not None)
    return any(
        isinstance(listed, type) and issubclass(listed, load_object(component))
        for listed in map(load_object, enabled)
    )


def one_per_crawler(crawler: Crawler, build: Callable[[Crawler], T]) -> T:
    """Return the crawler's one `build(crawler)`, which lives as long as the crawler does."""
    shared: dict[object, Any] = vars(crawler).setdefault("_harvest_shared", {})
    if build not in shared:
        shared[build] = build(crawler)
    instance: T = shared[build]
    return instance


def report_section(crawler: Crawler, section: str, *arguments: object) -> Any:
    """Add the `Section` at that import path to the run's report, and return it.

    With no HARVEST_REPORT this returns None, and none of the report's code is imported.
    """
    if not crawler.settings["HARVEST_REPORT"]:
        return None
    return load_object(section)(crawler, *arguments)
