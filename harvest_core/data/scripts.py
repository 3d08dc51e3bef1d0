"""The values that a script assigns or passes on, each with the name that it has there."""

from __future__ import annotations

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

from harvest_core.data.literals import NAME, STRING, NoLiteral, literal_at, returned_at
from harvest_core.data.values import Json
from harvest_core.page.limits import PageError

#: Anything shorter is a setting, and no record.
MIN_LENGTH = 24
#: How often a script may be read over, in search of data inside its code.
MAX_READINGS = 6
_CONTEXT = 120

#: How an object, or an array of them, begins in Base64 and in percent-encoding.
ENCODED = ("eyJ", "W3si", "%7B%22", "%5B%7B")

_OBJECT = r"""\{\s*(?:\\?["'][^"'\n]{0,200}["']|[\w$]{1,80})\s*:"""
_DATA = rf"(?:{_OBJECT}|\[\s*(?:(?:[\w\"'.:/-]{{1,40}}|\{{\}}),\s*){{0,9}}(?:[\[{{]|/[/*]))"
_QUOTED = rf"""["'`](?:\[?\{{(?:\\?"|\\u0022|\\x22|&quot;)|\[\[|\\x[57][bB]|{"|".join(ENCODED)})"""
_FUNCTION = r"function\s*\([\w$,\s]+\)\s*\{\s*(?:return\b|[\w$]+[.\[])"
_START = re.compile(rf"[=:(,|n](?:(?<=return)|(?<!n))\s*(?={_DATA}|{_QUOTED}|{_FUNCTION})")
_DECODING = re.compile(r"(?:(?:JSON\.parse|\S{1,6}\.parseJSON|atob|decodeURIComponent)?\(\s*)+$")
_ARGUMENTS = rf"(?:(?:{STRING}|[\w$.|!\s-]|\{{\}}|\[\]|\([^()]*\))+,)*"
_FURTHER_ARGUMENT = re.compile(rf"\s*,{_ARGUMENTS}\s*")
_CALL = re.compile(rf"\(({_ARGUMENTS})\s*$")
_ANGULAR = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}
_WORD = re.compile(NAME)
_SUBSCRIPT = re.compile(r"\[[^\[\]\"']*\]")


class Stated(NamedTuple):
    name: str
    value: Json
    text: str
    may_repeat: bool
    """Whether like statements may add to it, as `items.push(...)` and `items[i] = ...` do."""


def values_in(script: str) -> Iterator[Stated]:
    position = last_end = 0
    called, allowance = "", MAX_READINGS * len(script)
    while allowance > 0 and (found := _START.search(script, position)):
        start = position = found.end()
        is_near = start - last_end < _CONTEXT
        if called and is_near and _FURTHER_ARGUMENT.fullmatch(script, last_end, start):
            name, may_repeat = f"{called},", True
        else:
            name, may_repeat = _name_before(script[max(start - _CONTEXT, 0) : start])
        if not name:
            continue
        try:
            read = returned_at if script.startswith("function", start) else literal_at
            value, position = read(script, start)
        except NoLiteral as error:
            if error.position == len(script):  # parts of what is cut off would pass for the whole
                return
            allowance -= error.position - start
            continue
        except PageError:
            return
        called, last_end = name if "(" in name else "", position
        if position - start >= MIN_LENGTH:
            text = script[start:position]
            if isinstance(value, str):
                text = unquoted(value)
                value = value_of(text)
            if isinstance(value, dict | list):
                yield Stated(name, value, text, may_repeat)


def value_of(text: str) -> Json:
    """The literal that the text begins with, or None."""
    with suppress(PageError):
        return literal_at(text.lstrip(), 0)[0]
    return None


def unquoted(text: str) -> str:
    """JSON out of the encodings that make it safe within a page."""
    if text.startswith(ENCODED):
        with suppress(ValueError):
            return unquote(text) if text[0] == "%" else b64decode(f"{text}==", b"-_").decode()
    if "&q;" in text[:20]:
        return re.sub("&[qslga];", lambda found: _ANGULAR[found[0]], text)
    return unescape(text) if "&quot;" in text[:20] else text


def _name_before(code: str) -> tuple[str, bool]:
    """No name for a member of an array, since the other members could not be read."""
    code = code.rstrip()
    if code.endswith("||"):  # a default, for the name before it
        code = f"{code[:-2]}="
    if code.endswith("(") and (decoding := _DECODING.search(code[-60:])):
        rest = code.removesuffix(decoding[0]).rstrip()
        code = rest if rest.endswith(("=", ":", "(", ",")) else f"{rest or 'value'}("
    if code.endswith("return"):
        return "return", True
    if code.endswith(("=", ":")):
        target = _SUBSCRIPT.sub("[]", code[-60:-1].rstrip())
        word = "".join(_WORD.findall(target)[-1:])
        name = word.rstrip("0123456789") or "value"
        return name, target.endswith("[]") or name != word
    if call := _CALL.search(code):
        function = ".".join(_WORD.findall(code[: call.start()][-40:].rpartition(" ")[2])[-2:])
        label = re.match(r"""\s*["']([A-Za-z_.:/-]+)["']""", call[1])
        return f"{function}({label[1] if label else ''})", True
    return "", False
