// Reads from a journal what was going on when.
import type { EntryOf, JournalEntry } from '../../contracts/journal.ts';
import type { Part } from '../../contracts/review.ts';
import { only, spanOf, staysOf, type Span, type Stretch } from './timeline.ts';

/** By the start of a state's path. */
type PartsByState = [state: string, part: Part][];

const OF_VERIFIER: PartsByState = [
  ['working.planning', 'receipts'],
  ['working.rechecking', 'receipts'],
  ['working.locking', 'lock'],
  ['working.testing', 'runners'],
  ['working.auditing', 'audit'],
  ['working.classifying', 'baseline'],
  ['windingDown', 'wind-down'],
];
const OF_RUN: PartsByState = [
  ['open.phase.discovering', 'discovery'],
  ['open.phase.verifying.surveying', 'discovery'],
  ['open.phase.verifying.examining', 'discovery'],
  ['open.phase.verifying.remembering', 'context'],
];
/** A host runs its own agent, which is seen only as the time between its calls. */
const OF_HOSTED_RUN: PartsByState = [
  ...OF_RUN,
  ['open.phase.planning', 'agent'],
  ['open.phase.executing', 'agent'],
  ['open.phase.settled', 'agent'],
];

export function transitionsOf(entries: JournalEntry[], chart: string, label?: string): EntryOf<'transition'>[] {
  return only(entries, 'transition').filter((one) => one.chart === chart && (label ?? one.label) === one.label);
}

function isIn({ states }: { states: string[] }, state: string): boolean {
  return states.some((one) => one.startsWith(state));
}

function stretchesIn(transitions: EntryOf<'transition'>[], parts: PartsByState): Stretch[] {
  return staysOf(transitions).flatMap(({ states, ...span }) =>
    parts.filter(([state]) => isIn({ states }, state)).map(([, part]) => ({ ...span, part })),
  );
}

/** From the request to its answer. A request is put again when a worker dies under it. */
export function requestSpan(entries: JournalEntry[], verification: string): Span | undefined {
  const calls = only(entries, 'message').filter(
    ({ to, method, summary: { id } }) =>
      to === 'verifier' && method === 'verify' && verification.startsWith(String(id)),
  );
  const [first, last] = [calls[0], calls.at(-1)];
  return first && last && { fromMs: spanOf(first).fromMs, toMs: last.atMs };
}

export function verificationStretches(entries: JournalEntry[], verification: string): Stretch[] {
  const transitions = transitionsOf(entries, 'verifier', verification);
  const [request, [first]] = [requestSpan(entries, verification), transitions];
  const checks = only(entries, 'ran').filter((one) => one.verification === verification);
  return [
    ...checks.map((one): Stretch => ({ ...spanOf(one), part: 'checks' })),
    ...stretchesIn(transitions, OF_VERIFIER),
    ...(request && first?.event === 'xstate.init'
      ? [{ fromMs: request.fromMs, toMs: first.atMs, part: 'start-up' } as const]
      : []),
  ];
}

export function runStretches(entries: JournalEntry[], run: string): Stretch[] {
  const spans = (type: 'turn' | 'pack' | 'consultation', part: Part): Stretch[] =>
    only(entries, type).flatMap((one) => (one.run === run ? [{ ...spanOf(one), part }] : []));
  const turns = spans('turn', 'agent');
  return [
    ...turns,
    ...spans('pack', 'context'),
    ...spans('consultation', 'advisor'),
    ...stretchesIn(transitionsOf(entries, 'run', run), turns.length > 0 ? OF_RUN : OF_HOSTED_RUN),
  ];
}
