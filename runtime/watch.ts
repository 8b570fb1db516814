import { fromCallback, fromPromise, toPromise, type Actor } from 'xstate';
import * as z from 'zod/mini';
import { firstAbortOf, onAbort } from '../actors/shared/abort.ts';
import type { Settings } from '../actors/shared/actor.ts';
import { createChart } from '../actors/shared/chart.ts';
import { connect } from '../actors/shared/messaging.ts';
import type { Send } from '../machines/contracts/service.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { verifierService } from '../machines/contracts/verifier.ts';
import type { Watched } from '../machines/contracts/watch.ts';
import { workspaceService } from '../machines/contracts/workspace.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { watchMachine } from '../machines/watch.ts';
import { nextHint, withHinted } from './file-hints.ts';
import { notify } from './notify.ts';
import { CALL, callback, checkAgainst, milliseconds, type VerifyOptions } from './options.ts';
import { persistent } from './request.ts';

export type WatchEvent =
  /** A verification begins. `changed` names some of what brought it about: paths from the root, `HEAD`, or a phrase. */
  | { type: 'verifying'; changed: string[] }
  /** The last verdict has been held against the files, and stands. */
  | { type: 'idle' }
  /** Said once. Every later verdict repeats it as a note. */
  | { type: 'polling'; text: string };

export interface WatchOptions extends Pick<VerifyOptions, 'signal' | 'env' | 'timeoutMs' | 'onProgress'> {
  /** What it throws is dropped. */
  onEvent?: (event: WatchEvent) => void;
}

/** What a watch has of its supervisor. */
export interface WatchHost {
  send: Send;
  settings: Settings;
  /** The one road to a verdict. */
  verify(options: VerifyOptions, watched: Watched): Promise<VerifyResult>;
  closed: AbortSignal;
}

const OPTIONS = z.strictObject({ ...CALL, timeoutMs: milliseconds, onProgress: callback, onEvent: callback });

/** Verifies now, and whenever an input changes. Iterate over it for the verdicts. Leaving the loop closes it. */
export class Watch implements AsyncIterable<VerifyResult>, AsyncDisposable {
  /** @internal Settles when nothing of the watch is left. Never rejects. */
  readonly ended: Promise<void>;
  readonly #chart: Actor<typeof watchMachine>;
  readonly #options: WatchOptions;
  #unread: VerifyResult[] = [];
  #wake: (() => void)[] = [];
  #polling: string | undefined;
  #error: unknown;

  /** @internal */
  constructor(host: WatchHost, options: WatchOptions) {
    checkAgainst(OPTIONS, 'watch', options);
    options.signal?.throwIfAborted();
    this.#options = options;
    const verifier = connect(verifierService, persistent(host));
    const workspace = connect(workspaceService, persistent(host));
    const { env, timeoutMs, onProgress } = options;
    let hinted: string[] = [];
    let changed: string[] = [];
    let latest: VerifyResult | undefined;

    const listen = async (signal: AbortSignal): Promise<never> => {
      for (;;) {
        const hint = await nextHint(workspace, signal);
        if (hint?.polling && !this.#polling) this.#tell({ type: 'polling', text: (this.#polling = hint.polling) });
        hinted = withHinted(hinted, hint?.paths ?? []);
        this.#chart.send({ type: 'HINT', isNamed: hint?.isNamed ?? false });
      }
    };
    const fatal = <T>(work: Promise<T>, signal: AbortSignal): Promise<T> =>
      work.catch((error: unknown) => {
        if (!signal.aborted && !host.closed.aborted) this.#error ??= error;
        throw error;
      });
    const verify = async (watched: Watched, signal: AbortSignal): ReturnType<typeof verifier.currency> => {
      this.#tell({ type: 'verifying', changed: changed.splice(0) });
      latest = await host.verify({ env, timeoutMs, onProgress, signal }, watched);
      return await verifier.currency(undefined, signal).catch(() => 'settled' as const);
    };

    const machine = watchMachine.provide({
      actors: {
        listen: fromCallback(({ sendBack }) => {
          const life = new AbortController();
          fatal(listen(life.signal), life.signal).catch(() => life.signal.aborted || sendBack({ type: 'STOP' }));
          return () => life.abort();
        }),
        verify: fromPromise(({ input, signal }) => fatal(verify(input, signal), signal)),
        follow: fromPromise(({ signal }) => fatal(verifier.follow(undefined, signal), signal)),
        rescan: fromPromise(async ({ signal }) => {
          const startMs = performance.now();
          changed = await verifier.rescan({ hinted: hinted.splice(0) }, signal);
          return { hasChanged: changed.length > 0, durationMs: performance.now() - startMs };
        }),
      },
      actions: {
        cancelStaleWork: () => void verifier.cancelStaleWork().catch(() => undefined),
        publish: () => latest && this.#publish(latest),
      },
    });
    const chart = (this.#chart = createChart(host.settings.trace, machine));
    chart.subscribe((state) => state.matches({ open: 'idle' }) && this.#tell({ type: 'idle' }));
    this.ended = (async () => {
      using stop = firstAbortOf(options.signal, host.closed);
      const closing = toPromise(chart.start());
      using _stopping = onAbort(stop.signal, () => this.#send('STOP'));
      await closing;
      await Promise.allSettled([workspace.unwatch(), verifier.unwatch()]);
      for (const wake of this.#wake.splice(0)) wake();
    })();
  }

  /** Verifies now, in place of any verification that is running. What has passed is reused. */
  rerun(): void {
    this.#send('RERUN');
  }

  /** As `rerun`, but reuses nothing. */
  runAll(): void {
    this.#send('RUN_ALL');
  }

  /** Ends what is running. What had passed is kept. */
  close(): Promise<void> {
    this.#send('STOP');
    return this.ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Ends when the watch or its supervisor is closed. Rejects on an abort, and when the watch cannot go on. */
  async *[Symbol.asyncIterator](): AsyncGenerator<VerifyResult, void> {
    await using _watch = { [Symbol.asyncDispose]: () => this.close() };
    for (;;) {
      this.#options.signal?.throwIfAborted();
      const result = this.#unread.shift();
      if (result) yield result;
      else if (this.#isOpen) await new Promise<void>((wake) => this.#wake.push(wake));
      else if (this.#error) throw this.#error as Error;
      else return;
    }
  }

  get #isOpen(): boolean {
    return this.#chart.getSnapshot().status === 'active';
  }

  #send(type: 'RERUN' | 'RUN_ALL' | 'STOP'): void {
    if (this.#isOpen) this.#chart.send({ type });
  }

  #publish(result: VerifyResult): void {
    const notes = [...result.notes, ...(this.#polling ? [this.#polling] : [])];
    this.#unread = [...this.#unread, { ...result, notes }].slice(-LIMITS.unreadVerdicts);
    for (const wake of this.#wake.splice(0)) wake();
  }

  #tell(event: WatchEvent): void {
    notify(this.#options.onEvent, event);
  }
}
