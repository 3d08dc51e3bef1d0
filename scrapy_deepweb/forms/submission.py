"""A search form, and the request that a browser would send for a query."""

from __future__ import annotations

from dataclasses import dataclass, replace

from lxml.html import HtmlElement

from ..planning import Choice, Field, Option, Query
from .controls import Controls, read_controls
from .finding import FormError, choose_form
from .hints import Hints
from .roles import any_option, group_controls
from .sending import Form, FormPage, Submission
from .widgets import Widget, read_widgets


@dataclass(frozen=True)
class SearchForm(Form):
    controls: Controls

    @property
    def fields(self) -> list[Field]:
        return self.controls.fields

    def fill(self, query: Query) -> Submission:
        return self.submit(self.controls.values(query))

    def refreshed(self, response: FormPage) -> SearchForm:
        """The same form and fields, with the tokens and address that it has on a newer page."""
        if not (found := self._again(response)):
            raise FormError(f"The search form is no longer at {response.url}")
        element, widgets = found
        fresh = {w.name: w for w in widgets if w.kind == "hidden"}
        kept = [w for w in self.widgets if w.kind != "hidden"]
        if [w.name for w in self.widgets if w.kind == "hidden"] != list(fresh):
            kept = [w for w in widgets if w.kind == "hidden"] + kept
        else:
            kept = [fresh[w.name] if w.kind == "hidden" else w for w in self.widgets]
        return replace(self, element=element, widgets=tuple(kept), page=response)

    def dependent_options(self, response: FormPage) -> dict[str, tuple[Option, ...]]:
        """The options that this page gives to the selects that were empty at first."""
        waiting = {f.name for f in self.fields if isinstance(f, Choice) and not f.options}
        found = self._again(response) if waiting else None
        options = {}
        for control in group_controls(found[1] if found else ()):
            anything = any_option(control)
            if control.name in waiting and (
                listed := [o for o in control.options if o != anything]
            ):
                options[control.name] = tuple(listed)
        return options

    def _again(self, response: FormPage) -> tuple[HtmlElement, list[Widget]] | None:
        """The form that has most of this one's controls."""
        names = {control.name for control in group_controls(self.widgets)}
        best, most = None, len(names) / 2
        for form in response.selector.xpath("//form"):
            widgets = read_widgets(form.root)
            shared = len(names & {widget.name for widget in widgets})
            alike = sum(form.root.get(a) == self.element.get(a) for a in ("id", "action")) / 3
            if shared and shared + alike > most:
                best, most = (form.root, widgets), shared + alike
        return best


def choose_search_form(response: FormPage, hints: Hints | None = None) -> SearchForm:
    """The page's search form. `FormError` lists the page's forms if none is clearly one."""
    hints = hints or Hints()
    form = choose_form(response, hints)
    controls = read_controls(form.widgets, hints)
    return SearchForm(form.element, form.widgets, form.button, response, controls)


def find_search_form(response: FormPage) -> SearchForm | None:
    """The page's search form, or None. It is never a login, newsletter, contact or cart form."""
    try:
        return choose_search_form(response)
    except FormError:
        return None
