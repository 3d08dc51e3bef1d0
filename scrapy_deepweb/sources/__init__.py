"""Finding, reading and filling a search form. No I/O."""

from harvest_core.errors import HintError

from .choosing import choose_search
from .cursors import follow
from .declared import build_fields, query_values
from .finding import FormError
from .hints import HINT_NAMES, Hints
from .search import Search
from .search_form import SearchForm, choose_search_form, find_search_form

__all__ = [
    "HINT_NAMES",
    "FormError",
    "HintError",
    "Hints",
    "Search",
    "SearchForm",
    "build_fields",
    "choose_search",
    "choose_search_form",
    "find_search_form",
    "follow",
    "query_values",
]
