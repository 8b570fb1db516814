import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { firstAbortOf } from '../../actors/shared/abort.ts';
import { takeLease } from '../../actors/shared/lease.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { governorService } from '../../machines/contracts/governor.ts';
import { processesService } from '../../machines/contracts/processes.ts';
import type { Turn } from '../../machines/contracts/run.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { commandFor } from '../../machines/policy/pack/prompt.ts';
import { definedVariables } from '../options.ts';
import { failureOf, lastOutput, stoppedAfter } from './agent-exit.ts';
import type { RunHost } from './host.ts';
import type { AgentOptions } from './options.ts';

export interface TurnOutcome {
  failure: string | undefined;
  /** The standard output of a planning turn. */
  output: string;
}

/** One process of the agent. Whatever it leaves running ends with its turn, so nothing edits during the proof. */
export async function takeTurn(
  { settings, send }: RunHost,
  options: AgentOptions,
  turn: Turn,
  prompt: string,
): Promise<TurnOutcome> {
  const { agent, signal, turnTimeoutMs = LIMITS.agentTurnMs } = options;
  const [governor, processes] = [connect(governorService, send), connect(processesService, send)];
  await using _model = await takeLease(governor, { class: 'MODEL_CHILD', width: 1 }, signal);
  await using _writer = await takeLease(governor, { class: 'WRITER', width: 1 }, signal);

  const id = randomUUID();
  const folder = path.join(settings.stateFolder, 'scratch', id);
  const [file, answer] = [path.join(folder, 'prompt.md'), path.join(folder, 'plan.md')];
  await mkdir(folder, { recursive: true });
  await using _folder = { [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true }) };
  await writeFile(file, prompt);
  // A closed supervisor has ended the scope itself.
  await using _scope = { [Symbol.asyncDispose]: () => processes.endScope({ scope: id }).catch(() => undefined) };

  const env = {
    ...definedVariables(options.env),
    UES_PROMPT_FILE: file,
    UES_TURN: turn.kind,
    UES_ATTEMPT: String(turn.attempt),
    UES_PROFILE: turn.profile,
  };
  const cwd = path.resolve(settings.root, options.cwd ?? '.');
  const log = turn.kind === 'plan' ? answer : undefined;
  await processes.spawn(
    { ...commandFor(agent, prompt, file, process.platform), id, scope: id, cwd, env, log, isShown: true },
    signal,
  );
  const timeout = AbortSignal.timeout(turnTimeoutMs);
  using waiting = firstAbortOf(signal, timeout);
  try {
    const { exit } = await processes.next({ id }, waiting.signal);
    return { failure: exit && failureOf(exit, agent[0]), output: log ? await lastOutput(log) : '' };
  } catch (error) {
    if (error !== timeout.reason) throw error;
    return { failure: stoppedAfter(turnTimeoutMs), output: '' };
  }
}
