"""A list that links narrow, alone or together with a form that asks the same address.

The links are read as selects, so hints and the guesses about a form's controls hold for them too.
Each result page then says what it offers. Options that came only once their field had been chosen,
such as subcategories, make a further field: below `category` lies `category >`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from harvest_core.data.responses import data_of
from harvest_core.forms.widgets import Option, Widget
from harvest_core.page.document import ParsedResponse, read_document
from harvest_core.page.vocabulary import ANY
from harvest_core.pager.sending import Form
from harvest_core.pager.submission import Submission
from harvest_core.rows.records import Total

from ..planning import Choice, Field, Page, Query, Range
from . import roles
from .addresses import Address, first_page, with_values
from .controls import Controls, read_controls
from .facets import AND, PATH, Facet, Facets, is_for_looks, values_of
from .hints import Hints
from .links import rows_in
from .search_form import SearchForm

BELOW = " >"


@dataclass(frozen=True)
class LinkSearch:
    action: str
    form: SearchForm | None
    controls: Controls
    """Those of the links and of the form."""
    facets: Mapping[str, Facet]
    carried: Mapping[str, str]
    """What a link sends besides its own value."""
    opens_with_results: bool = False
    method = "GET"
    _depths: dict[tuple[str, str], int] = field(default_factory=dict)
    """By field, and value or label: how often the field was chosen when it was first offered."""

    @property
    def fields(self) -> list[Field]:
        return self.controls.fields

    @property
    def parameters(self) -> set[str]:
        own = {name for facet in self.facets.values() for name in facet.parameters}
        return {*own, *self.carried, *(self.form.parameters if self.form else ())}

    @property
    def captions(self) -> str:
        own = [f"{v} {link.label}" for f in self.facets.values() for v, link in f.links.items()]
        return " ".join([*own, self.form.captions if self.form else ""])

    @property
    def notes(self) -> dict[str, str]:
        return self.controls.notes

    @property
    def unused(self) -> list[str]:
        return self.controls.unused

    def fill(self, query: Query) -> Submission:
        url, chosen = self.action, self.controls.values(query)
        if self.form:
            names = {control.name for control in self.form.fields}
            own = Query(tuple(term for term in query.terms if term[0] in names))
            url, inputs = self.form.fill(own).url, self.form.controls.values(own)
            chosen = {name: values for name, values in chosen.items() if name not in inputs}
        values = {name: its[0] if its else "" for name, its in chosen.items()}
        if steps := {name: v for name, v in values.items() if name.startswith(PATH) and v}:
            url = urlsplit(url)._replace(path=self._path(steps)).geturl()
        changes: dict[str, str] = {}
        for name in sorted(values):  # so a field below another overrides it
            if not name.startswith(PATH) and (values[name] or self._was_set(name)):
                changes |= values_of(_family(name), values[name])
        if any(changes.values()):
            sent = Address.of(url).values
            changes = {n: value for n, value in self.carried.items() if n not in sent} | changes
        return Submission("GET", with_values(url, changes) if changes else url)

    def annotated(self, page: Page, response: ParsedResponse, query: Query) -> Page:
        if len(page.rows) < 2 or data_of(response):
            return page
        document = read_document(response)
        facets = Facets(document, rows_in(document, [row.cells for row in page.rows]))
        chosen = [_family(name) for name, term in query.terms if term != ("",)]
        steps = sum(name.startswith(PATH) for name in chosen)
        # How two steps go together, only the page's own links can say.
        options = {name: () for name in self.facets if steps and name.startswith(PATH)}
        offered: dict[str, tuple[Option, ...]] = {**page.options, **options}
        counts, total = {}, page.total
        for facet in filter(self._may_narrow, facets.found):
            labels, stated = facet.read_labels()
            if not (query.terms or stated) and self._is_needless_at_first(facet):
                continue
            family = self._family_of(facet, labels)
            if not facet.keeps(facets.here.values.keys() & AND.join(chosen).split(AND)):
                stated = {}
            if total is None and not query.terms and facet.current in stated:
                total = Total(stated[facet.current])
            depth, values = chosen.count(family), {}
            for value in self._new_values(facet, family, labels, depth):
                there = facet.links[value].address
                is_whole_path = facet.is_in_path and (steps or family not in self.facets)
                values[there.path(there.steps) if is_whole_path else value] = value
            if values:
                name = family + BELOW * (steps if facet.is_in_path else depth)
                offered[name] = tuple(Option(sent, labels[v]) for sent, v in values.items())
                if tally := {sent: stated[v] for sent, v in values.items() if v in stated}:
                    counts[name] = tally
        return replace(page, total=total, options=offered, counts=counts)

    def refreshed(self, response: ParsedResponse) -> LinkSearch:
        return replace(self, form=self.form.refreshed(response)) if self.form else self

    def _was_set(self, name: str) -> bool:
        return name in self.facets and bool(self.facets[name].current)

    def _path(self, chosen: Mapping[str, str]) -> str:
        if whole := [name for name, value in chosen.items() if value.startswith("/")]:
            return chosen[max(whole, key=lambda name: name.count(BELOW))]
        start = Address.of(self.action)
        steps = list(start.steps)
        facets = [facet for facet in [*self.facets.values()][::-1] if facet.name in chosen]
        for facet in sorted(facets, key=lambda facet: facet.span, reverse=True):
            steps[slice(*facet.span)] = [chosen[facet.name]]
        return start.path(steps)

    def _may_narrow(self, facet: Facet) -> bool:
        if facet.name in self.facets:
            return any(isinstance(f, Choice) and f.name == facet.name for f in self.fields)
        if self.form and not adds_to_form(facet):
            return False
        taken = {*self.controls.unfiltered, *self.notes, *(f.name for f in self.fields)}
        return taken.isdisjoint([facet.name, *facet.parameters]) and is_filter(facet)

    def _is_needless_at_first(self, facet: Facet) -> bool:
        """A form's own filters split its broadest search, so there only tabs are worth a test."""
        own = self.form.fields if self.form and facet.name not in self.facets else ()
        may_be_tabs = len(facet.links) == 1 or any(link.is_marked for link in facet.links.values())
        return not may_be_tabs and any(isinstance(control, Choice | Range) for control in own)

    def _family_of(self, facet: Facet, labels: Mapping[str, str]) -> str:
        """A block in the path has no name of its own, so it is known again by its labels."""
        if not facet.is_in_path:
            return facet.name
        texts = set(labels.values())
        known = Counter(n for n, text in self._depths if text in texts and n.startswith(PATH))
        return next((n for n, count in known.most_common(1) if 2 * count > len(texts)), facet.name)

    def _new_values(
        self, facet: Facet, family: str, labels: Mapping[str, str], depth: int
    ) -> list[str]:
        """Neither the chosen option, nor its siblings, nor links that add one of them to it."""
        closed = ("", facet.current, *self.controls.unfiltered.get(family, ()))
        new = []
        for value, label in labels.items():
            first = min(self._depths.setdefault((family, text), depth) for text in (value, label))
            if first >= depth and value not in closed:
                new.append(value)
        return new


def link_search(
    url: str, facets: Facets, used: Sequence[Facet], form: Form | None, hints: Hints
) -> LinkSearch:
    carried = {name: values[-1] for name, values in facets.carried.items() if used}
    selects = [as_select(facet, carried.get(facet.name, "")) for facet in used]
    controls = read_controls([*(form.widgets if form else ()), *selects], hints)
    by_name = {facet.name: facet for facet in used}
    plain = {facet.name for facet in used if not facet.is_evident} - hints.named
    controls.fields[:] = [
        replace(f, may_lead_away=f.name in plain) if isinstance(f, Choice) else f
        for f in controls.fields
    ]
    own = None
    if form:
        own = SearchForm(
            form.element, form.widgets, form.button, form.page, controls.without(by_name)
        )
    search = LinkSearch(form.action if form else first_page(url), own, controls, by_name, carried)
    for facet, select in zip(used, selects, strict=True):
        # A value that is no option is the default, which no later page may offer.
        search._depths.update(((facet.name, value), -1) for value in facet.links)
        texts = (text for option in select.options for text in (option.value, option.label))
        search._depths.update(((facet.name, text), 0) for text in texts)
    return search


def as_select(facet: Facet, usual: str = "") -> Widget:
    """Its blank option leaves the address as it is. `usual` is the value that other links carry."""
    labels, current = facet.read_labels()[0], facet.current
    marked = [value for value, link in facet.links.items() if link.is_marked]
    default = usual or (marked[0] if len(marked) == 1 and not current else "")
    wide = [value for value in labels if ANY.fullmatch(value.casefold())]
    if wide and default and "" not in labels:
        labels = {wide[0]: wide[0], default: default} | labels
    elif not current:
        labels = {"": labels.pop(default, "")} | labels
    if current:
        labels.setdefault(current, current)
    options = tuple(Option(value, label) for value, label in labels.items())
    element = next(iter(facet.links.values())).element.makeelement("select", {})
    return Widget("select", facet.name, "", "", element, options, (current or options[0].value,))


def adds_to_form(facet: Facet) -> bool:
    """Beside a form's own filters, a menu or a way to other lists would only add to the cost."""
    if facet.is_in_path:
        return facet.is_evident and not (facet.current or facet.leads_elsewhere)
    return not facet.is_in_menu


def is_filter(facet: Facet) -> bool:
    [control] = roles.group_controls([as_select(facet)])
    is_other = roles.is_order(control) or roles.is_page_size(control)
    return not (is_other or roles.is_display(control, ()) or is_for_looks(facet))


def _family(name: str) -> str:
    return name.replace(BELOW, "")
