"""A table as plain XPath 1.0, for a spider that needs nothing of this package.

XPath cannot say all that a template can, so nothing is translated on trust. XPaths are proposed
from the places where the values stand, those a person would write first, and each is run on the
table's own page. The first that gives every value is kept; failing that, the nearest is kept and
reported as inexact.
"""

from scrapy_depta.xpaths.export import XPaths, export

__all__ = ["XPaths", "export"]
