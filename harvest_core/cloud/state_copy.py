"""A job's disk is gone when it ends, so its state file waits for the next job in a collection."""

from __future__ import annotations

import sqlite3
import zlib
from base64 import b64decode, b64encode
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from harvest_core.cloud.documents import Document

#: Of the compressed file, as text.
MAX_BYTES = 256 * 2**20
_CHUNK = 2**20


class StateCopy:
    """The file at `path` begins as the collection has it. Raises `OSError`."""

    def __init__(self, document: Document) -> None:
        self._document = replace(document, key=quote(document.key, safe="").replace("%", "_"))
        self._folder = TemporaryDirectory()
        self.path = Path(self._folder.name, "state.sqlite")
        if (text := self._document.read(MAX_BYTES)) is not None:
            try:
                self._unpack(b64decode(text))
            except (ValueError, zlib.error):
                raise OSError("it is damaged") from None

    def save(self) -> None:
        """Call it once the file is closed. It may also raise `sqlite3.Error`."""
        with self._folder:
            with closing(sqlite3.connect(self.path)) as db:
                db.execute("VACUUM")  # or what was deleted would be uploaded too
            text = b64encode(self._packed())
        if len(text) > MAX_BYTES:
            raise OSError(f"it is larger than {MAX_BYTES >> 20} MB. Use Redis for this spider")
        self._document.write(text)

    def _unpack(self, packed: bytes) -> None:
        unpacker = zlib.decompressobj()
        with self.path.open("wb") as file:
            for start in range(0, len(packed), _CHUNK):
                file.write(unpacker.decompress(packed[start : start + _CHUNK]))
        if not unpacker.eof:
            raise ValueError

    def _packed(self) -> bytes:
        packer = zlib.compressobj()
        with self.path.open("rb") as file:
            parts = [packer.compress(chunk) for chunk in iter(lambda: file.read(_CHUNK), b"")]
        return b"".join([*parts, packer.flush()])
