"""The inputs of a form as a browser sees them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any
from urllib.parse import unquote

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.forms.owners import CONTROLS, PARTS, Place, read_places
from harvest_core.forms.typed import SPACES, held_value
from harvest_core.page import limits
from harvest_core.page.document import Document
from harvest_core.page.text import caption_of
from harvest_core.page.words import to_words

BUTTONS = frozenset({"submit", "image", "button", "reset", "postback"})
PRESSABLE = frozenset({"submit", "image", "postback"})
CHOICES = frozenset({"select", "radio", "checkbox"})
_NOT_TEXT = BUTTONS | {"hidden", "checkbox", "radio", "password", "file", "select", "textarea"}
MAX_LABEL_LENGTH = 80
_TEXTS_AND_CONTROLS = XPath(
    "/descendant::node()"
    "[self::text()[normalize-space()] or self::input or self::select or self::textarea]"
)
_MAY_CAPTION = XPath("ancestor-or-self::form and not(ancestor-or-self::select)")
_SEVERAL_ROWS = re.compile(r"\s*\+?0*(?:[2-9]|1\d)")
POSTBACK = re.compile(r"""(?:doPostBack|BackOptions)\(\s*['"](.+?)['"]\s*,\s*['"](.*?)['"]""")


@dataclass(frozen=True)
class Option:
    value: str
    label: str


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
    has_prompt: bool = False
    """Whether its blank option is a disabled one, for which nothing is sent."""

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

    def __init__(self, page: Document) -> None:
        self._page, root = page, page.root
        # lxml starts a second tree after `</html>`.
        trees = [root, *root.itersiblings("*")]
        found = [element for tree in trees for element in tree.iter("label", *PARTS)]
        counts = Counter(element.tag for element in found)
        limits.FORMS.check(counts["form"])
        limits.CONTROLS.check(sum(counts[tag] for tag in CONTROLS))
        limits.OPTIONS.check(counts["option"])
        self.elements = [element for element in found if element.tag == "form"]
        self._parts = [element for element in found if element.tag != "label"]
        self._labels = {e.get("for"): e for e in found if e.tag == "label" and e.get("for")}
        self._label_text = cache(caption_of)

    def widgets(self, form: HtmlElement) -> list[Widget]:
        members, widgets = self._members.get(form, ()), []
        radios = (e for e in members if _kind(e) == "radio" and "checked" in e.attrib)
        last_checked = {radio.get("name"): radio for radio in radios}
        for element in members:
            widget = self._read(element)
            if widget.kind == "radio" and last_checked.get(element.get("name")) is not element:
                widget = replace(widget, selected=())
            if not self._places[element].is_disabled:
                widgets.append(widget)
            elif widget.kind == "select" and len(widget.options) < 2:  # it may wait for a parent
                widgets.append(replace(widget, selected=(), options=()))
        return widgets + _postbacks(form)

    def within(self, boxes: Iterable[HtmlElement]) -> list[Widget]:
        """The controls that these elements are or hold, whatever their forms."""
        held = dict.fromkeys(control for box in boxes for control in box.iter(*CONTROLS))
        live = (e for e in held if e in self._places and not self._places[e].is_disabled)
        return [self._read(element) for element in live]

    def owner_of(self, element: HtmlElement) -> HtmlElement | None:
        if element.tag not in CONTROLS:
            return next(element.iterancestors("form"), None)
        return next(
            (form for form in self.elements if element in self._members.get(form, ())), None
        )

    @cached_property
    def _places(self) -> dict[HtmlElement, Place]:
        return read_places(self._page.html, self._parts)

    @cached_property
    def _members(self) -> dict[HtmlElement | None, list[HtmlElement]]:
        """Each form's controls and each select's options, in a browser's order."""
        by_id = {form.get("id"): form for form in reversed(self.elements) if form in self._places}
        members = defaultdict(list)
        for element, place in sorted(self._places.items(), key=lambda pair: pair[1].order):
            if element.tag in CONTROLS and (named := element.get("form")) is not None:
                members[by_id.get(named) if named else None].append(element)
            elif element.tag in CONTROLS or element.tag == "option":
                members[place.owner].append(element)
        return members

    def _read(self, element: HtmlElement) -> Widget:
        kind = _kind(element)
        value = element.get("value", "on" if kind in ("checkbox", "radio") else "")
        widget = Widget(kind, element.get("name", ""), value, self._caption(element), element)
        if kind == "select":
            return self._read_select(widget)
        if kind == "textarea":
            text = (element.text or "").removeprefix("\n")
            return replace(widget, value=text, selected=(text,))
        if kind in BUTTONS or (kind in CHOICES and "checked" not in element.attrib):
            return widget
        is_as_written = kind in CHOICES or kind == "hidden"
        return replace(widget, selected=(value if is_as_written else held_value(kind, element),))

    def _read_select(self, select: Widget) -> Widget:
        listed = self._members.get(select.element, [])
        read = {element: _option(element, self._places[element].text) for element in listed}
        usable = {e: option for e, option in read.items() if not self._places[e].is_disabled}
        chosen = [element for element in listed if "selected" in element.attrib]
        if "multiple" not in select.element.attrib:
            is_list_box = _SEVERAL_ROWS.match(select.element.get("size", ""))
            chosen = chosen[-1:] or ([] if is_list_box else list(usable)[:1])
        may_be_blank = any(not option.value for option in usable.values())
        options: dict[str, Option] = {}
        for element, option in read.items():
            if element in usable:
                options.setdefault(option.value, option)
            elif not may_be_blank and (not option.value or chosen == [element]):
                # A disabled prompt such as "Choose…" still stands for "any".
                options.setdefault("", Option("", option.label))
        return replace(
            select,
            value="",
            options=tuple(options.values()),
            selected=tuple(usable[element].value for element in chosen if element in usable),
            has_prompt="" in options and not may_be_blank,
        )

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
        for node in _TEXTS_AND_CONTROLS(self._parts[0]):
            if isinstance(node, str):
                beside |= dict.fromkeys(ticks, node)
                ticks, last = [], node
            elif _kind(node) in ("checkbox", "radio"):
                ticks.append(node)
            else:
                beside[node] = last
        return beside


def _postbacks(form: HtmlElement) -> list[Widget]:
    widgets = []
    for element in form.xpath(".//a[@href] | .//*[@type='button'][@onclick][not(@disabled)]"):
        if call := POSTBACK.search(unquote(element.get("href", "") + element.get("onclick", ""))):
            label = _button_caption(element) or element.xpath("string(.//img/@alt)")
            widgets.append(Widget("postback", call[1], call[2], label, element))
    return widgets


def _kind(element: HtmlElement) -> str:
    kind = element.get("type", "").lower()
    if element.tag == "button":
        return kind if kind in ("button", "reset") else "submit"
    if element.tag == "input":
        return "text" if kind in ("", "select", "textarea", "postback") else kind
    return str(element.tag)


def _option(element: HtmlElement, text: str) -> Option:
    written = re.sub(f"[{SPACES}]+", " ", text).strip(" ")  # a no-break space is kept
    return Option(element.get("value", written), " ".join(text.split()))


def _button_caption(element: HtmlElement) -> str:
    return caption_of(element) or element.get("value") or element.get("alt") or ""
