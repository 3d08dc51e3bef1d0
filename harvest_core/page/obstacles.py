"""What a page shows in place of records: a login, a captcha, an apology, or word that it has none.

Ask only of a page that lacks what was expected of it: the right page may speak of such things too.
The words only name an obstacle. A page that none of them fits is still not the expected one.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Container
from dataclasses import dataclass
from enum import Enum
from typing import Any

from lxml.html import HtmlElement

from harvest_core.page.roles import SIDELINES, role_of
from harvest_core.page.text import text_of
from harvest_core.page.vocabulary import NOTHING, any_of
from harvest_core.page.words import to_words

#: A page with more text of its own than this is about something else.
MAX_NOTICE_LENGTH = 1500


_CHALLENGE = re.compile(
    r"(?<!protected by re)captcha|you(?: a|['’])re (?:a |not a )?(?:human|person|robot|bot)\b"
    r"|are you (?:a )?(?:human|robot)|access denied|unusual traffic|too many requests"
    r"|checking your browser|just a moment|(?:have|has) been blocked",
    re.IGNORECASE,
)
PASSWORD_BOX = ".//input[translate(@type, 'PASWORD', 'pasword') = 'password']"
_CHALLENGE_WIDGET = (
    ".//*[not(self::script)][(@class | @id | @src)"
    "[contains(., 'captcha') or contains(., 'turnstile') or contains(., 'challenge-')]]"
)
_SIGN_IN = re.compile(r"\b(?:sign|log) ?in (?:to|or|first|required)\b|session (?:has )?expired")
_APOLOGY = any_of(
    stems="went_wrong try_again (?:server|internal|database|unexpected)_error page_not_found "
    "error_(?:has_)?occurr unavailable maintenance timed_out fehler_(?:ist_)?aufgetreten "
    "erreur_(?:est_)?survenue ocurrido_un_error произошла_ошибка",
)
_NONE = "(?:no|keine?|aucune?|ningun|ningún|nenhum|nessun[oa]?|geen|inga|brak|нет)"
_EMPTY = any_of(
    words=rf"{_NONE}(?:_\w+){{1,3}}_(?:found|yet|available|listed|match\w*|to_(?:show|display)|here"
    r"|gefunden|vorhanden|trouvée?s?|encontrad[oa]s?|trovat[oaie]|gevonden) "
    r"there_are_(?:currently_)?no no_more nothing_(?:to|here|more|yet) is_empty no_hay "
    r"^no_\w+s$ ^0_\w+s$",
)
_OF_A_CART = any_of(words="cart basket bag wishlist warenkorb panier")


class Obstacle(Enum):
    LOGIN = "a sign-in form"
    CAPTCHA = "a captcha or a block"
    ERROR = "an error message"
    SHELL = "an empty shell for scripts to fill"


@dataclass(frozen=True)
class Apart:
    """Holds these elements, and any that has one of these roles."""

    elements: Container[HtmlElement]
    roles: int

    def __contains__(self, element: Any) -> bool:
        return element in self.elements or bool(role_of(element) & self.roles)


def obstacle_on(root: HtmlElement, records: Collection[HtmlElement] = ()) -> Obstacle | None:
    """What the page is, apart from its menus and these elements."""
    apart = Apart(records, SIDELINES)
    if len(text := text_of(root, apart)) > MAX_NOTICE_LENGTH:
        return None

    def shows(xpath: str) -> bool:
        found = (e.xpath("ancestor-or-self::*") for e in root.xpath(xpath))
        return any(not any(element in apart for element in around) for around in found)

    if shows(PASSWORD_BOX):
        return Obstacle.LOGIN
    if reads_like_a_challenge(text) or (not records and shows(_CHALLENGE_WIDGET)):
        return Obstacle.CAPTCHA
    if _SIGN_IN.search(words := to_words(text)):
        return Obstacle.LOGIN
    if _APOLOGY.search(words):
        return Obstacle.ERROR
    is_bare = not records and len(words.split()) < 4
    return Obstacle.SHELL if is_bare and root.xpath(".//script") else None


def reads_like_a_challenge(text: str) -> bool:
    return len(text) <= MAX_NOTICE_LENGTH and _CHALLENGE.search(text) is not None


def says_it_is_empty(root: HtmlElement) -> bool:
    text = text_of(root, Apart((), SIDELINES), "\n")
    return len(text) <= MAX_NOTICE_LENGTH and any(
        (NOTHING.search(line) or _EMPTY.search(line)) and not _OF_A_CART.search(line)
        for line in map(to_words, re.split(r"[\n.!]", text))
    )
