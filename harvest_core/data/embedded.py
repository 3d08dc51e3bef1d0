"""The data that a page carries in its scripts and attributes. Nothing is executed."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress

from harvest_core.data.values import Data
from harvest_core.page.document import Document


def embedded_data(document: Document) -> Iterator[Data]:
    """What cannot be decoded is passed over."""
    for script in document.root.iter("script"):
        if "json" in script.get("type", ""):
            with suppress(ValueError, RecursionError):
                yield Data(
                    script.get("id") or script.get("type", ""), json.loads(script.text or "")
                )
