"""Finding, reading and filling a search form, and reading its result pages. No I/O."""

from scrapy_depta.tables.steering import HintError

from .declared import build_fields, query_values
from .finding import FormError
from .hints import HINT_NAMES, Hints
from .results import ResultReader
from .search_form import SearchForm, choose_search_form, find_search_form
from .sending import Submission, follow

__all__ = [
    "HINT_NAMES",
    "FormError",
    "HintError",
    "Hints",
    "ResultReader",
    "SearchForm",
    "Submission",
    "build_fields",
    "choose_search_form",
    "find_search_form",
    "follow",
    "query_values",
]
