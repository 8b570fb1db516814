import type { Figure } from '../../contracts/figure.ts';
import type { EntryOf, JournalEntry } from '../../contracts/journal.ts';
import type { Progress } from '../../contracts/observer.ts';
import type { Account } from '../../contracts/review.ts';
import { estimatedTokens } from '../advisor/rotation.ts';
import { LIMITS } from '../limits.ts';
import { derived, estimated, measured, NOT_MEASURED, sum, totalOf } from './figures.ts';
import { requestSpan, runStretches, transitionsOf, verificationStretches } from './stretches.ts';
import { attribute, only, type History, type Span, type Stretch } from './timeline.ts';

export type Settled = Extract<Progress, { type: 'settled' }> & { atMs: number };

export function verdictsIn(entries: JournalEntry[]): Settled[] {
  return only(entries, 'progress').flatMap(({ progress, atMs }) =>
    progress.type === 'settled' ? [{ ...progress, atMs }] : [],
  );
}

function savings(reuses: EntryOf<'reuse'>[], cores: number): Pick<Account, 'reusedCheckMs' | 'savedByReuseMs'> {
  if (reuses.length === 0 || reuses.some(({ units, timed }) => units > 0 && timed === 0))
    return { reusedCheckMs: NOT_MEASURED, savedByReuseMs: NOT_MEASURED };
  return {
    reusedCheckMs: estimated(sum(reuses.map(({ totalMs }) => totalMs))),
    // As if they had filled every core.
    savedByReuseMs: estimated(sum(reuses.map(({ totalMs, longestMs }) => Math.max(longestMs, totalMs / cores)))),
  };
}

function runFigures(entries: JournalEntry[], run: string, verifications: number): Account['run'] {
  const own = entries.filter((entry) => 'run' in entry && entry.run === run);
  const chars = sum(only(own, 'pack').map((pack) => pack.chars));
  const turns = only(own, 'turn').length;
  const usage = only(own, 'consultation').flatMap((one) => one.turns.map(({ tokens }) => tokens));
  const spent = (kind: 'promptTokens' | 'completionTokens'): Figure =>
    usage.length === 0 ? measured(0) : totalOf(usage.map((tokens) => tokens[kind]));
  return {
    profile: only(own, 'budget').at(-1)?.budget.executionProfile,
    turns: turns > 0 ? measured(turns) : NOT_MEASURED,
    verifications: measured(verifications),
    contextChars: measured(chars),
    contextTokens: estimated(estimatedTokens(chars)),
    agentTokens: totalOf(only(own, 'usage').map(({ tokens }) => tokens)),
    advisorPromptTokens: spent('promptTokens'),
    advisorCompletionTokens: spent('completionTokens'),
  };
}

/** A one-shot command's journal is all about its verdict, from the look for a change to the end of its workers. */
function commandStretches(entries: JournalEntry[], request: Span): Stretch[] {
  const looks = transitionsOf(entries, 'verifier').filter(({ states }) => states.includes('deferred'));
  return [
    ...looks.flatMap(({ label = '' }) => verificationStretches(entries, label)),
    { fromMs: 0, toMs: request.fromMs, part: 'start-up' },
    { fromMs: request.toMs, toMs: Infinity, part: 'wind-down' },
  ];
}

/** Of `last`, or of the run that it belongs to. */
export function accountOf({ id: journal, startedAt, isOneShot, entries }: History, last: Settled): Account {
  const links = only(entries, 'verification');
  const run = links.find(({ verification }) => verification === last.verification)?.run;
  const ids = new Set([last.verification, ...links.flatMap((link) => (link.run === run ? link.verification : []))]);
  const own = entries.filter((entry) => 'verification' in entry && ids.has(entry.verification));
  const verdicts = verdictsIn(entries).filter(({ verification }) => ids.has(verification));

  const request = requestSpan(entries, last.verification) ?? { fromMs: last.atMs - last.durationMs, toMs: last.atMs };
  const steps = run ? transitionsOf(entries, 'run', run) : transitionsOf(entries, 'verifier', last.verification);
  const isPartial = steps[0]?.event !== 'xstate.init';
  const isCommand = isOneShot && !run && !isPartial;
  const window: Span = {
    fromMs: isCommand ? 0 : run || isPartial ? (steps[0]?.atMs ?? request.fromMs) : request.fromMs,
    toMs: isCommand ? (entries.at(-1)?.atMs ?? request.toMs) : request.toMs,
  };
  const parts = attribute(window, [
    ...[...ids].flatMap((id) => verificationStretches(entries, id)),
    ...(run ? runStretches(entries, run) : []),
    ...(isCommand ? commandStretches(entries, request) : []),
  ]);

  const checks = only(own, 'ran').sort((a, b) => b.durationMs - a.durationMs);
  const checkMs = sum(checks.map(({ durationMs }) => durationMs));
  return {
    kind: run ? 'run' : 'verification',
    id: run ?? last.verification,
    journal,
    endedAt: new Date(startedAt + window.toMs).toISOString(),
    verdict: last.verdict,
    isPartial,
    wallMs: measured(sum([...parts.values()])),
    parts: [...parts].sort((a, b) => b[1] - a[1]).map(([part, ms]) => ({ part, ms: derived(ms) })),
    ran: measured(sum(verdicts.map(({ ran }) => ran))),
    reused: measured(sum(verdicts.map(({ reused }) => reused))),
    checkMs: derived(checkMs),
    savedByOverlapMs: estimated(Math.max(0, checkMs - (parts.get('checks') ?? 0))),
    ...savings(only(own, 'reuse'), only(entries, 'opened')[0]?.cores ?? 1),
    slowest: checks
      .slice(0, LIMITS.reportRows)
      .map(({ name, gate, durationMs }) => ({ name, gate, ms: measured(durationMs) })),
    secretsShown: totalOf(only(own, 'shown').map(({ secrets }) => secrets)),
    ...(run && { run: runFigures(entries, run, verdicts.length) }),
  };
}
