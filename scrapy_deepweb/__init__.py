"""Every record behind a search form that shows only its top results, and a verdict on coverage."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.lazy import lazy_names

if TYPE_CHECKING:
    from .addon import Addon
    from .crawl.fetching.hooks import Results
    from .crawl.spider import DeepWebSpider
    from .planning import Coverage, Verdict
    from .sources import SearchForm, find_search_form

__all__ = [
    "Addon",
    "Coverage",
    "DeepWebSpider",
    "Results",
    "SearchForm",
    "Verdict",
    "find_search_form",
]

# Every `scrapy` invocation imports this package for its command, so the names load on first use.
_MODULES = {
    "Addon": ".addon",
    "Coverage": "harvest_core.rows.coverage",
    "DeepWebSpider": ".crawl.spider",
    "Results": ".crawl.fetching.hooks",
    "SearchForm": ".sources",
    "Verdict": "harvest_core.rows.coverage",
    "find_search_form": ".sources",
}
__getattr__ = lazy_names(__name__, _MODULES)
