"""The page inside a browser's "single file" archive (MHTML)."""

from __future__ import annotations

import re
from email import message_from_bytes
from typing import NamedTuple

from w3lib.encoding import resolve_encoding

_ARCHIVE = re.compile(
    rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}content-type:\s*multipart/related", re.I
)


class SavedPage(NamedTuple):
    body: bytes
    url: str | None = None
    """Where it was saved from, if the file says."""
    encoding: str | None = None


def unpack(content: bytes) -> SavedPage:
    """The first page of an archive. Any other file is returned as it is."""
    for part in message_from_bytes(content).walk() if _ARCHIVE.match(content) else ():
        body = part.get_content_type() == "text/html" and part.get_payload(decode=True)
        if isinstance(body, bytes):
            url = "".join(str(part.get("Content-Location", "")).split())
            encoding = resolve_encoding(part.get_content_charset(""))
            is_web = url.startswith(("http://", "https://"))
            return SavedPage(body, url if is_web else None, encoding)
    return SavedPage(content)
