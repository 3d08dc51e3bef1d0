"""The values that a request carries, and the same request with some of them changed.

A place starts with "query", "path", "form" or "json", and goes on with names and indexes:
`("query", "page")`, `("path", 2)`, `("json", "variables", "after")`. It also goes on into a text
that holds JSON, a query string or a GraphQL query without variables, and into the values of a name
that is repeated.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from harvest_core.data.values import Json, parts_of
from harvest_core.pager.submission import Submission

Place: TypeAlias = tuple[str | int, ...]

#: As a new value, it takes the parameter out.
REMOVED = object()

_BYTES = "surrogateescape"
_DEEPEST = 24
_PAIRS = re.compile(r"[\w.%\[\]-]+=[^&\s]*(?:&[\w.%\[\]-]+=[^&\s]*)*")
_PART = re.compile(r'(?is)form-data; name="([^"]*)"\r\n\r\n(.*?)(?=\r\n--)')
_MUTATION = re.compile(r"(?:^|\})[\s,]*(?:mutation|subscription)\b[\s\w]*[({@]")
_GRAPHQL = re.compile(r"\s*(?:query\b(?!=)[^{]*|fragment [^{]*)?\{\s*\w")
_ARGUMENT = re.compile(r"""(\w+)\s*:\s*(-?\d{1,18}\b(?!\.)|null\b|"[^"\\\0-\x1f]*")""")
_COMMENT = re.compile(r"(?m)^\s*#.*")


def parameters_of(sent: Submission) -> dict[Place, Json]:
    """Each single value, empty array and empty object. Outside JSON, a number is text."""
    parts = urlsplit(sent.url)
    found: dict[Place, Json] = {
        ("path", number): unquote(step, errors=_BYTES)
        for number, step in enumerate(parts.path.split("/")[1:])
        if step
    }
    if query := _read_pairs(parts.query):
        found.update(_leaves(("query",), query))
    kind, text = body_kind(sent), sent.body.decode(errors=_BYTES)
    if body := _json_in(text) if kind == "json" else _read_form(text, sent.content_type):
        found.update(_leaves((kind,), body))
    return found


def with_parameters(sent: Submission, changes: Mapping[Place, Json]) -> Submission:
    """A place that is not there is added, and one that holds several values is set as a whole."""
    for (kind, *steps), new in changes.items():
        parts, text = urlsplit(sent.url), sent.body.decode(errors=_BYTES)
        if kind == "query":
            url = parts._replace(query=_in_pairs(parts.query, steps, new)).geturl()
            sent = replace(sent, url=url)
        elif kind == "path":
            path, at = parts.path.split("/"), int(steps[0]) + 1
            path[at : at + 1] = [] if new is REMOVED else [_quoted(new)]
            sent = replace(sent, url=parts._replace(path="/".join(path)).geturl())
        elif kind == "json":
            sent = replace(sent, body=_in_json(text or "{}", steps, new).encode(errors=_BYTES))
        else:
            change = _in_parts if "multipart" in (sent.content_type or "") else _in_pairs
            sent = replace(sent, body=change(text, steps, new).encode(errors=_BYTES))
    return sent


def body_kind(sent: Submission) -> str:
    """The first step of the places in its body. Some sites send JSON as a form or as text."""
    return "json" if sent.body.lstrip().startswith((b"{", b"[")) else "form"


def is_a_write(sent: Submission) -> bool:
    """Whether its method, or its GraphQL, is known to change something. A POST may only search."""
    texts = [(place[-1], str(value)) for place, value in parameters_of(sent).items()]
    if "graphql" in (sent.content_type or ""):
        texts.append(("query", sent.body.decode(errors=_BYTES)))
    return sent.method not in ("GET", "HEAD", "OPTIONS", "POST") or any(
        _MUTATION.search(_COMMENT.sub("", text))
        if name in ("query", "mutation")
        else str(name).lower().endswith("name") and text.endswith("Mutation")
        for name, text in texts
    )


def is_graphql(name: str | int, value: Json) -> bool:
    return name == "query" and isinstance(value, str) and bool(_GRAPHQL.match(value))


def _leaves(place: Place, value: Json) -> Iterator[tuple[Place, Json]]:
    inner = value
    if isinstance(value, str):
        inner = _json_in(value) or (holds_pairs(place[-1], value) and _read_pairs(value))
    if inner and isinstance(inner, dict | list) and len(place) < _DEEPEST:
        for step, part in parts_of(inner):
            yield from _leaves((*place, step), part)
    else:
        yield place, value
        if is_graphql(place[-1], value) and "$" not in value:
            arguments: dict[Place, Json] = {}
            for name, text in _ARGUMENT.findall(value):  # the outermost of a name counts
                arguments.setdefault((*place, name), _literal(text))
            yield from arguments.items()


def _literal(text: str) -> Json:
    return None if text == "null" else text[1:-1] if text[0] == '"' else int(text)


def _json_in(text: str) -> Json:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    return None


def holds_pairs(name: str | int, text: str) -> bool:
    """One pair alone may as well be a filter or Base64."""
    return ("&" in text or name == "params") and bool(_PAIRS.fullmatch(text))


def multipart_pairs(text: str) -> list[tuple[str, str]]:
    return _PART.findall(text)


def _read_form(text: str, content_type: str | None) -> dict[str, Json]:
    if "multipart" in (content_type or ""):
        return dict(multipart_pairs(text))
    return _read_pairs(text) if "=" in text and not text.startswith("<") else {}


def _read_pairs(text: str) -> dict[str, Json]:
    values: dict[str, list[str]] = {}
    for pair in filter(None, text.split("&")):
        values.setdefault(_name_in(pair), []).append(
            unquote_plus(pair.partition("=")[2], errors=_BYTES)
        )
    return {name: its if len(its) > 1 else its[0] for name, its in values.items()}


def _name_in(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0], errors=_BYTES)


def _changed(old: Json, steps: list[str | int], new: Json) -> Json:
    if not steps:
        return new
    if old and isinstance(old, str):
        if _GRAPHQL.match(old):
            return _in_arguments(old, str(steps[0]), new)
        return (_in_pairs if _json_in(old) is None else _in_json)(old, steps, new)
    step, *rest = steps
    if isinstance(step, int):
        items = list(old) if isinstance(old, list) else []
        part = _changed(items[step] if step < len(items) else None, rest, new)
        items[step : step + 1] = [] if part is REMOVED else [part]
        return items
    fields = dict(old) if isinstance(old, dict) else {}
    fields[step] = _changed(fields.get(step), rest, new)
    return {name: part for name, part in fields.items() if part is not REMOVED}


def _in_json(text: str, steps: list[str | int], new: Json) -> str:
    if (value := _json_in(text)) is None:
        return text
    separators = (", ", ": ") if '": ' in text else (",", ":")
    return json.dumps(
        _changed(value, steps, new), separators=separators, ensure_ascii=text.isascii()
    )


def _in_arguments(text: str, name: str, new: Json) -> str:
    """A new one goes beside the first number, which is most often the page's size."""
    found = list(_ARGUMENT.finditer(text))
    argument = "" if new is REMOVED else f"{name}: {json.dumps(new)}"
    if own := next((one for one in found if one[1] == name), None):
        return text[: own.start()] + argument + text[own.end() :]
    at = next((one.end() for one in found if one[2].isdecimal()), None)
    return f"{text[:at]}, {argument}{text[at:]}" if at and argument else text


def _in_pairs(text: str, steps: list[str | int], new: Json) -> str:
    name, pairs = str(steps[0]), text.split("&") if text else []
    value = _changed(_read_pairs(text).get(name), steps[1:], new)
    values = [] if value is REMOVED else value if isinstance(value, list) else [value]
    own = [number for number, pair in enumerate(pairs) if _name_in(pair) == name]
    spelt = pairs[own[0]].partition("=")[0] if own else _quoted(name)
    at = own[0] if own else len(pairs)
    others = [pair for pair in pairs[at:] if _name_in(pair) != name]
    return "&".join([*pairs[:at], *(f"{spelt}={_quoted(one)}" for one in values), *others])


def _in_parts(text: str, steps: list[str | int], new: Json) -> str:
    boundary, name = text.partition("\r\n")[0], str(steps[0])
    value = _changed(_read_form(text, "multipart").get(name), steps[1:], new)
    *parts, end = text.split(boundary)
    own = (number for number, part in enumerate(parts) if f'; name="{name}"\r\n' in part)
    at = next(own, len(parts))
    head = f'\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'
    parts[at : at + 1] = [] if value is REMOVED else [f"{head}{_as_text(value)}\r\n"]
    return boundary.join([*parts, end])


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _quoted(value: Json) -> str:
    return quote(_as_text(value), safe="", errors=_BYTES)
