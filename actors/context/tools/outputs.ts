import { readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { Lookup } from '../../../machines/contracts/context.ts';
import { Fault } from '../../../machines/contracts/fault.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import type { Compaction, Output } from '../../../machines/contracts/tools.ts';
import { compacted, planCompaction, unchanged } from '../../../machines/policy/economy/economy.ts';
import { splitLines } from '../../../machines/policy/economy/lines.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { fitRows, linesOf } from '../../../machines/policy/pack/rows.ts';
import { isWithin } from '../../../machines/policy/paths.ts';
import type { Settings } from '../../shared/actor.ts';
import { EvidenceStore } from '../../shared/evidence-store.ts';
import { statOf, toPosix } from '../../shared/paths.ts';
import { lineWithin } from '../read-source.ts';

const READABLE_FOLDERS = ['evidence', 'logs'];

/** The whole is saved before anything is left out, or else nothing is. */
export async function compact(settings: Settings, output: Output, env: Environment): Promise<Compaction> {
  const { text } = output;
  const plan = planCompaction(output, settings.user.outputEconomy);
  if ('refusal' in plan) return unchanged(text, plan.refusal);
  // Each progress frame becomes a line, so that any reader counts lines as the marks do.
  const file = await new EvidenceStore({ ...settings, env: { ...settings.env, ...env } })
    .put(text.replaceAll(/\r(?!\n)/g, '\n'))
    .catch(() => undefined);
  if (file === undefined) return unchanged(text, 'no copy of the whole could be saved');
  if (splitLines(readFileSync(file, 'utf8')).length !== plan.lines)
    return unchanged(text, 'its redacted copy has other line numbers');
  return compacted(text, plan, file);
}

/** Numbered lines of a saved output or of a failure's log. No other file can be read this way. */
export function readEvidence(
  { stateFolder }: Settings,
  request: { path: string; start?: number; end?: number; text?: string },
): Lookup {
  const { start = 1, end = Infinity, text = '' } = request;
  const named = path.resolve(stateFolder, 'evidence', request.path);
  const file = statOf(named)?.isFile() ? realpathSync.native(named) : undefined;
  const isInside = (folder: string): boolean =>
    isWithin(toPosix(file ?? ''), toPosix(path.join(realpathSync.native(stateFolder), folder)));
  if (file === undefined || !READABLE_FOLDERS.some(isInside))
    throw new Fault(
      'BAD_OPTION',
      `${JSON.stringify(request.path)} is no saved output or log. Give the path that a result named; an old one may have been cleared.`,
    );
  const lines = linesOf(readFileSync(file, 'utf8'));
  if (start > Math.min(end, lines.length))
    throw new Fault('BAD_OPTION', `The range is empty: the file has lines 1 to ${lines.length}.`);
  const rows = lines
    .slice(start - 1, end)
    .flatMap((line, index) =>
      line.includes(text) ? `${start + index}: ${lineWithin(line, LIMITS.spillChars / 2)}` : [],
    );
  const rest = (left: number): string =>
    `(${left} more lines; go on from line ${Number.parseInt(rows.at(-left) ?? '', 10)})`;
  // The line that says where to go on may be a few digits longer than the one that room was left for.
  const fitted = fitRows(rows, LIMITS.spillChars - String(lines.length).length, rest);
  return { text: fitted.join('\n'), isReused: false, evidence: fitted === rows ? undefined : file };
}
