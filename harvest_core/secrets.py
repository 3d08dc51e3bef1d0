"""A visit's passwords, sessions and tokens: how they are known, and text without them.

A secret is known by the name that it goes under, or by its value having gone under such a name, in
a cookie or in a form's hidden input.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from urllib.parse import parse_qsl, quote, quote_plus, unquote

HIDDEN = "..."
#: Of the values seen, this many of the first and as many of the latest are known.
MAX_TOKENS = 200
#: A shorter secret cannot be told from the data.
MIN_TOKEN = 6
#: A longer one is known by its start.
MAX_TOKEN = 2000

_NAMES = "sid|cfid|jwt|auth|authorization|pwd"
_ENDINGS = (
    "sess(?:ion)?[_-]?id|token|nonce|secret|passw(?:or)?d|signature|credential"
    "|api[_-]?key|access[_-]?key|auth[_-]?key|session[_-]?key"
)
_SECRET_NAME = re.compile(f"(?i){_NAMES}|__.*|.*[cx]srf.*|.*(?:{_ENDINGS})")
_CURSOR = re.compile(r"(?i)(next|page|pagination|continuation|cursor|next[_-]?page)[_-]?token")
_OF_THE_VISIT = re.compile(r"(?i)sid|cf(id|token)|pwd|__.*|.*([cx]srf|sess|authentic|passw).*")
_SECRET_COOKIE = re.compile(r"(?i)sess|auth|login|remember")
_SHORT_NUMBER = re.compile(r"\d{1,7}")
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{16,}")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12,}")

_PATH_SESSION = re.compile(r"(?i);jsessionid=[^/?#]*|/\(S\(\w+\)\)")
_LOGIN = re.compile(r"^((?:[A-Za-z][\w+.-]*:)?//)([^/?#]*@)")
_PARAMETERS = re.compile(r"([?#])([^?#]*)")
_STEP = re.compile(r"[^/?#&=;]{12,}")

_ADDRESS = re.compile(r"(?<![^\s\"'<>])[^\s\"'<>/?]*[/?][^\s\"'<>]*[^\s\"'<>),.:]")
#: For lower-case text. It spares most lines of a debug log the slower searches.
_MAY_HOLD_SECRET = re.compile(rf"{_NAMES}|__|srf|{_ENDINGS}|@|%|\(s\(")
_SCHEME = re.compile(r"(?=https?://)")
#: A name and its value: in a query, in a query that is another's value, or in a printed dict.
_PAIR = re.compile(
    r"""(?i)(?:(?<![\w%-])|(?<=%3F|%26|%3B))([\w-]{3,40})(=|%3D|['"]: ?b?['"])"""
    r"""(?=([^\s&;'"]{1,9999}))"""
)
#: The lines of COOKIES_DEBUG, and how Twisted refuses user:password@host.
_QUOTED = re.compile(r"(?m)^((?:Set-)?Cookie: ).+|(invalid hostname: )\S*(?=@)")


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether a parameter of this name holds a session, a token or a password."""
    return bool(_SECRET_NAME.fullmatch(name)) and not _CURSOR.fullmatch(name)


def is_of_the_visit(name: str) -> bool:
    """Whether a parameter of this name can never be a record's own, as a `token` can."""
    return bool(_OF_THE_VISIT.fullmatch(name))


def holds_the_visit(name: str, value: str) -> bool:
    """Whether a parameter is a visit's session or token, as `sid=3` and `session=2019` are not."""
    return is_of_the_visit(name) and (may_be_token(value) or _is_secret(name, value))


def may_be_token(value: str) -> bool:
    """Whether it is long and mixes letters with digits. So may a slug."""
    return bool(_TOKEN.fullmatch(value))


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
        return bool(equals) and _is_secret(name, value, is_token)

    def public(found: re.Match[str]) -> str:
        kept = [pair for pair in found[2].split("&") if not is_secret(*pair.partition("="))]
        return found[1] + "&".join(kept) if kept else ""

    return _PARAMETERS.sub(public, _LOGIN.sub(r"\1", without_path_session(url)))


def _is_secret(name: str, value: str, is_token: Callable[[str], bool] | None = None) -> bool:
    if name == "sid" and _SHORT_NUMBER.fullmatch(value):  # a section's id
        return False
    return is_secret_name(unquote(name)) or bool(is_token and is_token(value))


class Secrets:
    """The secrets that one crawl has sent or been given."""

    def __init__(self) -> None:
        #: Each value, with its spellings in an address.
        self._first: dict[str, tuple[str, ...]] = {}
        self._latest: dict[str, tuple[str, ...]] = {}
        self._of_forms: dict[str, None] = {}

    def clean(self, text: str, mark: str = HIDDEN) -> str:
        """Any text without secrets, wherever in it they stand."""
        if "Cookie: " in text or "hostname: " in text:
            text = _QUOTED.sub(rf"\1\2{mark}", text)
        if _MAY_HOLD_SECRET.search(text.lower()):
            text = _ADDRESS.sub(lambda found: _public_address(found[0]), text)
            text = mark.join(_around_secret_values(text))
        for spellings in (self._of_forms, *self._first.values(), *self._latest.values()):
            for spelling in spellings:
                text = text.replace(spelling, mark)
        return text

    def clean_url(self, url: str) -> str:
        """An address to export, which loses no more than it must."""
        url = without_secrets(url, self._is_credential)
        for token in self._of_forms:
            url = url.replace(token, HIDDEN)
        return _STEP.sub(lambda step: HIDDEN if self._is_credential(step[0]) else step[0], url)

    def are_in(self, body: bytes) -> bool:
        """Whether it holds the value of a cookie, or of another secret that was sent."""
        known = (*self._first.values(), *self._latest.values())
        return any(one.encode(errors="replace") in body for spellings in known for one in spellings)

    def note(self, values: Iterable[str]) -> None:
        """Take values that are known to be secret."""
        for value in values:
            self._note(value)

    def note_form(self, values: Iterable[str]) -> None:
        """Take the values of a form's hidden inputs and cookies."""
        for value in filter(may_be_token, values):
            self._of_forms.update(dict.fromkeys((quote_plus(value), value)))
        self._of_forms = dict.fromkeys(list(self._of_forms)[-MAX_TOKENS:])

    def note_request(self, url: str, body: str) -> None:
        if login := _LOGIN.match(url):  # an error may quote it with no scheme
            self._note(login[2])
        for name, value in parse_qsl(f"{url.partition('?')[2]}&{body}"):
            if is_secret_name(name):
                self._note(value)

    def note_header(self, name: str, text: str) -> None:
        for cookie, value in cookies_in(name, text):
            if is_secret_name(cookie) or _SECRET_COOKIE.search(cookie) or may_be_token(value):
                self._note(value)
        if is_secret_name(name.lower().removeprefix("proxy-")):
            self._note(text.rpartition(" ")[2])

    def _note(self, token: str) -> None:
        token = token[:MAX_TOKEN]
        if len(token) < MIN_TOKEN or token in self._first:
            return
        spellings = self._latest.pop(token, None) or _spellings(token)
        (self._first if len(self._first) < MAX_TOKENS else self._latest)[token] = spellings
        if len(self._latest) > MAX_TOKENS:
            del self._latest[next(iter(self._latest))]

    def _is_credential(self, value: str) -> bool:
        """A cookie may also hold the last category, which is a part of the address."""
        return looks_random(value) and any(
            token in self._first or token in self._latest for token in _spellings(value)
        )


def cookies_in(header: str, text: str) -> list[tuple[str, str]]:
    """The names and values of the cookies that a header sends or sets."""
    pairs = text.split(";") if header.lower() == "cookie" else []
    if header.lower() == "set-cookie":  # a browser's download handler joins them by lines
        pairs = [line.partition(";")[0] for line in text.split("\n")]
    parts = (pair.partition("=") for pair in pairs)
    return [(name.strip(), value.strip().strip('"')) for name, _, value in parts]


def _spellings(token: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((token, quote(token), quote_plus(token), unquote(token))))


def _around_secret_values(text: str) -> Iterator[str]:
    start = 0
    for pair in _PAIR.finditer(text):
        if pair.start() >= start and _is_secret(pair[1], pair[3]):
            yield text[start : pair.end()]
            start = pair.end(3)
    yield text[start:]


@lru_cache(maxsize=16)  # a debug log has the same page's address again and again
def _public_address(address: str) -> str:
    """One address may hold another, as a login page's holds the page to return to."""
    return "".join(map(without_secrets, _SCHEME.split(address)))
