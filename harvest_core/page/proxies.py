"""Quicker access to the elements of a parsed page.

lxml makes a Python object for each element that is touched, and `lxml.html` chooses its class in
Python code. This lookup chooses the same classes in C, so no user of the tree sees a change.
"""

from __future__ import annotations

from lxml import etree, html

_LOOKUP = etree.ElementNamespaceClassLookup(
    etree.ElementDefaultClassLookup(
        html.HtmlElement, html.HtmlComment, html.HtmlProcessingInstruction, html.HtmlEntity
    )
)
_LOOKUP.get_namespace(None).update(
    {
        None: html.HtmlElement,
        "form": html.FormElement,
        "input": html.InputElement,
        "label": html.LabelElement,
        "select": html.SelectElement,
        "textarea": html.TextareaElement,
    }
)


def quicken(root: html.HtmlElement) -> None:
    parser = root.getroottree().parser
    if type(parser) is html.HTMLParser:  # a subclass may have classes of its own
        parser.set_element_class_lookup(_LOOKUP)
