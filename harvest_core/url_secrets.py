"""Addresses without the credentials and tokens of a visit."""

from __future__ import annotations

import re
from collections.abc import Callable
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"(?i)sid|cfid|jwt|auth|authorization|pwd|__.*|.*[cx]srf.*"
    r"|.*(sess(ion)?[_-]?id|token|nonce|secret|passw(or)?d|signature|credential"
    r"|(api|access|auth|session)[_-]?key)"
)
_CURSOR = re.compile(r"(?i)(next|page|pagination|continuation|cursor|next[_-]?page)[_-]?token")
_SHORT_NUMBER = re.compile(r"\d{1,7}")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12,}")
_PATH_SESSION = re.compile(r"(?i);jsessionid=[^/?#]*|/\(S\(\w+\)\)")
_USER = re.compile(r"^((?:[A-Za-z][\w+.-]*:)?//)[^/?#]*@")
_PARAMETERS = re.compile(r"([?#])([^?#]*)")


def is_secret_name(name: str) -> bool:
    """Whether a parameter of this name holds a session, a token or a password."""
    return bool(_SECRET_NAME.fullmatch(name)) and not _CURSOR.fullmatch(name)


def looks_random(text: str) -> bool:
    """Whether it has a long run of letters mixed with digits, as tokens do and slugs don't."""
    return any(not (word.isalpha() or word.isdigit()) for word in _LONG_WORD.findall(text))


def without_path_session(url: str) -> str:
    return _PATH_SESSION.sub("", url)


def without_secrets(url: str, is_token: Callable[[str], bool] | None = None) -> str:
    """`url`, however malformed, without user, password and tokens: fit to log and to export.

    `is_token` knows more of them by their value.
    """

    def is_secret(name: str, equals: str, value: str) -> bool:
        if not equals or (name == "sid" and _SHORT_NUMBER.fullmatch(value)):  # a section's id
            return False
        return is_secret_name(unquote(name)) or bool(is_token and is_token(value))

    def public(found: re.Match[str]) -> str:
        kept = [pair for pair in found[2].split("&") if not is_secret(*pair.partition("="))]
        return found[1] + "&".join(kept) if kept else ""

    return _PARAMETERS.sub(public, _USER.sub(r"\1", without_path_session(url)))
