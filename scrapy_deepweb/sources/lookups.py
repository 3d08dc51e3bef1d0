"""The requests with which a page fills a select, once its parent is chosen.

They are read from the markup and the inline scripts, so they are guesses. The first that brings
options is kept.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from harvest_core.forms.harm import ADD, may_act
from harvest_core.forms.widgets import Widget
from harvest_core.page.words import to_words
from harvest_core.pager.controls.handlers import effect_of, handler_of
from harvest_core.pager.controls.htmx import htmx, htmx_address
from harvest_core.pager.controls.presses import Controls, address_in, address_of
from harvest_core.pager.parameters import body_kind, is_a_write, parameters_of, with_parameters
from harvest_core.pager.sending import URL_ENCODED
from harvest_core.pager.submission import Submission

from ..planning import Query
from .search_form import SearchForm

#: Stands for the parent's value in a request.
MARK = "zzparentzz"
_BY_SCRIPT = (("X-Requested-With", "XMLHttpRequest"),)
_SLOT = re.compile(r"\$?\{\{?[^{}]*\}\}?|%7B\w*%7D|(?<=[/=]):[a-z_]+|__[A-Za-z_]+?__|%[sd]\b")
_TEXT = r"""'[^'\n]*'|"[^"\n]*"|`[^`\n]*`"""
_TERM = rf"{_TEXT}|[\w$](?:[\w$.]|\((?:[^()\n]|\([^()\n]*\))*\)|\[[^\[\]\n]*\])*"
_SUM = re.compile(rf"(?:{_TEXT})(?:\s*\+\s*(?:{_TERM}))*")
_ADDRESS = re.compile(
    r"(?:https?://|\.{0,2}/)\w[^\s<>]*|[\w/-]+(?:\.(?:php|as[hmp]x|json)\S*|\?\S+)"
)
_SENDS = re.compile(r"\b(?:fetch|ajax|getJSON|get|post|load|open)\s*\(")
_POSTS = re.compile(r"""(?i)['".]post['"(]""")
_KEY = re.compile(
    r"""(?:\{\s*['"]?(?!method|type|url|headers|params|data|body)|['"])(\w+)['"]?[:=]"""
)
_VALUE_KEY = re.compile(r"""(?:value\s*[=:][\s'"\\+${]*|\.val\(|Option\([^,()]*,\s*)\w+\.(\w+)""")
_NEAR, _FAR = 200, 800  # characters of a script: in one call, and in one handler


@dataclass(frozen=True)
class Lookup:
    parent: str
    sample: Submission | None
    """With `MARK` for the parent's value. None if the form itself is sent."""
    value_key: str = ""
    """Which member of an object is the option's value, if that is known."""

    def request(self, form: SearchForm, query: Query) -> Submission:
        if self.sample is None:
            parent = next(widget for widget in form.widgets if widget.name == self.parent)
            target = effect_of(handler_of(parent.element), {}).values.get("__EVENTTARGET")
            button = Widget("postback", target, "", "", parent.element) if target else None
            return replace(form, button=button).fill(query)
        values = {name: its[0] for name, its in form.controls.values(query).items() if its}
        changes = {
            place: text.replace(MARK, values.get(self.parent, "")) if MARK in text else values[name]
            for place, given in parameters_of(self.sample).items()
            if MARK in (text := str(given)) or (name := str(place[-1])) in values
        }
        return with_parameters(self.sample, changes)


def dependent_selects(form: SearchForm) -> Iterator[tuple[Widget, list[Widget]]]:
    """Each select that waits for options, and those that may be its parent, the nearest first."""
    selects = [widget for widget in form.widgets if widget.kind == "select" and widget.name]
    for place, child in enumerate(selects):
        if place and child.name in form.waiting:
            yield child, selects[place - 1 :: -1]


def lookups_of(form: SearchForm) -> dict[str, list[Lookup]]:
    found = {}
    for child, parents in dependent_selects(form):
        guesses = [*_by_markup(form, child, parents), *_by_scripts(form, child, parents)]
        safe = [one for one in dict.fromkeys(guesses) if not one.sample or is_safe(one.sample)]
        if safe:
            found[child.name] = [one for one in safe if one.parent == safe[0].parent]
    return found


def is_safe(sent: Submission) -> bool:
    commands = (str(v) for place, v in parameters_of(sent).items() if place[-1] == "action")
    words = to_words(" ".join([urlsplit(sent.url).path, *commands]))
    return not (is_a_write(sent) or may_act(words) or ADD.search(words))


def _by_markup(form: SearchForm, child: Widget, parents: Sequence[Widget]) -> Iterator[Lookup]:
    said = " ".join(value for name, value in child.element.items() if name not in ("id", "name"))
    named = [parent for parent in parents if _mention(parent, said) >= 0]
    around = {f"#{one.get('id')}" for one in (child.element, *child.element.iterancestors())}
    aiming = [parent for parent in parents if htmx(parent.element, "target") in around]
    acting = [parent for parent in parents if address_of(parent.element) or _submits(parent)]
    parent = (named or aiming or acting or parents)[0]
    # In a chain, each select has either the address of its own options or that of the next one's.
    *_, (last, _) = dependent_selects(form)
    for element in (child.element, parent.element)[:: 1 if address_of(last.element) else -1]:
        if htmx_address(element):
            with suppress(ValueError):
                if press := Controls(form.page, Submission("GET", form.page.url)).press(element):
                    yield Lookup(parent.name, _with_mark(press.sent, parent.name))
        elif address := address_in(element)[1]:
            yield from _at(form, _SLOT.sub(MARK, address), parent, [])
    if _submits(parent):
        yield Lookup(parent.name, None)


def _submits(select: Widget) -> bool:
    return bool(re.search(r"(?i)submit\(|postback", handler_of(select.element)))


def _by_scripts(form: SearchForm, child: Widget, parents: Sequence[Widget]) -> Iterator[Lookup]:
    handlers = {parent.name: handler_of(parent.element) for parent in parents}
    for script in (*handlers.values(), *map(str, form.page.root.xpath("//script/text()"))):
        for written in _SUM.finditer(script) if _SENDS.search(script) else ():
            terms = re.findall(_TERM, written[0])
            address = _SLOT.sub(MARK, "".join(t[1:-1] if t[0] in "'\"`" else MARK for t in terms))
            end = written.end()
            before, after = script[max(0, end - _FAR) : end], script[end : end + _FAR]
            after = re.split(r"""['".]change\b|onchange""", after)[0]  # the next handler
            if not _ADDRESS.fullmatch(address) or _mention(child, f"{before[-_NEAR:]} {after}") < 0:
                continue
            called = re.findall(r"function\s+(\w+)", before)[-1:]
            callers = [p for p in parents if any(name in handlers[p.name] for name in called)]
            parent = max(callers or parents, key=lambda one: _mention(one, before))
            if callers or script == handlers[parent.name] or "change" in before:
                call = before[-len(written[0]) - _NEAR // 4 :] + after[:_NEAR]
                value_key = next(iter(_VALUE_KEY.findall(after)), "")
                keys = _KEY.findall(after[:_NEAR])[:1]
                for one in _at(form, address, parent, keys, posts=bool(_POSTS.search(call))):
                    yield replace(one, value_key=value_key)


def _at(
    form: SearchForm, address: str, parent: Widget, keys: Sequence[str], *, posts: bool = False
) -> Iterator[Lookup]:
    """An address with no place for the value takes it at its end, or as a parameter."""
    if not (url := form.page.absolute(address + MARK * address.endswith("="))):
        return
    sent = Submission("GET", url, headers=_BY_SCRIPT)
    if posts:
        sent = replace(sent, method="POST", content_type=URL_ENCODED)
    if MARK in url:
        yield Lookup(parent.name, sent)
        return
    for name in (*keys, parent.name):
        yield Lookup(parent.name, _with_mark(sent, name))
    if not posts and "?" not in url:
        yield Lookup(parent.name, replace(sent, url=f"{url.rstrip('/')}/{MARK}"))


def _with_mark(sent: Submission, name: str) -> Submission:
    return with_parameters(
        sent, {("query" if sent.method == "GET" else body_kind(sent), name): MARK}
    )


def _mention(select: Widget, text: str) -> int:
    """Where the text last names it, also within a name such as `citySelect`; else -1."""
    names = filter(None, map(to_words, (select.name, select.element.get("id", ""))))
    words = f" {to_words(text)} "
    return max((words.rfind(f" {name} ") for name in names), default=-1)
