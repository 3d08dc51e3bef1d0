"""JavaScript literals as values.

chompjs reads them, but it cannot tell where one ends, or a name from a string, and it is safe only
on well-formed input. So a literal is first cut out, and rid of all that is not data.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

import chompjs

from harvest_core.data.json_text import CutOff, Malformed, json_at
from harvest_core.data.sharing import bounded
from harvest_core.data.values import Json, containers, parts_of
from harvest_core.page.limits import DATA_DEPTH

STRING = "|".join(rf"{q}[^{q}\\]*(?:\\[\s\S][^{q}\\]*)*{q}" for q in "\"'`")
NAME = r"[A-Za-z_$][\w$]*"

_TOKEN = re.compile(
    rf"""\s*(?:(?P<string>{STRING})
    |(?P<number>-?(?:0x[\da-fA-F]{{1,15}}|(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?))
    |(?P<code>function\b|=>|;)
    |(?P<aside>//.*|/\*[\s\S]*?(?:\*/|\Z)|\$\w*\[\d+\]=)
    |(?P<name>![01]|void\ 0|(?:new\ )?{NAME}(?:\.{NAME})*\(?)
    |(?P<mark>\S))""",
    re.VERBOSE | re.ASCII,
)
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u\{([\da-fA-F]{1,5})\}|(\r?\n)|([^\"\\/bfnrtu])|.)|\"")
_CLOSING = {"{": "}", "[": "]", "(": ")"}
_CONSTANTS = {"true": "true", "!0": "true", "false": "false", "!1": "false", "null": "null"}
# Stand-ins for a name and for a call, in a character that is kept for such private use.
_NAMED, _CALLED = "\ufdd0", "\ufdd1"


class NoLiteral(Malformed):
    def __init__(self, position: int) -> None:
        super().__init__("its JavaScript is malformed, or is not data")
        self.position = position


@dataclass
class _Open:
    """A bracket, and the member of it that is being read."""

    closing: str
    start: int
    wants_key: bool = False
    is_computed: bool = False


def literal_at(text: str, start: int, names: Mapping[str, Json] | None = None) -> tuple[Json, int]:
    """The value that begins at `start`, and where it ends. Arguments in brackets give an array.

    A call stands for its first argument, as in `new Date("2020-01-01")`. What is computed, or
    named but not in `names`, is None. The caller bounds what it shares through `names`.
    """
    # JSON is far quicker to read, but a failure costs as much as the text is long.
    for length in (2_000, 50_000, len(text)) if names is None else ():
        try:
            value, end = json_at(text[start : start + length])
            return value, start + end
        except CutOff:
            continue
        except Malformed:
            break
    source, end = _cut_out(text, start)
    try:
        holder = chompjs.parse_js_object(f"[{source}]", loader=lambda plain: json_at(plain)[0])
    except ValueError:
        raise NoLiteral(end) from None
    if _NAMED in source or _CALLED in source:
        for _, whole in reversed(list(containers(holder))):
            for key, part in parts_of(whole):
                if isinstance(part, str) and part.startswith(_NAMED):
                    whole[key] = (names or {}).get(part[1:])
                elif isinstance(part, list) and part and _is_call(part[0]):
                    whole[key] = _result(part[0][1:], part[1:])
    if len(holder) != 1:
        raise NoLiteral(end)
    return holder[0], end


def _is_call(head: Json) -> bool:
    return isinstance(head, str) and head.startswith(_CALLED)


def _result(function: str, arguments: list[Json]) -> Json:
    if function in ("Array", "new Array"):
        return arguments if len(arguments) > 1 else []
    return {} if function == "Object.create" else next(iter(arguments), None)


def _cut_out(text: str, position: int) -> tuple[str, int]:
    pieces: list[str] = []
    opened = [_Open("", 0)]
    while found := _TOKEN.match(text, position):
        kind, position, inner = found.lastgroup or "", found.end(), opened[-1]
        token = found[kind]
        if kind == "aside":  # a comment, or `$R[1]=`, by which a part is noted for later
            continue
        if kind == "code" or (inner.wants_key and token[-1] in "([{"):
            raise NoLiteral(position)
        if token in ('"', "'", "`"):
            break
        if token in (",", "}", "]", ")"):
            if inner.wants_key or inner.is_computed:
                pieces[inner.start :] = [] if inner.wants_key else ["null"]
            if token == ",":
                if len(pieces) > inner.start or not inner.wants_key:
                    pieces.append("," if len(pieces) > inner.start else "null ,")
                opened[-1] = _Open(inner.closing, len(pieces), inner.closing == "}")
            elif token == opened.pop().closing:
                pieces.append("}" if token == "}" else "]")
            else:
                raise NoLiteral(position)
        elif inner.wants_key and token == ":" and len(pieces) == inner.start + 1:
            pieces.append(token)
            opened[-1] = _Open("}", len(pieces))
        elif inner.wants_key:
            pieces.append(_string(token) if kind == "string" else json.dumps(token))
        else:
            inner.is_computed |= len(pieces) > inner.start or (
                kind == "mark" and token not in "([{"
            )
            pieces.append(_piece(kind, token))
            if closing := _CLOSING.get(token[-1]):
                opened.append(_Open(closing, len(pieces), closing == "}"))
                DATA_DEPTH.check(len(opened))
        if len(opened) == 1:
            if opened[0].is_computed:
                raise NoLiteral(position)
            return " ".join(pieces), position  # chompjs takes `false,0` for a word
    raise NoLiteral(len(text))


def _piece(kind: str, token: str) -> str:
    if kind == "string":
        return _string(token)
    if kind != "name":
        return "[" if token == "(" else token
    if token[-1] == "(":
        return f'["{_CALLED}{token[:-1]}",'
    return _CONSTANTS.get(token) or f'"{_NAMED}{token}"'


def _string(token: str) -> str:
    """With the quotes and escapes that JSON knows."""

    def escape(found: re.Match[str]) -> str:
        if code := found[1] or found[2]:
            return json.dumps(chr(int(code, 16)))[1:-1]
        return "" if found[3] else found[4] or (r"\"" if found[0] == '"' else found[0])

    return '"' + _ESCAPE.sub(escape, token[1:-1]).replace("\0", "") + '"'


_PARAMETERS = re.compile(r"function\s*\(([\w$,\s]*)\)\s*\{")
_STEP = rf"\.({NAME})|\[(\d{{1,6}}|{STRING})\]"
_STATEMENT = re.compile(
    rf"[\s;,]*(?:return\b\s*)?(?:(?=[\[{{])|(?P<name>{NAME})(?P<step>{_STEP})\s*=\s*"
    rf"|(?P<filling>(?:{NAME})?\.(?:set|add))(?=\())"
)
_CALL = re.compile(r"[\s;]*\}\s*(?:\)\s*)?(?=\()")


def returned_at(text: str, start: int) -> tuple[Json, int]:
    """What `function(a,b){a.x=b;return {y:a}}({},1)` gives, which is how Nuxt 2 writes its data."""
    if not (head := _PARAMETERS.match(text, start)):
        raise NoLiteral(start)
    statements: list[re.Match[str]] = []
    position = head.end()
    while not statements or statements[-1].lastgroup:
        if not (statement := _STATEMENT.match(text, position)):
            raise NoLiteral(position)
        statements.append(statement)
        position = _cut_out(text, statement.end())[1]
    if not (call := _CALL.match(text, position)):
        raise NoLiteral(position)
    arguments, end = literal_at(text, call.end(), {})
    names = dict(zip(re.findall(NAME, head[1]), arguments or (), strict=False))
    for statement in statements:
        value = literal_at(text, statement.end(), names)[0]
        if statement["name"]:
            key = statement[3] or literal_at(statement[4], 0)[0]
            _assign(names.get(statement["name"]), key, value)
    return bounded(value), end


def _assign(whole: Json, key: Json, value: Json) -> None:
    if isinstance(whole, dict):
        whole[str(key)] = value
    elif isinstance(whole, list) and isinstance(key, int):
        whole[key : key + 1] = [value]
