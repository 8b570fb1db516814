import { realpathSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isatty } from 'node:tty';
import type { SharedSettings } from '../actors/shared/actor.ts';
import { openStateFolder, type StateFolder } from '../actors/shared/state-folder.ts';
import type { Trace } from '../actors/shared/trace.ts';
import type { Presence } from '../machines/contracts/resident.ts';
import type { SessionAnswer, SessionEvent } from '../machines/contracts/session.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import {
  checkOptions,
  checkRoot,
  definedVariables,
  type CallOptions,
  type SupervisorOptions,
  type VerifyOptions,
} from './options.ts';
import { hasCard, verifyThere, visit, type Visitor } from './resident/visit.ts';
import type { SessionOptions } from './session/options.ts';
import { readSettings } from './settings.ts';
import type { Starter } from './starter.ts';
import type { Supervisor } from './supervisor.ts';

const STANDARD_ERROR = 2;

/** What the resident does is in its own journal. A caller that only asks leaves none, which would hide that one. */
const UNTRACED: Trace = { record: () => undefined, inspect: undefined };

function progressFor(isWanted: boolean): SharedSettings['progress'] {
  const { TERM, NO_COLOR } = process.env;
  if (!isWanted || !isatty(STANDARD_ERROR) || TERM === 'dumb')
    return { mode: isWanted ? 'plain' : 'off', columns: 0, colour: false };
  return { mode: 'live', columns: process.stderr.columns, colour: !NO_COLOR };
}

interface Prepared extends Visitor {
  state: StateFolder;
  start: (...how: Parameters<Starter['start']>) => Promise<Supervisor>;
  startUnrecorded: () => Promise<Supervisor>;
}

async function prepare(options: SupervisorOptions, isOneShot: boolean): Promise<Prepared> {
  checkOptions('createSupervisor', options);
  checkRoot(options.root);
  const root = realpathSync.native(options.root);
  const env = definedVariables(options.env);
  const { user, notes } = readSettings(options.settings ?? {}, env);
  // The kernel loads while git answers.
  const [state] = await Promise.all([openStateFolder(root), hasCard({ root, user }) || import('./starter.ts')]);
  options.signal?.throwIfAborted();
  const settings: SharedSettings = {
    root,
    stateFolder: state.path,
    gitTop: state.gitTop,
    notes: [...state.notes, ...notes],
    user,
    env,
    hasHostAdvisor: options.advisor !== undefined,
    assetFolder: import.meta.dirname,
    isOneShot,
    cores: availableParallelism(),
    progress: progressFor(options.progress === true && user.observer !== 'off'),
  };
  let opening: Promise<Starter> | undefined;
  const starter = (): Promise<Starter> =>
    (opening ??= import('./starter.ts').then(({ openStarter }) => openStarter(options, settings, state)));
  const start: Prepared['start'] = async (...how) => (await starter()).start(...how);
  const startUnrecorded = async (): Promise<Supervisor> => (await starter()).startUnrecorded();
  return { settings: { ...settings, trace: UNTRACED }, overrides: options.settings, state, start, startUnrecorded };
}

/** Starts no thread and no process: each actor starts when it is first needed. */
export async function createSupervisor(options: SupervisorOptions): Promise<Supervisor> {
  const { start, settings } = await prepare(options, false);
  const supervisor = await start('workers');
  if (options.offer && settings.user.resident) await supervisor.offer();
  return supervisor;
}

/**
 * One verdict, for a process that has nothing else to do. The resident gives it, if there is one. Otherwise, where
 * nothing has changed, the same charts answer in the calling thread, which they block, and no worker starts.
 */
export async function verifyOnce(supervision: SupervisorOptions, options: VerifyOptions = {}): Promise<VerifyResult> {
  checkOptions('verify', options);
  const { start, ...visitor } = await prepare(supervision, true);
  const startMs = performance.now();
  const served = await verifyThere(visitor, options);
  if (served) return served;
  if (!options.release) {
    await using here = await start('calling-thread');
    // A silent resident must not have used up the moment that an unchanged work tree needs.
    const spareMs = Math.max(0, (options.timeoutMs ?? Infinity) - LIMITS.residentGreetingMs);
    const result = await here.ask(options, {
      onlyIfUnchanged: true,
      startMs: Math.max(startMs, performance.now() - spareMs),
    });
    if (result) return result;
  }
  await using supervisor = await start('workers', ['verifier', 'workspace', 'governor', 'observer']);
  return await supervisor.prove(options, { startMs });
}

/**
 * One event of a session, for a hook's process. The resident answers it, and one is started if there is none. Where that
 * fails, or is not wanted, the answer is the same, and nothing goes on in the background.
 */
export async function sessionOnce(
  supervision: SupervisorOptions,
  options: SessionOptions,
  event: SessionEvent,
): Promise<SessionAnswer> {
  const startMs = performance.now();
  const { start, state, ...visitor } = await prepare(supervision, true);
  const { user } = visitor.settings;
  const timely = (): SessionEvent => {
    if (event.type !== 'stop') return event;
    const waitMs = Math.min(event.waitMs ?? Infinity, user.stopWaitMs) - (performance.now() - startMs);
    return { ...event, waitMs: Math.max(1, waitMs) };
  };
  // A guard needs no resident, and must not depend on one.
  if (event.type !== 'beforeTool' && !state.isStandIn) {
    const { summoning } = await import('./resident/summon.ts');
    const reply = await summoning(visitor, () =>
      visit(visitor, 'session', { ...options, event: timely() } as SessionOptions),
    );
    if (reply && 'answer' in reply) return reply.answer;
  }
  await using supervisor = await start('workers');
  return await supervisor.answerOnce(options, timely());
}

export interface StayOptions {
  /** Called once it serves, or never will. */
  onPlaced?: () => void;
  /** Called when the state folder is deleted, as it is with the project. */
  onDeleted?: () => void;
}

/** Serves the work tree until nobody has needed that for a while. */
export async function stayResident(
  supervision: SupervisorOptions,
  { onPlaced, onDeleted }: StayOptions = {},
): Promise<void> {
  const { start, settings } = await prepare(supervision, false);
  await using supervisor = await start('workers');
  if (settings.user.resident) await supervisor.offer();
  onPlaced?.();
  await (await import('./resident/summon.ts')).untilIdle(supervisor, settings, supervision.signal, onDeleted);
}

/** What a command in this work tree would find of a resident. */
export async function findResident(supervision: SupervisorOptions): Promise<Presence> {
  const { state, ...visitor } = await prepare(supervision, true);
  using _state = { [Symbol.dispose]: () => state.close() };
  return await (await import('./resident/presence.ts')).presenceOf(visitor, supervision.signal);
}

const LOOKS = ['why', 'plan', 'context', 'search', 'read', 'grep', 'leases'] as const;
/** These are about the caller's own set-up, so it answers them itself. */
const REVIEWS = ['report', 'status', 'doctor'] as const;

export type Looks = Pick<Supervisor, (typeof LOOKS | typeof REVIEWS)[number] | 'notes'>;

/**
 * Answers that run no check, for a process that has nothing else to do. The resident gives them, if there is one.
 * Otherwise the charts answer in the calling thread, which they block.
 */
export async function lookOnce<Answer>(
  supervision: SupervisorOptions,
  ask: (supervisor: Looks) => Promise<Answer>,
): Promise<Answer> {
  const { start, startUnrecorded, ...visitor } = await prepare(supervision, true);
  let here: Promise<Supervisor> | undefined;
  let reviewer: Promise<Supervisor> | undefined;
  await using _both = {
    [Symbol.asyncDispose]: async () => {
      await Promise.all([here, reviewer].map(async (supervisor) => await (await supervisor)?.close()));
    },
  };
  const calls = LOOKS.map((method) => [
    method,
    async (options: CallOptions = {}) => {
      const reply = await visit(visitor, method, options);
      if (reply && 'answer' in reply) return reply.answer;
      return await (await (here ??= start('calling-thread')))[method](options as never);
    },
  ]);
  const reviews = REVIEWS.map((method) => [
    method,
    async (options?: CallOptions) => await (await (reviewer ??= startUnrecorded()))[method](options),
  ]);
  return await ask({ ...Object.fromEntries([...calls, ...reviews]), notes: visitor.settings.notes } as Looks);
}
