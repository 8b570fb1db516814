// These run in the page. Each returns what a reader would stumble over.

export function chartFaults() {
  const svg = document.querySelector('.canvas svg');
  const boxOf = (element) => element.getBoundingClientRect();
  const slack = 2 * (boxOf(svg).width / svg.viewBox.baseVal.width);
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2 * slack;
  const holds = (a, b) =>
    a.left - slack <= b.left && a.right + slack >= b.right && a.top - slack <= b.top && a.bottom + slack >= b.bottom;
  const faults = [];

  const window = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  if (!holds(boxOf(svg.parentElement), boxOf(svg)) || !holds(window, boxOf(svg))) faults.push('the chart is clipped');
  for (const part of svg.querySelectorAll('rect, text, polyline'))
    if (!holds(boxOf(svg), boxOf(part))) faults.push(`${part.tagName} ${part.textContent} is outside the chart`);
  for (const arrow of svg.querySelectorAll('polyline'))
    if (arrow.points.length < 2) faults.push('an arrow has no line');

  const states = [...svg.querySelectorAll('.state')].map((state) => ({ path: state.dataset.state, box: boxOf(state) }));
  const isWithin = (path, outer) => outer === '' || `${path}.`.startsWith(`${outer}.`);
  for (const a of states) {
    for (const b of states) {
      if (isWithin(a.path, b.path) ? !holds(b.box, a.box) : !isWithin(b.path, a.path) && meet(a.box, b.box))
        faults.push(`the states ${a.path} and ${b.path} collide`);
    }
  }
  const texts = [...svg.querySelectorAll('text')].map((text) => ({
    text: text.textContent,
    box: boxOf(text),
    owner: text.parentElement.dataset.wordsOf,
  }));
  for (const [at, { text, box, owner }] of texts.entries()) {
    for (const other of texts.slice(0, at)) if (meet(box, other.box)) faults.push(`"${text}" overlaps "${other.text}"`);
    for (const state of states) {
      const isLeaf = !states.some(({ path }) => path !== state.path && isWithin(path, state.path));
      const isClear =
        state.path === owner ? holds(state.box, box) : !meet(state.box, box) || (!isLeaf && holds(state.box, box));
      if (!isClear) faults.push(`"${text}" crosses the state ${state.path}`);
    }
  }
  return faults;
}

/** Of the text around the charts, as far as it is not scrolled or cut away. */
export function pageFaults() {
  const faults = document.documentElement.scrollWidth > innerWidth ? ['the page scrolls sideways'] : [];
  const pieces = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (!node.data.trim() || node.parentElement.closest('svg, option')) continue;
    const range = document.createRange();
    range.selectNode(node);
    for (let { left, right, top, bottom } of range.getClientRects()) {
      for (let outer = node.parentElement; outer; outer = outer.parentElement) {
        if (getComputedStyle(outer).overflow === 'visible') continue;
        const clip = outer.getBoundingClientRect();
        [left, top] = [Math.max(left, clip.left), Math.max(top, clip.top)];
        [right, bottom] = [Math.min(right, clip.right), Math.min(bottom, clip.bottom)];
      }
      for (const other of pieces.filter((piece) => piece.node !== node)) {
        const across = Math.min(right, other.right) - Math.max(left, other.left);
        if (across > 1 && Math.min(bottom, other.bottom) - Math.max(top, other.top) > 2)
          faults.push(`"${node.data}" overlaps "${other.node.data}"`);
      }
      pieces.push({ left, right, top, bottom, node });
    }
  }
  return faults;
}
