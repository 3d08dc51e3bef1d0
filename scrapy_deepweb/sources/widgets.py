"""The inputs of a form as a browser sees them."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any
from urllib.parse import unquote

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page import limits
from harvest_core.page.text import caption_of
from harvest_core.page.words import to_words

from ..planning import Option

TAGS = ("input", "select", "textarea", "button")
BUTTONS = frozenset({"submit", "image", "button", "reset", "postback"})
PRESSABLE = frozenset({"submit", "image", "postback"})
CHOICES = frozenset({"select", "radio", "checkbox"})
_NOT_TEXT = BUTTONS | {"hidden", "checkbox", "radio", "password", "file", "select", "textarea"}
MAX_LABEL_LENGTH = 80
_COUNT_OPTIONS = XPath("count(/descendant::option)")
_IS_DISABLED = XPath("boolean(@disabled | ancestor::fieldset[@disabled] | ancestor::template)")
_TEXTS_AND_CONTROLS = XPath(
    "/descendant::node()"
    "[self::text()[normalize-space()] or self::input or self::select or self::textarea]"
)
_MAY_CAPTION = XPath("ancestor-or-self::form and not(ancestor-or-self::select)")
_POSTBACK = re.compile(r"""(?:doPostBack|BackOptions)\(\s*['"](.+?)['"]\s*,\s*['"](.*?)['"]""")


@dataclass(frozen=True)
class Widget:
    kind: str
    """An input's type, "select", "textarea", or "postback" for ASP.NET's submitting links."""
    name: str
    value: str
    label: str
    element: HtmlElement
    options: tuple[Option, ...] = ()
    selected: tuple[str, ...] = ()
    """What a browser would submit for it, untouched."""

    @property
    def is_box(self) -> bool:
        """Whether one types a line into it."""
        return self.kind not in _NOT_TEXT

    @property
    def heading(self) -> str:
        """The words of its fieldset's legend."""
        return to_words(self.element.xpath("string(ancestor::fieldset[1]/legend[1])"))

    @property
    def words(self) -> str:
        """Everything that says what it is for."""
        hints = (self.element.get(name, "") for name in ("id", "placeholder", "title"))
        return to_words(" ".join((self.name, self.label, *hints)))


class PageForms:
    """The forms of a page. It is searched once, however many they are.

    Raises `PageError` for a page past a limit.
    """

    def __init__(self, root: object) -> None:
        found = list(root.iter("form", "label", *TAGS)) if isinstance(root, HtmlElement) else []
        self.elements = [element for element in found if element.tag == "form"]
        self._order = [element for element in found if element.tag != "label"]
        limits.FORMS.check(len(self.elements))
        limits.CONTROLS.check(len(self._order) - len(self.elements))
        limits.OPTIONS.check(int(_COUNT_OPTIONS(found[0])) if found else 0)
        self._places = {element: place for place, element in enumerate(self._order)}
        self._labels = {e.get("for"): e for e in found if e.tag == "label" and e.get("for")}
        self._label_text = cache(caption_of)
        self._owned: dict[str | None, list[HtmlElement]] = {}
        for element in self._order:
            if (owner := element.get("form")) and element.tag != "form":
                self._owned.setdefault(owner, []).append(element)
        # A control has one form, though lxml lets forms nest and share an id.
        self._by_id = {form.get("id"): form for form in reversed(self.elements)}

    def widgets(self, form: HtmlElement) -> list[Widget]:
        widgets = []
        for element in self._members(form):
            widget = _read(element, self._caption(element))
            if not _IS_DISABLED(element):
                widgets.append(widget)
            elif widget.kind == "select" and len(widget.options) < 2:  # it may wait for a parent
                widgets.append(replace(widget, selected=(), options=()))
        return widgets + _postbacks(form)

    def _caption(self, element: HtmlElement) -> str:
        if _kind(element) in BUTTONS:
            return _button_caption(element)
        label = self._labels.get(element.get("id"))
        if label is None:
            label = next(element.iterancestors("label"), None)
        if label is not None:
            return self._label_text(label)[:MAX_LABEL_LENGTH]
        if spoken := element.get("aria-label"):
            return spoken
        if (text := self._texts_beside.get(element)) is None:
            return ""
        holder = text.getparent().getparent() if text.is_tail else text.getparent()
        return " ".join(text.split())[:MAX_LABEL_LENGTH] if _MAY_CAPTION(holder) else ""

    @cached_property
    def _texts_beside(self) -> dict[HtmlElement, Any]:
        """The text after each checkbox and radio button, and that before each other control."""
        beside: dict[HtmlElement, Any] = {}
        ticks: list[HtmlElement] = []
        last = None
        for node in _TEXTS_AND_CONTROLS(self._order[0]):
            if isinstance(node, str):
                beside |= dict.fromkeys(ticks, node)
                ticks, last = [], node
            elif _kind(node) in ("checkbox", "radio"):
                ticks.append(node)
            else:
                beside[node] = last
        return beside

    def _members(self, form: HtmlElement) -> list[HtmlElement]:
        form_id = form.get("id")
        members = {e for e in form.iter(*TAGS) if e.get("form", form_id) == form_id}
        if self._by_id[form_id] is form:
            members.update(self._owned.get(form_id, ()))
        table = next(form.iterancestors("table"), None)
        if table is not None and not any(_kind(e) in ("submit", "image") for e in members):
            # A form opened inside a table ends with its cell in our tree, but not in a browser's.
            for place in range(self._places[form] + 1, len(self._order)):
                element = self._order[place]
                if element.tag == "form" or table not in element.iterancestors("table"):
                    break
                if element.tag != "textarea" and not element.get("form"):
                    members.add(element)
        return sorted(members, key=self._places.__getitem__)


def _postbacks(form: HtmlElement) -> list[Widget]:
    widgets = []
    for element in form.xpath(".//a[@href] | .//*[@type='button'][@onclick][not(@disabled)]"):
        if call := _POSTBACK.search(unquote(element.get("href", "") + element.get("onclick", ""))):
            label = _button_caption(element) or element.xpath("string(.//img/@alt)")
            widgets.append(Widget("postback", call[1], call[2], label, element))
    return widgets


def _kind(element: HtmlElement) -> str:
    default = {"input": "text", "button": "submit"}.get(str(element.tag))
    return (element.get("type") or default).strip().lower() if default else str(element.tag)


def _read(element: HtmlElement, caption: str) -> Widget:
    kind, name = _kind(element), element.get("name", "")
    value = element.get("value", "on" if kind in ("checkbox", "radio") else "")
    if kind == "select":
        return Widget(kind, name, "", caption, element, *_options(element))
    if kind == "textarea":
        value = re.sub(r"\r?\n", "\r\n", re.sub(r"^\r?\n", "", element.text or ""))
    unticked = kind in ("checkbox", "radio") and element.get("checked") is None
    selected = () if unticked or kind in BUTTONS else (value,)
    return Widget(kind, name, value, caption, element, (), selected)


def _options(select: HtmlElement) -> tuple[tuple[Option, ...], tuple[str, ...]]:
    options: dict[str, Option] = {}
    selected = []
    for element in select.iter("option"):
        label = " ".join(element.text_content().split())
        value = element.get("value", label)
        # A disabled prompt such as "Choose…" still stands for "any".
        if not value or not element.xpath("@disabled | parent::optgroup[@disabled]"):
            options.setdefault(value, Option(value, label))
            if element.get("selected") is not None:
                selected.append(value)
    if select.get("multiple") is None:
        selected = selected[-1:] or list(options)[:1]
    return tuple(options.values()), tuple(selected)


def _button_caption(element: HtmlElement) -> str:
    return caption_of(element) or element.get("value") or element.get("alt") or ""
