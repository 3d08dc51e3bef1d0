"""The shape of a URL: what is left of it without the parts that vary among like pages.

Templates, patterns and the state of a form hold these shapes, so their spelling may not change.
"""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from harvest_core.secrets import without_path_session

NAMED_FOLDERS = 3
_PAGING_WORDS = ("", "p", "page")
_PAGE_NUMBER = re.compile(r"/(?:page|p|seite)[/_-]?\d+|/index\.\w+$")
_NAME = re.compile(r"[a-z_]{1,20}(\.[a-z]{2,5})?")
_NUMBERED_STEP = re.compile(r"([a-z]{0,20})[-_]?\d+(\.[a-z]{2,5})?")
_NUMBERED_PART = re.compile(r"(?<=[/=])(?<!//)[^/?&=\d]*\d[^/?&=]*(?=[/?&]|$)")


def site_name(host: str) -> str:
    return host.lower().removeprefix("www.")


def site_of(url: str) -> str:
    """With the port, if there is one."""
    return site_name(urlsplit(url).netloc.rpartition("@")[2])


def route_of(url: str) -> str:
    """The path, without a session's id."""
    return urlsplit(without_path_session(url)).path or "/"


def steps_of(url: str) -> list[str]:
    return urlsplit(url).path.strip("/").split("/")


def parameters_of(url: str) -> list[str]:
    pairs = urlsplit(url).query.split("&")
    return sorted({pair.partition("=")[0] for pair in pairs if "=" in pair})


def depth_of(url: str) -> int:
    """The steps of the path, with one more for a query."""
    steps = [step for step in steps_of(url) if step and not step.startswith("index.")]
    return len(steps) + bool(urlsplit(url).query)


def section_of(url: str) -> str:
    """For the pages of a list: `/books/crime/page/2` is `/books/*`."""
    first, *rest = _PAGE_NUMBER.sub("", route_of(url)).strip("/").split("/")
    return "/" + re.sub(r"\d+", "0", first) + "/*" * len(rest)


def folder_of(url: str) -> str:
    """For the links of a list, their first folder and depth: `/books/emma` is `books/2`."""
    steps = steps_of(url)
    return f"{steps[0] if len(steps) > 1 or '?' in url else ''}/{len(steps)}"


def without_numbers(url: str) -> str:
    """With a mark for each step or value that has a digit: `/books/emma-12` is `/books/#`."""
    return _NUMBERED_PART.sub("#", url)


def kind_by_url(url: str) -> str:
    """For any page, with only the site's own names: `/books/emma-2?ref=2` is `/books/*?ref`."""
    steps, names = steps_of(url.lower()), parameters_of(url.lower())
    # The last step names the page itself, unless a query does.
    named = min(len(steps) - (not names), NAMED_FOLDERS)
    shapes = [
        _shape(step, first=not depth, keep_name=depth < named) for depth, step in enumerate(steps)
    ]
    return "/" + "/".join(shapes) + ("?" + "&".join(names) if names else "")


def _shape(step: str, *, first: bool, keep_name: bool) -> str:
    # Below the top, the word before a number is most often an item's own: /books/emma-12.
    if (numbered := _NUMBERED_STEP.fullmatch(step)) and (first or numbered[1] in _PAGING_WORDS):
        return f"{numbered[1]}0"
    return step if not step or (keep_name and _NAME.fullmatch(step)) else "*"
