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

from harvest_core.page.roles import SIDELINES, Role, is_site_frame, role_of
from harvest_core.page.text import text_of
from harvest_core.page.vocabulary import NOTHING, any_of
from harvest_core.page.words import to_words

#: A page with more text of its own than this is about something else.
MAX_NOTICE_LENGTH = 1500
MAX_NOTICE_START = 150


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
_SIGN_IN = any_of(
    words="(?:sign|log)_?in_(?:to|or|first|required) please_(?:sign|log)_?in members_only "
    "session_(?:has_)?expired"
)
_APOLOGY = any_of(
    stems="went_wrong try_again_later (?:server|internal|database|unexpected|fatal)_error "
    "page_not_found error_(?:has_)?occurr (?:service|temporarily)_unavailable timed_out rate_limit "
    "(?:for|under)_maintenance (?:could_not|failed_to|unable_to)_(?:load|connect) "
    "fehler_(?:ist_)?aufgetreten erreur_(?:est_)?survenue ocurrido_un_error произошла_ошибка",
    words="^(?:error_)?[45]0[0-4]$",
)
_NONE = "(?:no|keine?|aucune?|ningun|ningún|nenhum|nessun[oa]?|geen|inga|brak|нет)"
_NONE_FOUND = any_of(
    words=rf"{_NONE}(?:_\w+){{1,3}}_(?:found|yet|available|listed|match\w*|to_(?:show|display)|here"
    r"|gefunden|trouvée?s?|correspond|encontr\w+|trovat[oaie]|gevonden) "
    r"(?:not|t)_(?:find|match)_any nie_znaleziono",
    anywhere=r"ありません 見つかりません 暂无 没有找到 ^0件 없습니다 bulunamad",
)
_EMPTY = any_of(
    words=r"is_empty no_hay "
    r"(?:there_are|we_have|contains)_(?:currently_)?no no_more(?:_\w+)?$ reached_the_end "
    r"nothing_(?:to_(?:show|display)|more|yet) "
    r"^no_(?!access|cookies)(?:\w+_)?\w+s$ ^0_[^\W\d]+(?:_\w+)?$ 0_\w{1,4}_0",
)
_NAMED_EMPTY = ".//*[contains(@class, 'no-result') or contains(@class, 'empty-state')]"
_OF_A_CART = any_of(words="cart basket bag wishlist warenkorb panier")


class Obstacle(Enum):
    LOGIN = "a sign-in form"
    CAPTCHA = "a captcha or a block"
    ERROR = "an error message"
    SHELL = "an empty shell for scripts to fill"


@dataclass(frozen=True)
class Apart:
    """Holds these elements, and any that has one of these roles."""

    elements: Container[HtmlElement] = ()
    roles: int = SIDELINES

    def __contains__(self, element: Any) -> bool:
        role = role_of(element) & int(self.roles)
        return element in self.elements or (
            is_site_frame(element) if role == Role.FRAME else role > 0
        )

    def leaves(self, root: HtmlElement, xpath: str) -> bool:
        """Whether the XPath finds anything that is not set apart."""
        found = (element.xpath("ancestor-or-self::*") for element in root.xpath(xpath))
        return any(not any(element in self for element in around) for around in found)


def obstacle_on(root: HtmlElement, records: Collection[HtmlElement] = ()) -> Obstacle | None:
    """What the page is, apart from its menus and these elements."""
    apart = Apart(records)
    if len(text := text_of(root, apart, "\n")) > MAX_NOTICE_LENGTH:
        return None
    if apart.leaves(root, PASSWORD_BOX):
        return Obstacle.LOGIN
    if reads_like_a_challenge(text) or apart.leaves(root, _CHALLENGE_WIDGET):
        return Obstacle.CAPTCHA
    if any(map(_SIGN_IN.search, sentences := _sentences(text))):
        return Obstacle.LOGIN
    if any(map(_APOLOGY.search, sentences)):
        return Obstacle.ERROR
    is_bare = not records and len(text.split()) < 4
    return Obstacle.SHELL if is_bare and root.xpath(".//script") else None


def reads_like_a_challenge(text: str) -> bool:
    return len(text) <= MAX_NOTICE_LENGTH and _CHALLENGE.search(text) is not None


def says_it_is_empty(root: HtmlElement, records: Collection[HtmlElement] = ()) -> bool:
    """In its first lines, where a list would begin."""
    apart = Apart(records)
    text = text_of(root, apart, "\n")
    is_short = len(text) <= MAX_NOTICE_LENGTH
    sentences = _sentences(text if is_short else text[:MAX_NOTICE_START])
    return (is_short and apart.leaves(root, _NAMED_EMPTY)) or any(
        _says(words, NOTHING, _NONE_FOUND, _EMPTY) for words in sentences
    )


def says_none_was_found(text: str) -> bool:
    """In one of its first sentences. Unlike "There are no …", such words hardly have other uses."""
    return any(_says(words, NOTHING, _NONE_FOUND) for words in _sentences(text)[:2])


def _says(words: str, *wordings: re.Pattern[str]) -> bool:
    return any(wording.search(words) for wording in wordings) and not _OF_A_CART.search(words)


def _sentences(text: str) -> list[str]:
    return [to_words(sentence) for sentence in re.split(r"[\n.!]", text)]
