"""Setting the controls of an open page, and seeing what it then asks for.

After each trial the controls are set back. The page is built anew only if that does not bring its
first request back.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeAlias
from urllib.parse import unquote_plus, urlsplit

from harvest_core.data.values import Path
from harvest_core.forms.harm import NEVER_SUBMIT, SEARCH
from harvest_core.page.document import Document
from harvest_core.page.words import to_words
from harvest_core.pager.exchange import Exchange
from harvest_core.pager.submission import Submission

from .calls import Call, call_like, call_showing, leaves
from .controls import BOUNDS, Control, Group, nearest, sending_button

#: What each control is to hold. A button is pressed.
Settings: TypeAlias = Mapping[Control, str]
MaySend: TypeAlias = Callable[[Submission], bool]


class Panel(Protocol):
    """An open page."""

    async def controls(self) -> list[Control]: ...

    async def snapshot(self) -> Document: ...

    async def set(self, control: Control, value: str, may_send: MaySend) -> list[Exchange]:
        """For one of the latest `controls`."""

    async def linger(self, may_send: MaySend) -> list[Exchange]:
        """Wait for a script that takes its time."""

    async def scroll(self) -> list[Exchange]: ...

    async def reload(self) -> list[Exchange]: ...

    @property
    def departure(self) -> Submission | None:
        """The address that the latest act led to, or would have."""


class Trier:
    def __init__(self, panel: Panel, loaded: Sequence[Exchange]) -> None:
        self.panel = panel
        self.base: Call | None = None
        """Until it is known, any request is taken whose records the page then shows."""
        self.has_departed = False
        self.preludes: list[Settings] = []
        """What has to be done again whenever the page is built anew."""
        self.openers: dict[Control, Control] = {}
        """For a control that is not always there, the button that shows it."""
        self._endpoints = {_endpoint(one.sent.url) for one in loaded if one.sent.method == "POST"}
        self._set: dict[Control, str] = {}
        self.noise: set[Path] = set()
        """The places that differ from one request to the next by themselves, as the time does."""
        self._is_slow = self._has_asked = self._is_lost = False

    async def apply(self, settings: Settings, *, is_patient: bool = True) -> Call | None:
        """The request that the page makes once all of them are set."""
        exchanges: list[Exchange] = []
        control = next(iter(settings))
        # A choice among many does nothing but filter, wherever it sends its request.
        is_filter = control.kind in (*BOUNDS, "text") or len(control.options) > 2
        may_send = self._guard(is_trusted=is_filter and not self.base)
        for control, value in settings.items():
            self._set[control] = value
            if not (live := await self._reach(control)):
                self._is_lost = True
                return None
            if live.value != value or live.kind == "button":
                exchanges = await self.panel.set(live, value, may_send)
        call = await self._call(exchanges)
        self._is_slow = not call and is_patient
        if self._is_slow and not (call := await self._call(await self.panel.linger(may_send))):
            button = sending_button(await self.panel.controls(), control)
            if button and control.kind != "button":
                may_send = self._guard(is_trusted=not self.base)
                call = await self._call(await self.panel.set(button, "", may_send))
        self._has_asked |= bool(call)
        return call

    async def reveal(self, button: Control) -> list[Control]:
        """Press it, and give the controls that come."""
        before = await self.panel.controls()
        if live := nearest(before, button):
            await self.panel.set(live, "on", self._guard(is_trusted=False))
        new = [one for one in await self.panel.controls() if not nearest(before, one)]
        self.openers |= dict.fromkeys(new, button)
        return new

    async def undo(self, *groups: Group) -> Call | None:
        """The request that the page makes once these are as they were."""
        settings: dict[Control, str] = {}
        is_sure = True
        for group in groups:
            changed = [control for control in group if control in self._set]
            if group[0].kind in ("button", "radio"):  # if none was chosen, it may be a toggle
                chosen = [control for control in group if control.value]
                is_sure &= bool(chosen) and group[0].kind == "radio"
                settings |= dict.fromkeys((chosen or changed)[:1], "on")
            else:
                settings |= {control: control.value for control in changed}
        has_asked = self._has_asked
        call = (
            await self.apply(settings, is_patient=self._is_slow and has_asked) if settings else None
        )
        is_back = not has_asked or (self._is_base(call) if call else is_sure)
        if self.base and (self._is_lost or not is_back):
            await self.restart()
        self._set, self._has_asked, self._is_lost = {}, False, False
        return call

    async def attempt(self, settings: Settings, *groups: Group) -> Call | None:
        call = await self.apply(settings)
        await self.undo(*groups)
        return None if call and self._is_base(call) else call

    async def restart(self) -> None:
        exchanges = await self.panel.reload()
        if self.base and not self.preludes and (again := call_like(self.base, exchanges)):
            self.noise |= _differences(self.base, again)
        for prelude in self.preludes:
            await self.apply(prelude, is_patient=False)

    async def _reach(self, control: Control) -> Control | None:
        controls = await self.panel.controls()
        live, opener = nearest(controls, control), self.openers.get(control)
        if not live and opener and (button := nearest(controls, opener)):
            await self.panel.set(button, "on", self._guard(is_trusted=False))
            return nearest(await self.panel.controls(), control)
        return live

    async def _call(self, exchanges: Sequence[Exchange]) -> Call | None:
        departure = self.panel.departure
        self.has_departed |= bool(departure)
        if not self.base:
            return call_showing(exchanges, await self.panel.snapshot()) if exchanges else None
        if self.base.is_address:
            return Call.of_address(departure) if departure else None
        return call_like(self.base, exchanges)

    def _is_base(self, call: Call) -> bool:
        return self.base is not None and _differences(self.base, call) <= self.noise

    def _guard(self, *, is_trusted: bool) -> MaySend:
        """A control that turns out to act must not get its request through."""

        def may_send(sent: Submission) -> bool:
            path = _endpoint(sent.url)
            if path in self._endpoints or (self.base and path == _endpoint(self.base.url)):
                return True
            if NEVER_SUBMIT.search(to_words(path)):
                return False
            words = to_words(unquote_plus(f"{path} {sent.body.decode(errors='replace')}"))
            return is_trusted or sent.method == "GET" or bool(SEARCH.search(words))

        return may_send


def _endpoint(url: str) -> str:
    return urlsplit(url).path


def _differences(one: Call, other: Call) -> set[Path]:
    return {path for path, _ in set(leaves(one.request)) ^ set(leaves(other.request))}
