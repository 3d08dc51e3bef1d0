"""Rows of a list that are not records: headers, totals and placeholders.

Taking a record for one of these loses it without a trace, so each test asks for positive signs.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import filterfalse

from harvest_core.page.folding import strict_fold
from harvest_core.page.kinds import DATE, INVISIBLE, MEASURE, NUMBER, PRICE, SUM_LABEL, kind_of
from harvest_core.page.tree import Node
from harvest_core.page.words import mentions, word_set
from scrapy_depta.records.grid import cells_of
from scrapy_depta.records.sums import exceeds_the_rest, sum_rows

_BLANK = re.compile(
    rf"[{INVISIBLE} ]+|\{{\{{.*\}}\}}"
    r"|(?:loading|laden|lädt|chargement|cargando)(?: more)? ?(?:…|\.\.\.)",
    re.IGNORECASE,
)
_HEADER_CLASSES = word_set("head header heading headers hdr thead columns")
_HEADER_TEXTS = word_set(
    "name title item product description price cost amount date year time type category status "
    "city country location address author no number id code qty quantity size age rank score "
    "total email phone datum preis titel ort nom prix titre nombre fecha precio"
)
_TYPED = frozenset((NUMBER, PRICE, DATE, MEASURE))
_LONGEST_HEADER = 60
_SAMPLE = 12
_MOST_UNDER_A_HEADER = 120


def without_frames(records: Sequence[Node]) -> list[Node]:
    filled = [r for r in records if not (_BLANK.match(r.first_text) and _is_placeholder(r))]
    if not filled or filled[0].children[0].tag != "tr":
        return filled
    rows = [record.children[0] for record in filled]
    sums = sum_rows([row for row in rows if row.children and row.children[-1].tag != "th"])
    if len(rows) > 2 and _is_set_off(rows[-1], rows[-3:-1]) and exceeds_the_rest(rows):
        sums.add(rows[-1])
    return [r for r, row in zip(filled, rows, strict=True) if not (row in sums or _is_frame(row))]


def _is_set_off(row: Node, others: Sequence[Node]) -> bool:
    is_bolder = is_bold(row) and not any(map(is_bold, others))
    return is_bolder or all(len(row.children) < len(other.children) for other in others)


def without_headers(records: list[Node], keys: Collection[str]) -> list[Node]:
    """A long table repeats its header, marked up as the rows are. `keys` are by `text_key`."""
    starts = {key[:1] for key in keys}

    def is_header(record: Node) -> bool:
        text = record.children[0].first_text  # its first letter rules out most
        is_like = not text[:1].isalnum() or not text.isascii() or text[0].lower() in starts
        return is_like and text_key(record) in keys

    return list(filterfalse(is_header, records))


def _is_placeholder(record: Node) -> bool:
    """Whether a record that starts with a blank only waits for a script to fill it."""
    texts = _pieces(record)
    blanks = sum(_BLANK.fullmatch(text) is not None for text in texts)
    if "{{" in record.first_text:  # one alone may be the subject of the record
        return 2 * blanks > len(texts) > 1
    return blanks == len(texts)


def _is_frame(row: Node) -> bool:
    body = row.parent
    if row.tag != "tr" or body is None:
        return False
    if body.tag in ("thead", "tfoot"):
        return body.tag == "tfoot" or len(body.children) < 4
    return is_header_row(row) or _is_total(row, body)


def is_header_row(row: Node) -> bool:
    """Whether all the row's text is in `th` cells, and it is not a record set in bold."""
    for cell in reversed(row.children):
        if cell.tag != "th" and cell.has_text:
            return False
    if row.parent is None or not row.children or not row.has_text:
        return row.has_text and bool(row.children)
    above = [other for other in row.parent.children[:4] if other.end <= row.start]
    if not any(cell.tag == "td" and cell.has_text for other in above for cell in other.children):
        return len(above) < 2 or row.children[-1].tag == "th"
    if row.children[-1].tag != "th":  # a row heading whose cells are blank
        return False
    is_repeated = any(row.text == other.text for other in above)
    return is_repeated or len(row.children) == 1 or not any(map(_is_typed, _pieces(row)))


def _is_total(row: Node, body: Node) -> bool:
    if not SUM_LABEL.fullmatch(row.first_text) or row.media:
        return False
    cells = cells_of(row)
    if not all(
        _is_typed(cell.text) for cell in cells[1:] if cell.has_text and cell.start > row.start
    ):
        return False
    # A company may be called Total; a sum comes last, stands out, or leaves cells unused.
    is_last = body.children[-1].element is row.element and len(body.children) > 2
    return (
        is_last or is_bold(row) or sum(c.has_text for c in cells) < len(body.children[0].children)
    )


def may_be_header(row: Node) -> bool:
    """Whether it is all short words, and either all links or none."""
    texts = [cell.text for cell in row.children if cell.has_text]
    is_linked_alike = len(row.media) in (0, len(texts))
    return is_linked_alike and all(len(t) <= _LONGEST_HEADER and not _is_typed(t) for t in texts)


def looks_like_header(first: Node, others: Sequence[Node]) -> bool:
    """Whether a row that is marked up like the records names their columns."""
    texts, sample = _pieces(first), others[:_SAMPLE]
    if len(sample) < 2 or not texts or max(map(len, texts)) > _LONGEST_HEADER:
        return False
    node = first if first.tag == "tr" else first.children[0]
    usual = {name for record in sample for name in record.children[0].classes}
    if mentions(set(node.classes) - usual, _HEADER_CLASSES) or any(
        cell.element.get("role") == "columnheader" for cell in node.children
    ):
        return True
    if _heads_again(node):
        return True
    rows = [_pieces(record) for record in sample]
    if len(texts) < 2 or any(set(texts) & set(row) for row in rows):
        return False
    if node.tag == "tr" and is_bold(node) and not any(is_bold(r.children[0]) for r in sample):
        return not any(kind_of(text) in (PRICE, DATE) for text in texts)
    if any(map(_is_typed, texts)):
        return False
    if 2 * sum(strict_fold(text) in _HEADER_TEXTS for text in texts) >= len(texts):
        return True
    # One column of words among numbers may be a record's "on request", so it takes a second sign.
    is_lone_row = node.tag == "tr" and all(len(one.children) > 1 for one in sample)
    least = 1 if is_lone_row and (first is node or len(first.children) == 1) else 2
    is_typed = all(sum(map(_is_typed, row)) >= least for row in rows)
    return not first.media and is_typed and len(texts) > 2


def _heads_again(node: Node) -> bool:
    """Whether a row of plain words comes again, among rows that all differ from each other."""
    texts = _pieces(node)
    if len(texts) < 2 or node.parent is None or len(node.media) not in (0, len(texts)):
        return False
    later = [one for one in node.parent.children[:_MOST_UNDER_A_HEADER] if one.start > node.start]
    again = [one for one in later if one.first_text == texts[0]]
    if not again or any(map(_is_typed, texts)) or any(_pieces(one) != texts for one in again):
        return False
    rest = [one for one in later if one.first_text != texts[0] and one.has_text]
    rows = {tuple(_pieces(one)) for one in rest}
    if not 3 * len(again) <= len(rows) == len(rest) or any(set(texts) & set(row) for row in rows):
        return False
    # One record may well stand twice, but it is then like the others.
    return len(again) > 1 or rest[0].shape != node.shape or any(map(_is_typed, _pieces(rest[0])))


def _is_typed(text: str) -> bool:
    return kind_of(text) in _TYPED


def is_bold(node: Node) -> bool:
    inner = [child for child in node.children if child.has_text]
    return node.tag in ("b", "strong", "th") or (bool(inner) and all(map(is_bold, inner)))


def _pieces(node: Node) -> list[str]:
    pieces = node.tree.pieces
    return [p.strip() for child in node.parts for p in pieces[child.start : child.end]]


def text_key(record: Node) -> str:
    """What identifies a header on another page."""
    return strict_fold("".join([node.text for node in record.children]))
