// The answers of `ues_code`, as a model reads them.
import type { Candidate } from '../../../machines/contracts/search.ts';
import { TOOL_BOUNDS } from '../../../machines/policy/tools/bounds.ts';
import { listOf } from '../../../machines/policy/wording.ts';
import type { Diagnostics, Places, Symbols, VerificationPlan } from '../../index.ts';

const more = (omitted: number): string[] => (omitted > 0 ? [`(${omitted} more)`] : []);

export function ranking(files: Candidate[]): string {
  const rows = files.map(
    ({ path, ranges: [best], reason }) => `${path}${best ? `:${best.start}-${best.end}` : ''} ${reason}`,
  );
  return rows.join('\n') || 'No file fits.';
}

export function symbols({ path, symbols: all }: Symbols): string {
  return (
    all.map(({ name, start, end }) => `${start}-${end} ${name}`).join('\n') || `No definition was found in ${path}.`
  );
}

export function places({ source, places: all, omitted }: Places): string {
  if (all.length === 0) return 'None was found in the project.';
  const rows = all.map(({ path, line, column, text }) => `${path}:${line}:${column}: ${text.trim()}`);
  const origin = source === 'index' ? 'By name, so namesakes may be among them:' : 'From the language server:';
  return [origin, ...rows, ...more(omitted)].join('\n');
}

const CHECKED = {
  'language-server': 'The language server finds no error in this file.',
  parser: 'The file parses. No language server answers for it, so its types were not checked.',
  none: 'Nothing was checked: there is no parser for this kind of file. Use ues_verify.',
};

export function diagnostics({ source, problems, omitted }: Diagnostics): string {
  const rows = problems.map(({ path, line, column, message }) => `${path}:${line}:${column}: ${message}`);
  return [...rows, ...more(omitted)].join('\n') || CHECKED[source];
}

export function plan({ gates, problems }: VerificationPlan): string {
  const rows = gates.flatMap(({ name, command, toRun, reused }) => [
    `${name} (${command}): ${toRun.length} to run, ${reused} reused`,
    ...toRun.slice(0, TOOL_BOUNDS.listedRows).map((unit) => `  ${unit.name}: ${listOf(unit.because)}`),
    ...more(toRun.length - TOOL_BOUNDS.listedRows),
  ]);
  return [...rows, ...problems.map(({ message }) => message)].join('\n') || 'This project has no checks.';
}
