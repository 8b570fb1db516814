import type { EntryOf, JournalEntry } from '../../contracts/journal.ts';
import type { Waste, WasteKind } from '../../contracts/review.ts';
import { LIMITS } from '../limits.ts';
import { WORKSPACE_CHANGED } from '../validity.ts';
import { verdictsIn } from './account.ts';
import { derived, measured, NOT_MEASURED, sum } from './figures.ts';
import { only, spanOf, type History } from './timeline.ts';

/** One occurrence. */
interface Case {
  name: string;
  ms?: number;
}

/** An update that reads this share of the files has built the index anew. */
const REBUILT_SHARE = 0.9;

const ADVICE: Record<WasteKind, string> = {
  'repeated-reads': 'The same unchanged text was asked for again. Have the agent keep what it has read.',
  'same-input-reruns':
    'These failed or left no receipt, and then ran on the same inputs. Edit before you verify again; ues why NAME says what keeps a pass from its receipt.',
  'discarded-results':
    'Their inputs changed while they ran. Let a verification end before the next edit, and have git ignore what checks write.',
  'widened-reruns':
    'These depend on the whole workspace, so every edit reruns them. ues why NAME says why; "inputs" in ues.config.json narrows a gate, and strace the helpers of packages.',
  'index-rebuilds': 'The whole index was read again. Keep the state folder, and avoid tools that rewrite every file.',
  'needless-browser-starts': 'A browser started and gave no advice. ues advisor login, or the api provider, may help.',
  'full-suite-runs': 'Nothing was reused. That is as it should be in a first run, in a release, and after an install.',
};

const keyOf = ({ verification, gate, name }: { verification: string; gate: string; name: string }): string =>
  JSON.stringify([verification, gate, name]);

function repeatedReads({ entries }: History): Case[] {
  const seen = new Set<string>();
  return only(entries, 'lookup').flatMap(({ key, path }) => (seen.size === seen.add(key).size ? [{ name: path }] : []));
}

/** Each result that left no receipt, with how long it had taken. */
function unkeptIn(entries: JournalEntry[]): (EntryOf<'unkept'> & Case)[] {
  const latestMs = new Map<string, number>();
  return entries.flatMap((entry) => {
    if (entry.type === 'ran') latestMs.set(keyOf(entry), entry.durationMs);
    return entry.type === 'unkept' ? [{ ...entry, ms: latestMs.get(keyOf(entry)) }] : [];
  });
}

function sameInputReruns(entries: JournalEntry[]): Case[] {
  const seen = new Set<string>();
  return unkeptIn(entries).filter(
    ({ gate, name, inputs }) => inputs !== undefined && seen.size === seen.add(`${gate} ${name} ${inputs}`).size,
  );
}

function widenedReruns(entries: JournalEntry[]): Case[] {
  const widened = new Set(
    only(entries, 'why').flatMap((why) => (why.because.includes(WORKSPACE_CHANGED) ? keyOf(why) : [])),
  );
  return only(entries, 'ran').flatMap((ran) =>
    widened.has(keyOf(ran)) ? [{ name: ran.name, ms: ran.durationMs }] : [],
  );
}

/** The first update that is known of may be the first build, which is no waste. */
function indexRebuilds(entries: JournalEntry[]): Case[] {
  return only(entries, 'index')
    .slice(1)
    .filter(({ files, indexed }) => indexed > 1 && indexed >= files * REBUILT_SHARE)
    .map(({ durationMs }) => ({ name: 'the index', ms: durationMs }));
}

function needlessBrowsers({ entries }: History): Case[] {
  const leases = only(entries, 'lease').filter((lease) => lease.class === 'BROWSER');
  const uses = only(entries, 'message')
    .filter(({ to, method, summary }) => to === 'advisor' && (method === 'login' || summary.outcome === 'advised'))
    .map(spanOf);
  return leases.flatMap(({ id, phase, atMs }) => {
    // One that is still open may yet be of use.
    const endMs = leases.find((lease) => lease.id === id && lease.phase === 'released')?.atMs;
    if (phase !== 'granted' || endMs === undefined) return [];
    return uses.some(({ fromMs, toMs }) => fromMs < endMs && toMs > atMs)
      ? []
      : [{ name: 'the browser', ms: endMs - atMs }];
  });
}

/** Each is named by the reason that its first check had to run. */
function fullSuiteRuns(entries: JournalEntry[]): Case[] {
  const causes = new Map(
    only(entries, 'why')
      .reverse()
      .map(({ verification, because }) => [verification, because[0]]),
  );
  return verdictsIn(entries)
    .filter(({ ran, reused }) => ran > 1 && reused === 0)
    .map(({ verification, durationMs }) => ({ name: causes.get(verification) ?? 'unknown', ms: durationMs }));
}

/** `cases` is undefined where nothing of the kind was observed at all. */
function wasteOf(kind: WasteKind, cases: Case[] | undefined): Waste {
  const totals = new Map<string, { count: number; ms: number }>();
  for (const { name, ms = 0 } of cases ?? []) {
    const total = totals.get(name) ?? { count: 0, ms: 0 };
    totals.set(name, { count: total.count + 1, ms: total.ms + ms });
  }
  const worst = [...totals].sort(([, a], [, b]) => b.ms - a.ms || b.count - a.count).slice(0, LIMITS.reportRows);
  return {
    kind,
    count: cases ? measured(cases.length) : NOT_MEASURED,
    ms: cases?.every(({ ms }) => ms !== undefined) ? derived(sum(cases.map(({ ms = 0 }) => ms))) : NOT_MEASURED,
    cases: worst.map(([name, { count }]) => ({ name, count: measured(count) })),
    advice: ADVICE[kind],
  };
}

/** `histories` are oldest first. */
export function detectWaste(histories: History[]): Waste[] {
  const entries = histories.flatMap((history) => history.entries);
  // An agent's own reads are out of sight, so no lookup is not the same as no repeat.
  const seesReads = entries.some(({ type }) => type === 'lookup');
  const found: Record<WasteKind, Case[] | undefined> = {
    'repeated-reads': seesReads ? histories.flatMap(repeatedReads) : undefined,
    'same-input-reruns': sameInputReruns(entries),
    'discarded-results': unkeptIn(entries).filter(({ fate }) => fate === 'discarded'),
    'widened-reruns': widenedReruns(entries),
    'index-rebuilds': indexRebuilds(entries),
    'needless-browser-starts': histories.flatMap(needlessBrowsers),
    'full-suite-runs': fullSuiteRuns(entries),
  };
  return Object.entries(found).map(([kind, cases]) =>
    wasteOf(kind as WasteKind, histories.length > 0 ? cases : undefined),
  );
}
