"""What a control's script does, as far as reading it tells. Nothing is executed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote

from lxml.html import HtmlElement

from harvest_core.forms.widgets import POSTBACK

_LONGEST = 2000
_TEXT = r"""'[^'\n]*'|"[^"\n]*"|`[^`$]*`"""
_LITERAL = re.compile(rf"{_TEXT}|\d+")
_SUM = rf"((?:{_LITERAL.pattern})(?:\s*\+\s*(?:{_LITERAL.pattern}))*)(?=\s*(?:[;,)}}]|\Z)| *\n *\w)"
_CALL = re.compile(r"\b([\w$]+)\(([^()]*)\)")
_DEFINITION = re.compile(
    r"function\s+([\w$]+)\s*\(([^()]*)\)\s*\{"
    r"|\b([\w$]{1,60})\s*[=:]\s*(?:function\s*)?\(([^()]*)\)\s*(?:=>\s*)?\{"
)
_NAME = re.compile(rf"{_TEXT}|\$\{{(\w+)\}}|(?<![.\w$])([\w$]+)")
_SETS = re.compile(rf"""(?<![\w:-])([\w:-]+)['"\])]*\.(?:value\s*=|val\()\s*{_SUM}""")
_SETS_ACTION = re.compile(rf"""(?:\.action\s*=|['"]action['"]\s*,)\s*{_SUM}""")
_OPENS = re.compile(
    rf"(?:location(?:\.href)?\s*=|\b(?:assign|replace|visit|fetch|get|load)\(|\burl\s*:)\s*{_SUM}"
)
_JSF = re.compile(r"(?:cljs|addSubmitParam)\([^{]*\{([^{}]*)\}")
_ACTS = re.compile(r"(?i)\bconfirm\(|['\".](?:post|put|patch|delete)['\"(]")


class Effect(NamedTuple):
    address: str = ""
    """What it opens or fetches, or where it submits to."""
    values: Mapping[str, str] = {}
    """What it sets before it submits a form, by the fields' names or ids."""
    argument: str = ""
    """What a function that could not be read is given first."""
    submits: bool = False
    """Whether all that it does is to submit a form."""


def handler_of(element: HtmlElement) -> str:
    href = element.get("href", "").strip()
    linked = unquote(href[11:]) if href[:11].lower() == "javascript:" else ""
    return f"{element.get('onclick') or element.get('onchange', '')};{linked}".strip(";")[:_LONGEST]


def functions_of(root: HtmlElement) -> dict[str, re.Match[str]]:
    scripts = (script.text or "" for script in root.iter("script"))
    return {f[1] or f[3]: f for script in scripts for f in _DEFINITION.finditer(script)}


def effect_of(handler: str, functions: Mapping[str, re.Match[str]]) -> Effect:
    if call := POSTBACK.search(handler.replace("\\'", "'")):
        return Effect(values={"__EVENTTARGET": call[1], "__EVENTARGUMENT": call[2]})
    if call := _JSF.search(handler):
        texts = [text[1:-1] for text in re.findall(_TEXT, call[1].replace("\\'", "'"))]
        return Effect(values=dict(zip(texts[::2], texts[1::2], strict=False)))
    calls = [(name, given.split(",")) for name, given in _CALL.findall(handler)]
    bodies = (_inlined(functions[name], given) for name, given in calls if name in functions)
    script = ";".join([handler, *bodies])
    values = {name: _value(terms) for name, terms in _SETS.findall(script)}
    if values and "confirm(" not in script:
        action = _SETS_ACTION.search(script)
        return Effect(_value(action[1]) if action else "", values)
    if _ACTS.search(script):
        return Effect()
    if ".submit()" in script and ".val" not in script:
        return Effect(submits=True)
    if opened := _OPENS.search(script):
        return Effect(_value(opened[1]))
    literals = (one for _, given in calls for one in given if _LITERAL.fullmatch(one.strip()))
    return Effect(argument=_value(next(literals, "")))


def _inlined(function: re.Match[str], arguments: list[str]) -> str:
    """Its body, with the arguments in the places of its parameters."""
    body = function.string[function.end() : function.end() + _LONGEST]
    depths = accumulate((sign == "{") - (sign == "}") for sign in body)
    body = body[: next((at for at, depth in enumerate(depths) if depth < 0), None)]
    names = map(str.strip, (function[2] or function[4] or "").split(","))
    given = dict(zip(names, map(str.strip, arguments), strict=False))

    def filled(found: re.Match[str]) -> str:
        return _value(given[found[1]]) if found[1] in given else given.get(found[2], found[0])

    return _NAME.sub(filled, body)


def _value(terms: str) -> str:
    texts = _LITERAL.findall(terms)
    if len(texts) > 1 and all(text.isdecimal() and len(text) < 10 for text in texts):
        return str(sum(map(int, texts)))
    return "".join(text if text.isdecimal() else text[1:-1] for text in texts)
