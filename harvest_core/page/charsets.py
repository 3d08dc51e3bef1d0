"""A page's charset, in which a browser sends the page's forms and the queries of its links."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress
from functools import cache
from urllib.parse import quote

from w3lib.encoding import html_body_declared_encoding, resolve_encoding, to_unicode

UTF_8 = "utf-8"
_HEAD_LENGTH = 4096
_NOTE = re.compile(r"<!--sent as ([\w-]{1,20})-->")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_NAMES = {
    **{f"cp{n}": f"windows-{n}" for n in (874, *range(1250, 1259))},
    **{f"iso8859-{n}": f"ISO-8859-{n}" for n in (*range(2, 9), 10, *range(13, 17))},
    **{name: name.upper() for name in (UTF_8, "koi8-r", "koi8-u", "gbk")},
    "big5hkscs": "Big5",
    "cp866": "IBM866",
    "cp932": "Shift_JIS",
    "cp949": "EUC-KR",
    "euc_jp": "EUC-JP",
    "gb18030": "gb18030",
    "iso2022_jp": "ISO-2022-JP",
    "mac-cyrillic": "x-mac-cyrillic",
    "mac-roman": "macintosh",
}
# The first bytes of pairs that a browser reads, but never writes.
_ONLY_READ = {"cp932": range(0xED, 0xFA), "big5hkscs": range(0x81, 0xA1)}
_JAPANESE_ALIASES = str.maketrans("¥‾−", "\\~－")


def charset_named(label: str) -> str | None:
    """Python's name for what a browser sends in, if the label is that of a charset."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(resolve_encoding(label) or "?").name
        return UTF_8 if codec.startswith("utf") else codec if codec in _NAMES else None
    return None


def name_of(charset: str) -> str:
    """As a browser calls it."""
    return _NAMES[charset]


def charset_of(html: str, encoding: str | None = None) -> str:
    """`encoding` is that of the response, if there still is one."""
    note = _NOTE.match(html)
    label = note[1] if note else encoding or html_body_declared_encoding(html[:_HEAD_LENGTH])
    return charset_named(label or UTF_8) or UTF_8


def with_charset(html: str, charset: str) -> str:
    """The text to keep or pass on without its response, so that `charset_of` still knows."""
    return html if charset_of(html) == charset == UTF_8 else f"<!--sent as {charset}-->{html}"


def encode(text: str, charset: str, reference: bytes = b"&#%d;") -> bytes:
    """A character that the charset lacks is written as a `reference` to its number."""
    if charset == UTF_8 or text.isascii():
        return text.encode(errors="replace")
    if charset in ("gb18030", "iso2022_jp"):  # these have longer sequences
        written = text.encode(charset, "xmlcharrefreplace")
        return re.sub(rb"&#(\d{3,7});", lambda found: reference % int(found[1]), written)
    if charset in ("cp932", "euc_jp"):
        text = text.translate(_JAPANESE_ALIASES)
    table = _bytes_by_character(charset)
    return b"".join(table.get(character) or reference % ord(character) for character in text)


def with_encoded_query(url: str, charset: str) -> str:
    """The other parts of an address are UTF-8 on any page, which is how Scrapy sends them."""
    if charset == UTF_8 or url.isascii():
        return url
    address, hash_mark, fragment = url.partition("#")
    path, mark, query = address.partition("?")

    def escaped(found: re.Match[str]) -> str:
        written = encode(found[0], charset, b"%%26%%23%d%%3B")
        return quote(written, safe="!$%&()*+,/:;=?@[\\]^`{|}")

    return f"{path}{mark}{_NOT_ASCII.sub(escaped, query)}{hash_mark}{fragment}"


@cache
def _bytes_by_character(charset: str) -> dict[str, bytes]:
    """The reverse of how pages are read. Python's encoders differ from that in many characters."""
    table: dict[str, bytes] = {}
    sequences = [bytes([byte]) for byte in range(0x100)]
    if charset in ("big5hkscs", "cp932", "cp949", "euc_jp", "gbk"):
        leads = [lead for lead in range(0x81, 0xFF) if lead not in _ONLY_READ.get(charset, ())]
        sequences += [bytes([lead, trail]) for lead in leads for trail in range(0x40, 0xFF)]
    for sequence in sequences:
        character = to_unicode(sequence, charset)
        is_wanted = character not in table or character.encode(charset, "ignore") == sequence
        if is_wanted and len(character) == 1 and character != "\ufffd":
            table[character] = sequence
    return table
