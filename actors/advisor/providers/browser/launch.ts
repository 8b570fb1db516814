import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext } from 'playwright-core';
import { messageOf } from '../../../../machines/contracts/fault.ts';
import { governorService } from '../../../../machines/contracts/governor.ts';
import { processesService } from '../../../../machines/contracts/processes.ts';
import type { Setback } from '../../../../machines/contracts/provider.ts';
import type { Send } from '../../../../machines/contracts/service.ts';
import type { SiteProfile } from '../../../../machines/contracts/site-profile.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { unlessAborted } from '../../../shared/abort.ts';
import type { Settings } from '../../../shared/actor.ts';
import { takeLease } from '../../../shared/lease.ts';
import { connect } from '../../../shared/messaging.ts';
import { startServerProcess } from '../../../shared/server-process.ts';
import { userFolder } from '../../../shared/user-folder.ts';
import { quoted } from '../answer.ts';
import { chromiumArguments, chromiumEnvironment, findChromium } from './chromium.ts';
import { pipeTransport } from './pipe-transport.ts';

export interface RunningBrowser {
  context: BrowserContext;
  isAlive(): boolean;
  /** Lets it save its cookies, then ends it and frees its lock and its lease. Never rejects. */
  close(): Promise<void>;
}

export interface Launch {
  settings: Settings;
  send: Send;
  site: SiteProfile;
  isHeadless: boolean;
}

const unavailable = (cause: string): Setback => ({ state: 'unavailable', cause });

/** Waits long enough to take over the lock of a process that was killed. */
async function lockProfile(folder: string, signal: AbortSignal): Promise<(() => Promise<void>) | undefined> {
  const { lock } = await import('proper-lockfile');
  const stale = LIMITS.profileLockStaleMs;
  for (const endMs = performance.now() + 1.5 * stale; performance.now() < endMs;) {
    try {
      // If a machine's sleep loses us the lock, Chromium's own still keeps a second browser out.
      return await lock(folder, { stale, onCompromised: () => undefined });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await sleep(LIMITS.pagePollMs, undefined, { signal });
    }
  }
  return undefined;
}

/** The kernel starts the browser, so that it ends with this thread or this process, however they end. */
export async function launchBrowser(
  { settings, send, site, isHeadless }: Launch,
  signal: AbortSignal,
): Promise<RunningBrowser | Setback> {
  const { env } = settings;
  const program = findChromium(settings);
  if (typeof program !== 'string') return program;
  if (!isHeadless && process.platform === 'linux' && !env.DISPLAY && !env.WAYLAND_DISPLAY)
    return unavailable('The browser needs a window, and there is no display. Run this on a desktop, or set DISPLAY.');
  const dataFolder = userFolder(env, 'data');
  if (!dataFolder) return unavailable('There is no folder for the browser profile. Set HOME to an absolute path.');
  const playwright = await import('playwright-core').catch(() => undefined);
  if (!playwright)
    return unavailable(
      'The browser provider needs playwright-core. Install it beside ues-runtime: npm install playwright-core.',
    );

  const folder = path.join(dataFolder, 'browser', new URL(site.newChatUrl).host.replace(/[^\w.-]/g, '_'));
  const log = path.join(folder, 'browser.log');
  const processes = connect(processesService, send);
  const id = randomUUID();
  const undo: (() => PromiseLike<unknown>)[] = [];
  const release = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step().then(undefined, () => undefined);
  };

  try {
    const lease = await takeLease(connect(governorService, send), { class: 'BROWSER', width: 1 }, signal);
    undo.push(() => lease[Symbol.asyncDispose]());
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const unlock = await lockProfile(folder, signal);
    if (!unlock) {
      await release();
      return unavailable(`The browser profile ${folder} is in use by another ues. Wait for that one, or end it.`);
    }
    undo.push(unlock, () => processes.endScope({ scope: id }));
    writeFileSync(log, '');
    const argv = [program, ...chromiumArguments(path.join(folder, 'profile'), isHeadless)];
    const request = { id, scope: id, argv, cwd: folder, env: chromiumEnvironment(env), log, usesSidePipes: true };
    const pipes = await startServerProcess(processes, request);
    const transport = pipeTransport(pipes);
    // Playwright waits for ever on a pipe that closed before it listened.
    const ended = new Promise<undefined>((resolve) => pipes.output.once('close', () => resolve(undefined)));
    const connecting = playwright.chromium.connectOverCDP(transport, {
      noDefaults: true,
      artifactsDir: folder,
      timeout: 0,
    });
    const browser = await unlessAborted(Promise.race([connecting, ended]), signal).catch(() => undefined);
    signal.throwIfAborted();
    const [context] = browser?.contexts() ?? [];
    if (!browser || !context) {
      await release();
      const lastWords = readFileSync(log, 'utf8').trim().split('\n').at(-1);
      return unavailable(
        `${program} did not start${lastWords ? `: ${quoted(lastWords)}` : ''}. Check that it is Chromium and that it runs; its output is in ${log}.`,
      );
    }
    const session = await unlessAborted(browser.newBrowserCDPSession(), signal);
    undo.push(() => {
      session.send('Browser.close').catch(() => undefined);
      return processes.next({ id }, AbortSignal.timeout(LIMITS.browserExitMs));
    });
    await unlessAborted(session.send('Browser.setDownloadBehavior', { behavior: 'deny' }), signal);
    return { context, isAlive: () => browser.isConnected(), close: release };
  } catch (error) {
    await release();
    return unavailable(`The browser could not be started: ${messageOf(error)}`);
  }
}
