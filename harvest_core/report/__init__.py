"""The report: one page that says whether a run was good. Imported only with HARVEST_REPORT.

1. Each job has a `Section`, which its component makes with `wiring.report_section`.
2. Whatever is kept has a named limit, so neither memory nor the page grows with the crawl.
3. Text reaches the page only through a template, which scrubs, shortens and escapes all of it.
4. Nothing here raises into a crawl once it has started, and the page is written after the feeds.
"""

from .findings import Figure, Finding, Grade
from .run import Report, Section, harmless, report_failure
from .tally import Tally

__all__ = ["Figure", "Finding", "Grade", "Report", "Section", "Tally", "harmless", "report_failure"]
