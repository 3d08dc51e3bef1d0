"""Finding, reading and filling a search form, and reading its result pages. No I/O."""

from .identity import without_secrets
from .results import ResultReader
from .submission import SearchForm, Submission, find_search_form

__all__ = ["ResultReader", "SearchForm", "Submission", "find_search_form", "without_secrets"]
