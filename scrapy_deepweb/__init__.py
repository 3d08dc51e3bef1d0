"""Every record behind a search form that shows only its top results, and a verdict on coverage."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .addon import Addon
    from .forms import SearchForm, find_search_form
    from .planning import Coverage, Verdict
    from .source import Results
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
    "Results": "source",
    "SearchForm": "forms",
    "Verdict": "planning",
    "find_search_form": "forms",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
