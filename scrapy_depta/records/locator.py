"""XPaths that find a list's containers again, on this page and on its siblings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from lxml.html import HtmlElement

from harvest_core.page.roles import lasting_classes

_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
# A long number belongs to one page or one build.
_NUMBERED = re.compile(r"\d{2,}|\d$")
_NAMED_STEPS = 2


def tag_test(tag: str) -> str:
    return tag if _PLAIN_NAME.fullmatch(tag) else f"*[name()={literal(tag)}]"


def class_test(name: str) -> str:
    return f"[contains(concat(' ', normalize-space(@class), ' '), {literal(f' {name} ')})]"


def literal(text: str) -> str:
    """`text` as an XPath string, whatever quotes it holds."""
    text = "".join(filter(str.isprintable, text))
    if "'" not in text:
        return f"'{text}'"
    return "concat('" + "', \"'\", '".join(text.split("'")) + "')"


def locators(containers: Sequence[HtmlElement]) -> Iterator[str]:
    """From the likeliest to hold on other pages to the most exact."""
    paths = [[*reversed(list(element.iterancestors())), element] for element in containers]
    by_tags: dict[tuple[object, ...], list[list[HtmlElement]]] = {}
    for path in paths:
        by_tags.setdefault(tuple(element.tag for element in path), []).append(path)
    branches = [
        [list(dict.fromkeys(level)) for level in zip(*same, strict=True)]
        for same in by_tags.values()
    ]
    for write in (_nearby, _from_root, _by_position):
        yield " | ".join(dict.fromkeys(map(write, branches)))


def _nearby(levels: list[list[HtmlElement]]) -> str:
    """The last steps, back to an id or to the second with a class."""
    steps: list[str] = []
    named = 0
    for elements in reversed(levels[1:]):
        test = _name_test(elements)
        steps.append(tag_test(str(elements[0].tag)) + test)
        named += bool(test)
        if test.startswith("[@id") or named == _NAMED_STEPS:
            break
    return "//" + "/".join(reversed(steps)) if steps else "/*"


def _from_root(levels: list[list[HtmlElement]]) -> str:
    return "".join(f"/{tag_test(str(level[0].tag))}{_name_test(level)}" for level in levels)


def _by_position(levels: list[list[HtmlElement]]) -> str:
    steps = []
    for elements in levels:
        tag = str(elements[0].tag)
        step = tag_test(tag)
        if len(elements) == 1:
            step += f"[{sum(1 for _ in elements[0].itersiblings(tag, preceding=True)) + 1}]"
        else:
            step += _name_test(elements)
        steps.append(step)
    return "/" + "/".join(steps)


def _name_test(elements: list[HtmlElement]) -> str:
    """A predicate on an id or a class that all the elements have."""
    first = elements[0]
    if first.tag in ("html", "body"):
        return ""
    name = first.get("id")
    if name and not _NUMBERED.search(name) and all(e.get("id") == name for e in elements):
        return f"[@id={literal(name)}]"
    shared = lasting_classes(tuple(first.get("class", "").split()))
    for element in elements[1:]:
        classes = element.get("class", "").split()
        shared = tuple(name for name in shared if name in classes)
    name = next((name for name in shared if not _NUMBERED.search(name)), None)
    return class_test(name) if name else ""
