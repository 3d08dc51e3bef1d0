"""Telling a control that only reads from one that may change something.

The patterns are matched against `to_words` text.
"""

from __future__ import annotations

import re

from harvest_core.forms.widgets import Widget
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words

SEARCH = any_of(
    stems="find filter filtr query keyword lookup look_up refine busca busq búsq cerca ricerca "
    "pesquis procur szuka wyszuk hleda vyhled keres caut căut trouv поиск найти искать пошук "
    "знайти подобр αναζ tìm",
    words="q s kw qs sök sok søk søg hae haku etsi ara arama cari results? browse",
    anywhere="search such(?:e|en|b|f) zoek cherch srch "
    "搜 検索 查询 查找 검색 بحث جستجو חיפוש חפש ค้นหา",
)
NEVER_SUBMIT = any_of(
    stems="log_?[io]n log_?out sign_?(?:in|up|on) register registration registr[aiy] subscri "
    "unsubscri abonn anmeld einlog suscri inscri iscri connexion forgot recover contact kontakt "
    "contatt contato feedback comment komment enquir inquir checkout add_to_ warenkorb panier "
    "carrito carrello koszyk winkelwagen donat upload подпис регистрац войти корзин отправ "
    "заказать сохранить удалить",
    words="cart basket buy order_now send senden absenden envoyer invia verstuur vote poll edit "
    "save delete remove create modify publish reply apply_now pay speichern löschen enregistrer "
    "supprimer guardar eliminar salva join",
    anywhere="newsletter passw mailchimp list_manage 登录 注册 订阅 ログイン 購読 送信",
)
RESET = any_of(stems="reset clear cancel zurücksetz réinitial effacer limpiar borrar сброс очист")
REMOVE = any_of(words="delete remove rm del destroy discard löschen entfernen supprimer eliminar")
ADD = any_of(words="add create export download hinzufügen ajouter añadir добавить")


def is_harmful(button: Widget) -> bool:
    # A label such as "–" or "Go" says nothing, so the name may tell.
    label = to_words(button.label)
    words = label if SEARCH.search(label) else f"{label} {_own_words(button)}"
    return bool(
        NEVER_SUBMIT.search(words)
        or RESET.search(words)
        or REMOVE.search(words)
        or ADD.match(label or _own_words(button))
        or NEVER_SUBMIT.search(to_words(button.element.get("formaction", "")))
    )


def may_act(words: str) -> bool:
    """For an address or a name. "/contacts" is a list, and "/contact" is not."""
    words = re.sub(r"\b\w+s\b", "", words)
    return bool(NEVER_SUBMIT.search(words) or REMOVE.search(words))


def _own_words(button: Widget) -> str:
    """ASP.NET puts the names of all its containers before a control's own."""
    return to_words(f"{button.name.rpartition('$')[2]} {button.value}")
