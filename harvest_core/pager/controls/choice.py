"""The request for the next page that a page's markup offers. No script is executed.

A plain link goes first. Where there is none, these are weighed in the same way:

- Any element with an address in an attribute (`data-url`, `data-next`, `up-href`) or in its
  handler (`onclick="location=..."`), and options whose values are addresses.
- A number in `data-page` or `data-offset`, or a cursor, if the element has an address to add it
  to, or the page has a field or a parameter for it.
- htmx: `hx-get` and `hx-post`, with `hx-vals`, `hx-include` and `hx-headers`.
- Turbo's lazy frames and streams, Unpoly, and Rails' `data-remote`.
- The buttons of GET and POST forms, a select of pages, and calls such as `goPage(2)` whose
  function sets a field and submits.
- The postbacks of ASP.NET and JSF: numbers, "...", and Next as a link, a button or an image.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from parsel import Selector

from harvest_core.page.boxes import BOX
from harvest_core.page.document import Source, read_document
from harvest_core.page.limits import PageError
from harvest_core.pager.controls.caution import is_safe
from harvest_core.pager.controls.cues import PAGED, cued_controls, loads_more
from harvest_core.pager.controls.presses import Controls, Press, is_fetched
from harvest_core.pager.links.addresses import Address, Step, read_request, step_between
from harvest_core.pager.links.choice import Target, best_link, best_of
from harvest_core.pager.links.cues import Cue
from harvest_core.pager.links.surroundings import text_of
from harvest_core.pager.submission import Submission

_MOST_PRESSED = 40
_OF_A_LIST = (Cue.BESIDE_LIST, Cue.AFTER_CURRENT, Cue.REL, Cue.LOADS)


def next_in_markup(source: Source, sent: Submission | None = None) -> Submission | None:
    """`sent` is the request that `source` answers, if it was more than a GET of its address."""
    document = read_document(source, sent.url if sent else None)
    sent = sent or Submission("GET", document.url)
    own = replace(sent, url=document.url)
    here, controls = read_request(own), Controls(document, own)
    if link := best_link(document):
        following = Submission("GET", link.url)
        fetched = [a for a, _ in link.links if is_fetched(a) or loads_more(a, text_of(a))]
        return controls.as_script(fetched[0], following) if fetched else following
    if document.root.get(BOX) and 'type="hidden"' in document.html:
        # A rendered page is read without what it hides, but a form is sent with that.
        document = replace(document, root=Selector(text=document.html, type="html").root)
        controls = Controls(document, own)
    targets: dict[Submission, Target] = {}
    steps = {}
    for element, cues in islice(cued_controls(document.root, here), _MOST_PRESSED):
        with suppress(ValueError, PageError):  # a malformed address, or forms past a limit
            if (press := controls.press(element)) and is_safe(element, press, document, sent):
                new = Target(press.sent.url, read_request(press.sent))
                target = targets.setdefault(press.sent, new)
                target.links.append((element, cues))
                steps[target] = _step(here, target, press, cues)
    best = best_of(steps)
    return next((request for request, target in targets.items() if target is best), None)


def _step(here: Address, target: Target, press: Press, cues: set[Cue]) -> Step:
    there = target.address
    step = step_between(here, there)
    if step is Step.OFF_SITE or not press.sent.url.startswith(("http", "file:", "/")):
        return Step.SAME
    is_further = (there.page or 0) > (here.page or 1) or (there.offset or 0) > (here.offset or 0)
    has_number = there.page is not None or there.offset is not None or press.form
    if cues <= {Cue.OTHER_WORDS, Cue.BESIDE_LIST} and has_number and not is_further:
        return Step.SAME  # what acts names the page to come back to
    if step is Step.PAGED and there.path != here.path and (there.page or there.offset):
        # A script may ask another address for the pages of the same list.
        step = step_between(here._replace(path=there.path, query={}), there)
        return Step.PAGED if step is Step.NEXT else step
    if press.sent.method == "POST" and step is Step.PAGED:  # its tokens change from page to page
        return step_between(here._replace(query={}), there)
    if press.sent.method == "POST" and step in (Step.SAME, Step.OTHER, Step.UNKNOWN):
        return Step.KIN  # the site may keep the place in its session, or in a view state
    if step is Step.OTHER and Cue.LOADS in cues:  # its cursor is a date
        return Step.KIN
    if step is Step.KIN and press.form is None:  # as well a filter, or the next of something else
        news = " ".join(f"{k}={v}" for k, v in there.query.items() if here.query.get(k) != v)
        is_placed = there.path != here.path or PAGED.search(news) or re.search(r"\d", news)
        return step if is_placed and not cues.isdisjoint(_OF_A_LIST) else Step.UNKNOWN
    return step
