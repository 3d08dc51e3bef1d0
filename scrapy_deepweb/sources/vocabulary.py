"""What forms call things, in the commoner languages of the web.

The patterns are matched against `to_words` text. They only suggest: a field's behaviour is tested
before it is trusted, and a word that is missing here costs requests or a verdict, not records.
"""

import re

from harvest_core.page.vocabulary import any_of

PERSONAL = any_of(
    stems="e_?mail passw telefon phone correo courriel почта телефон",
    words="mail pwd pass tel qty quantity message",
)
SORT = any_of(
    stems="sort(?:by|ing|ed|ier|er|o|uj) order_?by ordering ordenar ordina trier řazen rendez "
    "сортир",
    words="sort",
    anywhere="排序 並び 정렬",
)
MAYBE_SORT = any_of(words="order ord orden ordre tri dir direction")
SORT_OPTION = any_of(
    stems="asc desc relevan newest oldest latest lowest highest aufsteig absteig croissant "
    "décroissant "
    "возрастан убыван",
    words="a_z",
)
MINIMUM = any_of(
    stems="min start begin",
    words="from low lower lo gte? after since between zwischen entre von ab de du desde da "
    "dal van od от с",
)
MAXIMUM = any_of(
    stems="max end",
    words="to high upper hi lte? before until till bis à a au hasta até al tot do до по",
)
DATE = any_of(stems="date datum fecha дата dd_mm mm_dd yyyy tt_mm jj_mm", anywhere="日期 日付")
MAYBE_DATE = any_of(words="after before since until created updated modified published posted")
NOT_DATE = any_of(words="year yr jahr année año год hour age")
APPLY = any_of(
    stems="anzeig aktualisier affich mostr показ",
    words="go ok update apply show submit run view display list refresh los",
)
TOO_BROAD = any_of(
    stems=r"too_many_(?:[a-z]+_)?(?:result|record|match|hit|row|item|entries) too_broad "
    r"please_narrow exceed(?:s|ed)?_the_maximum_number_of_(?:result|record|match|row) "
    r"(?:enter|specify|select|provide)_(?:some|more|at_least_one|one_or_more)_(?:search_)?"
    r"(?:criteri|field|filter) zu_viele_(?:treffer|ergebnis|datens) mindestens_ein_suchkrit "
    r"trop_de_r[ée]sultat au_moins_un_crit demasiados_resultado al_menos_un_criterio "
    r"troppi_risultat almeno_un_criteri te_veel_result zbyt_wiele_wynik слишком_много_результ",
)
COLUMNS = any_of(
    stems="(?:show|display|output|visible)_fields fields_to",
    words="columns? cols spalten colonnes columnas colunas colonne kolommen столбцы",
)
DISPLAY = any_of(
    stems="group(?:ed)?_?(?:[a-z]+_)?by gruppier search_?(?:in|by|field)s?$ look_in "
    "(?:view|display)_?(?:as|mode) (?:output|export)_?(?:format|as) add_filter",
    words="layout",
)
ADVERT = any_of(
    words="(?:sponsored|promoted|featured)(?:_(?:ad|job|listing|result))? top_ad advertisement "
    "anzeige gesponsert sponsorisée? patrocinad[oa] sponsorizzato gesponsord реклама 広告 广告",
)

FILTERS = any_of(stems="filt[er] facet refine", words="tabs? tablist")
LISTING = any_of(stems="list search find browse filter result")
LOCAL = any_of(
    stems="lang locale sprache idioma currenc w(?:ä|ae?)hrung devise moneda valuta",
    words="hl l lng cur",
)
WHOLE_LIST = any_of(
    stems="shop store catalog katalog produ[ck]t browse director boutique tienda sortiment",
    words="all alle list index items artikel",
)
CATEGORY = any_of(
    stems="[ck]at[eé]gor collection department rubri genre topic категор",
    words="c cat",
    anywhere="カテゴリ 分类 分類",
)
#: Verbs that no option of a filter has in its label.
DEED = any_of(
    stems="wunschlist merk(?:zettel|list)",
    words="merken vergleichen leeren comparer comparar vider vaciar",
    anywhere="に追加 に入れる 削除 ログアウト 加入购物车 加入收藏 删除",
)

# These are matched against a whole name, value or label.
COMMAND = re.compile(r"(?i)action|act|do|cmd|command|op|task")
ACT = re.compile(
    r"(?:(?:log|sign) ?(?:in|on|up|out|off)|a[bn]melden|register|checkout|buy|edit"
    r"|(?:my |your |view |shopping )?(?:cart|basket)"
    r"|(?:up|down)?vote|(?:un)?(?:watch|follow|subscribe|star|like|fav(?:ou?rite)?|bookmark)|compare"
    r"|wish ?list|flag|mark(?= ))(?: (?:\d+|id|item|product|this|all|as|up|down|now|list)\b.*)?"
)
VIEW = re.compile(
    r"(?:list|grid|table|tiles?|cards?|gallery|compact|map|print|mobile|desktop|amp|dark|light"
    r"|rss|atom|json|xml|csv|tsv|xlsx?)(?: view)?"
)

# Operators are matched against a whole label in lower case.
EQUALS = re.compile(r"=|==|is|equals?(?: to)?|is equal to|exact(?:ly| match)?|ist|gleich|est|es")
STARTS = re.compile(r"(?:begins?|starts?|starting) with|beginnt mit|commence par|empieza por")
CONTAINS = re.compile(r"contains?|like|includes?|enthält|contient|contiene|содержит")
OTHER_OPERATOR = re.compile(
    r"[<>≤≥≠]=?|!=|<>|and|or|(?:is|does) not\b.*|not|doesn.?t .*|ends? with|endet mit"
    r"|(?:is )?(?:greater|less|more) than(?: or equal(?: to)?)?|before|after|ist nicht|n.est pas"
    r"|(?:match )?(?:all|any)(?: of the(?:se)?)? (?:words?|terms?)|(?:exact )?phrase"
)
