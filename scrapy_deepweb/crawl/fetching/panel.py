"""The controls of a page in the browser."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from harvest_core.pager.submission import Submission
from harvest_core.rendering import scripts
from scrapy_deepweb.sources.scripted.controls import Control

if TYPE_CHECKING:
    from harvest_core.page import Document
    from harvest_core.pager.exchange import Exchange
    from harvest_core.rendering import Tab
    from scrapy_deepweb.sources.scripted.trying import MaySend

_PATIENCE = 1.2  # seconds, for a script that waits until the user has finished

#: Hidden inputs count too: they may be in a folded panel, or drawn by their labels.
_READ = r"""() => {
  const roles = {checkbox: 'checkbox', switch: 'checkbox', menuitemcheckbox: 'checkbox',
    slider: 'slider', radio: 'button', menuitemradio: 'button', tab: 'button', option: 'button',
    button: 'button', combobox: 'button'};
  const types = {checkbox: 'checkbox', radio: 'radio', number: 'number', date: 'date',
    range: 'slider', text: 'text', search: 'text', submit: 'button', button: 'button'};
  const points = e => e && getComputedStyle(e).cursor === 'pointer';
  const kindOf = e => {
    if (e.disabled || e.readOnly || e.form?.querySelector('[type=password], textarea')) return;
    if (e.localName === 'select') return 'select';
    const isAmount = /numeric|decimal/.test(e.inputMode) || /^\W?(min|max|\d)/i.test(e.placeholder);
    if (e.localName === 'input') return e.type === 'text' && isAmount ? 'number' : types[e.type];
    if (e.querySelector('input, select, button, a[href]') || e.localName === 'label') return;
    if (roles[e.role] || e.localName === 'button') return roles[e.role] ?? 'button';
    if (e.localName === 'a' && e.href)
      return (e.pathname === location.pathname || e.protocol === 'javascript:') && 'button';
    return (e.onclick || (points(e) && !points(e.parentElement))) && 'button';
  };
  const textOf = node => node.nodeType === 3 ? node.data
    : ['select', 'style', 'svg'].includes(node.localName) ? ''
    : [...node.childNodes].map(textOf).join(' ');
  const isOn = e => ['checked', 'selected', 'pressed', 'current', 'expanded'].some(
    name => !['false', null].includes(e.getAttribute(`aria-${name}`)))
    || /(?<![a-z])(active|selected|current)/i.test(`${e.className} ${e.parentElement?.className}`);
  const found = [], elements = window.deepwebControls = [];
  const visit = (e, path) => {
    const kind = kindOf(e), is = name => e.getAttribute(name) ?? '';
    if (!kind) {
      const children = [...e.shadowRoot?.children ?? [], ...e.children];
      return children.forEach((child, at) => visit(child, [...path, at]));
    }
    const isTick = ['checkbox', 'radio', 'button'].includes(kind);
    const isInput = e.localName === 'input';
    const beside = isTick && isInput && kind !== 'button' ? e.parentElement ?? e : e;
    const label = textOf(e.labels?.[0] ?? beside).trim() || is('aria-label') || is('title')
      || is('placeholder') || (kind === 'button' ? is('value') : '');
    const end = name => /^-?\d+(\.\d+)?$/.exec(is(name) || is(`aria-value${name}`))?.[0] ?? '';
    const isNative = isInput && kind === 'slider';
    elements.push(e);
    found.push({
      kind, path, label: label.replace(/\s+/g, ' '),
      name: is('name') || (isTick ? '' : e.id) || (label ? '' : is('class')),
      value: isTick ? ((isInput && kind !== 'button' ? e.checked : isOn(e)) ? 'on' : '')
        : `${e.value ?? is('aria-valuenow')}`,
      codes: [e.id, ...Object.values(e.dataset ?? {}), is('value')],
      options: [...e.options ?? []].filter(o => !o.disabled || o.selected)
        .map(o => [o.value, o.text]),
      ends: [end('min') || (isNative ? '0' : ''), end('max') || (isNative ? '100' : '')],
      opens: kind === 'button' && e.matches('[aria-expanded], [aria-haspopup]'),
      is_ordinary: Boolean((e.form && e.name) || /^[^#j]/.test(is('href'))),
    });
  };
  if (document.body) visit(document.body, []);
  return found;
}"""

_SET = """async (_, [number, kind, value]) => {
  const e = window.deepwebControls[number], pause = () => new Promise(go => setTimeout(go, 60));
  const fire = type => e.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
  const press = (key, keyCode) => ['keydown', 'keypress', 'keyup'].map(type => e.dispatchEvent(
    new KeyboardEvent(type, {key, keyCode, bubbles: true, cancelable: true, composed: true})));
  if (['checkbox', 'radio', 'button'].includes(kind)) return (%s)(e);
  e.focus();
  if (!e.matches('input, select')) {  // a drawn slider: away from its end, or back to it
    const [now, ...ends] = ['now', 'min', 'max'].map(name => +e.getAttribute(`aria-value${name}`));
    press(...+value > now ? ['ArrowRight', 39] : ['ArrowLeft', 37]);
    await pause();
    if (+e.getAttribute('aria-valuenow') !== now) return;
    const {x, y} = e.getBoundingClientRect();
    const to = x + Math.sign(value - now) * (ends.includes(+value) ? innerWidth : 40);
    for (const [act, clientX] of [['down', x], ['move', to], ['up', to]]) {
      const how = {clientX, clientY: y, buttons: +(act !== 'up'), bubbles: true, composed: true};
      for (const by of ['pointer', 'mouse']) e.dispatchEvent(new PointerEvent(by + act, how));
      await pause();
    }
    return;
  }
  // Past the setter that a framework puts on the element, or it would see no change.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(e), 'value').set.call(e, value);
  ['input', 'change', 'mouseup'].forEach(fire);
  await pause();
  if (kind !== 'select' && kind !== 'slider' && press('Enter', 13)[0]) e.form?.requestSubmit();
  e.blur();
}""".replace("%s", scripts.CLICK)

_SCROLL = "root => scrollTo(0, root.scrollHeight)"


class TabPanel:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._controls: list[Control] = []
        self._address = tab.page.url.partition("#")[0]

    @property
    def departure(self) -> Submission | None:
        now = self._tab.page.url.partition("#")[0]
        return self._tab.departure or (Submission("GET", now) if now != self._address else None)

    async def controls(self) -> list[Control]:
        found = await self._tab.evaluate(_READ)
        self._controls = [Control(**{key: _frozen(one[key]) for key in one}) for one in found]
        return self._controls

    async def snapshot(self) -> Document:
        return await self._tab.snapshot()

    async def set(self, control: Control, value: str, may_send: MaySend) -> list[Exchange]:
        self._address = self._tab.page.url.partition("#")[0]
        with self._tab.sending_only(may_send):
            act = [self._controls.index(control), control.kind, value]
            return await self._tab.run("html", _SET, act)

    async def linger(self, may_send: MaySend) -> list[Exchange]:
        with self._tab.sending_only(may_send):
            return await self._tab.wait(_PATIENCE)

    async def scroll(self) -> list[Exchange]:
        return await self._tab.run("html", _SCROLL, quiet=_PATIENCE)

    async def reload(self) -> list[Exchange]:
        return await self._tab.reload()


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
