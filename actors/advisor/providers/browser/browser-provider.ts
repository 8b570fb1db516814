import type { Figure } from '../../../../machines/contracts/figure.ts';
import type { Observation, Setback } from '../../../../machines/contracts/provider.ts';
import type { Send } from '../../../../machines/contracts/service.ts';
import type { SiteProfile } from '../../../../machines/contracts/site-profile.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { onAbort } from '../../../shared/abort.ts';
import type { Settings } from '../../../shared/actor.ts';
import { reported } from '../answer.ts';
import { Lifetime, tooSlow } from '../lifetime.ts';
import type { Conversation, Provider } from '../provider.ts';
import { ChatTab, LOST, pause } from './chat-tab.ts';
import { PageConversation } from './page-conversation.ts';
import { SharedBrowser } from './shared-browser.ts';

const NOT_SIGNED_IN = 'The sign-in was not completed. Run ues advisor login again.';

/** A chat page in Chromium. */
export class BrowserProvider implements Provider {
  readonly name = 'browser';
  readonly model: string;
  readonly address: string;
  readonly #site: SiteProfile;
  readonly #timeoutMs: number;
  readonly #lifetime = new Lifetime();
  readonly #browser: SharedBrowser;
  /** The same profile, with a window. */
  readonly #window: SharedBrowser;
  /** The tab that a probe found ready, kept for a moment so that the question that follows loads nothing. */
  #spare: { tab: ChatTab; expiry: NodeJS.Timeout } | undefined;

  constructor(settings: Settings, send: Send, site: SiteProfile) {
    this.model = site.name;
    this.address = site.newChatUrl;
    this.#site = site;
    this.#timeoutMs = settings.user.advisorTimeoutMs;
    this.#browser = new SharedBrowser({ settings, send, site, isHeadless: settings.user.browserHeadless });
    this.#window = new SharedBrowser({ settings, send, site, isHeadless: false });
  }

  contextWindow(): Figure {
    return reported(undefined);
  }

  async probe(signal: AbortSignal): Promise<Observation> {
    const tab = await this.#emptyTab(signal);
    if ('state' in tab) return tab;
    this.#takeSpare()?.close();
    this.#spare = { tab, expiry: setTimeout(() => this.#takeSpare()?.close(), LIMITS.browserIdleMs).unref() };
    return { state: 'ready', cause: `${this.#site.name} shows its composer.` };
  }

  async open(
    signal: AbortSignal,
    instructions?: string,
  ): Promise<{ state: 'ready'; conversation: Conversation } | Setback> {
    const tab = await this.#emptyTab(signal);
    if ('state' in tab) return tab;
    return { state: 'ready', conversation: new PageConversation(tab, this.#lifetime, this.#timeoutMs, instructions) };
  }

  async login(signal: AbortSignal, tell: (notice: string) => void): Promise<Observation> {
    const { name, notice } = this.#site;
    const steps = `Sign in to ${name} in the window that opens. ues types nothing there, and closes it when the chat shows.`;
    tell(notice ? `${notice}\n${steps}` : steps);
    const deadline = { timeoutMs: LIMITS.loginMs, late: (): Setback => ({ state: 'timeout', cause: NOT_SIGNED_IN }) };
    try {
      return await this.#lifetime.run(signal, deadline, (call) => this.#awaitSignIn(call));
    } finally {
      // Chromium saves the sign-in as it closes.
      await this.#window.close();
    }
  }

  async close(): Promise<void> {
    this.#lifetime.end();
    this.#takeSpare();
    await Promise.all([this.#browser.close(), this.#window.close()]);
  }

  async #awaitSignIn(signal: AbortSignal): Promise<Observation> {
    await this.#browser.close();
    const page = await this.#window.newTab(signal);
    if ('state' in page) return page;
    const tab = new ChatTab(page, this.#site);
    const setback = await tab.load(signal);
    if (setback?.state === 'unavailable' || setback?.state === 'degraded' || setback?.state === 'ui-changed')
      return setback;
    // A page may show its composer for a moment before it turns to the sign-in.
    for (let readyMs = 0; readyMs < LIMITS.signedInMs; await pause(signal)) {
      const seen = await tab.look(signal);
      if (seen === LOST) return { state: 'logged-out', cause: NOT_SIGNED_IN };
      readyMs = 'state' in seen || !seen.hasComposer ? 0 : readyMs + LIMITS.pagePollMs;
    }
    return { state: 'ready', cause: `Signed in to ${this.#site.name}.` };
  }

  #emptyTab(signal: AbortSignal): Promise<ChatTab | Setback> {
    const timeoutMs = this.#timeoutMs;
    return this.#lifetime.run(signal, { timeoutMs, late: () => tooSlow(this.#site.name, timeoutMs) }, async (call) => {
      const spare = this.#takeSpare();
      if (spare) {
        using _abandoning = onAbort(call, () => spare.close());
        const seen = await spare.look(call);
        if (!('state' in seen) && seen.hasComposer) return spare;
        spare.close();
        // Loading the page again would be a second try at a challenge.
        if ('state' in seen && seen !== LOST) return seen;
      }
      const page = await this.#browser.newTab(call);
      if ('state' in page) return page;
      const tab = new ChatTab(page, this.#site);
      using _abandoning = onAbort(call, () => tab.close());
      const setback = await tab.load(call);
      if (setback) tab.close();
      return setback ?? tab;
    });
  }

  #takeSpare(): ChatTab | undefined {
    const spare = this.#spare;
    this.#spare = undefined;
    clearTimeout(spare?.expiry);
    return spare?.tab;
  }
}
