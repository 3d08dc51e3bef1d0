"""The report's sections on relations and on page types."""

from .page_types import PageTypes
from .relations import Relations

__all__ = ["PageTypes", "Relations"]
