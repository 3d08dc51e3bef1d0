"""Telling an address that may act on the site, such as by logging out, from one that reads it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from harvest_core.details.links import is_a_command
from harvest_core.forms.harm import ADD
from harvest_core.page.words import to_words
from scrapy_deepweb.sources.vocabulary import ACT, COMMAND, DEED
from scrapy_harvest.site.addresses import path_of, query_of

#: With a visitor's cookies, these end the visit or begin another, wherever they stand.
_SESSION = re.compile(r"\b(?:log|sign) ?(?:in|on|up|out|off)\b|\ba[bn]melden\b|\bd[eé]connexion\b")
_TOKEN = re.compile(r"(?i).*(?:nonce|csrf|xsrf|sesskey|form_?key|form_?token).*")
#: Commands that are also what a site's records are filed under.
_NOUNS = ("watch", "flag", "star", "register", "compare")
_MAX_WORDS, _NAMES = 4, 5


def may_act(url: str, label: str = "", *, is_named: bool = False) -> bool:
    """`is_named`: the address ends in a record's or a category's name, which may be any word."""
    steps, query = path_of(url), query_of(url)
    if any(map(_TOKEN.fullmatch, query)):  # a link needs a token only if it changes something
        return True
    words = to_words(label)
    if _is_a_deed(words) or (ADD.match(words) and len(words.split()) <= _MAX_WORDS):
        return True
    values = [
        part
        for name, text in query.items()
        if text[0] != "/" and (not is_named or "/" in text or COMMAND.fullmatch(name))
        for part in text.split("/")
    ]
    sections = [step for step in steps[:-1] if not _is_a_noun(step, steps[-1], is_named=is_named)]
    # After a record's number, or with its name in the query, the last step says what to do with it.
    is_after_a_number = [step.isdecimal() for step in ["", *steps][-3:-1]] == [False, True]
    is_a_script = bool(query) and is_a_command(to_words("".join(steps[-1:])))
    last = steps[-1:] * (not is_named or is_after_a_number or is_a_script)
    return any(map(_acts, [*sections, *last, *query, *values]))


def are_names(labels: Sequence[str]) -> bool:
    """Whether the links at one place have each a name. A command has one label for all."""
    words = {re.sub(r"\d", "", to_words(label)).strip() for label in labels} - {""}
    return len(labels) >= _NAMES and 2 * len(words) > len(labels)


def is_a_door(url: str) -> bool:
    """Whether it is where a visitor signs in or out. No redirect is followed there."""
    values = (value for value in query_of(url).values() if value[0] != "/" and "://" not in value)
    parts = map(to_words, [*path_of(url), *values])
    return any(len(words.split()) <= _MAX_WORDS and _SESSION.search(words) for words in parts)


def _is_a_noun(step: str, last: str, *, is_named: bool) -> bool:
    return (step == "buy" and not last.isdecimal()) or (is_named and step.lower() in _NOUNS)


@lru_cache(maxsize=4096)
def _acts(part: str) -> bool:
    words = to_words(re.sub(r"\.\w{2,4}$", "", part))
    return is_a_command(words) or _is_a_deed(words) or words in ("add", "xmlrpc", "admin")


def _is_a_deed(words: str) -> bool:
    is_short = len(words.split()) <= _MAX_WORDS
    return is_short and bool(ACT.fullmatch(words) or DEED.search(words) or _SESSION.search(words))
