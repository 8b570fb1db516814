import type { SiteProfile } from '../../../../machines/contracts/site-profile.ts';

/** The little of the DOM that is used here. */
interface PageNode {
  nodeType: number;
  nodeName: string;
  nodeValue: string | null;
  isConnected: boolean;
  childNodes: Iterable<PageNode>;
  parentElement: PageNode | null;
  matches(selector: string): boolean;
  closest(selector: string): PageNode | null;
  querySelectorAll(selector: string): Iterable<PageNode> & { length: number };
  checkVisibility(options: { visibilityProperty: boolean }): boolean;
}
declare const document: PageNode;
declare const window: Record<
  symbol,
  { node: PageNode | undefined; text: string; successor?: PageNode | undefined } | undefined
>;
declare function getComputedStyle(node: PageNode): { display: string };

export interface Survey {
  hasComposer: boolean;
  hasSignIn: boolean;
  hasChallenge: boolean;
  /** Matches of `finished.selector` anywhere on the page. */
  finishedCount: number;
  /** The last one. It is new if it came after the survey that was told to remember; redrawn, if only its element did. */
  answer: { text: string; isNew: boolean; isRedrawn: boolean; isFinished: boolean } | undefined;
}

/** Runs in the page, so it can use nothing of this module. It changes nothing that the page shows. */
export function survey({
  site,
  remember,
  maxChars,
}: {
  site: SiteProfile;
  remember: boolean;
  maxChars: number;
}): Survey {
  const [TEXT, ELEMENT, NOTHING] = [3, 1, ':not(*)'];
  const { ignore = NOTHING } = site;
  const finished = 'selector' in site.finished ? site.finished.selector : NOTHING;
  // What the advisor writes must not pass for a part of the site.
  const [hasComposer = false, hasSignIn = false, hasChallenge = false] = [
    site.composer,
    site.signIn,
    site.challenge,
  ].map((selector = NOTHING) =>
    [...document.querySelectorAll(selector)].some(
      (node) => node.checkVisibility({ visibilityProperty: true }) && !node.closest(site.answer),
    ),
  );
  const last = [...document.querySelectorAll(site.answer)].findLast(
    (node) => !node.closest(ignore) && !node.parentElement?.closest(site.answer),
  );

  let text = '';
  const pending: (PageNode | '\n')[] = last ? [last] : [];
  for (let node = pending.pop(); node && text.length <= maxChars; node = pending.pop()) {
    if (node === '\n' || node.nodeName === 'BR') text += node === '\n' && text.endsWith('\n') ? '' : '\n';
    else if (node.nodeType === TEXT) text += node.nodeValue ?? '';
    else if (node.nodeType === ELEMENT && !node.matches(ignore)) {
      const { display } = getComputedStyle(node);
      const edge = /^(?:inline|contents)/.test(display) ? [] : (['\n'] as const);
      if (display !== 'none') for (const next of [...edge, ...node.childNodes, ...edge].reverse()) pending.push(next);
    }
  }
  text = text.slice(0, maxChars + 1);

  const memory = Symbol.for('ues.lastAnswer');
  if (remember) window[memory] = { node: last, text };
  const before = window[memory];
  // A list that draws only what is in view can neither be counted nor trusted to keep its elements.
  const isRedrawn = last !== before?.node;
  const isNew =
    !before?.node || text !== before.text || (isRedrawn && (before.node.isConnected || last === before.successor));
  if (before && isNew) before.successor = last;
  const isFinished = !!last && (last.matches(finished) || last.querySelectorAll(finished).length > 0);
  const finishedCount = document.querySelectorAll(finished).length;
  return {
    hasComposer,
    hasSignIn,
    hasChallenge,
    finishedCount,
    answer: last && { text, isNew, isRedrawn, isFinished },
  };
}
