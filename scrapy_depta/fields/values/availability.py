"""Whether a thing can be had, in schema.org's terms."""

from __future__ import annotations

import re

from harvest_core.page.folding import fold, words
from scrapy_depta.fields.values.spans import spans_in

IN_STOCK, OUT_OF_STOCK = "InStock", "OutOfStock"
_WORDINGS = {
    IN_STOCK: "in stock, available, available now, now available, auf lager, lieferbar, verfügbar, "
    "vorrätig, lagernd, en stock, disponible, disponibile, disponível, em estoque, em stock, "
    "en existencia, op voorraad, leverbaar, beschikbaar, dostępny, w magazynie, skladem, i lager, "
    "på lager, varastossa, raktáron, în stoc, stokta, stokta var, в наличии, есть в наличии, "
    "в наявності, 在庫あり, 有货, 现货, 재고 있음, متوفر",
    OUT_OF_STOCK: "out of stock, sold out, no stock, oos, unavailable, ausverkauft, vergriffen, "
    "épuisé, rupture de stock, en rupture de stock, en rupture, indisponible, agotado, sin stock, "
    "esaurito, esgotado, indisponível, fora de estoque, uitverkocht, niedostępny, wyprzedane, "
    "brak w magazynie, vyprodáno, slutsåld, slut i lager, udsolgt, utsolgt, elfogyott, "
    "stoc epuizat, tükendi, stokta yok, распродано, 在庫なし, 在庫切れ, 売り切れ, 缺货, 无货, "
    "售罄, 품절",
    "PreOrder": "pre order, available for pre order, vorbestellbar, vorbestellen, précommande, "
    "preventa, preordine, предзаказ, 予約受付中",
    "BackOrder": "back order, backordered, on backorder, available on backorder",
    "LimitedAvailability": "limited availability",
    "Discontinued": "discontinued",
    "InStoreOnly": "in store only",
    "OnlineOnly": "online only",
    "PreSale": "pre sale",
    "MadeToOrder": "made to order",
}
_TERMS = {
    "".join(words(wording)): term
    for term, wordings in _WORDINGS.items()
    for wording in wordings.split(", ")
}
_ANY_WORDING = re.compile("|".join([*_TERMS, "left", "remaining", "nurnoch", "quedan"]))
_NOT = frozenset(words("not no nicht non pas não niet nie není ej ikke inte нет немає غير"))
_IDLE = frozenset(
    words(
        "availability status this item product is currently temporarily sorry longer yes sofort "
        "derzeit zurzeit momentan leider mehr artikel actuellement produit temporalmente producto"
    )
)
_LEFT = frozenset(words("left remaining noch restants quedan"))
_OF_COUNTS = _LEFT | frozenset(words("only hurry more than over low units items pcs nur stück"))
_CLAUSE_END = re.compile(r"[,;.!(|·]| [-–—] | and ")
MAX_LENGTH = 100


def availability_of(value: object) -> str | None:
    """None unless the value says this and no more."""
    if isinstance(value, bool):
        return IN_STOCK if value else OUT_OF_STOCK
    if not isinstance(value, str) or len(value) > MAX_LENGTH:
        return None
    said = words(value.rpartition("/")[2] if "schema.org/" in value else value)
    if term := _TERMS.get("".join(word for word in said if word not in _IDLE)):
        return term
    denied = "".join(word for word in said if word not in _IDLE and word not in _NOT)
    return OUT_OF_STOCK if _TERMS.get(denied) == IN_STOCK else None


def state_of(value: object) -> str | None:
    """Also where a count or a further clause stands with it: "Only 3 left in stock, order soon"."""
    if (term := availability_of(value)) or not isinstance(value, str) or len(value) > MAX_LENGTH:
        return term
    if any(span.kind == "date" for span in spans_in(value)):  # "Available, 3 May"
        return None
    said = words(_CLAUSE_END.split(value)[0])
    counts = [word for word in said if word.isdecimal()]
    rest = [word for word in said if word not in counts and word not in _OF_COUNTS]
    is_left = counts and not rest and not _LEFT.isdisjoint(said)
    term = IN_STOCK if is_left else availability_of(" ".join(rest))
    return OUT_OF_STOCK if term == IN_STOCK and counts == ["0"] else term


def speaks_of_stock(text: str) -> bool:
    """Quickly, since most texts do not."""
    return _ANY_WORDING.search(fold(text[:40])) is not None and state_of(text) is not None
