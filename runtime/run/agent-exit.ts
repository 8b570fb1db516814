// How an agent's process has ended, and what it left to read.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { Fault } from '../../machines/contracts/fault.ts';
import type { Exit } from '../../machines/contracts/processes.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { duration } from '../../machines/policy/wording.ts';

export function stoppedAfter(timeoutMs: number): string {
  return `The agent was stopped after ${duration(timeoutMs)}.`;
}

/** Undefined for a success. It throws where the program could not be started. */
export function failureOf({ code, signal, spawnError }: Exit, program: string | undefined): string | undefined {
  if (spawnError !== undefined)
    throw new Fault(
      'BAD_OPTION',
      `The agent ${JSON.stringify(program)} could not be started (${spawnError}). Give a program that is on the PATH, or its path.`,
    );
  return signal ? `The agent was ended by ${signal}.` : code === 0 ? undefined : `The agent exited with code ${code}.`;
}

/** A plan or a report comes last, after whatever the agent printed on its way. */
export async function lastOutput(file: string): Promise<string> {
  const start = Math.max(0, (await stat(file)).size - LIMITS.planBytes);
  const end = await text(createReadStream(file, { start }));
  // A word that lost its start may be the rest of a secret.
  return start === 0 ? end : end.replace(/^\S*/, '');
}
