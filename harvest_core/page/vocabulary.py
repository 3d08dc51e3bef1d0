"""What lists say about themselves, in the commoner languages of the web.

The patterns are matched against `to_words` text. They only suggest.
"""

import re


def any_of(stems: str = "", words: str = "", anywhere: str = "") -> re.Pattern[str]:
    """Match a word that starts with a stem, a whole word, or text within a word; `_` is a space."""
    patterns = [rf"\b{stem}" for stem in stems.split()]
    patterns += [rf"\b{word}\b" for word in words.split()] + anywhere.split()
    return re.compile("|".join(patterns).replace("_", " "))


PAGE_SIZE = any_of(
    stems="per_?page page_?size page_?len pro_seite par_page por_p[aá]gina per_pagina на_страниц "
    "na_stron max_?results num_?results page_?limit results_?per "
    "hits_?per",
    words="rpp ipp (?:list|results?|rows?|search|query|filter|display|show)_limit",
    anywhere=r"^limit\b 每页 表示件数",  # an age limit or a speed limit is a filter
)
RESULTS = any_of(
    stems="result résultat risultat match total treffer ergebnis gefunden trouv encontr "
    "trovat gevonden wynik znalez výsled találat träff найден результат всего",
    words="found hits? records? items? entries rows?",
    anywhere="件 条 结果 건",
)
SUMMARY = any_of(stems="pager pagin count(?!r|er) total summary", words="results?count")
PAGES = any_of(
    stems="p[aá]gin seite stron страниц sayfa oldal", words="pages? sida side", anywhere="页 ページ"
)
MORE_THAN = any_of(
    words="more_than over at_least first top mehr_als über plus_de más_de mais_de oltre più_di "
    "meer_dan ponad более свыше",
)
ABOUT = any_of(
    stems="approx estimat ungefähr environ aproxim ongeveer około přibližně ungefär примерно около",
    words="about around roughly nearly almost etwa rund ca circa cerca_de unos",
    anywhere="約 约 약",
)
NOTHING = any_of(
    stems=r"no_(?:[a-z]+_)?(?:result|match|record) nothing_(?:was_)?(?:found|match) "
    r"keine_(?:treffer|ergebnis) aucun_r sin_resultado nessun_r geen_result brak_wynik не_найден "
    r"0_(?:result|match|treffer|résultat)",
)
ANY = any_of(
    stems="any select choose please indiff beliebig bitte wähl auswähl choisi sélection seleccion "
    "selecion selezion cualquier qualquer qualsiasi wszystk dowoln wybierz všechn összes "
    "kies любо люба выбер",
    words="all every no_preference both either alle alles egal tous toutes tout tod[oa]s? "
    "tutt[ieo] alla kaikki tümü hepsi toate semua mind все всё усі всі όλα όλες",
    anywhere="全部 不限 すべて 全て 指定なし 전체 الكل",
)
ID_COLUMN = re.compile(r"(?:\w+ )?(?:id|uuid)|pk|sku|isbn|doi|ref|reference|key")
