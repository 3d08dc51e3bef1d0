"""What a page shows in place of records: a login, a captcha, an apology, or word that it has none.

Ask only of a page that lacks what was expected of it: the right page may speak of such things too.
The words only name an obstacle. A page that none of them fits is still not the expected one.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import Enum

from lxml.html import HtmlElement

from harvest_core.page.roles import SIDELINES, role_of
from harvest_core.page.vocabulary import NOTHING, any_of
from harvest_core.page.words import to_words

#: A page with more text of its own than this is about something else.
MAX_NOTICE_LENGTH = 1500
_UNSHOWN = frozenset({"head", "script", "style", "template", "noscript", "select", "svg"})

_CHALLENGE = re.compile(
    r"(?<!protected by re)captcha|you(?: a|['’])re (?:a |not a )?(?:human|person|robot|bot)\b"
    r"|are you (?:a )?(?:human|robot)|access denied|unusual traffic|too many requests"
    r"|checking your browser|just a moment|(?:have|has) been blocked",
    re.IGNORECASE,
)
_CHALLENGE_WIDGET = re.compile(r"captcha|turnstile|challenge-(?:form|platform)", re.IGNORECASE)
_SIGN_IN = re.compile(r"\b(?:sign|log) ?in (?:to|or|first|required)\b|session (?:has )?expired")
_APOLOGY = any_of(
    stems="went_wrong try_again (?:server|internal|database|unexpected)_error error_(?:has_)?occurr "
    "page_not_found unavailable maintenance timed_out fehler_(?:ist_)?aufgetreten "
    "erreur_(?:est_)?survenue ocurrido_un_error произошла_ошибка",
)
_NONE = "(?:no|keine?|aucune?|ningun|ningún|nenhum|nessun[oa]?|geen|inga|brak|нет)"
_EMPTY = any_of(
    words=rf"{_NONE}(?:_\w+){{1,3}}_(?:found|yet|available|listed|match\w*|to_(?:show|display)|here"
    r"|gefunden|vorhanden|trouvée?s?|encontrad[oa]s?|trovat[oaie]|gevonden) "
    r"there_(?:are|is)_(?:currently_)?no no_more nothing_(?:to|here|more|yet) is_empty no_hay "
    r"^no_\w+s$ ^0_\w+s$",
)
_OF_A_CART = any_of(words="cart basket bag wishlist warenkorb panier")


class Obstacle(Enum):
    LOGIN = "a sign-in form"
    CAPTCHA = "a captcha or a block"
    ERROR = "an error message"
    SHELL = "nothing until its scripts have run"


def obstacle_on(root: HtmlElement, records: Collection[HtmlElement] = ()) -> Obstacle | None:
    """What the page is, apart from its menus and these elements."""
    parts = list(shown_parts(root, records, SIDELINES))
    text = " ".join(part for part in parts if isinstance(part, str))
    if len(text) > MAX_NOTICE_LENGTH:
        return None
    elements = [part for part in parts if not isinstance(part, str)]
    if any(e.tag == "input" and e.get("type", "").lower() == "password" for e in elements):
        return Obstacle.LOGIN
    names = " ".join(e.get(name, "") for e in elements for name in ("class", "id", "src"))
    if reads_like_a_challenge(text) or (not records and _CHALLENGE_WIDGET.search(names)):
        return Obstacle.CAPTCHA
    if _SIGN_IN.search(words := to_words(text)):
        return Obstacle.LOGIN
    if _APOLOGY.search(words):
        return Obstacle.ERROR
    is_bare = not records and len(words.split()) < 4
    return Obstacle.SHELL if is_bare and next(root.iter("script"), None) is not None else None


def reads_like_a_challenge(text: str) -> bool:
    return len(text) <= MAX_NOTICE_LENGTH and _CHALLENGE.search(text) is not None


def says_it_is_empty(root: HtmlElement) -> bool:
    texts = (to_words(part) for part in shown_parts(root, (), SIDELINES) if isinstance(part, str))
    # "0" and "results" may stand in elements of their own.
    statements = re.sub(r"\b0\n", "0 ", "\n".join(texts)).splitlines()
    return any(
        (NOTHING.search(text) or _EMPTY.search(text)) and not _OF_A_CART.search(text)
        for text in statements
    )


def shown_parts(
    root: HtmlElement, without: Collection[HtmlElement], roles: int
) -> Iterator[HtmlElement | str]:
    """The elements and texts in page order, less these elements and those with such a role."""
    stack: list[HtmlElement | str] = [root]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            if text := " ".join(part.split()):
                yield text
        elif isinstance(part.tag, str) and part.tag not in _UNSHOWN and part not in without:
            if not role_of(part) & roles:
                yield part
                for child in reversed(part):
                    stack += (child.tail or "", child)
                stack.append(part.text or "")
