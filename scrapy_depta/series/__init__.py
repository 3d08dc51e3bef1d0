"""A page as one of a series: which rows are new, where it leads, and what is wrong with it."""

from scrapy_depta.series.faults import Fault
from scrapy_depta.series.memory import Memory
from scrapy_depta.series.page import SeriesPage, Visit, name_of

__all__ = ["Fault", "Memory", "SeriesPage", "Visit", "name_of"]
