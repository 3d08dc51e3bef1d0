"""What a link's words, arrows and class names say about where it leads."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache

from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import word_set, words_of

LONGEST_WORDING = 48


class Cue(Enum):
    REL = auto()
    NEXT_PAGE = auto()
    NEXT = auto()
    OLDER = auto()
    MORE = auto()
    LOADS = auto()  # "load more", by its words or its names
    BESIDE_LIST = auto()
    ARROW = auto()
    DOUBLE_ARROW = auto()  # as often the last page as the next
    CLASS = auto()
    AFTER_CURRENT = auto()  # the number that follows the current page's
    NUMBER = auto()
    OTHER_WORDS = auto()  # a title, or a wording that is not listed
    ELSEWHERE = auto()  # the previous, first or last page, or the next of something else


def _any_of(patterns: str) -> str:
    return f"(?:{'|'.join(patterns.split())})"


# Wording is matched in lower case, with digits, spaces and punctuation taken out.
_NEXT = _any_of(
    "next forward continued? weitere? vorwärts vor n(?:ä|ae)chste[rns]? suivante?s? suiv suite"
    " siguientes? sig seguinte pr[oó]xim[oa]s? avançar següent seguente successiv[oaie] succ"
    " avanti prossim[oa] volgende verder nästa næste neste næsta seuraava[t]? järgmine nākamā"
    " kitas sekantis następn[aey] dalej další ďalš(?:ia|ie|í) následující nasledujúca"
    " következő tovább următo(?:area|are|rul|r) înainte s(?:lj|l)ede[ćč][aie] naslednja naprej"
    " далее дальше впер[её]д след(?:ующ(?:ая|ие|ий|ее))? наступн[аій]+ далі следваща напред"
    " следећа επ[οό]μεν(?:η|ο|α) sonraki i̇?leri berikutnya selanjutnya seterusnya susunod"
    " tiếp(?:theo)? sau kế(?:tiếp)? التالي(?:ة|ه)? بعدی? הבאה? اگلا अगला अगले आगे পরবর্তী"
    " ถัดไป ต่อไป 다음 次へ 次の? つぎへ 下一? [后後]一?"
)
_PAGE = _any_of(
    "pages? seiten? p[aáà]gin[ae]s? pág pag sidan? side sivu stron[aęy] str[aá]na stránka"
    " stranica oldal страниц[аыу] сторінка σελίδα sayfa halaman trang (?:ال)?صفح[ةه] ה?עמוד"
    " पृष्ठ पेज পাতা หน้า 페이지 ページへ? 頁 页"
)
_ITEMS = _any_of(
    "results? items records entries posts products articles matches hits listings jobs topics"
    " threads stories news reviews rows set ergebnisse treffer einträge beiträge artikel"
    " résultats billets resultados entradas publicaciones postagens artículos risultati"
    " articoli berichten resultaten inlägg indlæg wpisy записи сообщения результат(?:ов|ы)"
    " 件(?:を表示|へ)? 結果"
)
_OLDER = _any_of(
    "older earlier ältere (?:plus)?anciens (?:más)?antigu[oa]s (?:mais)?antig[oa]s (?:più)?vecchi"
    " menorecenti oudere? äldre ældre eldre vanhemmat starsze starší régebbi старые ранее eski"
)
_GO = _any_of(
    "go(?:to)? to the view show see load zur zum die aller à la ir para a vai alla naar de на ver"
    " voir к"
)
_MORE = _any_of("more mehr plus más mais altri meer ещ[её] もっと見る 更多 더보기")
_BACK = _any_of(
    "prev(?:ious)? back first last newer end zurück vorherige erste letzte ende précédente?"
    " premi[eè]re? derni[eè]re? fin anterior primer[ao]? [uú]ltim[oa] precedente vorige laatste"
    " назад пред(?:ыдущая)? последняя вконец poprzednia ostatnia 前へ 最後へ? 上一 [末尾首] 이전"
)
_OTHER_THING = _any_of(
    "article post story thread topic month week day year event image photo picture slide video"
    " product item chapter lesson episode step question entry beitrag thema monat woche tag bild"
    " sujet mois semaine jour artículo entrada tema mes articolo mese тема статья месяц 記事 月 篇"
)
_PHRASES = (
    (Cue.NEXT_PAGE, f"{_NEXT}{_PAGE}(?:(?:of)?{_ITEMS})?|{_PAGE}{_NEXT}"),
    (Cue.ELSEWHERE, f"{_NEXT}{_OTHER_THING}|{_OTHER_THING}{_NEXT}"),
    (Cue.NEXT, f"{_NEXT}{{1,2}}{_ITEMS}?|{_ITEMS}{_NEXT}"),
    (Cue.OLDER, f"{_OLDER}{_ITEMS}?|{_ITEMS}{_OLDER}|previous(?:posts|entries)"),
    (Cue.MORE, f"{_MORE}(?:{_ITEMS}|laden|anzeigen)?"),
    (Cue.ELSEWHERE, f"{_GO}?{_PAGE}?{_BACK}{_PAGE}?"),
)
_ANY_PHRASE = re.compile(f"{_GO}{{0,3}}(?:{'|'.join(f'({pattern})' for _, pattern in _PHRASES)})")
_NOT_WORDING = re.compile(r"[\s!-@\[-`{-¿\u2000-\u2bff\u3000-\u303f\ue000-\uf8ff\uff00-\uff20]+")
_TITLED = re.compile(r"([^(:（]{2,30})[(:（].")  # Next page (Oak desk)
_ARROW = re.compile(r"[-=]*[>›→⟩〉❯▶►▸⇒➔➜⟶＞]")
_DOUBLE_ARROW = re.compile(r"[»≫》⟫]|[>›▶►＞]{2,3}")
_TO_THE_END = re.compile(r"[>›»▶►]+\||⏭|[<‹«←◀◄]+")
_NUMBER = re.compile(
    rf"\W{{0,3}}(?:{_PAGE} ?|第)?(\d{{1,6}})(?: ?[-–] ?(\d{{1,6}}))?[页頁]?\W{{0,3}}", re.IGNORECASE
)
_MORE_WORD = any_of(
    words="more mehr weitere plus más mais altr[ie] meer więcej fler flere lisää další ещ[её] daha",
    anywhere="もっと 更多 더보기",
)
_MORE_OF_THE_REST = any_of(stems="read learn filter about info option detail lesen savoir")

_ONWARD_NAMES = word_set(
    "next nextpage pagenext nextlink nextpostslink older forward weiter suivant"
)
_BACKWARD_NAMES = word_set("prev previous last first newer")
_ICON_SHAPES = word_set("arrow chevron angle caret")
_MAY_NAME_A_CUE = re.compile("|".join(["right", *sorted(_ONWARD_NAMES)]))


@lru_cache(maxsize=4096)
def cue_of_text(text: str) -> Cue | None:
    if (titled := _TITLED.match(text)) and cue_of_text(titled[1]) is Cue.NEXT_PAGE:
        return Cue.NEXT_PAGE
    if wording := _NOT_WORDING.sub("", text).lower():
        found = _ANY_PHRASE.fullmatch(wording)
        return _PHRASES[found.lastindex - 1][0] if found and found.lastindex else None
    signs = "".join(text.split()).strip("[]()")
    if _ARROW.fullmatch(signs):
        return Cue.ARROW
    if _DOUBLE_ARROW.fullmatch(signs):
        return Cue.DOUBLE_ARROW
    return Cue.ELSEWHERE if _TO_THE_END.fullmatch(signs) else None


@lru_cache(maxsize=4096)
def cue_of_name(names: str) -> Cue | None:
    """For a class attribute, an id, or an image's file name."""
    if not _MAY_NAME_A_CUE.search(names.lower()):
        return None
    words = set(words_of(names))
    if not words.isdisjoint(_BACKWARD_NAMES):
        # "next last" is the last item of the pager; "prev-next" is a class of both arrows.
        is_next = "next" in words and "last" in words and "prev" not in words
        return Cue.CLASS if is_next else None
    if not words.isdisjoint(_ONWARD_NAMES):
        return Cue.CLASS
    if "right" in words and not words.isdisjoint(_ICON_SHAPES):
        return Cue.DOUBLE_ARROW if "double" in words else Cue.ARROW
    return None


def says_more(words: str) -> bool:
    return bool(_MORE_WORD.search(words) and not _MORE_OF_THE_REST.search(words))


def numbers_of(text: str) -> tuple[int, int] | None:
    """(3, 3) for "3" or "Page 3", and (21, 30) for "21-30"."""
    found = _NUMBER.fullmatch(text)
    return (int(found[1]), int(found[2] or found[1])) if found else None
