"""Telling a page of an API's list from what the API sends in its place."""

from __future__ import annotations

import re
from itertools import islice

from harvest_core.data.lists import main_list
from harvest_core.data.values import Data, containers
from harvest_core.pager.data.answers import Answered, bare
from scrapy_depta.series.faults import Fault, Norm

_TOTAL = re.compile(r"total(count|results|items|hits|elements|records)?|count|numfound|nbhits")
_SAYING = ("message", "msg", "detail", "reason")
_NEAR_THE_TOP = 50


def error_in(name: str, data: Data) -> tuple[Fault | None, bool]:
    """The error that a body reports though its status was 200, and whether that is all it has."""
    if not _complaint_in(data, has_records=False):
        return None, False
    listed = main_list([data])
    has_records = bool(listed and not any("error" in bare(step) for step in listed.path))
    if not (complaint := _complaint_in(data, has_records=has_records)):
        return None, False
    advice = "Check the request, or run it again later."
    return Fault(f'{name} reports an error: "{complaint}". {advice}'), not has_records


def message_in(data: Data) -> str:
    fields = data.value.items() if isinstance(data.value, dict) else ()
    return " ".join(text for key, text in fields if bare(key) in _SAYING and isinstance(text, str))


def why_no_records(name: str, data: Data, norm: Norm | None, usual_message: str) -> Fault | None:
    """None if the list is just empty here. `norm` is that of the list's earlier pages."""
    answer = Answered(data, None, {})
    total = answer.numbered(_TOTAL)
    if total and total.value and not norm:
        return Fault(f"{name} states {total.value:,} records, and has none. Check the request.")
    keys = {"html", *norm.containers.split("/")} if norm else set()
    is_empty = not data.value or any(
        (part == [] or (isinstance(part, dict) and any(not part[key] for key in keys & {*part})))
        and not any("error" in bare(step) for step in path)
        for path, part in islice(containers(data.value), _NEAR_THE_TOP)
    )
    is_empty |= bool(total) or answer.has_more is not None or answer.has_no_next
    if is_empty and not (norm and message_in(data) not in ("", usual_message)):
        return None
    if norm:
        text = f"{name} is unlike the answers before it, so it may be an error or a block."
        return Fault(f"{text} Look at it, and run it again later.", may_be_the_end=True)
    return Fault(f"{name} has no list of records. Look at it, and check the request.")


def may_be_a_lists(data: Data) -> bool:
    """Whether an answer with no records has what a list's would: an empty array, or a total."""
    has_total = bool(Answered(data, None, {}).numbered(_TOTAL))
    return has_total or why_no_records("", data, None, "") is None


def _complaint_in(data: Data, *, has_records: bool) -> str:
    is_wrapped = isinstance(data.value, list) and len(data.value) == 1 and not has_records
    whole = data.value[0] if is_wrapped else data.value
    said = {bare(key): value for key, value in whole.items()} if isinstance(whole, dict) else {}
    cause = next(filter(None, map(said.get, ("errors", "error", "errormessage", "fault"))), None)
    if isinstance(cause, str) and cause.lower() in ("ok", "success", "none", "false", "0"):
        cause = None
    states = [str(said.get(name)).lower() for name in ("status", "statuscode", "code", "stat")]
    has_failed = any(re.fullmatch(r"err(or)?|fail(ed|ure)?|[45]\d\d", state) for state in states)
    has_failed |= said.get("success") is False or said.get("ok") is False
    if not cause and (has_records or not has_failed):
        return ""
    cause = cause[0] if isinstance(cause, list) else cause
    if isinstance(cause, dict):
        if cause.get("code") in (0, "0") or not any(cause.values()):
            return ""
        cause = cause.get("message") or cause.get("info")
    text = cause if isinstance(cause, str) else said.get("message") or said.get("msg") or "an error"
    return " ".join(str(text).split())[:200]
