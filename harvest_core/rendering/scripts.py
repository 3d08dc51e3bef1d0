"""What runs inside the page."""

from harvest_core.page.boxes import BOX, HIDDEN

NO_POPUPS = "window.open = () => null"

#: In a snapshot, it holds the number by which the browser knows the element.
NODE = "depta-node"

# Both go through open shadow roots and their slots, in the order in which things are drawn.
_WALKS = """
  const isSlot = node => node.localName === 'slot' && node.getRootNode().host;
  const childrenOf = node => [...(node.shadowRoot ?? node).childNodes].flatMap(
    child => isSlot(child) ? child.assignedNodes({flatten: true}) : child);
  const below = (node, found = []) => {
    for (const child of childrenOf(node))
      if (child.nodeType === 1) { found.push([child, node]); below(child, found); }
    return found;
  };"""

#: The number of elements and of characters, which change while a page is built. Null until parsed.
SIZE = """() => {
  if (document.readyState === 'loading') return null;
  const size = [0, document.body?.innerText.length ?? 0], roots = [document];
  for (const root of roots) for (const {shadowRoot} of root.querySelectorAll('*')) {
    size[0]++;
    if (shadowRoot) { roots.push(shadowRoot); size[1] += shadowRoot.textContent.length; }
  }
  return size;
}"""

#: The markup, with what open shadow roots show in its place, and perhaps a `NODE` on each element.
MARKUP = """isNumbered => { %(walks)s
  const inert = document.implementation.createHTMLDocument();
  const known = window.deptaNodes ??= Object.assign([], {numbers: new WeakMap()});
  const copyOf = node => {
    const copy = inert.importNode(node, node.localName === 'template');
    if (node.nodeType !== 1 || node.localName === 'template') return copy;
    if (isNumbered) {
      if (!known.numbers.has(node)) known.numbers.set(node, known.push(new WeakRef(node)) - 1);
      copy.setAttribute('%(node)s', known.numbers.get(node));
    }
    if (node.localName === 'noscript') copy.innerHTML = node.innerHTML;
    else for (const child of childrenOf(node)) copy.appendChild(copyOf(child));
    return copy;
  };
  const type = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
  return type + copyOf(document.documentElement).outerHTML;
}""".replace("%(walks)s", _WALKS).replace("%(node)s", NODE)

FIND = """target => typeof target === 'string'
  ? document.querySelector(target) : window.deptaNodes?.[target]?.deref()"""

#: Not by the mouse, which would hit a banner that lies over the element.
CLICK = """element => {
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click'])
    element.dispatchEvent(new PointerEvent(
      type, {bubbles: true, cancelable: true, composed: true, pointerType: 'mouse', view: window}));
}"""

#: Brings an element to the top of the window and of each box that it scrolls in, and goes on
#: for some screens. It stops when the page changes. Some scripts only notice what enters the view.
SCROLL = """async (element, screens) => {
  const pause = () => new Promise(done => requestAnimationFrame(() => setTimeout(done, 20)));
  const boxes = [], before = window.deptaChanges;
  for (let e = element; e; e = e.assignedSlot ?? e.parentElement ?? e.getRootNode().host)
    if (e === document.scrollingElement || /auto|scroll/.test(getComputedStyle(e).overflowY))
      boxes.push(e);
  const move = share => boxes.filter(box => {
    const top = box.scrollTop;
    box.scrollBy({top: share * Math.min(box.clientHeight, innerHeight), behavior: 'instant'});
    return box.scrollTop !== top;
  }).length;
  if (screens && move(-0.8)) await pause();
  element.scrollIntoView({block: 'start', behavior: 'instant'});
  for (const box of [...boxes, document]) box.dispatchEvent(new Event('scroll', {bubbles: true}));
  do await pause(); while (screens-- && window.deptaChanges === before && move(0.8));
}"""

#: Counts the changes of the page's elements and texts from now on.
WATCH = """() => {
  window.deptaChanges = 0;
  window.deptaWatch ??= new MutationObserver(() => window.deptaChanges++);
  const roots = [document];
  for (const root of roots) {
    deptaWatch.observe(root, {subtree: true, childList: true, characterData: true});
    for (const {shadowRoot} of root.querySelectorAll('*')) if (shadowRoot) roots.push(shadowRoot);
  }
}"""

#: Writes each element's `Box` on it. All is measured first, as a write would restart the layout.
_STAMP = """() => { %(walks)s
  const {documentElement: root, body} = document;
  // Some sites hide the whole page until a script, which may never load, shows it.
  for (const whole of body ? [root, body] : []) {
    whole.style.setProperty('visibility', 'visible', 'important');
    if (getComputedStyle(whole).display === 'none')
      whole.style.setProperty('display', 'block', 'important');
  }
  const undrawn = 'script, style, link, meta, base, template, source, area, br, select *, svg *';
  const elements = body ? below(body).filter(([element]) => !element.matches(undrawn)) : [];
  const holdsVisible = new Set();
  const stamps = elements.reverse().map(([element, parent]) => {
    const style = getComputedStyle(element), box = element.getBoundingClientRect();
    const isPlaced = style.position === 'absolute';
    const isVisible = style.visibility === 'visible' || holdsVisible.has(element);
    if (isVisible) holdsVisible.add(parent);
    const hasBox = style.display !== 'contents';
    const isClipped = hasBox && style.overflow !== 'visible' && style.display !== 'inline'
      && Math.min(box.width, box.height) <= 1;
    const isAway = isPlaced && (box.right + scrollX < -500 || box.bottom + scrollY < -500);
    // What fades in on scrolling is content.
    const isClear = style.opacity === '0' && style.animationName === 'none'
      && !parseFloat(style.transitionDuration);
    const isUnreadable = (isClipped || isAway || isClear || (style.fontSize === '0px'
      && !element.childElementCount)) && element.textContent.trim();
    if (style.display === 'none' || element.localName === 'noscript' || !isVisible || isUnreadable)
      return '%(hidden)s';
    return [
      box.left + scrollX, box.top + scrollY, box.right + scrollX, box.bottom + scrollY,
      parseFloat(style.paddingTop) || 0, parseFloat(style.paddingBottom) || 0, +isPlaced,
    ].map(Math.round).join(' ');
  });
  // A form's controls may lie outside it, which the markup would no longer show.
  for (const control of document.querySelectorAll('input, select, textarea, button')) {
    const {form} = control;
    if (!form || form === control.closest('form')) continue;
    if (!form.getAttribute('id')) form.setAttribute('id', `f${[...document.forms].indexOf(form)}-`);
    control.setAttribute('form', form.getAttribute('id'));
  }
  root.setAttribute('%(box)s', `0 0 ${innerWidth} ${root.scrollHeight}`);
  elements.forEach(([element], index) => element.setAttribute('%(box)s', stamps[index]));
}"""
STAMP = _STAMP % {"walks": _WALKS, "box": BOX, "hidden": HIDDEN}
