"""The elements that may turn a page without being plain links, and the request that each makes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import quote

from lxml.etree import XPath
from lxml.html import HtmlElement
from parsel import Selector

from harvest_core.data.values import Json
from harvest_core.forms.widgets import PageForms
from harvest_core.page.document import Document
from harvest_core.page.fragments import JOINED_PAGE
from harvest_core.pager.addresses import is_position, read_address
from harvest_core.pager.handlers import Effect, effect_of, functions_of, handler_of
from harvest_core.pager.parameters import Place, parameters_of, with_parameters
from harvest_core.pager.sending import URL_ENCODED, Form
from harvest_core.pager.submission import Submission
from harvest_core.pager.surroundings import text_of

_CANDIDATES = XPath(
    "//*[self::button or self::input or self::select or self::turbo-frame or @onclick"
    " or @up-href or @up-target or @up-defer or @hx-get or @hx-post"
    " or self::a[contains(@href, 'cript:') or contains(concat(., @class, ../@class), 'oad')]"
    " or @*[starts-with(name(), 'data-')]]",
    regexp=False,
)
_ADDRESS = re.compile(
    r"(?!.*\.(?:jpe?g|png|gif|svg|webp|css|js|mp4|pdf)(?:\?|$))"
    r"(?:(?:https?://|\.{0,2}/|\?)[^<>\"]*|[\w./-]+(?:\?\S*=\S*|\.(?:php|aspx?|html?|jsp)))"
)
_MAY_HOLD_ADDRESS = re.compile(
    r"(?!.*(?:prev|first|last|back|share|track|login|return|redirect|push|hx-))"
    r"(?:(?:data|up|ic)-.*|value|src)"
)
_POSITION = re.compile(
    r"data-(?:next-?|current-?)?(paged?|offset|start|skip|cursor|after)(?:-?n[ou]\w*)?"
)
_LAST_PAGE = re.compile(r"data-(?:(?:max|total|last)[a-z-]*pages?|pages|max)")
_PLACEHOLDER = re.compile(r"(?i)\{\{? ?(?:page|#|n) ?\}\}?|__page__|%7Bpage%7D")
_FETCHED = ("data-remote", "data-turbo-stream", "up-target", "up-defer")


class Position(NamedTuple):
    """An attribute such as `data-next-page`."""

    name: str
    parameter: str
    value: str


class Press(NamedTuple):
    sent: Submission
    form: Form | None = None


def candidates(root: HtmlElement) -> Iterator[HtmlElement]:
    """Of a select of pages, the option after the one that is chosen."""
    for element in _CANDIDATES(root):
        if element.tag == "select":
            options = list(element.iter("option"))
            chosen = [at for at, option in enumerate(options) if "selected" in option.attrib]
            yield from options[(chosen or [0])[-1] + 1 :][:1]
        elif element.tag not in ("html", "body", "form", "img", "script", "iframe", "link", "meta"):
            yield element


def htmx(element: HtmlElement, name: str) -> str:
    return element.get(f"hx-{name}") or element.get(f"data-hx-{name}") or ""


def is_fetched(link: HtmlElement) -> bool:
    return any(link.get(name, "false") != "false" for name in _FETCHED)


def is_by_own_script(sent: Submission) -> bool:
    """With htmx and Turbo, each answer must bring the control that asks for the next."""
    headers = dict(sent.headers)
    is_turbo = "Turbo-Frame" in headers or "turbo" in headers.get("Accept", "")
    return JOINED_PAGE in headers and not (is_turbo or "HX-Request" in headers)


def is_submit(element: HtmlElement) -> bool:
    kind = element.get("type", "submit" if element.tag == "button" else "").lower()
    return element.tag in ("button", "input") and kind in ("submit", "image")


def address_in(element: HtmlElement) -> tuple[str, str]:
    """The name and the value of the attribute that holds one. One that says "next" goes first."""
    found = [
        (name, value.strip())
        for name, value in element.items()
        if _MAY_HOLD_ADDRESS.fullmatch(name) and _ADDRESS.fullmatch(value.strip())
    ]
    return min(found, key=lambda pair: "next" not in pair[0], default=("", ""))


def position_in(element: HtmlElement) -> Position | None:
    found = [
        Position(name, match[1], value)
        for name, value in element.items()
        if (match := _POSITION.fullmatch(name))
        and re.fullmatch(r"[\w=+/:.-]+" if match[1] in ("cursor", "after") else r"\d{1,9}", value)
    ]
    return min(found, key=lambda position: "next" not in position.name, default=None)


class Controls:
    """`here` is the number of the page, if its request tells."""

    def __init__(self, document: Document, here: int | None) -> None:
        self._document, self._here = document, here
        self._form = cache(self._read_form)

    def press(self, element: HtmlElement) -> Press | None:
        """None if the markup does not tell. Raises ValueError for a malformed address."""
        control = next(element.iterancestors("select")) if element.tag == "option" else element
        handler, values = handler_of(control), {}
        if control is not element:
            chosen = element.get("value", text_of(element))
            handler = re.sub(r"this\.(?:options\[.*?\]\.)?value", lambda _: f"'{chosen}'", handler)
            values = {control.get("name", ""): chosen}
        if is_submit(element) and "BackOptions" in handler:  # it only validates
            handler = ""
        effect = effect_of(handler, self._functions) if handler else Effect()
        form = self._form_of(control)
        is_sent = form and (is_submit(element) or any(values))
        for holder in (control, *([form.element] if form and is_sent else ())):
            if htmx(holder, "get") or htmx(holder, "post"):
                return self._by_htmx(holder, element, form, values)
        if effect.values:
            return self._submitted(form, {**values, **effect.values}, element, effect.address)
        given = effect.argument if _ADDRESS.fullmatch(effect.argument) else ""
        if address := address_in(element)[1] or effect.address or given:
            is_opened = "location" in handler or control is not element
            return self._fetched(element, address, is_opened=is_opened)
        is_named = any(values) or element.get("name") or element.get("formaction")
        if is_sent and (is_named or not (position_in(element) or handler)):
            return self._submitted(form, values, element)
        if position_in(element) or (effect.argument.isdecimal() and "pag" in handler.lower()):
            return self._by_number(element, form, effect.argument)
        href = element.get("href", "#")
        return None if href.startswith("#") else self._fetched(element, href, is_opened=False)

    def as_script(self, element: HtmlElement, sent: Submission) -> Submission:
        """Where the page's own address is asked plainly, the whole page comes, with its pager."""
        page = self._document.base_url
        headers = {JOINED_PAGE: quote(page, safe="%/:?&=#[]@!$'()*+,;")}
        is_elsewhere = read_address(sent.url).path != read_address(page).path
        if element.tag == "turbo-frame" and element.get("id"):
            headers["Turbo-Frame"] = quote(element.get("id", ""))
        if "turbo_stream" in sent.url or (is_elsewhere and "data-turbo-stream" in element.attrib):
            headers["Accept"] = "text/vnd.turbo-stream.html, text/html"
        elif is_elsewhere and element.tag != "turbo-frame":
            headers["X-Requested-With"] = "XMLHttpRequest"
            headers["Accept"] = "text/html, text/javascript, application/json, */*;q=0.1"
        return replace(sent, headers=tuple(headers.items()))

    def _fetched(self, element: HtmlElement, address: str, *, is_opened: bool) -> Press | None:
        position = self._position(element)
        filled = _PLACEHOLDER.sub(position[1], address) if position else address
        url = self._document.absolute(filled)
        if not url or _PLACEHOLDER.search(url):
            return None
        sent, there = Submission("GET", url.partition("#")[0]), read_address(url)
        is_placed = (there.page or 0) > (self._here or 1) or there.offset or filled != address
        if position and not (is_placed or "next" in address_in(element)[0]):
            sent = _with_position(sent, *position)
        return Press(sent if is_opened else self.as_script(element, sent))

    def _position(self, element: HtmlElement) -> tuple[str, str] | None:
        """A script counts on from the number of the page that is shown, unless it has the next."""
        if (found := position_in(element)) is None:
            return None
        name, parameter, value = found
        if parameter.startswith("page") and "next" not in name and text_of(element) != value:
            value = str(int(value) + ("current" in name or int(value) == (self._here or 1)))
        return parameter, value

    def _by_number(self, element: HtmlElement, form: Form | None, given: str) -> Press | None:
        """In the field or the parameter that the page is known to take its number in."""
        name, value = self._position(element) or ("page", given)
        last = (v for n, v in element.items() if _LAST_PAGE.fullmatch(n) and v.isdecimal())
        if name.startswith("page") and float(value) > float(next(last, value)):
            return None
        forms = [form] if form else map(self._form, self._forms.elements)
        fields = [(f, w.name) for f in forms for w in f.widgets if is_position(w.name, name)]
        if len({one.element for one, _ in fields}) == 1:
            return self._submitted(fields[0][0], {fields[0][1]: value}, element)
        sent = Submission("GET", self._document.url)
        if any(is_position(str(place[-1]), name) for place in parameters_of(sent)):
            return Press(_with_position(sent, name, value))
        return None

    def _submitted(
        self, form: Form | None, values: Mapping[str, str], element: HtmlElement, action: str = ""
    ) -> Press | None:
        """A script may submit a form that does not hold its control."""

        def names(form: Form) -> dict[str, str]:
            return {key: w.name for w in form.widgets for key in (w.element.get("id", ""), w.name)}

        if values and not (form and names(form).keys() & values):
            forms = map(self._form, self._forms.elements)
            form = next((one for one in forms if names(one).keys() & values), form)
        if form is None:
            return None
        button = next((w for w in form.widgets if w.element is element), None)
        form = replace(form, button=None if "__EVENTTARGET" in values else button, target=action)
        sent = form.submit({names(form).get(key) or key: [v] for key, v in values.items() if key})
        is_by_script = is_fetched(form.element)
        return Press(self.as_script(form.element, sent) if is_by_script else sent, form)

    def _by_htmx(
        self, holder: HtmlElement, element: HtmlElement, form: Form | None, own: Mapping[str, str]
    ) -> Press | None:
        method = "GET" if htmx(holder, "get") else "POST"
        url = self._document.absolute(htmx(holder, method.lower()))
        lineage = [*reversed(list(holder.iterancestors())), holder]
        try:
            values, headers = (
                {k: v for one in lineage for k, v in json.loads(htmx(one, name) or "{}").items()}
                for name in ("vals", "headers")
            )
        except (ValueError, AttributeError, RecursionError):  # a script computes them
            return None
        if url is None:
            return None
        sent = Submission(method, url.partition("#")[0])
        if method == "POST":
            sent = replace(sent, content_type=URL_ENCODED)
        included = self._included(lineage)
        if form and (method == "POST" or holder is form.element):
            included.append(form.element)
        fields: dict[str, list[str]] = {}
        for widget in self._forms.within(included):
            fields.setdefault(widget.name, []).extend(widget.selected)
        pressed = {element.get("name", ""): element.get("value", "")}
        kind = "query" if method == "GET" else "form"
        changes: dict[Place, Json] = {
            (kind, k): v for k, v in (fields | pressed | dict(own) | values).items() if k
        }
        sent = self.as_script(holder, with_parameters(sent, changes))
        target = next(filter(None, (htmx(one, "target") for one in reversed(lineage))), "")
        headers |= {"HX-Request": "true", JOINED_PAGE: dict(sent.headers)[JOINED_PAGE]}
        headers |= {"HX-Target": target[1:]} if re.fullmatch(r"#[\w-]+", target) else {}
        pairs = tuple((name, " ".join(str(value).split())) for name, value in headers.items())
        return Press(replace(sent, headers=pairs), form if method == "POST" else None)

    def _included(self, lineage: list[HtmlElement]) -> list[HtmlElement]:
        for element in reversed(lineage):
            if wanted := htmx(element, "include"):
                with suppress(Exception):  # cssselect and lxml each have errors of their own
                    page = Selector(root=self._document.root)
                    found = [one.root for one in page.css(wanted.removeprefix("closest "))]
                    is_closest = wanted.startswith("closest ")
                    closest = [one for one in found if one in lineage][-1:]
                    return [element] if wanted == "this" else closest if is_closest else found
        return []

    def _form_of(self, element: HtmlElement) -> Form | None:
        if not self._forms.elements:
            return None
        owner = self._forms.owner_of(element)
        return None if owner is None else self._form(owner)

    def _read_form(self, element: HtmlElement) -> Form:
        return Form(element, tuple(self._forms.widgets(element)), None, self._document)

    @cached_property
    def _forms(self) -> PageForms:
        return PageForms(self._document)

    @cached_property
    def _functions(self) -> dict[str, re.Match[str]]:
        return functions_of(self._document.root)


def _with_position(sent: Submission, name: str, value: str) -> Submission:
    own = [place for place in parameters_of(sent) if is_position(str(place[-1]), name)]
    return with_parameters(sent, {own[0] if own else ("query", name): value})
