"""The report's page, which says whether a run was good. `crawl.reporting` gathers for it.

Whatever is kept has a named limit, so neither memory nor the page grows with the crawl. Text
reaches the page only through a template, which scrubs, shortens and escapes all of it.
"""

from .findings import Figure, Finding, Grade
from .tally import Tally

__all__ = ["Figure", "Finding", "Grade", "Tally"]
