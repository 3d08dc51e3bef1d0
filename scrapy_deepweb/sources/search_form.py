"""A search form, and the request that a browser would send for a query."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from lxml.html import HtmlElement

from harvest_core.forms.widgets import PageForms, Widget
from harvest_core.page.boxes import BOX
from harvest_core.page.document import ParsedResponse, as_served
from harvest_core.pager.sending import Form
from harvest_core.pager.submission import Submission

from ..planning import Choice, Field, Option, Page, Query
from .controls import Controls, Values, read_controls
from .finding import FormError, OversizedFormError, choose_form
from .hints import Hints
from .roles import any_option, control_names, group_controls

_VIEW_STATE = ("__VIEWSTATE", "__EVENTVALIDATION")


@dataclass(frozen=True)
class SearchForm(Form):
    controls: Controls
    view_states: list[tuple[Values, Values]] = field(default_factory=list)
    """ASP.NET takes an option only with the state of a page that offered it. These are the choices
    made on such pages, and their states."""

    @property
    def fields(self) -> list[Field]:
        return self.controls.fields

    @property
    def form(self) -> SearchForm:
        return self

    @property
    def opens_with_results(self) -> bool:
        return False

    @property
    def parameters(self) -> set[str]:
        return {widget.name for widget in self.widgets}

    @property
    def captions(self) -> str:
        options = (f"{o.value} {o.label}" for widget in self.widgets for o in widget.options)
        return " ".join([*options, *(f"{widget.value} {widget.label}" for widget in self.widgets)])

    @property
    def notes(self) -> dict[str, str]:
        return self.controls.notes

    @property
    def unused(self) -> list[str]:
        return self.controls.unused

    def fill(self, query: Query) -> Submission:
        values = self.controls.values(query)
        if any(query.fixes(name) for name in self.waiting):
            fitting = [pair for pair in self.view_states if pair[0].items() <= values.items()]
            values |= max(fitting, key=lambda pair: len(pair[0]), default=({}, {}))[1]
        return self.submit(values)

    def annotated(self, page: Page, response: ParsedResponse, query: Query) -> Page:
        return page

    @property
    def waiting(self) -> set[str]:
        """The selects that are empty until a parent is chosen."""
        return {f.name for f in self.fields if isinstance(f, Choice) and not f.options}

    @property
    def left_to_scripts(self) -> list[str]:
        """The selects for which a browser may send an option that the markup lacks."""
        scripts = self.element.xpath("//script")
        if not scripts or self.element.getroottree().getroot().get(BOX):  # it was rendered
            return []
        words = set(re.findall(r"[\w-]+", " ".join(script.text or "" for script in scripts)))
        choices = {f.name: f for f in self.fields if isinstance(f, Choice)}
        names = []
        for control in group_controls(self.widgets):
            name, select = control.name, control.first.element
            if select.tag != "select" or control.multiple or "disabled" in select.attrib:
                continue
            is_hinted = name in self.controls.notes or self.controls.unfiltered.get(name)
            offered = choices[name].options if name in choices else ()
            is_named = not words.isdisjoint((name, select.get("id")))
            is_bare = not control.options or (len(control.options) == 1 and is_named)
            if is_bare and not is_hinted and offered == control.options:
                names.append(name)
        return names

    def refreshed(self, response: ParsedResponse) -> SearchForm:
        """The same form and fields, with the tokens and address that it has on a newer page."""
        if not (found := self._again(response)):
            raise FormError(f"The search form is no longer at {response.url}")
        element, widgets = found
        fresh = [w for w in widgets if w.kind == "hidden"]
        if [w.name for w in self.widgets if w.kind == "hidden"] == [w.name for w in fresh]:
            in_turn = iter(fresh)
            kept = [next(in_turn) if w.kind == "hidden" else w for w in self.widgets]
        else:
            kept = [w for w in self.widgets if w.kind != "hidden"] + fresh
        return replace(self, element=element, widgets=tuple(kept), page=as_served(response))

    def dependent_options(self, response: ParsedResponse) -> dict[str, tuple[Option, ...]]:
        """The options that this page gives to the selects that were empty at first."""
        found = self._again(response) if self.waiting else None
        widgets = found[1] if found else []
        options, chosen = {}, {}
        for control in group_controls(widgets):
            anything = any_option(control)
            listed = tuple(option for option in control.options if option != anything)
            if control.name in self.waiting and listed:
                options[control.name] = listed
            if control.first.kind == "select" and any(o.value in control.selected for o in listed):
                chosen[control.name] = control.selected
        if options:
            self._keep_view_state(chosen, widgets)
        return options

    def _keep_view_state(self, chosen: Values, widgets: list[Widget]) -> None:
        state = {w.name: w.selected for w in widgets if w.name.startswith(_VIEW_STATE)}
        names = [f.name for f in self.fields if isinstance(f, Choice)]
        last = max(map(names.index, self.waiting))
        parents = {name: chosen[name] for name in names[:last] if name in chosen}
        if state and all(parents != known for known, _ in self.view_states):
            self.view_states.append((parents, state))

    def _again(self, response: ParsedResponse) -> tuple[HtmlElement, list[Widget]] | None:
        """The form that has most of this one's controls."""
        names = control_names(self.widgets)
        best, most = None, max(len(names), 1) / 2
        forms = PageForms(as_served(response))
        for form in forms.elements:
            widgets = forms.widgets(form)
            shared = len(names & {widget.name for widget in widgets})
            alike = sum(form.get(a) == self.element.get(a) for a in ("id", "action")) / 3
            if (shared or not names) and shared + alike > most:
                best, most = (form, widgets), shared + alike
        return best


def choose_search_form(response: ParsedResponse, hints: Hints | None = None) -> SearchForm:
    """The page's search form. `FormError` lists the page's forms if none is clearly one."""
    hints = hints or Hints()
    form = choose_form(response, hints)
    controls = read_controls(form.widgets, hints)
    return SearchForm(form.element, form.widgets, form.button, form.page, controls)


def find_search_form(response: ParsedResponse) -> SearchForm | None:
    """The page's search form, or None. It is never a login, newsletter, contact or cart form."""
    try:
        return choose_search_form(response)
    except OversizedFormError:
        raise
    except FormError:
        return None
