"""Telling a page of a list from what a site sends in its place."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from harvest_core.page.cut_short import has_its_end
from harvest_core.page.obstacles import PASSWORD_BOX, Apart, Obstacle, obstacle_on, says_it_is_empty
from harvest_core.page.roles import Role
from harvest_core.page.text import runs_of
from harvest_core.page.urls import folder_of
from harvest_core.page.words import to_words
from harvest_core.pager.cues import LONGEST_WORDING, cue_of_text
from harvest_core.rows.repeats import digest

if TYPE_CHECKING:
    from lxml.html import HtmlElement

    from scrapy_depta.tables import Table

MAX_FRAME_LINES = 1000
MENU_LINKS = 8
TO_RENDER = "Try --render (DEPTA_RENDER)."
_ADVICE = {
    Obstacle.LOGIN: "Sign in with a spider of your own, and have it yield ListingPage.",
    Obstacle.CAPTCHA: "Try later, more slowly (-s DOWNLOAD_DELAY=5), or with --render.",
    Obstacle.ERROR: "Check the address, or run it again later.",
    Obstacle.SHELL: TO_RENDER,
}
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

    @classmethod
    def of(cls, table: Table, root: HtmlElement, html: str) -> Norm:
        frame = sorted(_frame(root, records_of(table)))[:MAX_FRAME_LINES]
        containers = table.template.region.containers
        own = sum(len(record.xpath("descendant-or-self::a")) for record in records_of(table))
        has_menu = len(root.xpath("//a")) - own >= MENU_LINKS
        return cls(containers, table.columns, _folders(table), frame, has_menu, has_its_end(html))

    def fits(self, table: Table) -> bool:
        """An apology may have a list too, such as of best sellers."""
        if table.template.region.containers == self.containers:
            return True
        if self.folders and (folders := _folders(table)):
            return not set(folders).isdisjoint(self.folders)
        return 2 * len(set(table.columns) & set(self.columns)) >= len(self.columns)


def records_of(table: Table) -> list[HtmlElement]:
    return [element for tops in table.elements for element in tops]


def is_a_wall(table: Table, root: HtmlElement, asked: str, url: str) -> bool:
    """Whether a first page's list is only a part of a sign-in page, a block or an apology."""
    obstacle = obstacle_on(root, set(records_of(table)))
    if obstacle is Obstacle.LOGIN:  # many a list has a box for it
        before, after = (_SIGN_IN_ADDRESS.search(urlsplit(one).path) for one in (asked, url))
        return bool(after and not before)
    return obstacle is not None and any(map(obstacle_on, root.iter("h1")))


def why_no_list(name: str, root: HtmlElement, norm: Norm | None) -> Fault | None:
    """None if the list is just empty here."""
    obstacle, frame = obstacle_on(root), _frame(root, [])
    is_bare = norm and frame <= set(norm.frame) and 2 * len(frame) >= len(norm.frame)
    if is_bare and obstacle is not Obstacle.CAPTCHA:
        return None  # the list's own page, with nothing said in place of the records
    is_foreign = norm and norm.has_menu and frame.isdisjoint(norm.frame)
    is_refusal = is_foreign or obstacle in (Obstacle.CAPTCHA, Obstacle.ERROR)
    if not is_refusal and says_it_is_empty(root):
        return None
    if obstacle:
        text = f"{name} shows {obstacle.value} in place of the list. {_ADVICE[obstacle]}"
        return Fault(text, may_be_the_end=obstacle is Obstacle.ERROR)
    if norm:
        text = f"{name} is unlike the pages before it, so it may be an error or a block."
        return Fault(f"{text} Look at it, and run it again later.", may_be_the_end=True)
    text = f"{name} has no list of records, and does not say that it is empty."
    return Fault(f"{text} Try --render if scripts build it, or --lists to see what it has.")


def _frame(root: HtmlElement, records: list[HtmlElement]) -> set[str]:
    """Stands for each text around the records, less its numbers, and less the pager's."""
    runs = runs_of(root, Apart(set(records), Role.HIDDEN))
    own = (run.text for run in runs if len(run.text) > LONGEST_WORDING or not cue_of_text(run.text))
    lines = {re.sub(r"[\d ]", "", to_words(text)) for text in own}
    lines.add(PASSWORD_BOX if root.xpath(PASSWORD_BOX) else "")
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
