"""The way to a result's next page: a link, or else a button that only turns the page."""

from __future__ import annotations

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from harvest_core.page.document import selector_of
from harvest_core.page.words import to_words
from harvest_core.pager import next_page
from harvest_core.pager.cues import Cue, cue_of_name, cue_of_text

from ..planning import Cursor
from ..sources import vocabulary
from ..sources.finding import is_harmful
from ..sources.sending import Form
from ..sources.widgets import PRESSABLE, PageForms, Widget

_ONWARD = (Cue.NEXT_PAGE, Cue.NEXT, Cue.ARROW, Cue.CLASS)
_MAY_PAGE = "//form[.//button or .//input[@type] or .//a[contains(@href, 'PostBack')] or @id]"


def next_cursor(
    response: Any, earlier: tuple[tuple[str, ...], ...], search: Form | None
) -> Cursor | None:
    """`earlier` has the keys of each page so far, this one included."""
    if url := next_page(response):
        return Cursor(url, earlier)
    found, forms = [], PageForms(response)
    for element in selector_of(response).root.xpath(_MAY_PAGE):
        form = Form(element, (), None, response)
        if _leads_to_results(form, search):
            form = replace(form, widgets=tuple(forms.widgets(element)))
            buttons = [w for w in form.widgets if w.kind in PRESSABLE and not is_harmful(w)]
            if _asks_something(form, search):
                buttons = [w for w in buttons if "pag" in f"{w.words} {w.value}".lower()]
            found += [(_merit(b, len(earlier) + 1), replace(form, button=b)) for b in buttons]
    merit, best = max(found, key=lambda pair: pair[0], default=(0, None))
    if not merit or best is None or not _leads_to_results(best, search):
        return None
    sent = best.submit({})
    body = sent.body.decode("latin-1") if sent.method == "POST" else None
    return Cursor(sent.url, earlier, body, sent.content_type)


def _leads_to_results(form: Form, search: Form | None) -> bool:
    """A "Next" that leads elsewhere may be a step of a checkout or a survey."""
    try:
        target = urlsplit(form.action)[1:3]
    except ValueError:
        return False
    known = [form.page.url, *([search.action] if search else [])]
    names = to_words(" ".join(form.element.get(name, "") for name in ("id", "name", "class")))
    if vocabulary.NEVER_SUBMIT.search(names):
        return False
    return any(target == urlsplit(url)[1:3] for url in known)


def _asks_something(form: Form, search: Form | None) -> bool:
    """Whether it waits for input that is not the search's, as a step of a questionnaire does."""
    known = {widget.name for widget in search.widgets} if search else ()
    return any(
        (w.is_box or w.kind in ("password", "textarea", "file"))
        and not w.value
        and w.name not in known
        for w in form.widgets
    )


def _merit(button: Widget, number: int) -> int:
    element = button.element
    if "disabled" in element.get("class", "").lower() or element.get("aria-disabled") == "true":
        return 0
    if button.value in (f"Page${number}", "Page$Next"):
        return 3
    labels = (button.label, element.get("aria-label", ""), element.get("title", ""))
    cues = [cue_of_text(label) for label in labels if label]
    if not to_words(button.label) and Cue.ELSEWHERE not in cues:
        cues.append(cue_of_name(f"{button.name} {element.get('class', '')}"))
    if any(cue in _ONWARD for cue in cues):
        return 2
    around = element.xpath("ancestor::*[position() < 4]/@class | ancestor::*[position() < 4]/@id")
    return int(button.label == str(number) and "pag" in " ".join([button.name, *around]).lower())
