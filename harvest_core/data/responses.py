"""The data of a response that is no web page."""

from __future__ import annotations

import json

from harvest_core.data.values import Data
from harvest_core.page.document import Document, Source
from harvest_core.page.limits import PageError


def data_of(source: Source) -> Data | None:
    """None for a web page. Raises `PageError` for data that is malformed or over a limit."""
    if isinstance(source, Document):
        return None
    text = source if isinstance(source, str) else getattr(source, "text", "")
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return Data("json", json.loads(text))
    except (ValueError, RecursionError) as error:
        raise PageError(f"its JSON is malformed: {error}") from None
