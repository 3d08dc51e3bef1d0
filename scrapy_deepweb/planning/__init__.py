"""Which queries to ask, and what their answers prove. Nothing here does I/O."""

from harvest_core.forms.widgets import Option
from harvest_core.rows.coverage import Coverage, Verdict
from harvest_core.rows.records import Cells, Row, Total

from .answers import Answer, Ask, Blank, Cursor, Failure, Page, pages_before
from .fields import (
    MOST_TABS,
    Choice,
    Field,
    Order,
    Query,
    Range,
    Span,
    Switch,
    Term,
    Text,
    write_end,
)
from .memory import Memory
from .planner import Planner
from .progress import Plan, Progress

__all__ = [
    "MOST_TABS",
    "Answer",
    "Ask",
    "Blank",
    "Cells",
    "Choice",
    "Coverage",
    "Cursor",
    "Failure",
    "Field",
    "Memory",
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
