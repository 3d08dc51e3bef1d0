"""Which queries to ask, and what their answers prove. Nothing here does I/O."""

from .answers import Answer, Ask, Blank, Cells, Cursor, Failure, Page, Row, Total, pages_before
from .coverage import Coverage, Verdict
from .fields import Choice, Field, Option, Order, Query, Range, Span, Switch, Term, Text, write_end
from .planner import Planner
from .progress import Plan, Progress

__all__ = [
    "Answer",
    "Ask",
    "Blank",
    "Cells",
    "Choice",
    "Coverage",
    "Cursor",
    "Failure",
    "Field",
    "Option",
    "Order",
    "Page",
    "Plan",
    "Planner",
    "Progress",
    "Query",
    "Range",
    "Row",
    "Span",
    "Switch",
    "Term",
    "Text",
    "Total",
    "Verdict",
    "pages_before",
    "write_end",
]
