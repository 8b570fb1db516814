import truncate from 'cli-truncate';
import type { Colors } from 'picocolors/types.js';
import { count, describeFailure, failureHeading, listOf, printable } from '../../machines/policy/wording.ts';
import type { Failure, VerifyResult } from '../index.ts';
import { paintVerdict, tallyOf } from './render.ts';

/** The verification that is running. */
export interface Activity {
  changed: string[];
  toRun: Map<string, number>;
  done: Set<string>;
  /** With when each began. */
  running: Map<string, number>;
  failures: Failure[];
}

export interface Screen {
  verdict: { result: VerifyResult; changed: string[]; at: Date } | undefined;
  activity: Activity | undefined;
  polling: string | undefined;
}

const FAILURES_IN_FULL = 3;
const MESSAGE_LINES = 8;
const RUNNING_SHOWN = 4;
const CHANGES_SHOWN = 3;

/** Plain text, in lines that fit. */
function wrapped(text: string, columns: number): string[] {
  const width = Math.max(columns - 2, 10);
  return (printable(text).match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, 'g')) ?? []).map(
    (line) => `  ${line}`,
  );
}

function inBrief(failure: Failure, colours: Colors): string[] {
  const lines = failure.message.split('\n').filter((line) => line.trim() !== '');
  const message = [...lines.slice(0, MESSAGE_LINES), ...(lines.length > MESSAGE_LINES ? ['...'] : [])].join('\n');
  return ['', ...describeFailure({ ...failure, message }, colours).split('\n')];
}

/** The first in full, the next by name, and the rest by number, as far as `room` lines go. */
function failureLines(failures: Failure[], room: number, colours: Colors): string[] {
  const lines: string[] = [];
  let inFull = 0;
  for (const [index, failure] of failures.entries()) {
    const left = room - lines.length - Number(index < failures.length - 1);
    const full = index === inFull && inFull < FAILURES_IN_FULL ? inBrief(failure, colours) : undefined;
    const byName = [...(index === inFull ? [''] : []), `${colours.red('✗')} ${failureHeading(failure)}`];
    const chosen = [full, byName].find((form) => form && form.length <= left);
    if (!chosen) return [...lines, colours.dim(`  and ${count(failures.length - index, 'more failure')}`)];
    if (chosen === full) inFull++;
    lines.push(...chosen);
  }
  return lines;
}

export function linesOf(
  screen: Screen,
  frame: { rows: number; columns: number; nowMs: number },
  colours: Colors,
): string[] {
  const { verdict, activity, polling } = screen;
  const { dim, bold } = colours;
  // A terminal that does not know its size says 0.
  const [rows, columns] = [frame.rows || 24, frame.columns || 80];
  const changed = (activity ?? verdict)?.changed ?? [];
  const cause = changed.length > 0 ? [dim(`  after ${printable(listOf(changed, CHANGES_SHOWN))}`)] : [];
  const head: string[] = [];
  let notes = polling ? [polling] : [];

  if (activity) {
    const toRun = Math.max(
      activity.done.size + activity.running.size,
      [...activity.toRun.values()].reduce((sum, one) => sum + one, 0),
    );
    const facts = [
      ...(toRun > 0 ? [`${activity.done.size} of ${toRun} done`] : []),
      ...(verdict ? [`was ${verdict.result.verdict}`] : []),
    ];
    const running = [...activity.running]
      .slice(0, RUNNING_SHOWN)
      .map(([name, sinceMs]) => `  ${printable(name)} ${dim(`${Math.floor((frame.nowMs - sinceMs) / 1000)} s`)}`);
    head.push(`${bold('VERIFYING')} ${dim(facts.join(', '))}`, ...cause, ...running);
  } else if (verdict) {
    const { verdict: word, reasons } = verdict.result;
    const tally = `${tallyOf(verdict.result)}, at ${verdict.at.toTimeString().slice(0, 8)}`;
    const why = word === 'PASS' ? [] : reasons.flatMap(({ message }) => wrapped(message, columns));
    head.push(`${paintVerdict(word, colours)} ${dim(tally)}`, ...cause, ...why);
    notes = [...new Set([...verdict.result.notes, ...notes])];
  }

  const noteLines = notes.flatMap((text) => wrapped(text, columns)).map((line) => dim(line));
  const tail = noteLines.length > 0 ? ['', ...noteLines.slice(0, Math.ceil(rows / 4))] : [];
  const keys = ['', [`r ${dim('rerun')}`, `a ${dim('run all')}`, `q ${dim('quit')}`].join('   ')];
  const room = rows - head.length - tail.length - keys.length;
  const failures = failureLines(activity?.failures ?? verdict?.result.failures ?? [], room, colours);
  const body = [...head, ...failures, ...tail].slice(0, Math.max(1, rows - keys.length));
  return [...body, ...keys].map((line) => truncate(line.replaceAll('\t', '  ').replaceAll('\n', ' '), columns));
}
