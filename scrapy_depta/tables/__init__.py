"""Aligned records as tables: templates, columns and their names."""

from harvest_core.errors import HintError
from scrapy_depta.tables.extracting import extract, extract_all
from scrapy_depta.tables.hints import Hint
from scrapy_depta.tables.layout import Layout
from scrapy_depta.tables.layouts import LayoutMismatchError, Layouts, Reading
from scrapy_depta.tables.storage import TemplateError
from scrapy_depta.tables.template import Row, Table, Template
from scrapy_depta.tables.typed import Typer, typed_rows
from scrapy_depta.xpaths import XPaths

__all__ = [
    "Hint",
    "HintError",
    "Layout",
    "LayoutMismatchError",
    "Layouts",
    "Reading",
    "Row",
    "Table",
    "Template",
    "TemplateError",
    "Typer",
    "XPaths",
    "extract",
    "extract_all",
    "typed_rows",
]
