"""What runs inside the page."""

from harvest_core.page.boxes import BOX, HIDDEN

NO_POPUPS = "window.open = () => null"

#: The number of elements and of characters, which change while a page is built. Null until parsed.
SIZE = """() => document.readyState === 'loading' ? null
  : [document.getElementsByTagName('*').length, document.body?.innerText.length ?? 0]"""

#: Writes each element's `Box` on it. All is measured first, as a write would restart the layout.
STAMP = """() => {
  const {documentElement: root, body} = document;
  // Some sites hide the whole page until a script, which may never load, shows it.
  for (const whole of body ? [root, body] : []) {
    whole.style.setProperty('visibility', 'visible', 'important');
    if (getComputedStyle(whole).display === 'none')
      whole.style.setProperty('display', 'block', 'important');
  }
  const undrawn = 'script, style, link, meta, base, template, source, area, br, select *, svg *';
  const elements = body ? [...body.querySelectorAll(`:not(${undrawn})`)] : [];
  const holdsVisible = new Set();
  const stamps = elements.reverse().map(element => {
    const style = getComputedStyle(element), box = element.getBoundingClientRect();
    const isPlaced = style.position === 'absolute';
    const isVisible = style.visibility === 'visible' || holdsVisible.has(element);
    if (isVisible) holdsVisible.add(element.parentElement);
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
  elements.forEach((element, index) => element.setAttribute('%(box)s', stamps[index]));
}""".replace("%(box)s", BOX).replace("%(hidden)s", HIDDEN)
