"""Keeping a pager from pressing what acts, or what serves something other than the page's list."""

from __future__ import annotations

import re
from itertools import islice
from urllib.parse import unquote, urlsplit

from lxml.html import HtmlElement

from harvest_core.forms.harm import RESET, may_act
from harvest_core.page.document import Document
from harvest_core.page.roles import main_holders
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from harvest_core.pager.addresses import read_request
from harvest_core.pager.controls import Press
from harvest_core.pager.cues import LONGEST_WORDING
from harvest_core.pager.handlers import handler_of
from harvest_core.pager.parameters import parameters_of
from harvest_core.pager.submission import Submission
from harvest_core.pager.surroundings import ASKS, Setting, is_beside_list, setting_of, text_of

_LEVELS = 4
_OTHER_LIST = any_of(
    stems="comment(?!ary) komment coment repl(?:y|ies) related recommend similar facet calendar",
    words="sidebar notifications?",
)
_STEP = any_of(
    words="checkout cart basket payment survey questionnaire quiz exam wizard step umfrage sondage "
    "encuesta"
)
_ACT = any_of(words="add like upvote downvote follow accept approve confirm logout select sort")
_VERB = re.compile(r"(?:data-)?hx-(?:put|patch|delete|confirm)|data-(?:turbo-)?(?:confirm|method)")
_COMMAND = re.compile(r"(?i)action|cmd|command|do|op|task|mode|__EVENTARGUMENT")


def is_safe(element: HtmlElement, press: Press, document: Document, sent: Submission) -> bool:
    """`sent` is the request for this page. What its address says is said of the list itself."""
    if any(_VERB.fullmatch(name) and value.lower() != "get" for name, value in element.items()):
        return False
    known = set(_words_of(sent).split()) | set(to_words(urlsplit(document.base_url).path).split())

    def news(*texts: str) -> str:
        return " ".join(word for word in to_words(" ".join(texts)).split() if word not in known)

    text = text_of(element)
    label = text if len(text) <= LONGEST_WORDING else ""
    # ASP.NET puts the names of all its containers before a control's own.
    own = re.sub(r"\w+\$(?=\D)", "", f"{element.get('name', '')} {handler_of(element)}")
    said = news(label, element.get("value", ""), own, _words_of(press.sent))
    main = main_holders(document.root)
    around = _names(
        *(e for e in (element, *islice(element.iterancestors(), _LEVELS)) if e not in main)
    )
    heading = to_words(document.root.xpath("string(//h1)"))
    if any(word not in heading for word in _OTHER_LIST.findall(f"{said} {news(around)}")):
        return False
    if "Page$" in handler_of(element):  # whatever its grid is called
        return True
    if may_act(said) or RESET.search(to_words(label)):
        return False
    if _ACT.search(news(label, *_commands(press.sent), urlsplit(press.sent.url).path)):
        return False
    if press.form is None and press.sent.method == "GET":
        return True
    return _only_turns_a_page(element, press, document, sent)


def _only_turns_a_page(
    element: HtmlElement, press: Press, document: Document, sent: Submission
) -> bool:
    """A "Next" that submits a form may as well be a step of a checkout or a survey."""
    form, there = press.form, read_request(press.sent)
    names = to_words(_names(form.element)) if form else ""
    if may_act(names) or _STEP.search(f"{names} {to_words(urlsplit(press.sent.url).path)}"):
        return False
    is_numbered = there.page is not None or there.offset is not None
    is_numbered |= any("cursor" in name.lower() for name in there.query)
    is_named = "pag" in f"{_names(element)} {handler_of(element)}".lower()
    is_named |= setting_of(element) is Setting.PAGER
    path = urlsplit(press.sent.url)[1:3]
    is_here = any(path == urlsplit(url)[1:3] for url in (document.url, document.base_url, sent.url))
    titles = document.root.xpath("//title/text() | //h1/text()")
    is_step = _STEP.search(to_words(" ".join([*_parameters(press.sent), *titles])))
    asked = _parameters(sent)
    widgets = form.widgets if form else ()
    waiting = [w for w in widgets if w.name not in asked and ASKS(w.element)]
    # A form that spans the page also holds the site's search box, and perhaps its login.
    spans_page = any("viewstate" in w.name.lower() for w in widgets)
    is_personal = any(w.kind in ("password", "email") for w in waiting)
    if is_beside_list(element) and (not is_personal or (spans_page and is_named)):
        says_go_on = "continu" in f"{text_of(element)} {element.get('value')}".lower()
        is_plain = not (is_step or says_go_on) and (spans_page or not waiting)
        return is_numbered or (is_here and (is_named or is_plain))
    if is_step or is_personal or any(not (is_named and w.is_box) for w in waiting):
        return False
    return (is_numbered or is_here) if is_named else is_numbered and is_here


def _names(*elements: HtmlElement) -> str:
    named = (one for one in elements if one.tag not in ("body", "html"))
    names = (one.get(name, "") for one in named for name in ("id", "name", "class"))
    # "has-sidebar" describes a layout that holds one.
    return re.sub(r"\b(?:has|with|no|content|layout)[-_]\S+", "", " ".join(names))


def _words_of(sent: Submission) -> str:
    return to_words(" ".join([unquote(urlsplit(sent.url).path), *_commands(sent)]))


def _parameters(sent: Submission) -> set[str]:
    return {str(place[-1]) for place in parameters_of(sent)}


def _commands(sent: Submission) -> list[str]:
    values = parameters_of(sent).items()
    return [str(value) for place, value in values if _COMMAND.fullmatch(str(place[-1]))]
