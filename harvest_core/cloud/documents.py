"""A text of any size, kept from job to job in a Scrapy Cloud collection.

A collection has records of up to 1 MiB and no transactions. So:

1. A document is one record, its head, which holds the start of the text. The rest is in parts,
   under keys that no other save uses.
2. A save writes the parts, and then the head. However saves fail or overlap, the head is that of
   one whole save.
3. The parts of a replaced head are deleted by a later save, once nobody can still be reading them.
4. Only "404 Not Found" for the head means that nothing is stored. Records are fetched by key,
   because the client's scans end quietly when the connection keeps failing.
"""

from __future__ import annotations

import json
import logging
import os
import re
import time
import warnings
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from collections.abc import Iterator

PREFIX = "collection:"
VERSION = 1
#: Of a record's 1 MiB, the rest is for a head's lists of keys.
PART_BYTES = 800_000
KEEP_REPLACED_SECONDS = 3600
TIMEOUT_SECONDS = 30
RETRIES = 3


@dataclass(frozen=True)
class Document:
    """Reading and writing block, and raise `OSError`."""

    collection: str
    key: str

    @classmethod
    def named(cls, setting: str, value: object, key: str) -> Document | None:
        """The document that a setting names, or None if it names no collection."""
        if not isinstance(value, str) or not value.strip().lower().startswith(PREFIX):
            return None
        name = value.strip()[len(PREFIX) :].strip()
        if not re.fullmatch(r"\w+", name, re.ASCII):
            raise HarvestError(
                f"{setting}: a collection's name has only letters, digits and _, not {name!r}"
            )
        return cls(name, key)

    def __str__(self) -> str:
        return PREFIX + self.collection

    def read(self, max_bytes: int) -> bytes | None:
        """Return the content, or None if none was ever saved."""
        with _store(self.collection) as store:
            if (head := self._head(store)) is None:
                return None
            content = bytearray(head["text"].encode())
            for key in head["parts"]:
                if len(content) > max_bytes:
                    break
                part = _get(store, key)
                if not (isinstance(part, dict) and isinstance(part.get("text"), str)):
                    raise _ContentError(f"its record {key} is missing or damaged")
                content += part["text"].encode()
        if len(content) > max_bytes:
            raise OSError(f"it is larger than {max_bytes >> 20} MB")
        return bytes(content)

    def write(self, content: bytes) -> None:
        """Replace the content, which is UTF-8."""
        first, *others = _cut(content.decode())
        save = uuid4().hex
        parts = {f"{self.key}-{save}-{n}": text for n, text in enumerate(others, 2)}
        with _store(self.collection) as store:
            for key, text in parts.items():
                store.set({"_key": key, "text": text})
            old = self._head(store) or {"parts": [], "replaced": {}}
            now = int(time.time())
            times = old["replaced"] | dict.fromkeys(old["parts"], now)
            recent = {key: at for key, at in times.items() if now - at < KEEP_REPLACED_SECONDS}
            head = {"version": VERSION, "text": first, "parts": list(parts), "replaced": recent}
            store.set({"_key": self.key, **head})
            if expired := sorted(times.keys() - recent.keys()):
                with suppress(Exception):  # the save has succeeded, and they only take up space
                    store.delete(expired)

    def _head(self, store: Any) -> dict[str, Any] | None:
        match head := _get(store, self.key):
            case None:
                return None
            case {"version": int(version)} if version > VERSION:
                raise _ContentError(f"its record has version {version}; this reads {VERSION}")
            case {"version": int(), "text": str(), "parts": list(), "replaced": dict()}:
                return dict(head)
        raise _ContentError(f"its record {self.key} was not saved by scrapy-harvest")


class _ContentError(OSError):
    pass


def _cut(text: str) -> Iterator[str]:
    """Cut a text into one or more pieces that fit a record when JSON has escaped them."""
    start = 0
    while True:
        piece = text[start : start + PART_BYTES // 2]
        while len(json.dumps(piece)) > PART_BYTES:
            piece = piece[: len(piece) // 2]
        yield piece
        start += len(piece)
        if start == len(text):
            return


def _get(store: Any, key: str) -> Any:
    from scrapinghub import NotFound

    try:
        return store.get(key) or {}
    except NotFound:
        return None


@contextmanager
def _store(name: str) -> Iterator[Any]:
    """Open a collection of the job's project. Whatever fails inside becomes an `OSError`."""
    try:
        from scrapinghub import ScrapinghubClient
    except ImportError:
        raise OSError("collections need the client: pip install scrapinghub") from None
    project = os.environ.get("SHUB_JOBKEY", "").partition("/")[0]
    project = project or os.environ.get("SCRAPY_PROJECT_ID", "")
    if not project.isdecimal():
        raise OSError("outside Scrapy Cloud, export the project's number as SCRAPY_PROJECT_ID")
    try:
        with warnings.catch_warnings():
            # It warns that a job's own token does not open every API. It opens this one.
            warnings.simplefilter("ignore", UserWarning)
            client = ScrapinghubClient(
                connection_timeout=TIMEOUT_SECONDS, max_retries=RETRIES, use_msgpack=False
            )
    except RuntimeError:
        raise OSError("outside Scrapy Cloud, export your API key as SH_APIKEY") from None
    # At DEBUG it logs the body of a refusal, in which a server may have repeated the key.
    client_log = logging.getLogger("HubstorageClient")
    client_log.addFilter(quiet := lambda record: record.levelno > logging.DEBUG)
    try:
        yield client.get_project(project).collections.get_store(name)
    except _ContentError:
        raise
    except Exception as error:
        raise OSError(_describe(error)) from None
    finally:
        client_log.removeFilter(quiet)
        client.close()


def _describe(error: Exception) -> str:
    """Name a failure without the server's words, for the same reason."""
    response = getattr(getattr(error, "http_error", None), "response", None)
    if response is not None:
        return f"Scrapy Cloud answered with HTTP status {response.status_code}"
    return f"Scrapy Cloud gave no usable answer ({type(error).__name__})"
