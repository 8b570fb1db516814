import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator, Page } from 'playwright-core';
import { messageOf } from '../../../../machines/contracts/fault.ts';
import type { Setback } from '../../../../machines/contracts/provider.ts';
import { SETTINGS } from '../../../../machines/contracts/settings.ts';
import type { SiteProfile } from '../../../../machines/contracts/site-profile.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { quoted } from '../answer.ts';
import { survey, type Survey } from './survey.ts';

export const LOST: Setback = { state: 'closed', cause: 'The page has lost the conversation. Open a new one.' };
const LOGIN = 'ues advisor login';

export const pause = (signal: AbortSignal): Promise<void> => sleep(LIMITS.pagePollMs, undefined, { signal });

/** A tab on the chat site, and what its sights mean. */
export class ChatTab {
  readonly page: Page;
  readonly site: SiteProfile;
  readonly patienceMs: number;

  constructor(page: Page, site: SiteProfile) {
    this.page = page;
    this.site = site;
    this.patienceMs = site.patienceMs ?? LIMITS.pagePatienceMs;
    page.on('crash', () => this.close());
  }

  /** Without the query, which sites change as they please. */
  get place(): string {
    const { pathname, hash } = new URL(this.page.url());
    return pathname + hash;
  }

  /** The only navigation that a tab ever makes. Undefined once an empty conversation is on show. */
  async load(signal: AbortSignal): Promise<Setback | undefined> {
    const { newChatUrl, name } = this.site;
    let status: number;
    try {
      status = (await this.page.goto(newChatUrl, { waitUntil: 'domcontentloaded', timeout: 0 }))?.status() ?? 0;
    } catch (error) {
      const reason = /net::\w+/.exec(messageOf(error))?.[0] ?? messageOf(error);
      return {
        state: 'unavailable',
        cause: `${newChatUrl} cannot be loaded: ${quoted(reason)}. Check the network and the address.`,
      };
    }
    for (const endMs = performance.now() + this.patienceMs; ; await pause(signal)) {
      const isLastLook = performance.now() > endMs;
      const seen = await this.look(signal);
      if ('state' in seen) return seen;
      if (seen.hasComposer) return seen.answer && this.changed('newChatUrl', 'shows an earlier conversation');
      if (status >= 400) return this.refused(status);
      if (isLastLook) return this.changed('composer', `matches nothing that ${name} shows`);
    }
  }

  /** Read-only. A wall or a lost tab is a setback, whatever else is on the page. */
  async look(signal: AbortSignal, remember = false): Promise<Survey | Setback> {
    const { page, site } = this;
    for (; !page.isClosed(); await pause(signal)) {
      let seen: Survey;
      try {
        seen = await page.evaluate(survey, { site, remember, maxChars: LIMITS.adviceChars });
      } catch (error) {
        const invalid = /'[^\n]*?: (.*) is not a valid selector/.exec(messageOf(error));
        if (invalid)
          return { state: 'unavailable', cause: `The site profile's ${invalid[1]} is not a CSS selector. Correct it.` };
        // The page was between two documents.
        continue;
      }
      if (seen.hasChallenge)
        return {
          state: 'needs-auth',
          cause: `${site.name} shows a challenge, which ues never answers. Run ${LOGIN} and answer it yourself, or use the API.`,
        };
      const { origin, pathname, protocol } = new URL(page.url());
      if (!protocol.startsWith('http')) return LOST;
      // Another origin is taken for a sign-in service. Nothing is typed there.
      const isAway = origin !== new URL(site.newChatUrl).origin;
      return seen.hasSignIn || isAway || (site.signInPath && new RegExp(site.signInPath).test(pathname))
        ? this.#signedOut()
        : seen;
    }
    return LOST;
  }

  /** Types the question and submits it, once. Nothing here is tried again. */
  async submit(text: string, signal: AbortSignal): Promise<Setback | undefined> {
    const { composer, send } = this.site;
    const shown = (selector: string): Locator => this.page.locator(`css=${selector}`).filter({ visible: true }).last();
    const options = { timeout: this.patienceMs };
    const hasWorked = (action: Promise<void>): Promise<boolean> =>
      action.then(
        () => true,
        () => false,
      );
    const blame = async (field: keyof SiteProfile, trouble: string): Promise<Setback> => {
      const seen = await this.look(signal);
      return 'state' in seen ? seen : this.changed(field, trouble);
    };

    if (!(await hasWorked(shown(composer).fill(text, options)))) return await blame('composer', 'takes no text');
    const seen = await this.look(signal);
    if ('state' in seen) return seen;
    signal.throwIfAborted();
    const submitting = send ? shown(send).click(options) : shown(composer).press('Enter', options);
    return (await hasWorked(submitting)) ? undefined : await blame(send ? 'send' : 'composer', 'could not be pressed');
  }

  changed(field: keyof SiteProfile, trouble: string): Setback {
    const remedy = `Give a corrected profile in ${SETTINGS.browserSiteProfile.variable}, or use the API.`;
    return { state: 'ui-changed', cause: `The page does not fit its site profile: "${field}" ${trouble}. ${remedy}` };
  }

  refused(status: number): Setback {
    if (status === 401) return this.#signedOut();
    const answered = `${this.site.name} answered HTTP ${status}.`;
    if (status === 403)
      return { state: 'needs-auth', cause: `${answered} Run ${LOGIN} to see what it wants, or use the API.` };
    return status === 429 || status >= 500
      ? { state: 'degraded', cause: `${answered} Try again later.` }
      : { state: 'unavailable', cause: `${answered} Check the site profile.` };
  }

  /** Does not wait, because a page that hangs may never confirm. */
  close(): void {
    this.page.close().catch(() => undefined);
  }

  #signedOut(): Setback {
    return { state: 'logged-out', cause: `${this.site.name} wants a sign-in. Run ${LOGIN}.` };
  }
}
