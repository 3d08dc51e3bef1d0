"""Telling a page of a list from what a site sends in its place."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from harvest_core.page.cut_short import has_its_end
from harvest_core.page.fragments import is_joined
from harvest_core.page.obstacles import Obstacle, obstacle_on, says_it_is_empty
from harvest_core.page.text import runs_of
from harvest_core.page.urls import folder_of
from harvest_core.page.words import to_words
from harvest_core.pager.links.cues import LONGEST_WORDING, cue_of_text
from harvest_core.pager.links.surroundings import Setting, setting_of, text_of
from harvest_core.rows.repeats import digest

if TYPE_CHECKING:
    from lxml.html import HtmlElement

    from harvest_core.page import Document
    from scrapy_depta.tables import Table

MAX_FRAME_LINES = 1000
MENU_LINKS = 8
MAX_LAST_WORD = 80  # characters
_ADVICE = {
    Obstacle.LOGIN: "Sign in with a spider of your own, and have it yield ListingPage.",
    Obstacle.CAPTCHA: "Try later, more slowly (-s DOWNLOAD_DELAY=5), or with --render.",
    Obstacle.ERROR: "Check the address, or run it again later.",
    Obstacle.SHELL: "Try --render (DEPTA_RENDER).",
}
_BLANKS = "//body//*[self::iframe or self::img or self::input or self::div[not(node())]]"
_SIGN_IN_ADDRESS = re.compile(r"(?i)(log|sign)[-_]?(in|on)|auth|sso|session")


class Fault(NamedTuple):
    text: str
    may_be_the_end: bool = False
    """Whether a site may also answer so when it is asked for a page past the last."""


class Norm(NamedTuple):
    """How the first page of a list looked."""

    containers: str
    columns: list[str]
    folders: list[str]
    frame: list[str]
    has_menu: bool
    has_end: bool
    obstacle: str

    @classmethod
    def of(cls, table: Table, root: HtmlElement | None, html: str) -> Norm:
        if root is None:
            return cls(table.template.place, table.columns, _folders(table), [], False, False, "")
        records = records_of(table)
        frame = sorted(_frame(root, records))[:MAX_FRAME_LINES]
        containers = table.template.place
        own = sum(len(record.xpath("descendant-or-self::a")) for record in records)
        has_menu = len(root.xpath("//a")) - own >= MENU_LINKS
        obstacle = str(obstacle_on(root, set(records)))  # a box to sign in, perhaps
        looks = containers, table.columns, _folders(table), frame
        return cls(*looks, has_menu, has_its_end(html), obstacle)

    def fits(self, table: Table) -> bool:
        """An apology may have a list too, such as of best sellers."""
        if table.template.place == self.containers:
            return True
        if self.folders and (folders := _folders(table)):
            return not set(folders).isdisjoint(self.folders)
        return 2 * len(set(table.columns) & set(self.columns)) >= len(self.columns)


def records_of(table: Table) -> list[HtmlElement]:
    return [element for tops in table.elements for element in tops]


def is_a_wall(table: Table, root: HtmlElement, asked: str, url: str) -> bool:
    """Whether a first page's list is only a part of a sign-in page, a block or an apology."""
    if table.listed:
        return not table.listed.shown and obstacle_on(root) not in (None, Obstacle.SHELL)
    records = set(records_of(table))
    if "link" not in table.kinds.values() and not table.template.headers:  # a list of benefits
        return bool(obstacle_on(root, records) or says_it_is_empty(root, records))
    before, after = (_SIGN_IN_ADDRESS.search(urlsplit(one).path) for one in (asked, url))
    is_redirected = urlsplit(asked).path in unquote(urlsplit(url).query) and asked != url
    if is_redirected or (after and not before):
        return obstacle_on(root, records) is not None
    return any(obstacle_on(title) is Obstacle.ERROR for title in root.iter("h1"))


def why_short(name: str, table: Table, root: HtmlElement, norm: Norm) -> Fault | None:
    """A last page may have some rows, and then what the first did not have."""
    obstacle = obstacle_on(root, set(records_of(table)))
    if obstacle and str(obstacle) != norm.obstacle and not table.listed:
        return Fault(f"{name} shows {obstacle.value}, and the list ends there. {_ADVICE[obstacle]}")
    return None


def is_a_last_word(document: Document) -> bool:
    """A script that asks for more than there is gets nothing to add, or a short note."""
    is_short = is_joined(document.html) and len(text_of(document.root)) <= MAX_LAST_WORD
    return is_short and obstacle_on(document.root) in (None, Obstacle.SHELL)


def why_no_list(name: str, root: HtmlElement, norm: Norm | None) -> Fault | None:
    """None if the list is just empty here."""
    obstacle, frame = obstacle_on(root), _frame(root, [])
    if norm and str(obstacle) == norm.obstacle:
        obstacle = None
    if obstacle in (None, Obstacle.SHELL):
        if norm and frame <= set(norm.frame) and 2 * len(frame) >= len(norm.frame):
            return None  # the list's own page, with nothing in place of the records
        is_foreign = norm and norm.has_menu and 2 * len(frame & set(norm.frame)) < len(norm.frame)
        if not is_foreign and says_it_is_empty(root):
            return None
    if obstacle:
        return Fault(f"{name} shows {obstacle.value} in place of the list. {_ADVICE[obstacle]}")
    if norm:
        text = f"{name} is unlike the pages before it, so it may be an error or a block."
        return Fault(f"{text} Look at it, and run it again later.", may_be_the_end=True)
    text = f"{name} has no list of records, and does not say that it is empty."
    advice = "Try --render if scripts build it, or --lists to see what it has."
    return Fault(f"{text} {advice} If it is about one thing, try --as item.")


def _frame(root: HtmlElement, records: list[HtmlElement]) -> set[str]:
    """Stands for each text and each blank element around the records, less numbers and pagers."""
    apart = set(records)
    texts = (run.text for run in runs_of(root, apart))
    parts = [text for text in texts if len(text) > LONGEST_WORDING or not cue_of_text(text)]
    parts += (
        f"{element.tag} {element.get('class', '')} {element.get('type', '')}"
        for element in root.xpath(_BLANKS)
        if apart.isdisjoint(element.iterancestors()) and setting_of(element) is not Setting.PAGER
    )
    lines = {re.sub(r"[\d ]", "", to_words(part)) for part in parts}
    return {digest(line).hex()[:8] for line in lines if line}


def _folders(table: Table) -> list[str]:
    links = (row.get("link") for row in table.rows)
    return sorted(
        {
            re.sub(r"\d+", "0", folder_of(link).rpartition("/")[0])
            for link in links
            if isinstance(link, str)
        }
    )
