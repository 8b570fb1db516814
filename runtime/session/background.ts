import { fromCallback, fromPromise, type Actor, type EventFromLogic } from 'xstate';
import { firstAbortOf, onAbort } from '../../actors/shared/abort.ts';
import { createChart } from '../../actors/shared/chart.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { backgroundProofMachine } from '../../machines/background-proof.ts';
import type { Client } from '../../machines/contracts/service.ts';
import { verifierService } from '../../machines/contracts/verifier.ts';
import { workspaceService } from '../../machines/contracts/workspace.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { watchMachine } from '../../machines/watch.ts';
import { nextHint, withHinted } from '../file-hints.ts';
import { idleClock } from '../kernel/idle-clock.ts';
import { persistent } from '../request.ts';
import { HeadwayLog } from './headway.ts';
import type { SessionHost } from './host.ts';

/** A verification that the gate has stopped waiting for. */
export interface Lingering {
  ended: Promise<unknown>;
  cancel(): void;
}

/** Runs the tests that an edit has invalidated while the model thinks. A supervisor has one, for all its sessions. */
export class Background {
  readonly log = new HeadwayLog();
  readonly #host: SessionHost;
  readonly #verifier: Client<typeof verifierService>;
  readonly #chart: Actor<typeof backgroundProofMachine>;
  /** The shell commands that are running, by session. */
  readonly #shells = new Map<string, string[]>();
  #env: NodeJS.ProcessEnv | undefined;
  #hinted: string[] = [];
  #followers = 0;
  #watch: Actor<typeof watchMachine> | undefined;
  #lingering: Lingering[] = [];

  constructor(host: SessionHost) {
    this.#host = host;
    this.#verifier = connect(verifierService, persistent(host));
    const machine = backgroundProofMachine.provide({
      actors: {
        rescan: fromPromise(({ signal }) => this.#hasChanged(signal)),
        prove: fromCallback(({ sendBack }) => this.#prove(() => sendBack({ type: 'SETTLED' }))),
        linger: fromCallback(({ sendBack }) => {
          const ends = this.#lingering.map(({ ended }) => ended);
          void Promise.allSettled(ends).then(() => sendBack({ type: 'SETTLED' }));
        }),
      },
      actions: {
        hint: () => this.#watch?.send({ type: 'HINT', isNamed: true }),
        recall: () => this.#lingering.splice(0).forEach((one) => one.cancel()),
      },
    });
    this.#chart = createChart(host.settings.trace, machine, { clock: idleClock }).start();
    this.#chart.subscribe((state) => state.matches({ open: 'givingWay' }) || this.#shells.clear());
    onAbort(host.closed, () => this.#send({ type: 'STOP' }));
  }

  /** `files` are absolute. */
  edited(env: NodeJS.ProcessEnv, files: string[] = []): void {
    if (this.#host.isWatched() || this.#host.settings.isOneShot) return;
    this.#env = env;
    this.#hinted = withHinted(this.#hinted, files);
    this.#send({ type: 'EDIT' });
  }

  shellStarted(session: string, call: string): void {
    this.#send({ type: 'HOLD' });
    this.#shells.set(session, [...(this.#shells.get(session) ?? []), call].slice(-LIMITS.hintedPaths));
  }

  /** Without `call`, all the commands of the session: a host does not tell of one that was refused or interrupted. */
  shellEnded(session: string, call?: string): void {
    const calls = this.#shells.get(session) ?? [];
    const left = call === undefined ? [] : calls.filter((_, at) => at !== calls.indexOf(call));
    if (left.length > 0) this.#shells.set(session, left);
    else this.#shells.delete(session);
    if (this.#shells.size === 0) this.#send({ type: 'RELEASE' });
  }

  /** Nothing new starts: the gate is about to run all that is left. */
  makeWay(): void {
    this.#send({ type: 'GATE' });
  }

  handOver(lingering: Lingering): void {
    this.#lingering.push(lingering);
    const forget = (): void => void (this.#lingering = this.#lingering.filter((one) => one !== lingering));
    lingering.ended.then(forget, forget);
    this.#send({ type: 'HAND_OVER' });
  }

  /** Learns of edits from the file watcher, for a host that tells of none. Rejects on the abort. */
  async followFiles(env: NodeJS.ProcessEnv, signal: AbortSignal | undefined): Promise<never> {
    const workspace = connect(workspaceService, persistent(this.#host));
    using life = firstAbortOf(signal, this.#host.closed);
    this.#followers++;
    try {
      for (;;) {
        const hint = await nextHint(workspace, life.signal);
        // The first hint only says that the watcher has started. Later ones are held against what was proven.
        if (hint && (hint.paths.length > 0 || this.#env)) this.edited(env, hint.paths);
      }
    } finally {
      if (--this.#followers === 0 && !this.#host.closed.aborted) {
        this.makeWay();
        await workspace.unwatch().catch(() => undefined);
      }
    }
  }

  #send(event: EventFromLogic<typeof backgroundProofMachine>): void {
    if (this.#chart.getSnapshot().status === 'active') this.#chart.send(event);
  }

  async #hasChanged(signal: AbortSignal): Promise<boolean> {
    return (await this.#verifier.rescan({ hinted: this.#hinted.splice(0) }, signal)).length > 0;
  }

  /** The watch's own chart, until it has caught up. Returns how to stop it. */
  #prove(onSettled: () => void): () => void {
    const verifier = this.#verifier;
    const machine = watchMachine.provide({
      actors: {
        listen: fromCallback(() => undefined),
        verify: fromPromise(async ({ input: watched, signal }) => {
          const options = { env: this.#env, signal, onProgress: this.log.take };
          await this.#host.verify(options, { watched, inBackground: true, isProbe: true, baseline: null });
          return await verifier.currency(undefined, signal);
        }),
        follow: fromPromise(async ({ signal }) =>
          this.#followers > 0 ? verifier.follow(undefined, signal) : undefined,
        ),
        rescan: fromPromise(async ({ signal }) => ({ hasChanged: await this.#hasChanged(signal), durationMs: 0 })),
      },
      actions: { cancelStaleWork: () => void verifier.cancelStaleWork().catch(() => undefined) },
    });
    const watch = (this.#watch = createChart(this.#host.settings.trace, machine, { label: 'background' }));
    const following = watch.subscribe(
      (state) => (state.matches({ open: 'idle' }) || state.status === 'done') && onSettled(),
    );
    watch.start();
    return () => {
      following.unsubscribe();
      if (watch.getSnapshot().status === 'active') watch.send({ type: 'STOP' });
    };
  }
}
