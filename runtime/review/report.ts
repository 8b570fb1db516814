import { setImmediate } from 'node:timers/promises';
import { journalFiles, partFile } from '../../actors/shared/journal-files.ts';
import { listJournals, readJournal } from '../../actors/shared/journal-reader.ts';
import { statOf } from '../../actors/shared/paths.ts';
import type { TimeReport } from '../../machines/contracts/review.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { accountOf, verdictsIn } from '../../machines/policy/telemetry/account.ts';
import { measured } from '../../machines/policy/telemetry/figures.ts';
import type { History } from '../../machines/policy/telemetry/timeline.ts';
import { detectWaste } from '../../machines/policy/telemetry/waste.ts';
import { checkOptions, type CallOptions } from '../options.ts';
import type { ReviewHost } from './host.ts';

/** Oldest first, by when they were last written: a watch's journal starts early and ends late. */
async function recentHistories({ settings }: ReviewHost, signal: AbortSignal | undefined): Promise<History[]> {
  const { stateFolder } = settings;
  const writtenAt = new Map(
    journalFiles(stateFolder).map(({ id, parts }) => [
      id,
      statOf(partFile(stateFolder, id, parts.at(-1) ?? 0))?.mtimeMs ?? 0,
    ]),
  );
  const newestFirst = listJournals(settings).sort((a, b) => (writtenAt.get(b.id) ?? 0) - (writtenAt.get(a.id) ?? 0));
  const histories: History[] = [];
  let room: number = LIMITS.reportedEntries;
  for (const { id, startedAt, isOneShot } of newestFirst) {
    await setImmediate();
    signal?.throwIfAborted();
    const entries = readJournal(stateFolder, id);
    histories.unshift({ id, startedAt, isOneShot, entries });
    if ((room -= entries.length) <= 0) break;
  }
  return histories;
}

export async function report(host: ReviewHost, options: Pick<CallOptions, 'signal'>): Promise<TimeReport> {
  checkOptions('report', options);
  const histories = await recentHistories(host, options.signal);
  const verdicts = histories
    .flatMap((history) => verdictsIn(history.entries).map((settled) => ({ history, settled })))
    .sort((a, b) => a.history.startedAt + a.settled.atMs - b.history.startedAt - b.settled.atMs);
  const last = verdicts.at(-1);
  const starts = histories.map(({ startedAt, entries }) => startedAt + (entries[0]?.atMs ?? 0));
  return {
    last: last ? accountOf(last.history, last.settled) : null,
    history: {
      since: starts.length > 0 ? new Date(Math.min(...starts)).toISOString() : null,
      verifications: measured(verdicts.length),
    },
    waste: detectWaste(histories),
  };
}
