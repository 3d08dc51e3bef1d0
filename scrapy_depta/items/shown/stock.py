"""Whether a page's subject can be bought, by its button or by a notice."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.values.availability import OUT_OF_STOCK, availability_of
from scrapy_depta.items.shown.outline import FRAME, MENU, OTHERS, Outline, markup_words
from scrapy_depta.items.shown.spots import Spot

_IN_STOCK, _GONE = "In stock", "Out of stock"
_SHORT = 60
_CONTROLS = XPath(
    "//*[self::button or self::input or self::a or @role = 'button' or @onclick"
    " or contains(@class, 'btn') or contains(@class, 'button')]",
    regexp=False,
)
_BUY = any_of(
    stems="add_?(?:[a-z]+_)?to_?(?:[a-z]+_)?(?:cart|basket|bag|trolley) buy_(?:it_)?now "
    "in_den_(?:warenkorb|einkaufswagen) ajouter_au_panier "
    "(?:añadir|agregar)_a(?:l|_la)_(?:carr|cesta|bolsa) "
    "aggiungi_al_carrello adicionar_ao_(?:carrinho|cesto) in_(?:de_|het_)?winkel do_ko[sš][zí] "
    "в_корзину lägg_i_(?:varu|kund) læg_i_kurv legg_i_handle sepete_ekle kosárba adaugă_în_co",
    words="buy comprar acheter kaufen acquista kopen bestellen kup_teraz koupit köp køb kjøp osta "
    "купить купити button_cart to_?cart",
    anywhere="(?:カート|かご)[にへ](?:入れる|追加) 加入[购購]物[车車] 立即[购購][买買] "
    "장바구니_담기 구매하기",
)
#: Addresses and scripts are in English, whatever the page's language.
_ADDS = re.compile(r"(?i)(?:cart|basket)\W.{0,20}(?<![a-z])add(?!r)|add.?(?:to.?)?(?:cart|basket)")
_OF_STOCK = XPath("//*[contains(@class, 'stock') or contains(@class, 'sold')]", regexp=False)
_STATE_CLASS = re.compile(r"(?i)(?<!\S)(?:(in[-_]?stock)|out[-_]?of[-_]?stock|sold[-_]?out)(?!\S)")
_SENTENCE_END = re.compile(r"[.!](?:\s|$)")


def stock(outline: Outline) -> Iterator[Spot]:
    """By the button or the notice that is closest to the title."""
    notices = list(islice(_notices(outline), 25))
    is_doubted = any(state == _GONE for _, state in notices)
    buttons = list(islice(_buttons(outline, is_doubted=is_doubted), 25))
    spots = [Spot(e, outline.span_of(e), state, "buy button") for e, state in buttons + notices]
    if spots:
        spot = max(spots, key=lambda one: outline.closeness(one.element, one.span))
        spot.cues["buy_button"] = 1.0
        spot.names.append(Name("availability", "class"))
        yield spot


def _buttons(outline: Outline, *, is_doubted: bool) -> Iterator[tuple[HtmlElement, str]]:
    """One that is disabled may only wait for a size to be chosen."""
    for control in _CONTROLS(outline.document.root)[:3000]:
        is_button = control.tag in ("button", "input")
        if outline.zone(control) & (OTHERS | (FRAME | MENU) * (not is_button)):
            continue
        span = outline.spans.get(control)
        if control.get("type") in ("hidden", "text") or (span and outline.length(span) >= _SHORT):
            continue
        caption = outline.text(span) if span else control.get("value") or control.get("alt") or ""
        holder = next(control.iterancestors(), control) if is_button else control
        names = [*markup_words(control), control.get("name", ""), holder.get("id", "")]
        # The classes of any other element may be those of a row of buttons.
        said = " ".join([caption, *names])[:200] if is_button or control.tag == "a" else caption
        if _BUY.search(to_words(said)) or _ADDS.search(_action(control)):
            is_off = is_doubted and "disabled" in control.attrib
            yield control, _GONE if is_off or _is_gone(caption) else _IN_STOCK


def _action(control: HtmlElement) -> str:
    submits = control.get("type", "submit" if control.tag == "button" else "") == "submit"
    form = next(control.iterancestors("form"), None) if submits else None
    action = "" if form is None else form.get("action")
    return (control.get("href") or control.get("onclick") or action or "")[:300]


def _notices(outline: Outline) -> Iterator[tuple[HtmlElement, str]]:
    """What stands in a list or a label is said of one size or colour."""

    def is_own(element: HtmlElement) -> bool:
        near = (element, *islice(element.iterancestors(), 1))
        return not outline.zone(element) and not any(e.tag in ("a", "label", "li") for e in near)

    for run in outline.runs:
        if _is_gone(_SENTENCE_END.split(run.text[: 2 * _SHORT], 1)[0]) and is_own(run.element):
            yield run.element, _GONE
    for element in _OF_STOCK(outline.document.root)[:100]:
        span, state = outline.spans.get(element), _STATE_CLASS.search(element.get("class"))
        if span and state and outline.length(span) < _SHORT and is_own(element):
            yield element, _IN_STOCK if state[1] else _GONE


def _is_gone(text: str) -> bool:
    return len(text) < _SHORT and availability_of(text) == OUT_OF_STOCK
