"""Turn any listing page into a table, with no selectors written."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.lazy import lazy_names

if TYPE_CHECKING:
    from harvest_core.errors import HarvestError
    from harvest_core.page import PageError
    from harvest_core.pager.onward import next_page
    from harvest_core.rendering import RenderMiddleware
    from scrapy_depta.addon import Addon
    from scrapy_depta.browsing import rendered
    from scrapy_depta.crawl.following import next_request
    from scrapy_depta.crawl.listing_page import ItemPage, ListingPage
    from scrapy_depta.crawl.pipeline import DeptaPipeline
    from scrapy_depta.fields.schema import FieldsError
    from scrapy_depta.items.extracting import extract_item, extract_items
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
    from scrapy_depta.xpaths import XPaths

__all__ = [
    "Addon",
    "DeptaPipeline",
    "FieldsError",
    "HarvestError",
    "HintError",
    "ItemPage",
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
    "extract_item",
    "extract_items",
    "next_page",
    "next_request",
    "rendered",
    "typed_rows",
]

_MODULES = dict.fromkeys(__all__, ".tables") | {
    "Addon": ".addon",
    "DeptaPipeline": ".crawl.pipeline",
    "FieldsError": ".fields.schema",
    "HarvestError": "harvest_core.errors",
    "ItemPage": ".crawl.listing_page",
    "ListingPage": ".crawl.listing_page",
    "PageError": "harvest_core.page",
    "RenderMiddleware": "harvest_core.rendering",
    "extract_item": ".items.extracting",
    "extract_items": ".items.extracting",
    "next_page": "harvest_core.pager.onward",
    "next_request": ".crawl.following",
    "rendered": ".browsing",
}
__getattr__ = lazy_names(__name__, _MODULES)
