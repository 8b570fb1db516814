import { rmSync } from 'node:fs';
import { openCensor } from '../../../actors/observer/censor.ts';
import { firstAbortOf, unlessAborted } from '../../../actors/shared/abort.ts';
import { statOf } from '../../../actors/shared/paths.ts';
import { readText } from '../../../actors/shared/read-text.ts';
import { writeLines } from '../../../actors/shared/records.ts';
import { findRoot } from '../../../actors/verifier/discovery/find-root.ts';
import { Fault, messageOf } from '../../../machines/contracts/fault.ts';
import type { SessionAnswer, SessionEvent } from '../../../machines/contracts/session.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { errorNotice } from '../../../machines/policy/session/gate-wording.ts';
import { sessionOnce } from '../../once.ts';
import { isDisabled } from '../../session/checkout.ts';
import { readSession } from '../../session/store.ts';
import type { Adapter, Hook, Payload } from './adapter.ts';
import { adapterOf, ADAPTERS, deadlineMsOf, parsePayload } from './adapters.ts';
import { whereaboutsOf } from './whereabouts.ts';

export interface HookOptions {
  /** `claude`, `codex`, `gemini` or `cursor`. */
  host: string;
  /** The host's payload, as JSON. */
  input: string;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export interface HookReply {
  /** For standard output, with exit code 0. Undefined where there is nothing to say. */
  output: object | undefined;
  /** It is in `output` too, where the host has a place for it. */
  toUser: string | undefined;
}

function withinLimits(event: SessionEvent, deadlineMs: number): SessionEvent {
  if (event.type === 'prompt') return { ...event, maxChars: LIMITS.hookChars };
  return event.type === 'stop' ? { ...event, waitMs: deadlineMs * LIMITS.hookWaitShare } : event;
}

async function answerOf(hook: Hook, adapter: Adapter, { env, signal }: HookOptions): Promise<SessionAnswer> {
  const { id, folders, event } = hook;
  const { file, start, deferred } = whereaboutsOf(hook);
  const deadlineMs = deadlineMsOf(adapter, event.type);
  using call = firstAbortOf(signal, AbortSignal.timeout(deadlineMs * LIMITS.hookGiveUpShare));
  // The agent may have moved into a nested project since its prompt.
  const root = readSession(file)?.root ?? findRoot(start);
  const session = { id, cwd: statOf(hook.cwd) ? hook.cwd : start, folders, env, signal: call.signal };
  const answer = await unlessAborted(sessionOnce({ root, env }, session, withinLimits(event, deadlineMs)), call.signal);
  if (hook.context === undefined) return answer;
  const waiting = readText(deferred);
  rmSync(deferred, { force: true });
  if (answer.context) writeLines(deferred, [answer.context]);
  return { ...answer, context: hook.context === 'deliver' ? waiting : undefined };
}

/** One event of a hook host. It rejects only for an unknown host or an abort: an error of its own is told as UNVERIFIED. */
export async function answerHook(options: HookOptions): Promise<HookReply> {
  const { host, input, env = process.env, signal } = options;
  const adapter = adapterOf(host);
  if (!adapter)
    throw new Fault('BAD_OPTION', `There is no hook for "${host}". The hosts are ${Object.keys(ADAPTERS).join(', ')}.`);
  let payload: Payload | undefined;
  let answer: SessionAnswer = {};
  try {
    const hook = isDisabled(env) ? undefined : adapter.read((payload = parsePayload(input)), env);
    if (!hook) return { output: undefined, toUser: undefined };
    answer = await answerOf(hook, adapter, options);
  } catch (error) {
    signal?.throwIfAborted();
    // A parser's message quotes the input.
    const cause = payload ? messageOf(error) : `its input is not the JSON of a ${adapter.title} hook`;
    answer = { toUser: errorNotice((await openCensor(process.cwd(), { env, usesLibrary: false })).text(cause)) };
  }
  return { output: adapter.write(answer, payload ?? {}), toUser: answer.toUser };
}
