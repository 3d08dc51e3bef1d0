"""Telling an address that may act on the site, such as by logging out, from one that reads it."""

from __future__ import annotations

import re
from functools import lru_cache

from harvest_core.details.links import is_a_command
from harvest_core.forms.harm import ADD
from harvest_core.page.words import to_words
from scrapy_deepweb.sources.vocabulary import ACT, COMMAND, DEED
from scrapy_harvest.site.addresses import path_of, query_of

#: With a visitor's cookies, these end the visit or begin another, wherever they stand.
_SESSION = re.compile(r"\b(?:log|sign) ?(?:in|on|up|out|off)\b|\ba[bn]melden\b|\bd[eé]connexion\b")
_TOKEN = re.compile(r"(?i).*(?:nonce|csrf|xsrf|sesskey|form_?key|form_?token).*")
_MAX_WORDS = 4


def may_act(url: str, label: str = "", *, is_named: bool = False) -> bool:
    """`is_named`: the address ends in the name of a record or a category, which may be any word."""
    steps, query = path_of(url), query_of(url)
    if any(map(_TOKEN.fullmatch, query)):  # a link needs a token only if it changes something
        return True
    words = to_words(label)
    if _is_a_deed(words) or (ADD.match(words) and len(words.split()) <= _MAX_WORDS):
        return True
    if is_named:
        values = [value for name, value in query.items() if COMMAND.fullmatch(name)]
    else:
        values = [part for text in query.values() if text[0] != "/" for part in text.split("/")]
    # With a query, the name is there, and the last step may say what to do with it.
    is_last_a_word = not is_named or (bool(query) and is_a_command(to_words("".join(steps[-1:]))))
    sections = [step for step in steps[:-1] if step != "buy" or steps[-1].isdecimal()]
    return any(map(_acts, [*sections, *steps[-1:] * is_last_a_word, *query, *values]))


def is_a_door(url: str) -> bool:
    """Whether it is where a visitor signs in or out. No redirect is followed there."""
    values = (value for value in query_of(url).values() if value[0] != "/" and "://" not in value)
    parts = map(to_words, [*path_of(url), *values])
    return any(len(words.split()) <= _MAX_WORDS and _SESSION.search(words) for words in parts)


@lru_cache(maxsize=4096)
def _acts(part: str) -> bool:
    words = to_words(re.sub(r"\.\w{2,4}$", "", part))
    return is_a_command(words) or _is_a_deed(words) or words in ("add", "xmlrpc", "admin")


def _is_a_deed(words: str) -> bool:
    is_short = len(words.split()) <= _MAX_WORDS
    return is_short and bool(ACT.fullmatch(words) or DEED.search(words) or _SESSION.search(words))
