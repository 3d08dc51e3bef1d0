"""Aligned records as tables: templates, columns and their names."""

from scrapy_depta.tables.layouts import Layouts, Reading
from scrapy_depta.tables.mining import extract, extract_all
from scrapy_depta.tables.template import Row, Table, Template

__all__ = ["Layouts", "Reading", "Row", "Table", "Template", "extract", "extract_all"]
