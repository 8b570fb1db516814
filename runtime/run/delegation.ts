import { waitFor, type Actor } from 'xstate';
import { unlessAborted } from '../../actors/shared/abort.ts';
import { createChart } from '../../actors/shared/chart.ts';
import { takeLease, type HeldLease } from '../../actors/shared/lease.ts';
import { variablesOfLineage } from '../../actors/shared/lineage.ts';
import { connect } from '../../actors/shared/messaging.ts';
import type { Budget } from '../../machines/contracts/budget.ts';
import { CHILD_VARIABLE, type Access, type HandOff } from '../../machines/contracts/delegation.ts';
import { governorService } from '../../machines/contracts/governor.ts';
import { SETTINGS } from '../../machines/contracts/settings.ts';
import { delegationMachine, type DelegationContext } from '../../machines/delegation.ts';
import { withText } from '../../machines/policy/delegation/hand-off.ts';
import { boundsOf, markFor, REFUSALS } from '../../machines/policy/delegation/seats.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { checkPlaceholders } from '../../machines/policy/pack/prompt.ts';
import { definedVariables } from '../options.ts';
import { runChild, type Look } from './child-agent.ts';
import type { RunHost } from './host.ts';
import type { DelegateOptions, RunOptions } from './options.ts';

const NO_COMMAND = `No command for child agents is set: that is the user's setting childAgent (${SETTINGS.childAgent.variable}).`;

function refused(access: Access, reason: string): HandOff {
  const nothing = { report: '', dropped: 0, fullReport: undefined, changed: [], durationMs: 0 };
  return withText({ outcome: 'refused', reason, access, ...nothing });
}

/** The children of one run, and its own agent's edits beside them. */
export class Delegation {
  readonly #host: RunHost;
  readonly #run: string;
  readonly #options: RunOptions;
  readonly #look: Look;
  readonly #chart: Actor<typeof delegationMachine>;
  readonly #refusals = new Map<string, string>();
  /** The parent's edits share one lease. */
  #shared: { lease: Promise<HeldLease>; withdrawal: AbortController } | undefined;
  /** Shared, so that calls keep their order. */
  #lineage: Promise<string[]> | undefined;
  #asked = 0;

  constructor(host: RunHost, run: string, options: RunOptions, look: Look) {
    this.#host = host;
    this.#run = run;
    this.#options = options;
    this.#look = look;
    const machine = delegationMachine.provide({
      actions: { refuse: (_, { id, refusal }) => void this.#refusals.set(id, REFUSALS[refusal]) },
    });
    this.#chart = createChart(host.settings.trace, machine, { label: run }).start();
  }

  async delegate(options: DelegateOptions, budget: Budget, signal: AbortSignal): Promise<HandOff> {
    const { task, access = 'read', timeoutMs = LIMITS.childMs } = options;
    const { childAgent, childReader } = this.#host.settings.user;
    const { agent, reader } = (options.agent ?? options.reader) ? options : { agent: childAgent, reader: childReader };
    // Only its command can keep an agent from writing, so one that has no such command is taken for a writer.
    const isWriter = access === 'write' || !reader;
    const command = isWriter ? agent : reader;
    if (!command) return refused(access, NO_COMMAND);
    checkPlaceholders(command);

    const { cwd, env } = this.#options;
    const given = `${CHILD_VARIABLE}=${definedVariables(env)[CHILD_VARIABLE] ?? ''}`;
    const bounds = boundsOf(budget, [given, ...(await (this.#lineage ??= variablesOfLineage()))]);
    signal.throwIfAborted();
    const id = `${this.#run}/${++this.#asked}`;
    this.#chart.send({ type: 'DELEGATE', id, kind: isWriter ? 'writer' : 'reader', access, bounds });
    const refusal = this.#refusals.get(id);
    if (refusal !== undefined && this.#refusals.delete(id)) return refused(access, refusal);
    try {
      await this.#seated(id, signal);
      const assignment = { id, task, cwd, env, access, command, isWriter, timeoutMs, signal };
      return await runChild(this.#host, this.#look, { ...assignment, mark: markFor(access, bounds) });
    } finally {
      this.#leave(id);
    }
  }

  async holdWriter(signal: AbortSignal): Promise<AsyncDisposable> {
    const id = `${this.#run}/${++this.#asked}`;
    const release = async (): Promise<void> => {
      this.#leave(id);
      await this.#releaseIfUnused();
    };
    signal.throwIfAborted();
    this.#chart.send({ type: 'EDIT', id });
    try {
      await this.#seated(id, signal);
      if (!this.#shared) {
        const withdrawal = new AbortController();
        const request = { class: 'WRITER', width: 1, purpose: 'an edit' } as const;
        const lease = takeLease(connect(governorService, this.#host.send), request, withdrawal.signal);
        this.#shared = { lease, withdrawal };
      }
      await unlessAborted(this.#shared.lease, signal);
    } catch (error) {
      await release();
      throw error;
    }
    return { [Symbol.asyncDispose]: release };
  }

  /** The id of the lease under which the parent edits, once it is granted. */
  async parentsLease(): Promise<string | undefined> {
    return (await this.#shared?.lease.catch(() => undefined))?.id;
  }

  /** Settles when no child is writing, or waiting to. */
  async withoutWriters(signal: AbortSignal | undefined): Promise<void> {
    await this.#until(({ seats }) => seats.every(({ kind }) => kind !== 'writer'), signal);
  }

  /** The caller has aborted every call. This settles once their processes are gone. */
  async close(): Promise<void> {
    if (this.#chart.getSnapshot().matches('open')) this.#chart.send({ type: 'CLOSE' });
    await Promise.all([this.#releaseIfUnused(), waitFor(this.#chart, ({ status }) => status === 'done')]);
  }

  #seated(id: string, signal: AbortSignal): Promise<void> {
    return this.#until(({ seats }) => seats.every((seat) => seat.id !== id || seat.isTaken), signal);
  }

  async #until(holds: (context: DelegationContext) => boolean, signal: AbortSignal | undefined): Promise<void> {
    await waitFor(this.#chart, ({ context }) => holds(context), { signal });
    signal?.throwIfAborted();
  }

  #leave(id: string): void {
    if (this.#chart.getSnapshot().status === 'active') this.#chart.send({ type: 'LEAVE', id });
  }

  async #releaseIfUnused(): Promise<void> {
    const shared = this.#shared;
    if (!shared || this.#chart.getSnapshot().context.seats.some(({ kind, isTaken }) => isTaken && kind === 'parent'))
      return;
    this.#shared = undefined;
    shared.withdrawal.abort();
    await (await shared.lease.catch(() => undefined))?.[Symbol.asyncDispose]();
  }
}
