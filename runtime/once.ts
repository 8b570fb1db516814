// For a process that asks one thing and exits, as a command or a hook does.
import type { Presence } from '../machines/contracts/resident.ts';
import type { SessionAnswer, SessionEvent } from '../machines/contracts/session.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { checkOptions, type CallOptions, type SupervisorOptions, type VerifyOptions } from './options.ts';
import { prepare } from './prepare.ts';
import { verifyThere, visit } from './resident/visit.ts';
import type { SessionOptions } from './session/options.ts';
import type { Supervisor } from './supervisor.ts';

/**
 * One verdict, for a process that has nothing else to do. The resident gives it, if there is one. Otherwise, where
 * nothing has changed, the same charts answer in the calling thread, which they block, and no worker starts.
 */
export async function verifyOnce(supervision: SupervisorOptions, options: VerifyOptions = {}): Promise<VerifyResult> {
  checkOptions('verify', options);
  const { start, state, ...visitor } = await prepare(supervision, { isOneShot: true });
  const startMs = performance.now();
  const served = await verifyThere(visitor, options);
  if (served) return served;
  // A stand-in folder holds no receipt, and goes with the first supervisor that closes.
  if (!options.release && !state.isStandIn) {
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
  const { start, state, ...visitor } = await prepare(supervision, { isOneShot: true });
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

/** What a command in this work tree would find of a resident. */
export async function findResident(supervision: SupervisorOptions): Promise<Presence> {
  const { state, ...visitor } = await prepare(supervision, { isOneShot: true });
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
  const { start, startUnrecorded, ...visitor } = await prepare(supervision, { isOneShot: true });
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
