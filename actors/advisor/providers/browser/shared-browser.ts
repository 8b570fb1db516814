import type { Page } from 'playwright-core';
import type { Setback } from '../../../../machines/contracts/provider.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { unlessAborted } from '../../../shared/abort.ts';
import { takingTurns } from '../../../shared/turns.ts';
import { launchBrowser, type Launch, type RunningBrowser } from './launch.ts';

/** One browser for all tabs. It starts with the first and ends soon after the last, so that others get its profile. */
export class SharedBrowser {
  readonly #launch: Launch;
  readonly #tabs = new Set<Page>();
  #browser: RunningBrowser | undefined;
  #idle: NodeJS.Timeout | undefined;
  /** Starting and ending take turns. */
  readonly #inTurn = takingTurns();

  constructor(launch: Launch) {
    this.#launch = launch;
  }

  newTab(signal: AbortSignal): Promise<Page | Setback> {
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      if (!this.#browser?.isAlive()) {
        await this.#end();
        const launched = await launchBrowser(this.#launch, signal);
        if ('state' in launched) return launched;
        this.#browser = launched;
      }
      this.#endWhenIdle();
      const opening = this.#browser.context.newPage().then(async (tab) => {
        this.#tabs.add(tab);
        tab.on('close', () => this.#tabs.delete(tab) && this.#endWhenIdle());
        if (signal.aborted) await tab.close();
        return tab;
      });
      return await unlessAborted(opening, signal);
    });
  }

  /** A later tab starts it again. */
  close(): Promise<void> {
    return this.#inTurn(() => this.#end());
  }

  async #end(): Promise<void> {
    clearTimeout(this.#idle);
    this.#tabs.clear();
    await this.#browser?.close();
    this.#browser = undefined;
  }

  #endWhenIdle(): void {
    clearTimeout(this.#idle);
    const endIfUnused = async (): Promise<void> => (this.#tabs.size === 0 ? await this.#end() : undefined);
    this.#idle = setTimeout(() => void this.#inTurn(endIfUnused), LIMITS.browserIdleMs).unref();
  }
}
