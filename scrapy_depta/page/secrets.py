"""Addresses without the credentials and tokens of a visit."""

from __future__ import annotations

import re
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"(?i)sid|cfid|jwt|auth|authorization|pwd|__.*|.*[cx]srf.*"
    r"|.*(sess(ion)?[_-]?id|token|nonce|secret|passw(or)?d|signature|credential"
    r"|(api|access|auth|session)[_-]?key)"
)
_PATH_SESSION = re.compile(r"(?i);jsessionid=[^/?#]*|/\(S\(\w+\)\)")
_USER = re.compile(r"^((?:[A-Za-z][\w+.-]*:)?//)[^/?#]*@")
_PARAMETERS = re.compile(r"([?#])([^?#]*)")


def is_secret_name(name: str) -> bool:
    """Whether a parameter of this name holds a session, a token or a password."""
    return bool(_SECRET_NAME.fullmatch(name))


def without_path_session(url: str) -> str:
    return _PATH_SESSION.sub("", url)


def without_secrets(url: str) -> str:
    """`url`, however malformed, without user, password and tokens: fit to log and to export."""
    return _PARAMETERS.sub(_public_parameters, _USER.sub(r"\1", without_path_session(url)))


def _public_parameters(found: re.Match[str]) -> str:
    pairs = [pair.partition("=") for pair in found[2].split("&")]
    kept = ["".join(pair) for pair in pairs if not (pair[1] and is_secret_name(unquote(pair[0])))]
    return found[1] + "&".join(kept) if kept else ""
