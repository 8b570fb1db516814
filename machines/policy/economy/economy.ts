// Output economy: which lines of a command's output an agent is spared.
import type { UserSettings } from '../../contracts/settings.ts';
import type { Compaction, Output } from '../../contracts/tools.ts';
import { derived, estimated } from '../telemetry/figures.ts';
import { ECONOMY } from './bounds.ts';
import { weigh } from './evidence.ts';
import { headerFor, markFor, plainOf, splitLines, type Omission } from './lines.ts';
import { familiesOf, type Family } from './noise.ts';
import { lossIn } from './proof.ts';

type Mode = UserSettings['outputEconomy'];

/** A command that begins with one of these shows a file, and a filter has picked the lines that the agent wants. */
const SHOWS_FILES =
  /(?:^|[;&\n(]|\|\|)\s*(?:\S*\/)?(?:cat|head|tail|less|more|bat|nl|tac|diff|jq|yq|xxd|od|git (?:[^;&|\n]* )?(?:diff|show|log|blame|grep))(?:\s|$)/;
const FILTERS = /(?:^|[;&\n(|])\s*(?:\S*\/)?(?:[ef]?grep|rg|ag|sed|awk)\s/;

/** False for output that no mode would touch. It costs nothing to ask. */
export function mayCompact(text: string): boolean {
  return text.length >= ECONOMY.on.leastChars;
}

function refusalOf({ text, command = '' }: Output, mode: 'auto' | 'on'): string | undefined {
  if (text.length < ECONOMY[mode].leastChars) return 'the output is short';
  if (text.length > ECONOMY.mostChars) return 'the output is too large to keep a copy of';
  if (text.includes('\0')) return 'the output is binary';
  const words = command.slice(0, ECONOMY.lineChars * 4);
  const isChosen = mode === 'auto' && (SHOWS_FILES.test(words) || FILTERS.test(words));
  return isChosen ? 'the command shows a file or picks lines' : undefined;
}

/** The last line of each stretch stays: it is the final frame, the one copy, or the step that the next line is about. */
function omissionsIn(lines: string[], kinds: (Family | undefined)[]): Omission[] {
  const omissions: Omission[] = [];
  for (let first = 0, last = 0; first < lines.length; first = ++last) {
    const kind = kinds[first];
    const goesOn = (at: number): boolean => kinds[at] === kind && (kind !== 'repeats' || lines[at] === lines[first]);
    if (!kind) continue;
    while (goesOn(last + 1)) last++;
    const omission = { start: first + 1, end: last, what: kind === 'repeats' ? 'the same as the next' : kind };
    const chars = lines.slice(first, last).reduce((sum, line) => sum + line.length, 0);
    if (last - first >= ECONOMY.leastOmittedLines && chars > markFor(omission).length) omissions.push(omission);
  }
  return omissions;
}

/** The text without its header, or the reason why the raw text passes. */
export type Plan = { body: string; omissions: Omission[]; lines: number } | { refusal: string };

export function planCompaction(output: Output, mode: Mode): Plan {
  if (mode === 'off') return { refusal: 'output economy is off' };
  const refusal = refusalOf(output, mode);
  if (refusal !== undefined) return { refusal };
  const lines = splitLines(output.text);
  if (lines.length > ECONOMY.mostLines) return { refusal: 'the output is too large to weigh' };
  const plains = lines.map(plainOf);
  const [weights, families] = [weigh(plains), familiesOf(plains)];
  if (output.exitCode && weights.every((weight) => weight === 'none'))
    return { refusal: 'the command failed, and no line says why' };

  const kinds = lines.map((line, at): Family | undefined => {
    if (weights[at] === 'block') return undefined;
    const family = weights[at] === 'none' && line.length <= ECONOMY.lineChars ? families[at] : undefined;
    return family ?? (line === lines[at - 1] || line === lines[at + 1] ? 'repeats' : undefined);
  });
  const omissions = omissionsIn(lines, kinds);
  if (omissions.length === 0) return { refusal: 'no known noise was found' };
  const pieces = omissions.map(
    (omission, at) => lines.slice(omissions[at - 1]?.end ?? 0, omission.start - 1).join('') + markFor(omission),
  );
  const body = pieces.join('') + lines.slice(omissions.at(-1)?.end).join('');
  if (body.length > output.text.length * (1 - ECONOMY[mode].leastSaving))
    return { refusal: 'too little would be saved' };
  const loss = lossIn(output.text, body);
  return loss === undefined ? { body, omissions, lines: lines.length } : { refusal: `the proof failed: ${loss}` };
}

export function unchanged(text: string, reason: string): Compaction {
  return { text, isCompacted: false, reason, savedChars: derived(0), savedTokens: estimated(0) };
}

/** For a plan whose raw text is safe in `evidence`. */
export function compacted(
  raw: string,
  { body, omissions }: Exclude<Plan, { refusal: string }>,
  evidence: string,
): Compaction {
  const text = headerFor(evidence) + body;
  const saved = raw.length - text.length;
  if (saved <= 0) return unchanged(raw, 'too little would be saved');
  const omitted = omissions.reduce((sum, { start, end }) => sum + end - start + 1, 0);
  return {
    text,
    isCompacted: true,
    reason: `${omitted} lines were left out`,
    evidence,
    savedChars: derived(saved),
    savedTokens: estimated(saved / ECONOMY.charsPerToken),
  };
}
