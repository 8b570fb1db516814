import { lstat, readdir } from 'node:fs/promises';
import path from 'node:path';
import { digest } from '../../actors/shared/digest.ts';
import { lastRunAt, readLastRun } from '../../actors/shared/last-run.ts';
import type { LeaseUsage } from '../../machines/contracts/governor.ts';
import type { Status } from '../../machines/contracts/review.ts';
import { measured, NOT_MEASURED, sum } from '../../machines/policy/telemetry/figures.ts';
import { standingOf } from '../../machines/policy/telemetry/standing.ts';
import { checkOptions, type CallOptions } from '../options.ts';
import { presenceOf } from '../resident/presence.ts';
import type { ReviewHost } from './host.ts';

/** Files may go while they are counted. */
async function weigh(folder: string): Promise<{ bytes: number; changedAtMs: number }> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const weights = await Promise.all(
    entries.map(async (entry) => {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) return await weigh(file);
      const stats = await lstat(file).catch(() => undefined);
      return { bytes: stats?.size ?? 0, changedAtMs: stats?.mtimeMs ?? 0 };
    }),
  );
  return {
    bytes: sum(weights.map(({ bytes }) => bytes)),
    changedAtMs: weights.reduce((latest, { changedAtMs }) => Math.max(latest, changedAtMs), 0),
  };
}

function leasesOf(usage: LeaseUsage, isObserved: boolean): Status['leases'] {
  const rows = Object.entries(usage).map(([name, { cap, held, waiting }]) => [
    name,
    {
      cap: measured(cap),
      held: isObserved ? measured(held) : NOT_MEASURED,
      waiting: isObserved ? measured(waiting) : NOT_MEASURED,
    },
  ]);
  return Object.fromEntries(rows) as Status['leases'];
}

/** It runs no check, and changes no record of a verdict. */
export async function status({ settings, supervisor }: ReviewHost, options: CallOptions): Promise<Status> {
  checkOptions('status', options);
  const { root, stateFolder, user } = settings;
  const resident = await presenceOf({ settings, overrides: undefined }, options.signal);
  const isServed = resident.state === 'serving';
  const leases = leasesOf(
    isServed ? resident.leases : await supervisor.leases(options),
    isServed || !settings.isOneShot,
  );
  const [index, state] = await Promise.all([weigh(path.join(stateFolder, 'index', digest(root))), weigh(stateFolder)]);

  const { tests } = await supervisor.why(options);
  const unproven = tests.filter(({ wouldRunBecause }) => wouldRunBecause.length > 0);
  const [last, at] = [readLastRun(settings), lastRunAt(settings)];
  // Last of all, so that the answer is as fresh as it can be.
  const now = last
    ? await supervisor.ask(options, { onlyIfUnchanged: true, isProbe: true, baseline: last.baseline })
    : null;
  return {
    root,
    resident,
    last:
      last && at ? { verdict: last.verdict, at: at.toISOString(), ...standingOf(last.verdict, now, unproven) } : null,
    receipts: {
      proven: measured(tests.length - unproven.length),
      unproven: measured(unproven.length),
      widened: measured(tests.filter(({ widenedBy }) => widenedBy.length > 0).length),
    },
    index: {
      bytes: measured(index.bytes),
      updatedAt: index.bytes > 0 ? new Date(index.changedAtMs).toISOString() : null,
    },
    leases,
    advisor: { mode: user.advisorMode, provider: settings.hasHostAdvisor ? 'host' : user.advisorProvider },
    state: { folder: stateFolder, bytes: measured(state.bytes) },
    notes: settings.notes,
  };
}
