"""The request for the next page that a page's markup offers: a link, or a form's button."""

from __future__ import annotations

import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

from harvest_core.forms.harm import NEVER_SUBMIT, is_harmful
from harvest_core.forms.widgets import PRESSABLE, PageForms, Widget
from harvest_core.page.document import Source, read_document
from harvest_core.page.words import to_words
from harvest_core.pager.choice import next_page
from harvest_core.pager.cues import Cue, cue_of_name, cue_of_text
from harvest_core.pager.sending import Form
from harvest_core.pager.submission import Submission
from harvest_core.pager.surroundings import number_before

_ONWARD = (Cue.NEXT_PAGE, Cue.NEXT, Cue.ARROW, Cue.CLASS)
_LINKS = "ancestor::form//a/@href"
_MAY_PAGE = "//form[.//button or .//input[@type] or .//a[contains(@href, 'PostBack')] or @id]"


def next_in_markup(source: Source, sent: Submission | None = None) -> Submission | None:
    """`sent` is the request that `source` answers, or the search that began its list."""
    has_url = not isinstance(source, str) or sent is None
    document = read_document(source, None if has_url or not sent else sent.url)
    if url := next_page(document):
        return Submission("GET", url)
    found, forms = [], PageForms(document)
    for element in document.root.xpath(_MAY_PAGE):
        form = Form(element, (), None, document)
        if _leads_to_results(form, sent):
            form = replace(form, widgets=tuple(forms.widgets(element)))
            buttons = [w for w in form.widgets if w.kind in PRESSABLE and not is_harmful(w)]
            if _asks_something(form, sent):
                buttons = [w for w in buttons if "pag" in f"{w.words} {w.value}".lower()]
            found += [(_merit(b), replace(form, button=b)) for b in buttons]
    merit, best = max(found, key=lambda pair: pair[0], default=(0, None))
    return best.submit({}) if merit and best and _leads_to_results(best, sent) else None


def _leads_to_results(form: Form, sent: Submission | None) -> bool:
    """A "Next" that leads elsewhere may be a step of a checkout or a survey."""
    try:
        target = urlsplit(form.action)[1:3]
    except ValueError:
        return False
    known = [form.page.url, *([sent.url] if sent else [])]
    names = to_words(" ".join(form.element.get(name, "") for name in ("id", "name", "class")))
    if NEVER_SUBMIT.search(names):
        return False
    return any(target == urlsplit(url)[1:3] for url in known)


def _asks_something(form: Form, sent: Submission | None) -> bool:
    """Whether it waits for input that is not the search's, as a step of a questionnaire does."""
    known = (
        parse_qs(f"{urlsplit(sent.url).query}&{sent.body.decode('latin-1')}", True) if sent else ()
    )
    return any(
        (w.is_box or w.kind in ("password", "textarea", "file"))
        and not w.value
        and w.name not in known
        for w in form.widgets
    )


def _merit(button: Widget) -> int:
    element = button.element
    number = (number_before(element) or [1])[0] + 1
    if "disabled" in element.get("class", "").lower() or element.get("aria-disabled") == "true":
        return 0
    linked = {int(n) for n in re.findall(r"Page\$(\d{1,6})", " ".join(element.xpath(_LINKS)))}
    later = [f"Page${n}" for n in linked if n - 1 not in linked and (n == 2 or n - 2 in linked)]
    if button.value in ("Page$Next", *later):
        return 3
    labels = (button.label, element.get("aria-label", ""), element.get("title", ""))
    cues = [cue_of_text(label) for label in labels if label]
    if not to_words(button.label) and Cue.ELSEWHERE not in cues:
        cues.append(cue_of_name(f"{button.name} {element.get('class', '')}"))
    if any(cue in _ONWARD for cue in cues):
        return 2
    around = element.xpath("ancestor::*[position() < 4]/@class | ancestor::*[position() < 4]/@id")
    return int(button.label == str(number) and "pag" in " ".join([button.name, *around]).lower())
