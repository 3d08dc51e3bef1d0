"""The link to a listing's next page."""

from harvest_core.pager.choice import next_page

__all__ = ["next_page"]
