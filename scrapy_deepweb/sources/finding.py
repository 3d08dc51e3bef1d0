"""Choosing a page's search form, and never a form that does something else.

A form must show that it searches, and show nothing of logging in, subscribing, writing, buying or
editing. A POST form must show it more plainly, since a wrong POST may change something. Of several
search forms, the one with the most ways to narrow a search wins. The user may name any form and any
button but one that says it saves, deletes or the like.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from harvest_core.errors import HarvestError, HintError
from harvest_core.forms.harm import NEVER_SUBMIT, REMOVE, SEARCH, is_harmful
from harvest_core.forms.widgets import CHOICES, PRESSABLE, PageForms, Widget
from harvest_core.page import PageError
from harvest_core.page.damage import is_cut_off
from harvest_core.page.document import ParsedResponse, as_served, selector_of
from harvest_core.page.limits import CUT_OFF, LENGTH
from harvest_core.page.words import to_words
from harvest_core.pager.sending import Form

from . import vocabulary
from .hints import Hints
from .roles import group_controls

_WRITING = frozenset({"password", "file", "textarea"})
SEARCH_WORDING_BONUS = 1.5
MAX_BOXES_COUNTED = 4
MAX_NAMES_LISTED = 6


class FormError(HarvestError):
    """The page has no form that is safe to take for its search form."""


class OversizedFormError(FormError, PageError):
    """The page is past a limit, so whether it has a search form is not known."""


def choose_form(page: ParsedResponse, hints: Hints) -> Form:
    try:
        forms = read_forms(page)
        root = selector_of(page).root
        if isinstance(root, HtmlElement) and is_cut_off(root) and not any(map(_score, forms)):
            raise PageError(CUT_OFF)
    except PageError as error:
        raise OversizedFormError(f"Cannot read the forms at {page.url}: {error}") from None
    if not forms:
        raise FormError(f"No search form was found at {page.url}: the page has no form")
    named = [f for n, f in enumerate(forms, 1) if hints.form in ("", *_names(f, n))]
    if not named or (hints.form and len(named) > 1):
        matches = "several forms match" if named else "no form matches"
        raise HintError(f"form: {matches} {hints.form!r}. The forms are:{_listed(forms)}")
    if hints.button:
        named = _with_button(named, hints.button)
    if hints.form and (fault := _unusable(named[0])):
        raise HintError(f"form: {hints.form!r} is not submitted, since {fault}")
    scores = [_score(form) for form in named]
    if not hints.form and not max(scores):
        raise FormError(
            f"No search form was found at {page.url}. If one of these is, "
            f"give its number as the form hint:{_listed(forms)}"
        )
    return named[scores.index(max(scores))]


def read_forms(page: ParsedResponse) -> list[Form]:
    LENGTH.check(len(page.text))
    served = as_served(page)
    found, forms = PageForms(served), []
    for element in found.elements:
        widgets = tuple(found.widgets(element))
        forms.append(Form(element, widgets, _search_button(widgets), served))
    return forms


def _search_button(widgets: Sequence[Widget]) -> Widget | None:
    """One that says "search", else "go" or the like, else the first that says nothing worse."""
    buttons = [w for w in widgets if w.kind in PRESSABLE and not is_harmful(w)]
    # In a form that spans the page, these tell the header's search button from the main one.
    filters = [w.element for w in widgets if w.kind in CHOICES or w.is_box]
    within = Counter(box for element in filters for box in element.iterancestors())

    def merit(button: Widget) -> tuple[int, int]:
        label = to_words(button.label)
        wording = int(bool(label))
        if SEARCH.search(label if button.label else button.words):
            wording = 3
        elif label and (vocabulary.APPLY.search(label) or SEARCH.search(button.words)):
            wording = 2
        return wording, next(filter(None, map(within.get, button.element.iterancestors())), 0)

    # A link that posts back may do anything, unless it says that it searches.
    pressable = [w for w in buttons if w.kind != "postback" or merit(w)[0] == 3]
    return max(pressable, key=merit, default=None)


def _with_button(forms: Sequence[Form], wanted: str) -> list[Form]:
    buttons = [(form, w) for form in forms for w in form.widgets if w.kind in PRESSABLE]
    named = [
        replace(form, button=w)
        for form, w in buttons
        if wanted in (w.name, w.element.get("id"), f"{w.name}={w.value}")
        or wanted.casefold() == w.label.casefold()
    ]
    if not named:
        listed = ", ".join(f"{w.label!r} {w.name}".strip() for _, w in buttons) or "none"
        raise HintError(f"button: there is no button {wanted!r}. The buttons are: {listed}")
    if safe := [form for form in named if form.button and not is_harmful(form.button)]:
        return safe
    raise HintError(f"button: {wanted!r} is not pressed, since it may change something")


def _names(form: Form, number: int) -> tuple[str, ...]:
    element = form.element
    return (
        str(number),
        f"#{element.get('id')}",
        *(element.get(a, "") for a in ("id", "name", "action")),
    )


def _listed(forms: Sequence[Form]) -> str:
    lines = []
    for number, form in enumerate(forms, 1):
        names = [control.name for control in group_controls(form.widgets)]
        inputs = ", ".join(names[:MAX_NAMES_LISTED]) + ", …" * (len(names) > MAX_NAMES_LISTED)
        button = f", button {form.button.label!r}" if form.button else ""
        doubt = _unusable(form) or _doubt(form)
        lines.append(
            f"\n  {number}. {form.method} {form.element.get('action') or '(this page)'} "
            f"with {inputs or 'no inputs'}{button}{f': {doubt}' if doubt else ''}"
        )
    return "".join(lines)


def _unusable(form: Form) -> str:
    """Why not even a hint gets this form submitted."""
    try:
        urlsplit(form.action)
    except ValueError:
        return "its address is malformed"
    if form.button is None and any(w.kind in ("submit", "image") for w in form.widgets):
        return "its buttons may change something"
    if any(w.kind == "password" for w in form.widgets) and not _button_searches(form):
        return "it asks for a password"
    return ""


def _button_searches(form: Form) -> bool:
    return bool(form.button and SEARCH.search(to_words(form.button.label)))


def _doubt(form: Form) -> str:
    """Why the form may not be a search form."""
    boxes, choices = _filters(form)
    searches, posts = _button_searches(form), form.method == "POST"
    if not boxes and not choices:
        return "it has nothing to fill in"
    if any(w.kind in _WRITING for w in form.widgets):
        return "it takes a password, a file or a message"
    if any(w.kind in ("email", "tel") for w in boxes) and not (
        searches and (not posts or len(choices) > 1)
    ):
        return "it asks for personal details"
    if not searches and any(vocabulary.PERSONAL.search(to_words(w.name)) for w in boxes):
        return "it asks for personal details"
    acts = any(
        REMOVE.match(to_words(option.label)) for widget in form.widgets for option in widget.options
    )
    if not searches and ((posts and acts) or NEVER_SUBMIT.search(_wording(form))):
        return "it may change something"
    if not _says_search(form) and (posts or len(boxes) + len(choices) < 2):
        return "nothing says that it searches"
    return ""


def _score(form: Form) -> float:
    if _unusable(form) or _doubt(form):
        return 0
    boxes, choices = _filters(form)
    bonus = SEARCH_WORDING_BONUS * _says_search(form)
    return bonus + len(choices) + min(len(boxes), MAX_BOXES_COUNTED) / 2


def _filters(form: Form) -> tuple[list[Widget], set[str]]:
    boxes = [w for w in form.widgets if w.is_box]
    return boxes, {w.name for w in form.widgets if w.kind in CHOICES and w.name}


def _says_search(form: Form) -> bool:
    said = [_wording(form)]
    if button := form.button:
        said += [button.words, to_words(button.element.get("class", ""))]
    for box in _filters(form)[0]:
        if box.name or form.method == "GET":
            said += [box.kind, box.words, to_words(box.value)]
    return bool(SEARCH.search(" ".join(said)))


def _wording(form: Form) -> str:
    action = urlsplit(form.element.get("action", "").strip())
    own = (form.element.get(name, "") for name in ("id", "name", "class", "role"))
    return to_words(" ".join([action.path, action.query, *own]))
