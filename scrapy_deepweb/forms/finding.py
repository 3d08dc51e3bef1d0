"""Choosing a page's search form, and never a form that does something else.

A form must show that it searches, and show nothing of logging in, subscribing, writing, buying or
editing. A POST form must say "search" itself, since a wrong POST may change something. Of several
search forms, the one with the most ways to narrow a search wins.
"""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from . import vocabulary
from .widgets import Widget, read_widgets, to_words

_WRITING = frozenset({"password", "file", "email", "tel"})
SEARCH_WORDING_BONUS = 1.5
MAX_BOXES_COUNTED = 4


def best_search_form(root: HtmlElement) -> HtmlElement | None:
    scored = [(_score(form), form) for form in root.xpath("//form")]
    score, form = max(scored, key=lambda pair: pair[0], default=(0.0, None))
    return form if score > 0 else None


def search_button(widgets: Sequence[Widget]) -> Widget | None:
    """The button to press: one that says "search", else the first that says nothing worse."""
    buttons = [w for w in widgets if w.kind in ("submit", "image") and not _is_harmful(w)]
    searching = [w for w in buttons if vocabulary.SEARCH.search(w.words)]
    return next(iter(searching or buttons), None)


def _is_harmful(button: Widget) -> bool:
    words = to_words(button.label) or button.words
    return bool(
        vocabulary.NEVER_SUBMIT.search(words)
        or vocabulary.RESET.search(words)
        or vocabulary.NEVER_SUBMIT.search(to_words(button.element.get("formaction", "")))
    )


def _score(form: HtmlElement) -> float:
    widgets = read_widgets(form)
    boxes = [w for w in widgets if w.is_box]
    choices = {w.name for w in widgets if w.kind in ("select", "radio", "checkbox") and w.name}
    button = search_button(widgets)
    if not boxes and not choices:
        return 0
    if button is None and any(w.kind in ("submit", "image") for w in widgets):
        return 0

    own = to_words(
        " ".join([_path(form), *(form.get(a, "") for a in ("id", "name", "class", "role"))])
    )
    pressed = f"{button.words} {to_words(button.element.get('class', ''))}" if button else ""
    says_search = bool(vocabulary.SEARCH.search(f"{own} {pressed}"))
    posts = form.get("method", "").strip().lower() == "post"
    box_searches = any(
        w.kind == "search" or vocabulary.SEARCH.search(f"{w.words} {to_words(w.value)}")
        for w in boxes
        if w.name or not posts
    )
    button_searches = button is not None and vocabulary.SEARCH.search(to_words(button.label))
    if any(w.kind in _WRITING or w.kind == "textarea" for w in widgets):
        return 0
    if any(vocabulary.PERSONAL.search(to_words(w.name)) for w in boxes) and not button_searches:
        return 0
    if vocabulary.NEVER_SUBMIT.search(own) and not button_searches:
        return 0
    if not (says_search or box_searches) and (posts or len(boxes) + len(choices) < 2):
        return 0
    bonus = SEARCH_WORDING_BONUS if says_search or box_searches else 0
    return bonus + len(choices) + min(len(boxes), MAX_BOXES_COUNTED) / 2


def _path(form: HtmlElement) -> str:
    try:
        action = urlsplit(form.get("action", ""))
    except ValueError:
        return ""
    return f"{action.path} {action.query}"
