"""Keeping a pager from pressing what acts, or what serves something other than the page's list."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice
from urllib.parse import unquote, urlsplit

from lxml.html import HtmlElement

from harvest_core.forms.harm import REMOVE, RESET, may_act
from harvest_core.forms.widgets import BUTTONS, Widget
from harvest_core.page.document import Document
from harvest_core.page.roles import main_holders
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from harvest_core.pager.controls.handlers import handler_of
from harvest_core.pager.controls.presses import Press
from harvest_core.pager.links.addresses import read_request
from harvest_core.pager.links.cues import LONGEST_WORDING, says_more
from harvest_core.pager.links.surroundings import (
    ASKS,
    Setting,
    is_beside_list,
    is_in_record,
    setting_of,
    text_of,
)
from harvest_core.pager.parameters import parameters_of
from harvest_core.pager.submission import Submission
from harvest_core.secrets import is_of_the_visit

_LEVELS, _MANY = 4, 3
_OTHER_LIST = any_of(
    stems="comment(?!ary) komment coment repl(?:y|ies) related recommend similar facet calendar",
    words="sidebar notifications?",
)
_STEP = any_of(
    words="checkout cart basket payment survey questionnaire quiz exam wizard step umfrage sondage "
    "encuesta paso schritt étape etape krok шаг"
)
#: As a page's heading or address. "Orders" is a list.
_PURCHASE = any_of(
    stems="warenkorb panier carrito carrello carrinho koszyk winkelwagen корзин оформлен",
    words="order kasse bestellung commande pedido ordine zamówienie заказ install import",
    anywhere="カート 注文内容 购物车 장바구니",
)
_ACT = any_of(words="add like upvote downvote follow accept approve confirm logout select sort put")
_VERB = re.compile(r"(?:data-)?hx-(?:put|patch|delete|confirm)|data-(?:turbo-)?(?:confirm|method)")
_COMMAND = re.compile(r"(?i)action|cmd|command|do|op|task|mode|_method|__EVENTARGUMENT")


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
    if REMOVE.search(news(*_parameters(press.sent))) and press.form is None:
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
    names, path = to_words(_names(form.element)) if form else "", urlsplit(press.sent.url)[1:3]
    if may_act(names) or _STEP.search(f"{names} {to_words(path[1])}"):
        return False
    is_numbered = there.page is not None or there.offset is not None
    is_numbered |= any("cursor" in name.lower() for name in there.query)
    is_named = "pag" in f"{_names(element)} {handler_of(element)}".lower()
    is_named |= setting_of(element) is Setting.PAGER
    is_here = any(path == urlsplit(url)[1:3] for url in (document.url, document.base_url, sent.url))
    titles = " ".join(document.root.xpath("//title/text() | //h1/text()"))
    is_step = _STEP.search(to_words(" ".join([*_parameters(press.sent), titles])))
    asked = _parameters(sent)
    widgets = form.widgets if form else ()
    unasked = [w for w in widgets if w.name not in asked]
    # Among links, a box to tick picks a record. With none, it answers a question.
    is_a_poll = form and not is_named and form.element.find(".//a") is None
    waiting = [w for w in unasked if ASKS(w.element) or (is_a_poll and w.kind == "checkbox")]
    # A form that spans the page also holds the site's search box, and perhaps its login.
    spans_page = any("viewstate" in w.name.lower() for w in widgets)
    is_personal = any(w.kind in ("password", "email") for w in waiting)
    label = f"{text_of(element)} {element.get('value', '')}".lower()
    own = [w for w in unasked if w.selected and (not spans_page or is_in_record(w.element))]
    is_sure = is_named or says_more(to_words(label))
    if press.sent.method == "POST" and _answers_for_rows(own, is_pager=is_sure):
        return False
    if is_beside_list(element) and (not is_personal or (spans_page and is_named)):
        is_step = is_step or _PURCHASE.search(to_words(f"{titles} {path[1]}"))
        is_step = is_step or re.search("(?i)wizard", element.get("name") or handler_of(element))
        # A pager tells the site which way to go. A step's form needs to tell nothing.
        is_mute = not spans_page and all(map(is_of_the_visit, _parameters(press.sent)))
        is_plain = not (is_step or is_mute or "continu" in label) and (spans_page or not waiting)
        is_numbered &= is_sure or not (is_a_poll and waiting)
        return is_numbered or (is_here and (is_named or is_plain))
    if is_step or is_personal or any(not (is_named and w.is_box) for w in waiting):
        return False
    return (is_numbered or is_here) if is_named else is_numbered and is_here


def _answers_for_rows(widgets: list[Widget], *, is_pager: bool) -> bool:
    """Whether it would send a value for each of many things, as a cart or a bulk action does."""
    runs = defaultdict(list)
    for widget in widgets:
        if any(widget.selected) and widget.kind != "hidden" and widget.kind not in BUTTONS:
            runs[widget.kind, re.sub(r"\d+", "", widget.name)].append(widget.element)
    return any(
        is_in_record(run[0]) if kind == "checkbox" else not is_pager
        for (kind, _), run in runs.items()
        if len(run) >= _MANY
    )


def _names(*elements: HtmlElement) -> str:
    named = (one for one in elements if one.tag not in ("body", "html"))
    names = (one.get(name, "") for one in named for name in ("id", "name", "class"))
    # "has-sidebar" describes a layout that holds one.
    return re.sub(r"\b(?:has|with|no|content|layout)[-_]\S+", "", " ".join(names))


def _words_of(sent: Submission) -> str:
    return to_words(" ".join([unquote(urlsplit(sent.url).path), *_commands(sent)]))


def _parameters(sent: Submission) -> set[str]:
    return {str(place[-1]) for place in parameters_of(sent) if place[0] != "path"}


def _commands(sent: Submission) -> list[str]:
    values = parameters_of(sent).items()
    return [str(value) for place, value in values if _COMMAND.fullmatch(str(place[-1]))]
