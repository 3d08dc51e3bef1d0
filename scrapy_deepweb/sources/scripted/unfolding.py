"""A request as one JSON value, with every encoding within it opened, and the way back.

What was encoded stands under a key that says how, so that it is written back in the same way in
whatever request it is put.
"""

from __future__ import annotations

import json
from contextlib import suppress
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from harvest_core.data.values import Json
from harvest_core.pager.parameters import holds_pairs, multipart_pairs
from harvest_core.pager.submission import Submission

PAIRS, _JSON, _LINES, _PARTS = (f"\ue001{name}" for name in ("pairs", "json", "lines", "parts"))
_BYTES = "surrogateescape"
_BOUNDARY = "----FormBoundary7MA4YWxkTrZu0gW"


def unfold(sent: Submission) -> Json:
    """Without its headers."""
    parts, text, kind = urlsplit(sent.url), sent.body.decode(errors=_BYTES), sent.content_type or ""
    body = _opened(text)
    if "multipart" in kind:
        kind = f"multipart/form-data; boundary={_BOUNDARY}"
        body = {_PARTS: _by_name(multipart_pairs(text))}
    elif "ndjson" in kind:  # each search is a line that names the index, and a line that asks
        lines = list(map(_opened, text.splitlines()))
        body = {_LINES: [lines[at : at + 2] for at in range(0, len(lines), 2)]}
    elif "urlencoded" in kind and body == text:
        body = _pairs_in(text)
    return {
        "method": sent.method,
        "site": f"{parts.scheme}://{parts.netloc}",
        "path": [unquote(step, errors=_BYTES) for step in parts.path.split("/")],
        "query": _pairs_in(parts.query),
        "type": kind,
        "body": body,
    }


def fold(request: Json, headers: tuple[tuple[str, str], ...] = ()) -> Submission:
    path = "/".join(quote(step, safe="!$&'()*+,:;=@[]", errors=_BYTES) for step in request["path"])
    query = _closed(request["query"])
    body = _closed(request["body"]).encode(errors=_BYTES)
    url = request["site"] + path + (query and f"?{query}")
    return Submission(request["method"], url, body, request["type"] or None, headers)


def _opened(value: Json, name: str = "") -> Json:
    if isinstance(value, dict):
        return {key: _opened(part, key) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_opened, value))
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return {_JSON: _opened(json.loads(value))}
    if isinstance(value, str) and holds_pairs(name, value):
        return _pairs_in(value)
    return value


def _pairs_in(text: str) -> Json:
    return {PAIRS: _by_name(parse_qsl(text, keep_blank_values=True, errors=_BYTES))}


def _by_name(pairs: list[tuple[str, str]]) -> dict[str, list[Json]]:
    values: dict[str, list[Json]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(_opened(value))
    return values


def _closed(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_closed, value))
    if not isinstance(value, dict):
        return value
    value = {key: _closed(part) for key, part in value.items()}
    if _JSON in value:
        return json.dumps(value[_JSON], separators=(",", ":"))
    if _LINES in value:
        return "".join(f"{line}\n" for search in value[_LINES] for line in search)
    if PAIRS in value:
        return urlencode(value[PAIRS], doseq=True, quote_via=quote, errors=_BYTES)
    if _PARTS not in value:
        return value
    parts = (
        f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{one}\r\n'
        for name, its in value[_PARTS].items()
        for one in its
    )
    return f"{''.join(parts)}--{_BOUNDARY}--\r\n"
