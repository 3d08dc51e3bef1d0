"""A browser's cookies.txt, in the format that curl, wget and browser extensions write."""

from __future__ import annotations

import re
from http.cookiejar import Cookie

from w3lib.encoding import read_bom

from harvest_core.errors import HarvestError

# Any space parts the fields, as tabs do not survive being pasted.
_LINE = re.compile(
    r"(?P<domain>\S+)\s+(?P<subdomains>TRUE|FALSE)\s+(?P<path>/\S*)\s+(?P<secure>TRUE|FALSE)"
    r"(?:\s+(?P<expires>-?\d{1,20})(?:\.\d+)?\s+|\t\t)"
    r"(?P<name>[^\t]+(?=\t)|\S+)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_PORT = re.compile(r":\d+$")


def read_cookies(content: bytes) -> list[Cookie]:
    """Raises `HarvestError`, which quotes nothing from the file."""
    encoding, mark = read_bom(content)
    text = content[len(mark or b"") :].decode(encoding or "utf-8", "replace")
    if text.lstrip().startswith(("[", "{", "SQLite format")):
        raise HarvestError("it is JSON or a database; export the cookies as cookies.txt (Netscape)")
    cookies = []
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        if not (fields := _LINE.fullmatch(line)):
            raise HarvestError(
                f"line {number} does not have a cookie's fields: "
                "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value"
            )
        domain, expires = _PORT.sub("", fields["domain"].lower()), int(fields["expires"] or 0)
        is_shared = fields["subdomains"].upper() == "TRUE"
        cookies.append(
            cookie_for(
                f".{domain.lstrip('.')}" if is_shared else domain,
                fields["name"],
                fields["value"],
                path=fields["path"],
                is_secure=fields["secure"].upper() == "TRUE",
                expires=expires if expires > 0 else None,
            )
        )
    return cookies


def cookie_for(
    domain: str,
    name: str,
    value: str,
    *,
    path: str = "/",
    is_secure: bool = False,
    expires: int | None = None,
) -> Cookie:
    """A `domain` that starts with a dot includes its subdomains."""
    is_shared = domain.startswith(".")
    return Cookie(
        version=0, name=name, value=value, port=None, port_specified=False,
        domain=domain, domain_specified=is_shared, domain_initial_dot=is_shared,
        path=path, path_specified=True, secure=is_secure, expires=expires,
        discard=expires is None, comment=None, comment_url=None, rest={},
    )  # fmt: skip
