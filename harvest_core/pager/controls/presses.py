"""The elements that may turn a page without being plain links, and the request that each makes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import quote

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.data.values import Json
from harvest_core.forms.widgets import PageForms
from harvest_core.page.document import Document
from harvest_core.page.fragments import JOINED_PAGE, is_fragment
from harvest_core.page.urls import route_of
from harvest_core.pager.controls.handlers import Effect, effect_of, functions_of, handler_of
from harvest_core.pager.controls.htmx import headers_sent_by, htmx, htmx_address, included, merged
from harvest_core.pager.links.addresses import is_position, read_address, read_request
from harvest_core.pager.links.surroundings import text_of
from harvest_core.pager.parameters import parameters_of, with_parameters
from harvest_core.pager.sending import URL_ENCODED, Form
from harvest_core.pager.submission import Submission

_LONGEST_ADDRESS = 4000
_CANDIDATES = XPath(
    "//*[self::button or self::input or self::select or self::turbo-frame or @onclick"
    " or @up-href or @up-target or @up-defer or @hx-get or @hx-post"
    " or self::a[contains(@href, 'cript:') or contains(concat(., @class, ../@class), 'oad')]"
    " or @*[starts-with(name(), 'data-')]]",
    regexp=False,
)
#: An option counts only as its select's next.
_NO_CONTROLS = ("html", "body", "img", "script", "iframe", "link", "meta", "option")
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
        elif element.tag not in _NO_CONTROLS:
            yield element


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
        if len(value) <= _LONGEST_ADDRESS
        and _MAY_HOLD_ADDRESS.fullmatch(name)
        and _ADDRESS.fullmatch(value.strip())
    ]
    return min(found, key=lambda pair: "next" not in pair[0], default=("", ""))


def address_of(element: HtmlElement) -> str:
    return htmx_address(element) or address_in(element)[1]


def position_in(element: HtmlElement) -> Position | None:
    found = [
        Position(name, match[1], value)
        for name, value in element.items()
        if (match := _POSITION.fullmatch(name))
        and re.fullmatch(r"[\w=+/:.-]+" if match[1] in ("cursor", "after") else r"\d{1,9}", value)
    ]
    return min(found, key=lambda position: "next" not in position.name, default=None)


class Controls:
    """`sent` is the request that the page answers."""

    def __init__(self, document: Document, sent: Submission) -> None:
        self._document, self._sent, self._here = document, sent, read_request(sent).page or 1
        self._page = quote(document.base_url, safe="%/:?&=#[]@!$'()*+,;")
        self._form = cache(self._read_form)

    def press(self, element: HtmlElement) -> Press | None:
        """None if the markup does not tell. Raises ValueError for a malformed address."""
        parameter, number = self._position(element) or ("", "0")
        last = (v for name, v in element.items() if _LAST_PAGE.fullmatch(name) and v.isdecimal())
        if parameter.startswith("page") and float(number) > float(next(last, number)):
            return None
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
            if htmx_address(holder):
                return self._by_htmx(holder, element, form, values)
        if effect.values:
            return self._submitted(form, {**values, **effect.values}, element, effect.address)
        if effect.submits:
            named = (e for e in self._forms.elements if _is_named_in(e, handler))
            return self._submitted(next(map(self._form, named), form), values, element)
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
        headers = {JOINED_PAGE: self._page}
        is_elsewhere = read_address(sent.url).path != read_address(self._page).path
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
        is_placed = (there.page or 0) > self._here or there.offset or filled != address
        if position and not (is_placed or "next" in address_in(element)[0]):
            sent = _with_position(sent, *position)
        return Press(sent if is_opened else self.as_script(element, sent))

    def _position(self, element: HtmlElement) -> tuple[str, str] | None:
        """A script counts on from the number of the page that is shown, unless it has the next."""
        if (found := position_in(element)) is None:
            return None
        name, parameter, value = found
        if parameter.startswith("page") and "next" not in name and text_of(element) != value:
            value = str(int(value) + ("current" in name or int(value) == self._here))
        return parameter, value

    def _by_number(self, element: HtmlElement, form: Form | None, given: str) -> Press | None:
        """In the field or the parameter that the page is known to take its number in."""
        name, value = self._position(element) or ("page", given)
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
        method, kind = ("GET", "query") if htmx(holder, "get") else ("POST", "form")
        url, values = self._document.absolute(htmx(holder, method.lower())), merged(holder, "vals")
        if url is None or values is None:
            return None
        sent = Submission(
            method, url.partition("#")[0], b"", URL_ENCODED * (kind == "form") or None
        )
        boxes = included(holder)
        if holder.tag == "form" or (form and method == "POST"):
            boxes.append(holder if form is None else form.element)
        fields: dict[str, Json] = {}
        for widget in self._forms.within(boxes):
            fields.setdefault(widget.name, []).extend(widget.selected)
        fields |= {element.get("name", ""): element.get("value", ""), **own, **values}
        sent = with_parameters(sent, {(kind, name): fields[name] for name in fields if name})
        if is_fragment(self._document.html) and route_of(url) == route_of(self._sent.url):
            # What the rest of the page adds to each request is not in a fragment.
            has = {place[:2] for place in parameters_of(sent)}
            earlier = parameters_of(self._sent).items()
            lost = {at: old for at, old in earlier if at[0] == kind and at[:2] not in has}
            sent = with_parameters(sent, lost)
        headers = (*headers_sent_by(holder), (JOINED_PAGE, self._page))
        return Press(replace(sent, headers=headers), form if method == "POST" else None)

    def _form_of(self, element: HtmlElement) -> Form | None:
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


def _is_named_in(form: HtmlElement, script: str) -> bool:
    return not {form.get("id"), form.get("name")}.isdisjoint(re.findall(r"[\w-]+", script))


def _with_position(sent: Submission, name: str, value: str) -> Submission:
    own = [place for place in parameters_of(sent) if is_position(str(place[-1]), name)]
    return with_parameters(sent, {own[0] if own else ("query", name): value})
