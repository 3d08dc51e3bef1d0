"""A CSV exporter that loses no column and writes no formula.

- Until one of our items comes, Scrapy's exporter writes the feed. If none comes, that is the feed.
- Otherwise every row is encoded (see `cells`) and waits in a temporary file. At the end the feed
  is written with the union of the columns, in place of what Scrapy's exporter wrote.
- A partial file is kept up to date all the same, as far as its disk allows.
- With the fields given, the columns are known, so rows are written as they come.
- Rows appended to an earlier file go under its header, which is widened if they need more.
- If the feed's disk is full at the end, the rows are saved in the temporary directory.
"""

from __future__ import annotations

import csv
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, TYPE_CHECKING, Any, cast
from weakref import WeakKeyDictionary

from itemadapter import ItemAdapter
from scrapy.exporters import BaseItemExporter, CsvItemExporter

from harvest_core.crawl.cells import MAX_CELL_CHARACTERS, encode_cell
from harvest_core.crawl.files import replacing
from harvest_core.crawl.partial import PartialFile
from harvest_core.crawl.spool import Spool

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

BYTE_ORDER_MARK = "\ufeff"
#: For new columns, a partial file is rewritten once it has grown by this share since the last time.
REWRITE_SHARE = 0.02

#: Whether the item that is on its way through the pipelines and feeds is ours.
processing_ours = ContextVar("processing_ours", default=False)
#: The header of a crawl's feeds if they get no row, as in a week with no changes.
expected_columns: WeakKeyDictionary[Crawler, list[str]] = WeakKeyDictionary()


class CsvExporter(BaseItemExporter):
    """Takes the options of Scrapy's `CsvItemExporter`."""

    def __init__(
        self,
        file: Any,
        include_headers_line: bool = True,
        join_multivalued: str = ",",
        errors: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(dont_fail=True, **options)
        self._file = file
        self._encoding = self.encoding or "utf-8"
        self._errors = errors
        self._has_header = include_headers_line
        self._dialect = self._kwargs
        self._path = _path_of(file)
        self._earlier_size = self._path.stat().st_size if self._path else 0
        self._earlier_header = self._read_earlier_header()
        self._titles = _titles_of(self.fields_to_export)
        self._columns = dict.fromkeys(map(encode_cell, self._titles.values()))
        self._streams = bool(self._titles) and self._earlier_header in ([], list(self._columns))
        self._has_ours = False
        self._count = 0
        self._spool = Spool()
        self._keeps_up = isinstance(file, PartialFile)
        self._header_width = self._rewritten_at = 0
        # What goes to a pipe or through compression cannot be taken back, so it has to wait.
        self._plain_file = file
        if not (self._path or self._streams):
            self._plain_file = TemporaryFile()  # noqa: SIM115
        self._plain = CsvItemExporter(
            cast("Any", self._plain_file), include_headers_line, join_multivalued, errors, **options
        )

    def is_ours(self, item: object) -> bool:
        return True

    def export_item(self, item: Any) -> None:
        self._has_ours = self._has_ours or self.is_ours(item)
        if not self._has_ours:
            self._plain.export_item(item)
        if not self._streams:
            cells = self._cells(item)
            # Text that the feed's encoding lacks must fail this row now, not all rows at the end.
            "".join([*cells, *cells.values()]).encode(self._encoding, self._errors or "strict")
            self._columns.update(dict.fromkeys(cells))
            self._spool.add(cells)
            if self._has_ours and self._keeps_up:
                self._keep_up(cells)
        elif self._has_ours:
            self._stream(self._cells(item))
        self._count += 1

    def finish_exporting(self) -> None:
        is_spooled = self._has_ours and not self._streams
        with closing(self._spool):
            try:
                self._plain.finish_exporting()
                if is_spooled:
                    self._write_spooled()
            except OSError as error:
                rescue = self._rescue() if is_spooled else ""
                raise OSError(error.errno, f"{error.strerror}{rescue}") from error
        if self._plain_file is not self._file:
            with self._plain_file:
                if not self._has_ours:
                    self._plain_file.seek(0)
                    shutil.copyfileobj(self._plain_file, self._file)

    def _cells(self, item: Any) -> dict[str, str]:
        adapter = ItemAdapter(item)
        cells = {}
        for field in self._titles or adapter.field_names():
            title = self._titles.get(field, field)
            value = None
            if field in adapter:
                value = self.serialize_field(adapter.get_field_meta(field), title, adapter[field])
            cells[encode_cell(title)] = encode_cell(value)
        return cells

    def _stream(self, cells: dict[str, str]) -> None:
        if not self._count:
            self._start_rows(self._plain.stream, list(self._columns))
        self._plain.csv_writer.writerow(cells.values())

    def _keep_up(self, cells: dict[str, str]) -> None:
        columns, stream, writer = list(self._columns), self._plain.stream, self._plain.csv_writer
        is_due = self._count >= self._rewritten_at * (1 + REWRITE_SHARE)
        try:
            if is_due and len(columns) > self._header_width:
                self._header_width, self._rewritten_at = len(columns), self._count
                stream.seek(0)
                self._start_rows(stream, columns)
                writer.writerows(self._spooled_rows(columns))
                stream.truncate()
            else:
                writer.writerow(cells.get(column, "") for column in columns)
        except OSError:  # the disk may have room again by the end
            self._keeps_up = False

    def _write_spooled(self) -> None:
        added = [column for column in self._columns if column not in self._earlier_header]
        columns = self._earlier_header + added
        if self._path:
            self._file.flush()
            self._file.truncate(self._earlier_size)
            self._file.seek(self._earlier_size)
        if self._path and self._earlier_header and added:
            self._widen(self._path, columns)
            return
        with self._as_text(self._file) as stream:
            self._start_rows(stream, columns)
            csv.writer(stream, **self._dialect).writerows(self._spooled_rows(columns))

    def _rescue(self) -> str:
        """Save the rows in the temporary directory, whose disk may have room, and say where."""
        columns = list(self._columns)
        file = None
        try:
            with (
                NamedTemporaryFile(delete=False, prefix="rows-", suffix=".csv") as file,
                self._as_text(file) as stream,
            ):
                rows = chain([columns], self._spooled_rows(columns))
                csv.writer(stream, **self._dialect).writerows(rows)
        except OSError:
            if file:
                Path(file.name).unlink()
            return ""
        return f". Its rows are saved in {file.name}"

    def _start_rows(self, stream: IO[str], columns: list[str]) -> None:
        writer = csv.writer(stream, **self._dialect)
        if self._has_header and not self._earlier_header:
            writer.writerow(columns)
        elif self._path and self._earlier_size and not _ends_a_line(self._path):
            writer.writerow([])

    def _widen(self, path: Path, columns: list[str]) -> None:
        """Rewrite an earlier file with more columns. It is replaced only once all is written."""
        width = len(self._earlier_header)
        blanks = [""] * (len(columns) - width)
        self._file.close()
        with replacing(path) as wider:
            with self._as_text(wider, "surrogateescape") as stream, self._open(path) as earlier:
                writer = csv.writer(stream, **self._dialect)
                if earlier.read(1) == BYTE_ORDER_MARK:
                    stream.write(BYTE_ORDER_MARK)
                else:
                    earlier.seek(0)
                rows = filter(None, csv.reader(earlier, **self._dialect))
                next(rows)
                writer.writerow(columns)
                writer.writerows([*row[:width], *blanks, *row[width:]] for row in rows)
            with self._as_text(wider) as stream:
                csv.writer(stream, **self._dialect).writerows(self._spooled_rows(columns))

    def _spooled_rows(self, columns: list[str]) -> Iterator[list[str]]:
        for cells in self._spool:
            yield [cells.get(column, "") for column in columns]

    def _read_earlier_header(self) -> list[str]:
        if not (self._path and self._earlier_size and self._has_header):
            return []
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        with self._open(self._path) as earlier:
            lines = (line.removeprefix(BYTE_ORDER_MARK) for line in earlier)
            return next(filter(None, csv.reader(lines, **self._dialect)), [])

    def _open(self, path: Path) -> IO[str]:
        return path.open(encoding=self._encoding, errors="surrogateescape", newline="")

    @contextmanager
    def _as_text(self, file: Any, errors: str | None = None) -> Iterator[IO[str]]:
        stream = TextIOWrapper(file, self._encoding, errors or self._errors, newline="")
        try:
            yield stream
        finally:
            stream.detach()


class CrawlCsvExporter(CsvExporter):
    _crawler: Crawler | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> CrawlCsvExporter:
        exporter = cls(*args, **kwargs)
        exporter._crawler = crawler
        return exporter

    def finish_exporting(self) -> None:
        if not self._count and self._crawler and self._crawler in expected_columns:
            names = () if self._titles else expected_columns[self._crawler]
            self._columns.update(dict.fromkeys(map(encode_cell, names)))
            self._has_ours, self._streams = True, False
        super().finish_exporting()

    def is_ours(self, item: object) -> bool:
        return processing_ours.get()


def _titles_of(fields: Mapping[str, str] | Iterable[str] | None) -> dict[str, str]:
    if isinstance(fields, Mapping):
        return dict(fields)
    return {field: field for field in fields or ()}


def _path_of(file: IO[bytes]) -> Path | None:
    """Return the regular file behind a feed, if there is one."""
    name = getattr(file, "name", None)
    return Path(name).resolve() if isinstance(name, str) and Path(name).is_file() else None


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() in (b"\n", b"\r", b"\0")  # UTF-16 ends a line with a zero byte
