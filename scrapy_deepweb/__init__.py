"""Every record behind a search form that shows only its top results, and a verdict on coverage."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy_depta.lazy import lazy_names

if TYPE_CHECKING:
    from .addon import Addon
    from .fetching.source import Results
    from .forms import SearchForm, find_search_form
    from .planning import Coverage, Verdict
    from .spider import DeepWebSpider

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
    "Addon": "addon",
    "Coverage": "planning",
    "DeepWebSpider": "spider",
    "Results": "fetching.source",
    "SearchForm": "forms",
    "Verdict": "planning",
    "find_search_form": "forms",
}
__getattr__ = lazy_names(__name__, _MODULES)
