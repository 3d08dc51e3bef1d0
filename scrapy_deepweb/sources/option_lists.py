"""The options in an answer that fills a select: markup, or data in any of the usual shapes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from harvest_core.data.responses import data_of
from harvest_core.data.values import Json, containers
from harvest_core.forms.widgets import Option
from harvest_core.page.document import ParsedResponse, read_document
from harvest_core.page.vocabulary import ANY
from harvest_core.page.words import to_words

_VALUE_KEYS = ("value", "id", "pk", "key", "code", "slug")
_LABEL_KEYS = ("label", "text", "name", "title", "display")


def options_in(response: ParsedResponse, name: str, value_key: str = "") -> tuple[Option, ...]:
    """Raises `PageError`."""
    data = data_of(response)
    options = _in_data(data.value, name, value_key) if data else _in_markup(response.text, name)
    real = (o for o in options if o.value.strip() and not ANY.fullmatch(to_words(o.label)))
    return tuple({option.value: option for option in real}.values())


def _in_markup(html: str, name: str) -> list[Option]:
    if "<option" not in html.lower():
        return []
    root = read_document(html if "<select" in html.lower() else f"<select>{html}</select>").root
    selects = list(root.iter("select"))
    own = [one for one in selects if one.get("name", name) == name]
    elements = (
        e for select in own[:1] for e in select.iter("option") if "disabled" not in e.attrib
    )
    labelled = ((element, " ".join(element.text_content().split())) for element in elements)
    return [Option(element.get("value", label), label) for element, label in labelled]


def _in_data(whole: Json, name: str, value_key: str) -> list[Option]:
    found = [part for _, part in containers([whole])]
    members = [m for part in found for m in (part.values() if isinstance(part, dict) else part)]
    for member in members:
        if isinstance(member, str) and (options := _in_markup(member, name)):
            return options
    for part in found[1:]:
        if isinstance(part, list) and part:
            return [option for entry in part for option in _as_option(entry, value_key)]
    # Labels by value, as PHP sends them. With an empty array in it, it is an empty answer.
    last = found[-1]
    if isinstance(last, dict) and all(isinstance(label, str) for label in last.values()):
        return [Option(value, label) for value, label in last.items() if "error" not in last]
    return []


def _as_option(entry: Json, value_key: str) -> list[Option]:
    if isinstance(entry, dict):
        keys = [key for key, part in entry.items() if isinstance(part, str | int)]
        value = _key_among(keys, [value_key, *_VALUE_KEYS])
        entry = [entry[key] for key in (value, _key_among(keys, _LABEL_KEYS)) if key]
    parts = entry if isinstance(entry, list) else [entry]
    return [Option(str(parts[0]), str(parts[-1]))] if parts else []


def _key_among(keys: Sequence[str], words: Iterable[str]) -> str | None:
    """One that is such a word, else one that ends with it, else the first."""
    named = [key for word in words for key in keys if word in (key, key.casefold())]
    ending = [key for word in words for key in keys if to_words(key).endswith(f" {word}")]
    return next(iter([*named, *ending, *keys]), None)
