"""Turn any listing page into a table, with no selectors written."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy_depta.lazy import lazy_names

if TYPE_CHECKING:
    from scrapy_depta.addon import Addon
    from scrapy_depta.listing_page import ListingPage
    from scrapy_depta.page import PageError
    from scrapy_depta.pager import next_page
    from scrapy_depta.pipeline import DeptaPipeline
    from scrapy_depta.rendering import RenderMiddleware, rendered
    from scrapy_depta.tables import (
        HintError,
        Table,
        Template,
        TemplateError,
        Typer,
        extract,
        extract_all,
        typed_rows,
    )
    from scrapy_depta.tables.xpaths import XPaths

__all__ = [
    "Addon",
    "DeptaPipeline",
    "HintError",
    "ListingPage",
    "PageError",
    "RenderMiddleware",
    "Table",
    "Template",
    "TemplateError",
    "Typer",
    "XPaths",
    "extract",
    "extract_all",
    "next_page",
    "rendered",
    "typed_rows",
]

_MODULES = dict.fromkeys(__all__, "tables") | {
    "Addon": "addon",
    "DeptaPipeline": "pipeline",
    "ListingPage": "listing_page",
    "PageError": "page",
    "RenderMiddleware": "rendering",
    "next_page": "pager",
    "rendered": "rendering",
}
__getattr__ = lazy_names(__name__, _MODULES)
