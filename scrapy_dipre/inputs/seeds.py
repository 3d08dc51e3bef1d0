"""Reading DIPRE_SEEDS: a file as people save it, or a list of items."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter, is_item
from w3lib.encoding import read_bom
from w3lib.html import replace_entities

from harvest_core.crawl.cells import decode_cell
from harvest_core.crawl.files import read_project_file
from harvest_core.crawl.scope import check_url
from harvest_core.crawl.settings import SettingError
from harvest_core.errors import HarvestError
from harvest_core.page.folding import fold
from harvest_core.page.text import squeeze

from ..patterns.seeds import MIN_VALUES, Relation, Seed
from .headers import value_among

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

SETTING = "DIPRE_SEEDS"
MAX_FILE_BYTES = 100 * 2**20
PAGE_KEY = "_url"
MAX_FIELDS = 30
MAX_SEEDS = 1_000_000
MAX_TITLE_ROWS = 5
DELIMITERS = ",;\t|"
DELIMITER_SAMPLE = 100_000  # characters
_TOO_MANY = f"there are more than {MAX_SEEDS:,} seeds; a few good ones are enough"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*\n', re.IGNORECASE)
_FENCE = re.compile(r"^```\w*[ \t\r]*$", re.MULTILINE)  # around text copied from Markdown
_JSON_START = re.compile(r"\s*(?:(?://|#).*\n\s*)*[\[{]")
_WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # .xlsx, .ods and .numbers; .xls
_MARKUP_START = re.compile(r"\s*<(?:\?xml|!doctype|html|table)\b", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")

_Record = tuple[str, Mapping[str, Any]]
"""Where a seed stands, for messages, and its fields."""


class _Unusable(ValueError):
    pass


@dataclass(frozen=True)
class GivenSeeds:
    relation: Relation
    pages: tuple[str, ...] = ()
    """The pages that seeds name with `_url`."""


def read_seeds(settings: BaseSettings) -> GivenSeeds:
    source = settings[SETTING]
    if source is None or source == "":
        raise SettingError(f"{SETTING} is not set: give a file of example items, or a list of them")
    inline = isinstance(source, str) and source.lstrip().startswith(("[", "{"))
    is_file = isinstance(source, str | os.PathLike) and not inline
    try:
        if is_file:
            return _given(_parse(_read_file(os.fspath(source), settings)))
        return _given(_json_records(source) if inline else _item_records(source))
    except (_Unusable, OSError, csv.Error) as error:
        raise SettingError(
            f"Cannot use the seeds in {source if is_file else SETTING}: {error}"
        ) from None


def values_of(item: object, fields: Sequence[str]) -> dict[str, str]:
    """Those fields of a spider's item that can serve in a seed."""
    adapter, values = ItemAdapter(item), {}
    for field in fields:
        with suppress(_Unusable):
            values[field] = _value(adapter.get(field), "an item", field)
    return {field: value for field, value in values.items() if fold(value)}


def _read_file(name: str, settings: BaseSettings) -> str:
    data = read_project_file(name, settings, MAX_FILE_BYTES)
    if data.startswith(_WORKBOOK_STARTS):
        raise _Unusable("it is a workbook or an archive, not text; save the sheet as CSV UTF-8")
    encoding, mark = read_bom(data)
    try:
        return data[len(mark or b"") :].decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise _Unusable("it is not UTF-8 text; save it as CSV UTF-8") from None


def _parse(text: str) -> Iterator[_Record]:
    if _MARKUP_START.match(text):
        raise _Unusable("it is a page or a workbook in HTML or XML; save its table as CSV UTF-8")
    bare = _FENCE.sub("", text)
    return _json_records(bare) if _JSON_START.match(bare) else _table_records(bare)


def _json_records(text: str) -> Iterator[_Record]:
    """Reads a list of objects, or objects one after another as in JSON Lines."""
    decoder, blank = (
        json.JSONDecoder(parse_float=str, parse_int=str),
        re.compile(r"(?:\s+|(?://|#).*)*"),
    )
    items: list[Any] = []
    position = 0
    while (gap := blank.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise _Unusable(f"it is not valid JSON: {error}") from None
        if (
            isinstance(value, dict)
            and len(value) == 1
            and isinstance(next(iter(value.values())), list)
        ):
            (value,) = value.values()  # {"books": [...]}
        items += value if isinstance(value, list) else [value]
        if len(items) > MAX_SEEDS:
            raise _Unusable(_TOO_MANY)
    return _item_records(items)


def _item_records(items: object) -> Iterator[_Record]:
    items = [items] if is_item(items) else items
    if not isinstance(items, Iterable):
        raise _Unusable(f"expected a file name or a list of items, not {items!r}")
    for number, item in enumerate(items, 1):
        if number > MAX_SEEDS:
            raise _Unusable(_TOO_MANY)
        if not is_item(item):
            raise _Unusable(f"seed {number} has no named fields: {item!r:.80}")
        yield f"seed {number}", ItemAdapter(item)


def _table_records(text: str) -> Iterator[_Record]:
    hint = _SEPARATOR_HINT.match(text)
    if text.count("\n") > MAX_SEEDS + MAX_TITLE_ROWS:
        raise _Unusable(_TOO_MANY)
    sample = text[:DELIMITER_SAMPLE]
    delimiter = hint[1] if hint else max(DELIMITERS, key=lambda d: _regularity(_rows(sample, d)))
    rows = _rows(text, delimiter)[bool(hint) :]
    start = _header_position(rows)
    if start >= len(rows):
        return
    header = rows[start][1]
    if value := value_among(header, [cells for _, cells in rows[start + 1 :]]):
        raise _Unusable(
            f"the first row must name the fields, and {value!r} on line {rows[start][0]} looks "
            "like a value. Add a header row with plain lower-case names, such as title,author"
        )
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise _Unusable(f"two columns are named {twice[0]!r}")
    if len(rows) > start + 2 and _is_total(rows[-1][1]):
        del rows[-1]
    for line, cells in rows[start + 1 :]:
        if any(cells[len(header) :]):
            raise _Unusable(
                f"line {line} has more values than the header on line {rows[start][0]} has names; "
                "put quotes around a value that holds the separator"
            )
        # An unnamed first column is the row numbers that data frames write.
        unnamed = (n for n, name in enumerate(header[1 : len(cells)], 1) if cells[n] and not name)
        if column := next(unnamed, 0):
            raise _Unusable(
                f"column {column + 1} has no name in the header on line {rows[start][0]}"
            )
        if cells != header:
            named = zip(header, cells, strict=False)
            yield f"line {line}", {name: decode_cell(cell) for name, cell in named if name}


def _is_total(cells: list[str]) -> bool:
    """Whether it is the row of sums that a spreadsheet puts under a table."""
    label, *others = filter(None, cells)
    return bool(_TOTAL.fullmatch(label)) and not any(map(str.isalpha, "".join(others)))


def _header_position(rows: list[tuple[int, list[str]]]) -> int:
    """Passes over a title: rows of one cell, and narrower rows that a blank line sets apart."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    start = next((index for index, width in enumerate(widths) if width > 1), 0)
    for index in range(start + 1, min(start + MAX_TITLE_ROWS + 1, len(rows) - 1)):
        if rows[index][0] > rows[index - 1][0] + 1 and max(widths[:index]) < widths[index]:
            return index
    return start


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [squeeze(cell) for cell in row]) for row in reader)
    return [(line, cells) for line, cells in rows if any(cells)]


def _regularity(rows: list[tuple[int, list[str]]]) -> tuple[int, int]:
    """The right delimiter cuts the most rows into the same number of cells."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _value(value: object, place: str, field: str) -> str:
    if isinstance(value, list | tuple):
        return _value(value[0], place, field) if value else ""
    if is_item(value):
        raise _Unusable(f"{field!r} in {place} holds fields of its own, where text is expected")
    text = "" if value is None else str(value)
    return squeeze(
        _ENTITY.sub(lambda match: replace_entities(match[0], remove_illegal=False), text)
    )


def _page(value: object, place: str) -> str:
    try:
        return check_url(str(value))
    except HarvestError as error:
        raise _Unusable(f"{PAGE_KEY} in {place}: {error}") from None


def _given(records: Iterator[_Record]) -> GivenSeeds:
    """The fields are those that some seed fills, but for our own additions such as `_url`."""
    rows, pages = [], []
    for place, record in records:
        row = {str(f): _value(v, place, f) for f, v in record.items() if not str(f).startswith("_")}
        if row := {field: value for field, value in row.items() if fold(value)}:
            rows.append((place, row))
        if page := record.get(PAGE_KEY):
            pages.append(_page(page, place))
    if not rows:
        raise _Unusable("there are none; a table needs a header row and at least one example")
    fullest_first = sorted((row for _, row in rows), key=len, reverse=True)
    fields = tuple(dict.fromkeys(field for row in fullest_first for field in row))
    if not MIN_VALUES <= len(fields) <= MAX_FIELDS:
        raise _Unusable(f"a seed needs 2 to {MAX_FIELDS} fields, and these have {len(fields)}")
    for place, row in rows:
        if len(row) < MIN_VALUES:
            missing = next(field for field in fields if field not in row)
            raise _Unusable(f"{place} has no value for {missing!r}; a seed needs two values")
    seeds = (Seed(tuple(row.get(field, "") for field in fields)) for _, row in rows)
    relation = Relation(fields, tuple({seed.key: seed for seed in seeds}.values()))
    return GivenSeeds(relation, tuple(dict.fromkeys(pages)))
