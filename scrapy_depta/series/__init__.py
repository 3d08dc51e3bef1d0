"""A page as one of a series: which rows are new, where it leads, and what is wrong with it."""

from scrapy_depta.series.faults import Fault
from scrapy_depta.series.memory import Memory
from scrapy_depta.series.page import SeriesPage
from scrapy_depta.series.visit import Lead, Visit, name_of, name_of_request

__all__ = ["Fault", "Lead", "Memory", "SeriesPage", "Visit", "name_of", "name_of_request"]
