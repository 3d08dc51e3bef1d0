"""Rows that wait for the end of a crawl: in a temporary file, or in memory if that is full."""

from __future__ import annotations

import json
import logging
import os
from contextlib import suppress
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

logger = logging.getLogger(__name__)

CHUNK_BYTES = 2**16


class Spool:
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._lines_in_file = 0
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0
        self._is_full = False

    def add(self, cells: dict[str, str]) -> None:
        self._waiting.append(line := f"{json.dumps(cells)}\n".encode())
        self._waiting_bytes += len(line)
        if self._waiting_bytes >= CHUNK_BYTES and not self._is_full:
            self._write()

    def _write(self) -> None:
        try:
            self._file.seek(0, os.SEEK_END)  # a reader may have left it anywhere
            self._file.writelines(self._waiting)
            self._file.flush()
        except OSError as error:
            self._is_full = True
            logger.warning(
                "Cannot write to the temporary directory (%s), so the rows of a CSV feed now wait "
                "in memory",
                error.strerror,
            )
        else:
            self._lines_in_file += len(self._waiting)
            self._waiting, self._waiting_bytes = [], 0

    def __iter__(self) -> Iterator[dict[str, str]]:
        # Through a reader of its own, since the file's may still hold what it could not write.
        with open(self._file.fileno(), "rb", closefd=False) as file:
            file.seek(0)
            yield from map(json.loads, chain(islice(file, self._lines_in_file), self._waiting))

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
